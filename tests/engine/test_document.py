from contextlib import suppress
from decimal import Decimal

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from transformers import limits
from transformers.document import parse, to_json
from transformers.problems import Invalid
from transformers.yaml_format import to_yaml

TEXTS = st.text() | st.sampled_from(
    ["NO", "007", "1e3", "12:30", "2024-01-31", "~", "", "<<", "=", " a\n\tb \n", "1.0"]
)
SCALARS = st.none() | st.booleans() | st.integers() | st.decimals(-(10**20), 10**20, places=4) | TEXTS
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXTS, inner, max_size=4))


@pytest.mark.parametrize("write", [to_json, to_yaml])
@settings(max_examples=60)
@given(value=st.dictionaries(TEXTS, VALUES, max_size=4))
@example(value={"<<": {"a": "<<"}, "null": Decimal("0.10"), "small": Decimal("1E-7")})
def test_what_is_written_is_read_back_with_the_same_digits(write, value):
    assert repr(parse(write(value).encode())) == repr(value)


def test_yaml_takes_only_plain_numbers_and_booleans_for_such():
    found = parse(b"a: [NO, 007, 12:30, 2024-01-31, 0x10, 1_000, 12E3, 0.10, 5, true, ~]\n1: x")
    texts = ["NO", "007", "12:30", "2024-01-31", "0x10", "1_000", "12E3"]
    assert repr(found) == repr({"a": [*texts, Decimal("0.10"), 5, True, None], "1": "x"})


def test_yaml_can_reuse_settings():
    assert parse(b"a: &x {b: 1, c: 2}\nd: {<<: *x, c: 3}")["d"] == {"b": 1, "c": 3}


@pytest.mark.parametrize("data", [b'{"a": "\xc3\xa9"}', b"a: \xc3\xa9"])
def test_a_byte_order_mark_is_skipped(data):
    assert parse(b"\xef\xbb\xbf" + data) == {"a": "é"}


def doubling(levels):
    return b"a0: &a0 [x, x]\n" + b"".join(b"a%d: &a%d [*a%d, *a%d]\n" % (n + 1, n + 1, n, n) for n in range(levels))


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"a: 1\na: 2", "“a” is given twice"),
        (b'{"a": 1, "a": 2}', "“a” is given twice"),
        (b"a: 1\nb: [2\nc: 3", "Line 3"),
        (b"a: 1\npath: {{input}}", "Line 2: put text that starts with {{ in quotes"),
        (b"a: \xe9", "not UTF-8"),
        (b'"\\ud800"', "half a Unicode character"),
        (b"a: !!python/name:int ''", "Line 1"),
        (b"a: !!float nan", "expected a number"),
        (b"a: &a [*a]", "nested at most"),
        (b"[" * 5000, "nested at most"),
        (doubling(40), "values"),
        (b" " * (limits.DOCUMENT_BYTES + 1), "bytes"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(data, words):
    with pytest.raises(Invalid) as refused:
        parse(data)
    assert words in str(refused.value)


PIECES = [
    *"{}[]:,-?|>#'\"\n ",
    ": ",
    "a",
    "1",
    "1e99999999999999999999",
    "&a ",
    "*a",
    "<<",
    "!!map ",
    "!!seq ",
    "!!int ",
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
@example("1e99999999999999999999")
def test_any_text_is_refused_or_read_as_json_values(text):
    with suppress(Invalid):
        value = parse(text.encode())
        assert parse(to_json(value).encode()) == value
