"""Telling of a failed run by e-mail or webhook. Notices wait in the database until the scheduler has sent them."""

from datetime import datetime, timedelta
from typing import Any

import msgspec
from cryptography.fernet import InvalidToken
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.mail import EmailMessage
from django.core.validators import validate_email
from django.utils import timezone, translation
from django.utils.translation import gettext

from transformers.document import to_json
from transformers.messages import Message, _, shortened
from transformers.problems import RunFailed
from transformers.rest import addresses

from ..connecting import hosts
from ..models import Pipeline, Run
from ..models.triggers import Notice, Recipient
from ..people import access, audit
from ..people.access import Right
from ..refusals import Refused
from ..running import runs

MOST_RECIPIENTS = 10
_LONGEST_ADDRESS, _MOST_ERRORS = 2_000, 10
_TIMEOUT_SECONDS = 10
_PAUSES = [timedelta(minutes=each) for each in (1, 5, 30, 120)]  # after each attempt but the last


def add_recipient(pipeline: Pipeline, user: Any, address: str) -> Recipient:
    """Raises `Refused` or `Invalid`."""
    address = address.strip()
    if pipeline.recipients.count() >= MOST_RECIPIENTS:
        raise Refused(gettext("A pipeline can have at most %(limit)s recipients.") % {"limit": MOST_RECIPIENTS})
    recipient = Recipient(pipeline=pipeline, user=user, language=translation.get_language() or settings.LANGUAGE_CODE)
    if "://" in address and len(address) <= _LONGEST_ADDRESS:
        recipient.kind, recipient.label = Recipient.Kind.WEBHOOK, str(addresses.split(address)[0])[:320]
    else:
        try:
            validate_email(address)
        except ValidationError:
            raise Refused(gettext("Enter an e-mail address, or a URL that starts with https://.")) from None
        recipient.kind, recipient.label = Recipient.Kind.EMAIL, address
    recipient.address = address
    recipient.save()
    audit.record(user, audit.Action.CREATED, recipient, pipeline.name)
    return recipient


def queue(run: Run) -> None:
    recipients = Recipient.objects.filter(pipeline=run.revision.pipeline_id, created__lte=run.finished or run.created)
    Notice.objects.bulk_create(Notice(recipient=recipient, run=run) for recipient in recipients)


def send_due(now: datetime | None = None) -> None:
    due = Notice.objects.filter(due__lte=now or timezone.now()).order_by("due")
    for notice in due.select_related("recipient__pipeline", "recipient__user", "run__revision")[:100]:
        # Counting the attempt first claims the notice, and keeps it for later if this process dies.
        later = (now or timezone.now()) + _PAUSES[min(notice.attempts, len(_PAUSES) - 1)]
        if Notice.objects.filter(pk=notice.pk, attempts=notice.attempts).update(
            attempts=notice.attempts + 1, due=later
        ):
            failure = send(notice.recipient, notice.run)
            if not failure or notice.attempts >= len(_PAUSES):
                notice.delete()


def send(recipient: Recipient, run: Run | None) -> Message | None:
    """Without a run, it is a test. Returns why it failed, which the recipient also keeps for its page."""
    failure = None
    try:
        if not access.may(recipient.user, recipient.pipeline, Right.VIEW):
            raise RunFailed(_("%(user)s may no longer see this pipeline.", user=recipient.user.get_username()))
        with translation.override(recipient.language):
            facts = _facts(recipient.pipeline, run)
        (_mail if recipient.kind == Recipient.Kind.EMAIL else _post)(recipient.address, facts)
    except InvalidToken:
        failure = _("The address was stored with another key. Enter it again.")
    except RunFailed as error:
        failure = error.message
    Recipient.objects.filter(pk=recipient.pk).update(remark=msgspec.to_builtins(failure))
    return failure


def _facts(pipeline: Pipeline, run: Run | None) -> dict[str, Any]:
    text = gettext("Run %(number)s of “%(name)s” failed.") if run else gettext("This is a test notice for “%(name)s”.")
    return {
        "event": "run.failed" if run else "test",
        "text": text % {"number": run and run.pk, "name": " ".join(pipeline.name.split())},
        "pipeline": {"id": pipeline.pk, "name": pipeline.name},
        "run": run and run.pk,
        "errors": [each.render(gettext) for each in runs.errors_of(run)[:_MOST_ERRORS]] if run else [],
        "url": settings.SITE_URL + (run or pipeline).get_absolute_url(),
    }


def _mail(address: str, facts: dict[str, Any]) -> None:
    if not settings.EMAIL_HOST:
        raise RunFailed(_("No mail server is set. An administrator must set one first."))
    body = "\n\n".join([facts["text"], *facts["errors"], facts["url"]])
    try:
        EmailMessage(facts["text"], body, to=[address]).send()
    except (OSError, ValueError) as error:
        raise RunFailed(_("The mail could not be sent: %(cause)s", cause=shortened(str(error)))) from None


def _post(url: str, facts: dict[str, Any]) -> None:
    from transformers.rest.client import Client, complete
    from transformers.rest.exchange import Reply, Request

    origin, target = addresses.split(url)
    headers, allowed = (("Content-Type", "application/json"),), hosts.allowed()

    async def post() -> Reply:
        limits = {"timeout_ms": _TIMEOUT_SECONDS * 1000, "retries": 0, "safe_to_repeat": True}
        async with Client(limits, allowed) as client:
            return await client.send(Request("POST", f"{origin}{target or '/'}", headers, to_json(facts).encode()))

    if (reply := complete(post())).fault:
        raise RunFailed(reply._replace(detail=None).describe())  # the detail may quote the secret URL
