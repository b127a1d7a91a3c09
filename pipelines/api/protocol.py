"""How every request is read and answered: tokens, exact JSON, pages and errors."""

import json
from typing import Any

from django.core.files.base import ContentFile
from django.http import QueryDict
from django.utils.datastructures import MultiValueDict
from django.utils.translation import gettext as _
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework import authentication, exceptions, pagination, parsers, renderers
from rest_framework.response import Response

from transformers import document, limits
from transformers.problems import Invalid, Problem, RunFailed

from ..editing.revisions import FailingTests
from ..models.tokens import Token
from ..refusals import Conflict, Refused


class BearerToken(authentication.TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[Any, Token]:
        if not (token := Token.presented(key)):
            raise exceptions.AuthenticationFailed(_("This token does not exist, or has been revoked."))
        return token.user, token


class _BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class, name = BearerToken, "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


def body(stream: Any) -> bytes:
    """One byte more than a pipeline file may have, so that its reader can refuse it."""
    return bytes(stream.read(limits.DOCUMENT_BYTES + 1)) if stream else b""


class ExactParser(parsers.BaseParser):
    media_type = "application/json"

    def parse(self, stream: Any, media_type: Any = None, parser_context: Any = None) -> Any:
        return document.parse(body(stream))


class WholeFile(parsers.BaseParser):
    """Any body, as if it were the field `file` of a form."""

    media_type = "*/*"

    def parse(self, stream: Any, media_type: Any = None, parser_context: Any = None) -> Any:
        return parsers.DataAndFiles(QueryDict(), MultiValueDict({"file": [ContentFile(body(stream), "pipeline")]}))


class Unread(parsers.BaseParser):
    """Leaves the body to the view. The check for forged requests would otherwise read it in search of a form."""

    media_type = "*/*"

    def parse(self, stream: Any, media_type: Any = None, parser_context: Any = None) -> Any:
        return QueryDict()


class ExactRenderer(renderers.BaseRenderer):
    """Decimals are written as numbers, with all their digits."""

    media_type, format, charset = "application/json", "json", None

    def render(self, data: Any, accepted_media_type: Any = None, renderer_context: Any = None) -> bytes:
        return b"" if data is None else document.to_json(data).encode()


class Pages(pagination.PageNumberPagination):
    page_size = 100


def as_json(problem: Problem) -> dict[str, Any]:
    place = problem.place
    return {
        "message": problem.describe().render(_),
        "table": place.table,
        "part": place.part,
        "step": place.step,
        "setting": list(problem.setting),
    }


def answer_error(error: Exception, context: Any) -> Response | None:
    from rest_framework.views import exception_handler  # which reads the settings that name this module

    if isinstance(error, Invalid):
        problems = [as_json(each) for each in error.problems]
        return Response({"detail": problems[0]["message"], "problems": problems}, 422)
    if isinstance(error, FailingTests):
        failures = [f"{each.title.render(_)}: {reason.render(_)}" for each in error.failures for reason in each.reasons]
        return Response({"detail": _("The pipeline's tests fail."), "failures": failures}, 422)
    if isinstance(error, Refused | RunFailed):
        return Response({"detail": error.message.render(_) if isinstance(error, RunFailed) else str(error)}, 422)
    if isinstance(error, Conflict):
        return Response({"detail": _("The draft is no longer at the version given in X-Version.")}, 409)
    if response := exception_handler(error, context):
        data = json.loads(json.dumps(response.data))  # the framework's messages are a subclass of text
        is_of_fields = isinstance(error, exceptions.ValidationError)
        response.data = {"detail": _("The request is not valid."), "fields": data} if is_of_fields else data
    return response
