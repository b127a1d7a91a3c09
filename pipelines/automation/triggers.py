"""Setting triggers, and starting a run for one."""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext

from transformers.messages import Message, _
from transformers.planning.parameters import resolve
from transformers.problems import Invalid, RunFailed

from ..models import Pipeline, Run
from ..models.tokens import digest_of
from ..models.triggers import Recipient, Trigger
from ..people import access, audit
from ..people.access import Right
from ..refusals import Refused
from ..running import runs
from . import cron

MOST_TRIGGERS = 20  # of one pipeline
MOST_WAITING = 20  # runs of one webhook
_CIRCLE = _("These pipelines would start each other in a circle.")


class NotStarted(RunFailed):
    """The trigger started no run."""


class Busy(NotStarted):
    """Its earlier runs are still to be done."""


@transaction.atomic
def save(trigger: Trigger, user: Any) -> None:
    """From now on it runs as `user`, so nobody can aim another person's rights. Raises `Refused` or `Invalid`."""
    pipeline, is_new = trigger.pipeline, trigger.pk is None
    if not (revision := pipeline.revisions.first()):
        raise Refused(gettext("Apply the pipeline first. A trigger runs its latest revision."))
    if is_new and pipeline.triggers.count() >= MOST_TRIGGERS:
        raise Refused(gettext("A pipeline can have at most %(limit)s triggers.") % {"limit": MOST_TRIGGERS})
    resolve(revision.document.get("parameters", {}), trigger.parameters)
    if trigger.kind == Trigger.Kind.SCHEDULE:
        trigger.cron = cron.checked(trigger.cron, trigger.zone, timezone.now())
        trigger.due = cron.next_time(trigger.cron, trigger.zone, timezone.now())
    if trigger.kind == Trigger.Kind.PIPELINE and _closes_circle(trigger):
        raise Refused(_CIRCLE.render(gettext))
    trigger.user, trigger.enabled, trigger.remark = user, True, None
    trigger.save()
    audit.record(user, audit.Action.CREATED if is_new else audit.Action.CHANGED, trigger)


def follow(trigger: Trigger, pipeline_id: int | None, user: Any) -> None:
    """It counts once the trigger is saved."""
    if not (upstream := access.permitted(user, Pipeline).filter(pk=pipeline_id or 0).first()):
        raise Refused(gettext("Choose the pipeline that this one follows."))
    trigger.upstream = upstream


def pause(trigger: Trigger, user: Any) -> None:
    Trigger.objects.filter(pk=trigger.pk).update(enabled=False)
    audit.record(user, audit.Action.PAUSED, trigger)


def delete(trigger: Trigger, user: Any) -> None:
    audit.record(user, audit.Action.DELETED, trigger)
    trigger.delete()


def require_say(user: Any, thing: Trigger | Recipient) -> None:
    """For someone who may run its pipeline."""
    if thing.pk and thing.user_id != user.pk and not access.may(user, thing.pipeline, Right.EDIT):
        message = gettext("Only %(user)s and the pipeline's editors can change this.")
        raise PermissionDenied(message % {"user": thing.user})


def new_secret(trigger: Trigger) -> str:
    """It counts once the trigger is saved, and is not stored itself."""
    secret = "stockpot_hook_" + secrets.token_urlsafe(32)
    trigger.digest = digest_of(secret)
    return secret


def webhook(number: int, secret: str) -> Trigger | None:
    return Trigger.objects.filter(pk=number, kind=Trigger.Kind.WEBHOOK, digest=digest_of(secret)).first()


def _closes_circle(trigger: Trigger) -> bool:
    """Paused triggers count too, since they can be resumed."""
    others = Trigger.objects.filter(upstream__isnull=False).exclude(pk=trigger.pk)
    reached, newest = set[int](), {trigger.pipeline_id}
    while newest:
        reached |= newest
        newest = set(others.filter(upstream__in=newest).values_list("pipeline", flat=True)) - reached
    return trigger.upstream_id in reached


def fire(trigger: Trigger, parameters: Mapping[str, str] | None = None) -> Run:
    """Raises `NotStarted`, whose reason the trigger keeps for its page."""
    row = Trigger.objects.filter(pk=trigger.pk)
    try:
        with transaction.atomic():
            # Writing the row locks it, so that of two callers the second sees the first one's run.
            if not row.filter(enabled=True).update(remark=None, enabled=F("enabled")):
                raise NotStarted(_("The trigger is paused."))
            return _start(row.select_related("pipeline", "user").get(), parameters or {})
    except NotStarted as refusal:
        row.update(remark=msgspec.to_builtins(refusal.message))
        raise


def fire_unattended(trigger: Trigger) -> None:
    with suppress(NotStarted):
        fire(trigger)


def _start(trigger: Trigger, parameters: Mapping[str, str]) -> Run:
    user, revision = trigger.user, trigger.pipeline.revisions.first()
    if not access.may(user, trigger.pipeline, Right.RUN):
        raise NotStarted(_("%(user)s may no longer run this pipeline.", user=user.get_username()))
    if trigger.upstream_id and not access.may(user, Pipeline(pk=trigger.upstream_id), Right.VIEW):
        raise NotStarted(_("%(user)s may no longer see the pipeline that this one follows.", user=user.get_username()))
    if trigger.upstream_id and _closes_circle(trigger):  # two halves of one can be saved at the same moment
        raise NotStarted(_CIRCLE)
    if not revision:
        raise NotStarted(_("The pipeline has no revision."))
    if reason := _why_busy(trigger):
        raise Busy(reason)
    given, origin = {**trigger.parameters, **parameters}, {"trigger": trigger, "cause": trigger.kind}
    try:
        return runs.start(revision, user, given, **origin)
    except Invalid as error:
        if parameters:
            raise
        # A new revision no longer takes the trigger's values. As a failed run, that is seen and reported.
        errors = msgspec.to_builtins([problem.describe() for problem in error.problems])
        failed = {"status": Run.Status.FAILED, "finished": timezone.now(), "errors": errors}
        return revision.runs.create(started_by=user, parameters=given, **origin, **failed)


def _why_busy(trigger: Trigger) -> Message | None:
    if trigger.kind == Trigger.Kind.SCHEDULE:
        if earlier := trigger.runs.filter(status__in=Run.ACTIVE).values_list("pk", flat=True).first():
            return _("A time was skipped, because run %(number)s had not ended.", number=earlier)
        return None
    # One run that has yet to start serves any number of successes before it.
    room = MOST_WAITING if trigger.kind == Trigger.Kind.WEBHOOK else 1
    if trigger.runs.filter(status=Run.Status.QUEUED).count() >= room:
        return _("No run was added, because earlier ones of this trigger were still waiting.")
    return None
