"""The REST source's work: the records of all pages as a table."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace

from ..context import Context
from ..document import Settings, to_json
from ..messages import _
from ..problems import Cancelled, RunFailed, invalid
from ..reading.json_files import Records, line_records
from ..reading.json_table import read_records
from ..reading.typed_text import pins_of
from ..rows import Rows
from ..shaping.columns import chosen_type
from ..types import Column
from .exchange import Reply, Request
from .paging import Pages
from .recordings import Recordings, Tested
from .requests import recorded_answers

Send = Callable[[Request], Reply | None]
_POLL_SECONDS = 0.05


def read(context: Context, settings: Settings) -> Rows:
    pages = Pages(context, settings)
    recorded = recorded_answers(context, settings)
    sender: AbstractContextManager[Send]
    partial = False
    if recorded is not None:
        replay = Recordings(recorded)
        sender = nullcontext(
            lambda request: replay.require(request) if request is pages.first else replay.find(request)
        )
    elif context.purpose == "run":
        sender = _sending(context, settings, pages)
    else:
        tested, name = Tested(context.environment), pages.template.connection_name
        if tested.find(pages.first.key(name)) is None:
            if context.purpose == "glimpse":
                raise invalid(_("Nothing is sent while you type. Press Test to see the first page."))
            return Rows("SELECT 1 WHERE false", [], count=0, uncertain=True)
        sender, partial = nullcontext(lambda request: tested.find(request.key(name))), settings["paging"] != "none"

    def download() -> Records:
        with (file := context.scratch_file(".ndjson")).open("wb") as lines, sender as send:
            lines.writelines(pages.records(send))
        found = line_records(context, file, "utf-8")
        return Records(found.read, found.as_lines, "", "record", partial, pages.notes, pages.detected, pages.options)

    records = context.remember(("rest", to_json(settings)), download)
    if next(records.read(), None) is None:
        return replace(_declared(settings), notes=records.notes, detected=records.detected, options=records.options)
    return read_records(context, settings, records)


def _declared(settings: Settings) -> Rows:
    """An empty list shows no columns, but later steps need those that the settings name."""
    expected = settings.get("expects", {})
    names = {name.casefold(): name for name in [*expected, *settings.get("columns", {})]}
    pins = pins_of(list(names), {"columns": expected | settings.get("columns", {})})
    columns = [
        Column(name, chosen_type(pins[key]["type"], pins[key]), f"c{at}")
        for at, (key, name) in enumerate(names.items())
    ]
    nulls = ", ".join(f"CAST(NULL AS {each.type.sql}) AS {each.id}" for each in columns)
    return Rows(f"SELECT {nulls or 1} WHERE false", columns, count=0)


@contextmanager
def _sending(context: Context, settings: Settings, pages: Pages) -> Iterator[Send]:
    from .client import Client  # late, as only a run needs aiohttp

    allowed = context.environment.allowed_hosts()
    # A source only reads, even where the API wants a POST for that.
    client = Client(settings | {"safe_to_repeat": True}, allowed, pages.template.connection, with_headers=True)

    loop = asyncio.new_event_loop()
    (thread := threading.Thread(target=loop.run_forever, name="rest-source", daemon=True)).start()

    def send(request: Request) -> Reply:
        sending = asyncio.run_coroutine_threadsafe(client.send(request), loop)
        try:
            while not context.cancelled():
                if wait([sending], _POLL_SECONDS).done:
                    return sending.result()
        except RunFailed as error:
            raise invalid(error.message) from None  # which gives it its place
        finally:
            sending.cancel()
        raise Cancelled

    try:
        yield send
    finally:
        asyncio.run_coroutine_threadsafe(client.__aexit__(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
