"""Accounts, groups, invitations, shares and the audit log."""

from typing import Any

from django.apps import apps
from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User
from django.contrib.auth.tokens import default_token_generator
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode
from django.utils.text import capfirst
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from ..models.accounts import Invitation
from ..models.audit import AuditEntry
from ..models.shares import Share
from ..models.tokens import Token
from ..people import audit, invitations, lockout, sharing
from .base import Audited, Record

admin.site.unregister([User, Group])


def _show_links(request: HttpRequest, title: str, advice: str, paths: dict[Any, str]) -> HttpResponse:
    """Straight in the answer, since a message would be stored with the session."""
    links = [(name, request.build_absolute_uri(path)) for name, path in paths.items()]
    context = {"title": title, "advice": advice, "links": links}
    return render(request, "admin/links.html", admin.site.each_context(request) | context)


class _LockedOut(admin.SimpleListFilter):
    title, parameter_name = _("lockout"), "locked"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("yes", _("Locked out"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(username__in=lockout.locked_names()) if self.value() else queryset


@admin.register(User)
class UserAdmin(Audited, auth_admin.UserAdmin):  # type: ignore[type-arg]
    list_display = ["username", "email", "is_active", "is_staff", "last_login"]
    list_filter = [_LockedOut, "is_active", "is_staff", "groups"]
    actions = ["make_reset_links", "unlock"]

    @admin.action(description=_("Make links to reset their passwords"), permissions=["change"])
    def make_reset_links(self, request: HttpRequest, users: QuerySet[User]) -> HttpResponse:
        paths = {}
        for user in users:
            parts = [urlsafe_base64_encode(str(user.pk).encode()), default_token_generator.make_token(user)]
            paths[user] = reverse("reset", args=parts)
            audit.record(request.user, audit.Action.RESET_LINK, user)
        advice = gettext("Pass each link on to its user. It works once, within a day.")
        return _show_links(request, gettext("Reset links"), advice, paths)

    @admin.action(description=_("End their lockout"), permissions=["change"])
    def unlock(self, request: HttpRequest, users: QuerySet[User]) -> None:
        for user in users:
            if lockout.is_locked(user.username):
                lockout.unlock(user.username)
                audit.record(request.user, audit.Action.UNLOCKED, user)
        self.message_user(request, gettext("None of them is locked out now."))


@admin.register(Group)
class GroupAdmin(Audited, auth_admin.GroupAdmin):
    list_display = ["name", "members"]

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).annotate(size=Count("user"))

    @admin.display(description=_("members"), ordering="size")
    def members(self, group: Any) -> int:
        return int(group.size)


@admin.register(Invitation)
class InvitationAdmin(Audited):
    list_display = ["name", "email", "invited_by", "expires"]
    search_fields = ["name", "email"]
    filter_horizontal = ["groups"]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *more: Any, **named: Any) -> Any:
        """Saving always leads to the link."""
        context |= {"show_save_and_continue": False, "show_save_and_add_another": False}
        return super().render_change_form(request, context, *more, **named)

    def get_exclude(self, request: HttpRequest, obj: Any = None) -> list[str]:
        """Or someone who may only invite could invite themselves into any group."""
        return [] if request.user.has_perm("auth.change_user") else ["groups"]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.secret = invitations.issue(obj, request.user)

    def log_addition(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        audit.record(request.user, audit.Action.INVITED, obj, ", ".join(map(str, obj.groups.all())))

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: str | None = None) -> HttpResponse:
        advice = gettext("Pass this link on. It makes one account, within %(days)s days, and cannot be shown again.")
        paths = {obj: reverse("join", args=[obj.secret])}
        return _show_links(request, gettext("Invitation"), advice % {"days": invitations.DAYS}, paths)


@admin.register(Token)
class TokenAdmin(Record):
    fields = list_display = ("name", "user", "created", "used")
    search_fields = ["name", "user__username"]


@admin.register(Share)
class ShareAdmin(Record):
    fields = list_display = ("what", "user", "group", "right")
    list_select_related = ["pipeline", "cookbook", "connection", "user", "group"]
    list_filter = ["right", "group"]
    search_fields = ["pipeline__name", "cookbook__name", "connection__name", "user__username", "group__name"]

    @admin.display(description=_("subject"))
    def what(self, share: Any) -> str:
        return f"{share.thing} ({share.thing._meta.verbose_name})"

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        for share in queryset:
            sharing.record_end(request.user, share)


@admin.register(AuditEntry)
class AuditAdmin(Record):
    fields = list_display = ("time", "username", "action", "what", "subject", "detail")
    list_filter = ["action", "time", ("user", admin.RelatedOnlyFieldListFilter)]
    search_fields = ["username", "subject", "detail"]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    @admin.display(description=_("kind"), ordering="kind")
    def what(self, entry: AuditEntry) -> str:
        return f"{capfirst(apps.get_model(entry.kind)._meta.verbose_name)} {entry.subject_id}"
