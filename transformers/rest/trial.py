"""The editor's Test button: a few real requests, shown without secrets, whose answers previews then use."""

import asyncio
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .. import types
from ..catalogue import SOURCES, STEPS, Catalogue
from ..context import Context
from ..document import Settings
from ..editing.preview import previewing
from ..messages import Message, _
from ..planning import parameters, schema_check
from ..planning.plan import TablePlan
from ..problems import Invalid, invalid
from . import paging, recordings
from .client import Client, complete
from .credentials import MASK
from .exchange import Request
from .requests import RequestTemplate
from .templates import UnfitValue, Values

MOST_ROWS = 20
_LONGEST_TIMEOUT_MS = 20_000
_SECRET_NAME = re.compile("auth|token|secret|passw|cookie|api.?key|signature|session", re.IGNORECASE)
_QUERY_PARAMETER = re.compile(r"(?<=[?&])([^=&]*)=[^&]*")
_NOT_OF_THE_REQUEST = ("columns", "rows", "status_column", "recorded", "expects")


@dataclass(frozen=True)
class Exchange:
    method: str
    url: str = ""
    request_headers: Sequence[tuple[str, str]] = ()
    request_body: str | None = None
    status: int | None = None
    response_headers: Sequence[tuple[str, str]] = ()
    response_body: str = ""
    milliseconds: int = 0
    problem: Message | None = None


def try_step(table: TablePlan, step: int, rows: int = 3) -> list[Exchange]:
    """Send the requests of the first rows that reach the step, which counts from 0 and needs no columns yet."""
    context = table.flow.context
    if table.sound <= step:
        raise invalid(_("The source or an earlier step has a problem, so there are no rows to test with."))
    settings = _checked(context, STEPS, table.steps[step])
    columns = table.marks[step].columns
    values = Values(lambda name: types.require(columns, name), context.parameters)
    template = RequestTemplate(context, settings, values)
    context.environment.check_request(settings, columns)
    with previewing(table, whole=False) as preview:
        query = preview.query(step)
        wanted = ", ".join([*(each.id for each in values.inputs), "0"])
        first = f"SELECT * FROM {query.passed_rows(each.id for each in columns)} LIMIT {min(rows, MOST_ROWS):d}"
        found = preview.connection.execute(query.statement(f"SELECT {wanted} FROM ({first})")).fetchall()
    if not found:
        raise invalid(_("No row reaches this step, so there is nothing to test with."))
    requests: list[Request | Exchange] = []
    for row in found:
        try:
            request = template.render(row)
        except UnfitValue as error:
            requests.append(Exchange(template.method, problem=error.reply.describe()))
        else:
            if request.method != "GET" or request not in requests:
                requests.append(request)
    return _send(context, settings, template, requests)


def try_source(context: Context, source: Settings) -> list[Exchange]:
    """Ask for the first page."""
    settings = _checked(context, SOURCES, source)
    pages = paging.Pages(context, settings)
    return _send(context, settings, pages.template, [pages.first])


def _checked(context: Context, catalogue: Catalogue[Any], given: Settings) -> Settings:
    rules = catalogue.schema("rest_api")
    settings = {name: value for name, value in given.items() if name not in _NOT_OF_THE_REQUEST}
    if problems := schema_check.check(settings, rules):
        raise Invalid(*problems)
    return parameters.substitute(schema_check.with_defaults(settings, rules), rules, context.parameters)


def _send(
    context: Context, settings: Settings, template: RequestTemplate, requests: Sequence[Request | Exchange]
) -> list[Exchange]:
    allowed, tested = context.environment.allowed_hosts(), recordings.Tested(context.environment)
    impatient = settings | {"retries": 0, "timeout_ms": min(settings["timeout_ms"], _LONGEST_TIMEOUT_MS)}
    impatient["requests_per_second"] = max(settings.get("requests_per_second", 1_000), 0.2)

    key_name = template.connection.key_name if template.connection else None

    def shown(name: str, value: str) -> str:
        """A secret may have been typed into the step, where only its name gives it away."""
        return MASK if (name == key_name or _SECRET_NAME.search(name)) and not value.endswith(MASK) else value

    async def exchange(client: Client, places: asyncio.Semaphore, request: Request | Exchange) -> Exchange:
        if isinstance(request, Exchange):
            return request
        async with places:
            start = time.monotonic()
            reply = await client.send(request)
        mask = client.credentials.masked
        headers = tuple((name, mask(value)) for name, value in reply.headers)
        reply = reply._replace(body=client.credentials.masked_bytes(reply.body), headers=headers)
        if reply.fault in (None, "status"):
            tested.keep(request.key(template.connection_name), recordings.as_entry(request, reply))
        sent = client.credentials.added_to(request)
        return Exchange(
            sent.method,
            _QUERY_PARAMETER.sub(lambda each: f"{each[1]}={shown(each[1], each[0].partition('=')[2])}", mask(sent.url)),
            [(name, shown(name, mask(value))) for name, value in sent.headers],
            None if sent.body is None else mask(sent.body.decode()),
            reply.status,
            [(name, shown(name, value)) for name, value in headers],
            reply.body.decode(errors="replace"),
            round((time.monotonic() - start) * 1000),
            reply.describe() if reply.fault else None,
        )

    async def send_all() -> list[Exchange]:
        places = asyncio.Semaphore(settings.get("concurrency", 1))
        async with Client(impatient, allowed, template.connection, with_headers=True) as client:
            return await asyncio.gather(*(exchange(client, places, each) for each in requests))

    return complete(send_all())
