"""The manual inside the product, and the links that lead to it."""

import html
import re
from pathlib import Path

import pytest

from editor.manual.pages import attachments, pages
from editor.manual.topics import GENERAL, topic
from pipelines.editing import revisions
from tests.web.mapper import PEOPLE, Mapper, mapping
from transformers.catalogue import SOURCES, STEPS, TARGETS, VALUES

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.usefixtures("owner")


@pytest.fixture
def resolves(client):
    answers = {}

    def check(url):
        path, _hash, anchor = url.partition("#")
        answer = answers[path] = answers.get(path) or client.get(path)
        answer.getvalue()  # which closes a file
        return answer.status_code == 200 and (not anchor or f' id="{anchor}"' in answer.text)

    return check


def help_links(page):
    return re.findall(r'class="help-link" href="(.*?)"', page)


def address(topic):
    return "/manual/" + re.sub("#|$", r"/\g<0>", topic, count=1)


def test_every_link_and_picture_of_every_page_resolves(client, resolves):
    found = set()
    for url in ["/manual/", *map(address, pages())]:
        found |= set(re.findall(r'(?:href|src)="(/manual/.*?)"', client.get(url).text))
    assert found >= set(map(address, pages()))
    assert [url for url in found if not resolves(url)] == []


def test_the_form_of_each_source_step_and_target_links_to_its_own_help(client, owner, make, resolves):
    owner.is_superuser = True  # for the command step
    owner.save()
    for catalogue, part in ((SOURCES, "source"), (STEPS, "1"), (TARGETS, "target")):
        names = catalogue.names()
        parts = [{"steps": [{"type": name}]} if catalogue is STEPS else {part: {"type": name}} for name in names]
        pipeline = make(*({"name": name} | each for name, each in zip(names, parts, strict=True)))
        for at, name in enumerate(names):
            link = help_links(client.get(f"{pipeline.get_absolute_url()}tables/{at}/{part}/").text)[0]
            assert link == address(topic(catalogue, name)) != address(GENERAL[catalogue.group]), name
            assert resolves(link), name


def test_the_forms_of_a_mapping_link_to_their_help(client, make, resolves):
    chain = [{"type": name} for name in VALUES.names()]
    mapped = mapping("first", "name", transformers=chain, key={})
    step = {"type": "cookbook", "columns": [{"name": "name"}], "recipes": [{"mappings": [mapped]}]}
    table = {"name": "t", "source": {"type": "csv", "path": "in.csv"}, "steps": [step]}
    links = help_links(Mapper(client, make(table, files={"in.csv": PEOPLE})).do("select", selected="t0"))
    assert [link for link in links if not resolves(link)] == []
    assert [re.sub(r".*#(\w+)-.*", r"\1", link) for link in links if "/value-transformers/" in link] == VALUES.names()
    assert {"/manual/cookbooks/#keys", "/manual/cookbooks/#target-columns"} <= set(links)


def test_every_topic_that_a_template_names_resolves(resolves):
    templates = "".join(file.read_text("utf-8") for file in (ROOT / "templates").rglob("*.html"))
    named = re.findall(r'help_link "(.*?)"', templates)
    named += map("".join, re.findall(r"""url 'manual-page' '(.*?)' %}([^"]*)""", templates))
    assert [each for each in {*named, *GENERAL.values()} if not resolves(address(each))] == []


def test_the_other_forms_link_to_their_help(client, owner, pipeline):
    revisions.apply(pipeline, pipeline.version, owner)
    own = pipeline.get_absolute_url()
    for url, wanted in {
        "/": "editor#importing",
        "/connections/": "editor#connections",
        "/account/tokens/": "api",
        "/account/preferences/": "languages",
        own: "pipeline-file#parameters",
        f"{own}sharing/": "team#sharing",
        f"{own}automation/": "running#schedules",
        f"{own}automation/?kind=webhook": "running#webhooks",
        f"{own}automation/?kind=pipeline": "running#after-another-pipeline",
        f"{own}tables/0/tests/": "pipeline-tests#in-the-editor",
    }.items():
        assert address(wanted) in help_links(client.get(url).text), url


def test_an_entry_from_another_package_links_to_the_help_of_its_kind():
    assert topic(STEPS, "drop_nulls") == topic(STEPS, None) == GENERAL["steps"]


def test_only_files_that_a_page_links_to_are_served(client):
    sample = "examples/sales_by_region/orders.csv"
    assert sample in attachments()
    assert client.get(f"/manual/attachments/{sample}").getvalue() == (ROOT / sample).read_bytes()
    for path in ("attachments/manage.py", "attachments/docs/../manage.py", "nothing/"):
        assert client.get(f"/manual/{path}").status_code == 404


def test_a_quoted_label_is_followed_by_its_translation(client):
    german = client.get("/manual/tutorial/", headers={"Accept-Language": "de"}).text
    assert '<strong>New pipeline</strong> <span class="on-screen" lang="de">Neue Pipeline</span>' in german
    assert "on-screen" not in client.get("/manual/tutorial/").text


def test_the_search_puts_a_matching_heading_first_and_shows_the_query_as_text(client):
    def hits(query):
        return re.findall(r'class="tile" href="(.*?)"', client.get("/manual/", {"q": query}).text)

    assert hits("Pinned TYPES")[0] == "/manual/files/#pinned-types"
    assert hits("pinned zebras") == []
    assert html.escape("<b>") in client.get("/manual/", {"q": "<b>"}).text
