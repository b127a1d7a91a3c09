"""Functions on dates and times. The parts of an instant are those in UTC."""

import re
from dataclasses import replace
from functools import cache

from ... import duck
from ...causes import cause_of
from ...messages import _, shortened, with_suggestion
from ...problems import invalid
from ...reading import date_patterns, spellings
from ...sql import literal, literals
from ...types import DATE, DATETIME, INSTANT, INTEGER, TEXT, TIME, Type
from .. import arithmetic, conversions
from ..conversions import INTERVAL, WHOLE_DAYS
from ..expression import OVERFLOW, Expr, constant, made, null_fails
from .call import Build, Call, Function, sql

_DAYS = ["year", "quarter", "month", "week", "day"]
_CLOCK_UNITS = ["hour", "minute", "second", "millisecond", "microsecond"]
_UNITS = _DAYS + _CLOCK_UNITS
_PARTS = [*_UNITS, "dow", "dayofweek", "isodow", "doy", "isoyear", "decade", "century", "epoch"]
# DuckDB's epoch is a float, which rounds a late year's last microsecond up to the next second.
_OWN_PARTS = {"epoch": "epoch(date_trunc('second', {0}))", "dayofweek": "dayofweek({0}) + 1"}
_NO_SUCH_DATE = _("These values give no date in the years 1 to 9999.")
INTERVALS = {f"to_{unit}s": unit for unit in _UNITS}


def _normal(unit: str) -> str:
    unit = unit.lower().removeprefix("sql_tsi_").removesuffix("s")
    return "doy" if unit == "dayofyear" else unit


def is_unit(word: str) -> bool:
    return _normal(word) in _PARTS


def _unit(call: Call, known: list[str] = _UNITS) -> str:
    given = str(call.fixed(0))
    if (unit := _normal(given)) not in known:
        raise invalid(with_suggestion(_("“%(name)s” is not a unit of time.", name=shortened(given)), unit, known))
    return unit


def _clock_or_moment(call: Call, value: Expr) -> Expr:
    if value.type.kind == "time":
        return made(f"(DATE '1970-01-01' + {value.sql})", DATETIME, [value])
    return Function(call.name, "date: moment", lambda inner: inner.args[0]).apply(replace(call, args=[value]))


def _part(part: str) -> Build:
    def build(call: Call) -> Expr:
        value = call.args[-1]
        if part == "epoch" and value.type.kind == "interval":
            return sql("CAST(floor(epoch({0})) AS BIGINT)", INTEGER, OVERFLOW)(replace(call, args=[value]))
        if value.type.kind == "time" and part not in (*_CLOCK_UNITS, "epoch"):
            raise invalid(_("A time of day has no %(name)s.", name=part))
        moment = _clock_or_moment(call, value)
        template = _OWN_PARTS.get(part, f"date_part('{part}', {{0}})")
        return made(f"CAST({template.format(moment.sql)} AS BIGINT)", INTEGER, [moment])

    return build


def _interval(call: Call) -> Expr:
    unit = INTERVALS[call.name]
    return sql(f"{{0}} * INTERVAL '1 {unit}'", WHOLE_DAYS if unit in _DAYS else INTERVAL, OVERFLOW)(call)


def _add(call: Call) -> Expr:
    interval = _interval(Call(call.flow, f"to_{_unit(call)}s", call.args[1:2]))
    moment = call.args[2] if call.args[2].type.kind == "time" else _clock_or_moment(call, call.args[2])
    return arithmetic.apply(call.flow, "+", moment, interval)


def _between(name: str) -> Build:
    def build(call: Call) -> Expr:
        ends = [_clock_or_moment(call, each) for each in conversions.unified(call.flow, call.args[-2:])]
        if len(call.args) == 2:  # DATEDIFF(finish, start) counts days
            return made(f"date_diff('day', {ends[1].sql}, {ends[0].sql})", INTEGER, ends)
        return made(f"{name}('{_unit(call)}', {ends[0].sql}, {ends[1].sql})", INTEGER, ends)

    return build


def _truncate(call: Call) -> Expr:
    moment = call.args[1]
    return made(f"CAST(date_trunc('{_unit(call)}', {moment.sql}) AS {moment.type.sql})", moment.type, [moment])


def _format(call: Call) -> Expr:
    value, pattern = call.args
    if isinstance(value.constant, str) and pattern.type.is_moment:
        value, pattern = pattern, value
    codes = literal(date_patterns.to_strftime(str(replace(call, args=[value, pattern]).fixed(1))))
    try:
        duck.evaluate(f"strftime(TIMESTAMP '2000-01-01', {codes})")
    except duck.Error as error:
        raise invalid(_("The date pattern cannot be used: %(cause)s", cause=cause_of(error))) from None
    if value.type.kind == "time" and re.search("%-?[^-%HIMSfgnp]", codes.replace("%%", "")):
        raise invalid(_("A time of day has no date to show."))
    moment = _clock_or_moment(call, value)
    return made(f"strftime({moment.sql}, {codes})", TEXT, [moment])


def _parse(type: Type) -> Build:
    def build(call: Call) -> Expr:
        if not call.args[1:]:
            [value] = call.args
            if value.type.is_number and type == DATETIME:
                return _from_seconds(call)
            if value.type == TEXT:  # which may have a time of day
                value = conversions.cast(call.flow, value, DATETIME)
            return conversions.cast(call.flow, value, type)
        pattern = str(call.fixed(1))
        codes = date_patterns.to_strftime(pattern)
        found = INSTANT if "%z" in codes else DATETIME if re.search("%-?[HI]", codes) else DATE
        text = conversions.to_text(call.flow, call.args[0])
        value = conversions.read(call.flow, text, found, spellings.named(found.kind, pattern))
        return value if found == INSTANT and type == DATETIME else conversions.cast(call.flow, value, type)

    return build


def _now(type: Type) -> Build:
    return lambda call: Expr(f"CAST(TIMESTAMP '{call.flow.context.started:%Y-%m-%d %H:%M:%S.%f}' AS {type.sql})", type)


@cache
def _zone_names() -> str:
    return literals(duck.evaluate("(SELECT list(lower(name)) FROM pg_timezone_names())"))


def _zone(call: Call, position: int) -> Expr:
    """An unknown zone throws even inside TRY, so it never reaches DuckDB."""
    zone = call.args[position].shared(call.flow)
    if zone.constant is None:
        known = f"CASE WHEN lower({zone.sql}) IN ({_zone_names()}) THEN {zone.sql} END"
        return null_fails(call.flow, known, TEXT, [zone], _("This is not a time zone such as Europe/Berlin."))
    try:
        duck.evaluate(f"timezone({zone.sql}, TIMESTAMP '2000-01-01') IS NULL")
    except duck.Error:
        name = shortened(zone.constant)
        raise invalid(_("“%(name)s” is not a time zone such as Europe/Berlin.", name=name)) from None
    return zone


def _at_time_zone(call: Call) -> Expr:
    call = replace(call, args=[_zone(call, 0), call.args[1]])
    if call.args[1].type.kind == "instant":
        return _made("timezone({0}, timezone('UTC', {1}))", DATETIME)(call)
    return _made("timezone('UTC', timezone({0}, CAST({1} AS TIMESTAMP)))", INSTANT)(call)


def _convert_zone(call: Call) -> Expr:
    call = replace(call, args=[call.args[0], _zone(call, 1), _zone(call, 2)])
    return _made("timezone({2}, timezone({1}, CAST({0} AS TIMESTAMP)))", DATETIME)(call)


def _from_seconds(call: Call) -> Expr:
    micros = arithmetic.apply(call.flow, "*", call.args[0], constant(1_000_000))
    instant = arithmetic.in_calendar(call.flow, "make_timestamp(CAST({0} AS BIGINT))", INSTANT, [micros])
    return _format(replace(call, args=[instant, call.args[1]])) if call.args[1:] else instant


def _from_count(call: Call) -> Expr:
    if (digits := call.fixed(1)) not in (0, 3, 6):
        raise invalid(_("The precision is 0 for seconds, 3 for milliseconds or 6 for microseconds."))
    return _from_seconds(replace(call, args=[arithmetic.apply(call.flow, "/", call.args[0], constant(10**digits))]))


def _to_seconds(call: Call) -> Expr:
    value = call.args[0] if call.args else _now(INSTANT)(call)
    if call.args[1:] or value.type == TEXT:
        value = _parse(DATETIME)(call)
    return _part("epoch")(replace(call, args=[value]))


def _made(template: str, type: Type) -> Build:
    return lambda call: arithmetic.in_calendar(call.flow, template, type, call.args, _NO_SUCH_DATE)


_DAY = "DATE '2024-03-31'"
_MOMENT = "TIMESTAMP '2024-03-31 13:45:10'"

# fmt: off
FUNCTIONS = [
    Function("year", "date: any", _part("year"), _("The year."), (f"year({_DAY})", "2024")),
    Function("quarter", "date: any", _part("quarter"), _("The quarter, from 1 to 4."), (f"quarter({_DAY})", "1")),
    Function("month", "date: any", _part("month"), _("The month, from 1 to 12."), (f"month({_DAY})", "3")),
    Function("week weekofyear", "date: any", _part("week"), _("The ISO week number."), (f"week({_DAY})", "13")),
    Function("day dayofmonth", "date: any", _part("day"), _("The day of the month."), (f"day({_DAY})", "31")),
    Function("dayofyear", "date: any", _part("doy"), _("The day of the year."), (f"dayofyear({_DAY})", "91")),
    Function("dayofweek", "date: any", _part("dayofweek"),
             _("The day of the week, from 1 for Sunday to 7."), (f"dayofweek({_DAY})", "1")),
    Function("isodow", "date: any", _part("isodow"),
             _("The day of the week, from 1 for Monday to 7."), (f"isodow({_DAY})", "7")),
    Function("hour", "time: any", _part("hour"), _("The hour, from 0 to 23."), (f"hour({_MOMENT})", "13")),
    Function("minute", "time: any", _part("minute"), _("The minute."), (f"minute({_MOMENT})", "45")),
    Function("second", "time: any", _part("second"), _("The whole second."), (f"second({_MOMENT})", "10")),
    Function("date_part datepart", "unit, date: any", lambda call: _part(_unit(call, _PARTS))(call),
             _("One part of a date. Also written EXTRACT(YEAR FROM date)."), (f"date_part('month', {_DAY})", "3")),
    Function("dayname", "date: moment", sql("dayname({0})", TEXT),
             _("The weekday's English name."), (f"dayname({_DAY})", "Sunday")),
    Function("monthname", "date: moment", sql("monthname({0})", TEXT),
             _("The month's English name."), (f"monthname({_DAY})", "March")),
    Function("last_day", "date: moment", sql("last_day({0})", DATE),
             _("The last day of the month."), ("last_day(DATE '2024-02-10')", "2024-02-29")),
    Function("date_trunc datetrunc", "unit, date: moment", _truncate,
             _("The start of the year, month, week, day or hour."), (f"date_trunc('month', {_DAY})", "2024-03-01")),
    Function("timestampadd dateadd", "unit, count: integer, date: any", _add,
             _("The date moved by some units. Also written date + INTERVAL 3 DAY."),
             (f"timestampadd(MONTH, 1, {_DAY})", "2024-04-30")),
    Function("date_add", "date: moment, amount: any", lambda call: arithmetic.apply(call.flow, "+", *call.args)),
    Function("timestampdiff", "unit, start: any, finish: any", _between("date_sub"),
             _("The whole units from start to finish."), (f"timestampdiff(YEAR, DATE '2000-04-01', {_DAY})", "23")),
    Function("date_diff datediff", "unit, start: any, finish: any?", _between("date_diff"),
             _("How many starts of the unit lie between start and finish."),
             (f"date_diff('year', DATE '2000-04-01', {_DAY})", "24")),
    Function("date_format strftime format_date", "date: any, pattern: any", _format,
             _("The date as text, in a pattern of yyyy, MM, dd, HH, mm and ss, or of strftime's codes."),
             (f"date_format({_DAY}, 'dd.MM.yyyy')", "31.03.2024")),
    Function("to_date date", "text: any, pattern: text?", _parse(DATE),
             _("The date that the text spells in a pattern."), ("to_date('31/03/2024', 'dd/MM/yyyy')", "2024-03-31")),
    Function("to_timestamp strptime", "text: any, pattern: text?", _parse(DATETIME),
             _("The datetime that the text spells in a pattern."),
             ("to_timestamp('31.03.2024 13:45', 'dd.MM.yyyy HH:mm')", "2024-03-31T13:45:00")),
    Function("make_date", "year: integer, month: integer, day: integer",
             _made("make_date({0}, {1}, {2})", DATE),
             _("The date with these parts."), ("make_date(2024, 3, 31)", "2024-03-31")),
    Function("current_date today", "", _now(DATE),
             _("The date in UTC at which the run started."), (f"current_date > {_DAY}", "true")),
    Function("now current_timestamp", "", _now(INSTANT),
             _("The instant at which the run started."), (f"now() > {_DAY}", "true")),
    Function("localtimestamp", "", _now(DATETIME)),
    Function("current_time localtime", "", _now(TIME)),
    Function("to_timestamp_ltz", "count: number, precision: integer = 3", _from_count),
    Function("timezone", "zone: text, date: moment", _at_time_zone,
             _("An instant as a zone's clock shows it, or the instant that a zone's clock reading means. "
               "Also written value AT TIME ZONE 'Europe/Berlin'."),
             (f"timezone('Europe/Berlin', {_MOMENT})", "2024-03-31T11:45:10Z")),
    Function("convert_tz", "date: moment, from: text, to: text", _convert_zone,
             _("One zone's clock reading as another zone's."),
             (f"convert_tz({_MOMENT}, 'UTC', 'Asia/Tokyo')", "2024-03-31T22:45:10")),
    Function("unix_timestamp epoch", "date: any?, pattern: text?", _to_seconds,
             _("The whole seconds since 1970 began in UTC."), (f"unix_timestamp({_DAY})", "1711843200")),
    Function("from_unixtime", "seconds: number, pattern: text?", _from_seconds,
             _("The instant that lies so many seconds after 1970 began, as text if a pattern is given."),
             ("from_unixtime(1711843200)", "2024-03-31T00:00:00Z")),
    Function("from_unixtime_ms epoch_ms", "milliseconds: integer", _made("epoch_ms({0})", INSTANT),
             _("The instant that lies so many milliseconds after 1970 began."),
             ("from_unixtime_ms(1500)", "1970-01-01T00:00:01.5Z")),
    Function(" ".join(INTERVALS), "count: integer", _interval),
]
# fmt: on
