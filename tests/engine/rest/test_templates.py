import json
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from transformers.context import Context
from transformers.environment import Folder
from transformers.problems import Invalid
from transformers.rest import templates
from transformers.rest.requests import RequestTemplate
from transformers.rest.templates import UnfitValue, Values
from transformers.types import TEXT, Column, require

TRICKY = st.text() | st.text("\"\\${}&=#?/%+.,:<>'@ \n\x00é", min_size=1)


def template(**settings):
    values = Values(lambda name: require([Column("v", TEXT, "c0")], name), {"limit": 5, "word": 'a"&b'})
    context = Context(Folder(Path()), "validate")
    return RequestTemplate(context, {"server": "https://api.test/v1/", "method": "POST"} | settings, values)


@given(TRICKY)
def test_a_value_stays_one_value_in_json_and_forms(value):
    body = template(body='{"a": "${v}", "b": ["<${v}${v}>", "${v}"]}').render((value,)).body
    assert json.loads(body) == {"a": value, "b": [f"<{value}{value}>", value]}
    body = template(body="a=${v}&b=x y\nc=1", body_format="form").render((value,)).body
    assert parse_qsl(body.decode(), keep_blank_values=True) == [("a", value), ("b", "x y"), ("c", "1")]


@given(TRICKY.filter(lambda value: value not in ("", ".", "..")))
def test_a_value_stays_one_value_in_a_url(value):
    url = urlsplit(template(path="${v}/x?a=${v}", query={"b c": "${v}"}).render((value,)).url)
    assert (url.netloc, url.fragment) == ("api.test", "")
    assert [unquote(each) for each in url.path.split("/")] == ["", "v1", value, "x"]
    assert parse_qsl(url.query) == [("a", value), ("b c", value)]


@given(st.text("<>&\"' \n\r\ta]"))
def test_a_value_stays_one_value_in_xml(value):
    request = template(body="<a b='${v}'>${v}</a>", headers={"Content-Type": "text/xml"}).render((value,))
    element = ElementTree.fromstring(request.body)
    assert (element.text or "", element.attrib, len(element)) == (value, {"b": value}, 0)


@given(st.text('${}v\\":, [1]', max_size=16))
def test_any_body_is_refused_or_gives_json(text):
    try:
        body = template(body=f"[{text}]").render(('"x"', '"x"')).body
    except Invalid:
        return
    assert isinstance(json.loads(body), list)


def test_null_is_left_out_or_sent_as_null():
    request = template(query={"a": "${v}", "b": "x${v}"}, headers={"A": "${v}"}, body='["${v}", "x${v}"]').render(
        (None,)
    )
    assert request[1:] == ("https://api.test/v1/?b=x", (("Content-Type", "application/json"),), b'[null, "x"]')


def test_parameters_and_escapes():
    request = template(
        path="/a b/{id}", path_parameters={"id": "{{word}}"}, body='[{{limit}}, {{word}}, "$${v}${{x}}"]'
    )
    assert request.render(()).url == "https://api.test/v1/a%20b/a%22%26b"
    assert json.loads(request.render(()).body) == [5, 'a"&b', "${v}{{x}}"]


@pytest.mark.parametrize(
    ("settings", "value"),
    [({"path": "/a/${v}/b"}, each) for each in ("..", ".", "", None)] + [({"headers": {"A": "${v}"}}, "a\r\nB: c")],
)
def test_a_value_that_would_change_the_request_is_unfit(settings, value):
    with pytest.raises(UnfitValue):
        template(**settings).render((value,))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"server": "https://${v}.api.test"}, "cannot choose the server"),
        ({"server": "ftp://api.test"}, "not a URL"),
        ({"server": "https://api.test:99999"}, "not a URL"),
        ({"server": "https://me:secret@api.test"}, "into a connection"),
        ({"path": "/users/{id}"}, "needs a value for {id}"),
        ({"path": "/users/${w}"}, "no column “w”"),
        ({"path": "/users/${v"}, "Write a placeholder"),
        ({"query": {"a": "{{limt}}"}}, "Did you mean “limit”"),
        ({"body": '{"${v}": 1}'}, "not for a field's name"),
        ({"body": "${v}=1", "body_format": "form"}, "not for a field's name"),
        ({"body": "<a ${v}/>", "body_format": "xml"}, "only in text"),
        ({"body": '{"a": ${v}${v}}'}, "not valid JSON in line 1"),
        ({"body": '{"a": "\\${v}"}'}, "not valid JSON"),
        ({"body": '{"a": NaN}'}, "not JSON"),
        ({"body": "[" * 100_000}, "nested too deeply"),
        ({"body": "{}", "method": "GET"}, "has no body"),
        ({"headers": {"Host": "${v}"}}, "set by itself"),
        ({"headers": {"A b": "c"}}, "header's name"),
    ],
)
def test_what_is_refused(settings, words):
    with pytest.raises(Invalid) as refused:
        template(**settings)
    assert words in str(refused.value)


def test_a_rename_reaches_placeholders_only():
    renamed = templates.rename_in_template("v ${V} $${v} {{v}}", "v", "a}b")
    assert renamed == "v ${a\\}b} $${v} {{v}}"
    assert templates.placeholders(renamed)[0].name == "a}b"
