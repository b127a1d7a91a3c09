import json
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from transformers.openapi import parsing, tree
from transformers.openapi.description import FORM, read
from transformers.openapi.examples import example
from transformers.openapi.fitting import Unknown, misfits
from transformers.problems import Invalid

SWAGGER = b"""
swagger: 2.0
host: pantry.example
basePath: /v1/
schemes: [http, https]
tags: [{name: Shelves}, {name: Jars}]
parameters:
  jar: &jar {name: jar, in: path, type: integer}
paths:
  /jars/{jar}:
    parameters: [{$ref: "#/parameters/jar"}, {name: lid, in: query, type: string}]
    get:
      tags: [Jars]
      parameters: [{name: lid, in: query, required: true, type: string, enum: [NO, on]}]
      responses:
        200: {schema: {properties: {weight: {type: number}}}}
    post:
      parameters: [{<<: *jar, name: count, in: formData, required: true}]
  /shelves:
    put:
      tags: [Shelves]
      parameters: [{name: shelf, in: body, schema: {properties: {width: {type: number, example: 0.10}}}}]
"""


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def describing(schema, **schemas):
    content = {"content": {"text/xml": {}, "application/json": {"schema": schema}}}
    operation = {"requestBody": content | {"required": True}, "responses": {"201": content}}
    return {"openapi": "3.1.0", "paths": {"/": {"post": operation}}, "components": {"schemas": schemas}}


def operation_of(document, url="", files=None):
    description = read(json.dumps(document).encode(), url, lambda address: json.dumps(files[address]).encode())
    return description.operations["POST /"]


def fields(node):
    return {path: kind for child in node.children for path, kind in ({child.path: child.kind} | fields(child)).items()}


def test_swagger():
    description = read(SWAGGER, "", None)
    get, post, put = description.operations.values()
    assert description.by_tag() == {"Shelves": [put], "Jars": [get], "": [post]}
    assert [each.url for each in get.servers] == ["https://pantry.example/v1", "http://pantry.example/v1"]
    assert [(each.name, each.place, each.required, each.choices) for each in get.parameters] == [
        ("jar", "path", True, []),
        ("lid", "query", True, ["NO", "on"]),
    ]
    assert fields(tree.from_schema(get.response)) == {"$.weight": "decimal"}
    assert (post.body.media_type, post.body.required, example(post.body.shape)) == (FORM, True, {"count": 0})
    assert str(example(put.body.shape)["width"]) == "0.10"


def test_server_variables_and_relative_servers():
    variables = {"zone": {"default": "us", "enum": ["eu", "us"]}, "port": {"default": 8443}}
    servers = [{"url": "https://{zone}.example:{port}/", "variables": variables}, {"url": "../v2"}]
    document = describing({}) | {"servers": servers}
    spelled = ["https://us.example:8443", "https://eu.example:8443"]
    assert [each.url for each in operation_of(document).servers] == spelled
    assert operation_of(document | {"servers": [{"url": "/v2/"}]}).base_path == "/v2"
    assert operation_of(document, "https://a.example/docs/api.json").servers[-1].url == "https://a.example/v2"


@pytest.mark.parametrize(
    ("scheme", "expected"),
    [
        ({"type": "http", "scheme": "Bearer"}, {"auth": "bearer"}),
        ({"type": "apiKey", "in": "query", "name": "k"}, {"auth": "api_key", "key_name": "k", "key_in": "query"}),
        ({"type": "apiKey", "in": "cookie", "name": "k"}, {}),
        (
            {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "https://a.example/token"}}},
            {"auth": "oauth2", "token_url": "https://a.example/token", "scope": "read write"},
        ),
    ],
)
def test_the_way_to_authorize(scheme, expected):
    security = {"components": {"securitySchemes": {"s": scheme}}, "security": [{}, {"s": ["read", "write"]}]}
    assert operation_of(describing({}) | security).authorization == expected


@pytest.mark.parametrize(
    ("number", "kind"),
    [("19.90", "decimal"), ("0.1234567890123", "float"), ("1e40", "float"), ("0." + "1" * 20, "text")],
)
def test_a_real_number_gets_a_type_that_holds_it(number, kind):
    assert tree.from_answers([Decimal(number)]).kind == kind


def test_recursion_and_combined_schemas():
    named = {"required": ["id", "name"], "properties": {"id": {"readOnly": True}, "name": {"type": ["null", "string"]}}}
    parts = {"properties": {"parts": {"type": "array", "items": ref("Dish")}, "unit price": ref("Price")}}
    price = {"oneOf": [{"type": "null"}, {"type": "integer"}, {"type": "number"}]}
    operation = operation_of(describing(ref("Dish"), Dish={"allOf": [named, parts, ref("Dish")]}, Price=price))
    assert example(operation.body.shape) == {"name": "text", "parts": [], "unit price": 0}
    assert example(operation.body.shape, optional=False) == {"name": "text"}
    root = tree.from_schema(operation.response)
    assert fields(root) == {"$.id": "json", "$.name": "text", "$.parts": "json", '$["unit price"]': "decimal"}
    assert root.children[2].is_cut


def test_references_between_files():
    files = {
        "https://a.example/parts/jar.json": {"properties": {"lid": {"$ref": "#/lid"}}, "lid": {"$ref": "../api#/Lid"}}
    }
    document = describing({"$ref": "parts/jar.json", "example": {"$ref": "no.json"}}) | {"Lid": {"type": "boolean"}}
    assert example(operation_of(document, "https://a.example/api", files).body.shape) == {"lid": False}


@pytest.mark.parametrize("reference", ["jar.json", "file:///jar.json", "#/nowhere", "http//[", "#anchor"])
def test_an_upload_reads_no_files(reference):
    assert read(json.dumps(describing({"$ref": reference})).encode(), "", None).bundle.missing == [reference]


def test_a_tree_from_answers():
    answers = [{"a": None, "id": 10**30, "list": [{"n": 1}]}, {"a": True, "list": [{"n": Decimal("1.5"), "m": "x"}]}]
    assert fields(tree.from_answers(answers)) == {
        "$.a": "boolean",
        "$.id": "text",
        "$.list": "json",
        "$.list[*].n": "decimal",
        "$.list[*].m": "text",
    }


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ({"price": Unknown("integer"), "size": Unknown("string"), "tags": [Unknown("")]}, None),
        ({"price": Unknown("string")}, "“price” must be a number, not text."),
        ({}, "The body lacks “price”, which the API requires."),
        ({"price": 1, "sise": "big"}, "The body cannot have a field “sise”. Did you mean “size”?"),
        ({"price": 1, "size": "smal"}, "“size” cannot be “smal”. Did you mean “small”?"),
        ({"price": 1, "tags": ["a", 2]}, "“tags.1” must be text, not a whole number."),
        ([], "The body must be an object, not a list."),
    ],
)
def test_the_shape_of_a_body(body, problem):
    members = {"price": {"type": "number"}, "size": {"enum": ["small", "big"]}, "tags": {"items": {"type": "string"}}}
    jar = {"type": "object", "required": ["price"], "additionalProperties": False, "properties": members}
    shape = operation_of(describing({"anyOf": [{"type": "null"}, jar]})).body.shape
    assert list(map(str, misfits(body, shape))) == ([problem] if problem else [])


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (b"", "not an API description"),
        (b"<!doctype html>", "web page"),
        (b"a: [1\nb: 2", "Line 2"),
        (b"a: &a [*a]", "undefined alias"),
        (b"\xff\x00\xfe", "UTF-8"),
        (b'{"openapi": "\\ud800"}', "half a Unicode"),
        (b"swagger: '1.2'", "Version 1.2"),
        (b"openapi: 3.0.0", "no operations"),
        (b"[" * 100_000, "nest"),
        (b"a: " + b"[" * 100_000, "nest"),
        (b"a0: &a0 [1]\n" + b"".join(b"a%d: &a%d [*a%d, *a%d]\n" % (n + 1, n + 1, n, n) for n in range(60)), "values"),
    ],
    ids=range(11),
)
def test_what_is_no_description(data, problem, monkeypatch):
    monkeypatch.setattr(parsing, "MOST_VALUES", 10_000)
    with pytest.raises(Invalid, match=problem):
        read(data, "", None)


def test_choices_within_choices_stay_small():
    def level(below):
        return {"required": ["a", "b"], "properties": {"a": below, "b": below}, "allOf": [{"oneOf": [below, {}]}]}

    operation = operation_of(describing(ref(0), **{str(n): level(ref(n + 1)) for n in range(25)}))
    assert len(json.dumps(example(operation.body.shape))) < 50_000
    assert len(fields(tree.from_schema(operation.response))) <= tree.MOST_FIELDS


_KEYS = "type properties items required allOf oneOf enum const example minimum format additionalProperties $ref "
_KEYS += "name in schema content url variables default"
_WORDS = ["object", "array", "integer", "number", "query", "body", "formData", "type", "#/components/schemas/A"]
_ANYTHING = st.recursive(
    st.sampled_from([None, True, 1, 1.5, *_WORDS]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(_KEYS.split()), inner, max_size=5),
    max_leaves=15,
)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(_ANYTHING, _ANYTHING, st.sampled_from(["2.0", "3.0.3"]))
def test_a_careless_description_still_gives_a_form(schema, other, version):
    document = describing(schema, A=other) | {"openapi": version, "servers": [schema, other], "consumes": other}
    document["paths"]["/"]["parameters"] = [schema, other, {"name": "n", "in": "query", "schema": schema}]
    operation = operation_of(document)
    assert all("://" in each.url for each in operation.servers)
    assert all(isinstance(choice, str) for each in operation.parameters for choice in each.choices)
    assert all(path.startswith("$") for path in fields(tree.from_schema(operation.response)))
    if operation.body:
        assert all(map(str, misfits(example(operation.body.shape), operation.body.shape)))
