"""Starting a run with a webhook's own secret, which can do nothing else."""

from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiParameter
from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from transformers.document import parse

from ..automation import triggers
from . import protocol, shapes
from .base import View, described

_SECRET = OpenApiParameter(
    "Authorization", str, OpenApiParameter.HEADER, description="`Bearer`, a space and the webhook's secret."
)


class HookCall(serializers.Serializer):
    parameters = shapes.Parameters(required=False)


class HookAnswer(serializers.Serializer):
    run = serializers.IntegerField()
    status = serializers.CharField()


class Hook(View):
    authentication_classes = permission_classes = ()

    def get_authenticate_header(self, request: Request) -> str:
        return "Bearer"

    @described("runs_webhook", HookAnswer, 202, request=HookCall, parameters=[_SECRET], auth=[])
    def post(self, request: Request, hook: int) -> Response:
        scheme, _space, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not (trigger := triggers.webhook(hook, secret.strip())):
            raise exceptions.AuthenticationFailed(_("There is no webhook with this address and secret."))
        # Senders have bodies of their own, in any format, which are read only where they may set parameters.
        body = protocol.body(request.stream) if trigger.takes_parameters else b""
        parameters = shapes.checked(HookCall, parse(body)).get("parameters") if body.strip() else None
        try:
            run = triggers.fire(trigger, parameters)
        except triggers.Busy as busy:
            raise exceptions.Throttled(60, busy.message.render(_)) from None
        return Response({"run": run.pk, "status": run.status}, 202)
