"""What keeps previews cheap while many people type."""

import socket

from transformers import duck


def test_a_preview_that_the_browser_has_given_up_is_not_made(client, pipeline):
    ours, browsers = socket.socketpair()
    url = f"{pipeline.get_absolute_url()}tables/0/1/preview/"
    with ours:
        assert client.get(url, **{"gunicorn.socket": ours}).status_code == 200
        browsers.close()
        assert client.get(url, **{"gunicorn.socket": ours}).status_code == 204


def test_a_half_typed_formula_shows_the_remembered_rows_without_a_query(client, pipeline, post, monkeypatch):
    def typed(formula):
        post(pipeline, "tables/0/1/", {"type": "calculated_column", "s.column": "b", "s.formula": formula})
        return client.get(f"{pipeline.get_absolute_url()}tables/0/1/preview/").context["body"]

    assert ">2<" in typed("a + 1") and ">3<" in typed("a + 2")
    rows_before_step = typed("a +")
    monkeypatch.delattr(duck, "fenced")
    assert typed("a + (") == rows_before_step
