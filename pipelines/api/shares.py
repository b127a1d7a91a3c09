"""With whom a pipeline is shared. Only its owner sees and changes that."""

from django.contrib.auth.models import Group, User
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from ..models.shares import Share
from ..people import sharing
from ..people.rights import Right
from ..refusals import Refused
from . import shapes
from .base import View, described

_RIGHTS = {each.name.lower(): each for each in Right if each < Right.OWN}


class ShareWhole(s.Serializer):
    id = s.IntegerField(read_only=True)
    user = s.CharField(default=None, allow_null=True, help_text="A user's name, unless `group` is given.")
    group = s.CharField(default=None, allow_null=True)
    right = s.ChoiceField(list(_RIGHTS))

    def to_representation(self, share: Share) -> dict[str, object]:
        return {**super().to_representation(share), "right": Right(share.right).name.lower()}


class _ShareView(View):
    needs = dict.fromkeys(["GET", "HEAD", "POST", "DELETE"], Right.OWN)


class Shares(_ShareView):
    @described("shares_list", ShareWhole(many=True))
    def get(self, request: Request, pipeline: int) -> Response:
        return self.page(self.pipeline().shares.select_related("user", "group"), ShareWhole)

    @described("shares_add", ShareWhole, 201, request=ShareWhole)
    def post(self, request: Request, pipeline: int) -> Response:
        """A right that the user or group holds already is replaced."""
        found, given = self.pipeline(), shapes.checked(ShareWhole, request.data)
        holders = [
            *User.objects.filter(username=given["user"], is_active=True),
            *Group.objects.filter(name=given["group"]),
        ]
        if not holders or (given["user"] and given["group"]):
            raise Refused(_("Choose a person or a group, and what they may do."))
        return Response(ShareWhole(sharing.share(request.user, found, holders[0], _RIGHTS[given["right"]])).data, 201)


class OneShare(_ShareView):
    @described("shares_delete", None, 204)
    def delete(self, request: Request, pipeline: int, share: int) -> Response:
        sharing.unshare(request.user, get_object_or_404(self.pipeline().shares, pk=share))
        return Response(status=204)
