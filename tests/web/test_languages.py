from datetime import UTC, datetime
from decimal import Decimal

import pytest
from babel.messages.catalog import Catalog
from django.conf import settings
from django.template import engines
from django.test import Client
from django.utils import translation

from editor.templatetags.stockpot import say
from editor.typed_numbers import typed_number
from pipelines.editing import drafts
from pipelines.models import Run
from pipelines.running import runs
from stockpot.languages import catalogues
from stockpot.languages.compiling import compile_changed
from tests.kitchen import calc
from transformers.messages import Message

LANGUAGES = list(dict(settings.LANGUAGES))


def choose(client, language, zone="UTC"):
    return client.post("/account/preferences/", {"language": language, "time_zone": zone})


def run_of(post, pipeline):
    answer = post(pipeline, "run/")
    assert answer.status_code == 302, answer.text
    runs.execute(Run.objects.first().pk)
    return Run.objects.first()


def ratios(make):
    steps = [
        calc("ratio", "round(price / parts, 3)", on_error="reject"),
        calc("said", "strftime(day, '%A %d %B') || ' ' || CAST(price AS TEXT) || upper('i')"),
        {"type": "replace_values", "column": "price", "values": {"0.125": Decimal("0.375")}},
    ]
    table = {"name": "t", "source": {"type": "csv", "path": "in.csv"}, "steps": steps}
    rows = "price,parts,day\n1234.50,3,2024-03-01\n2.25,0,2024-12-31\n0.125,7,2024-05-05\n"
    return make(table | {"target": {"type": "csv", "path": "out.csv"}}, files={"in.csv": rows})


def test_the_browser_decides_until_the_account_does(client, owner):
    def language(client, asked):
        response = client.get("/", headers={"Accept-Language": asked})
        assert f'<html lang="{response["Content-Language"]}">' in response.text
        return response["Content-Language"]

    assert [language(client, each) for each in ("de-CH", "fr, es;q=0.5", "fr")] == ["de", "es", "en"]
    choose(client, "ja")
    (elsewhere := Client()).force_login(owner)
    assert language(elsewhere, "de") == "ja"
    assert choose(client, "xx").status_code == choose(client, "de", "../etc/passwd").status_code == 200
    assert language(client, "de") == "ja"
    choose(client, "")
    assert language(client, "de") == "de"


def test_the_language_changes_no_data_and_no_setting(client, make, post):
    seen = []
    for language, zone in zip(LANGUAGES, ("UTC", "Europe/Berlin", "America/Lima", "Asia/Tokyo"), strict=False):
        choose(client, language, zone)
        pipeline = ratios(make)
        with translation.override(language):
            run = run_of(post, pipeline)
        files = {file.name: file.read_bytes() for file in runs.results_of(run)}
        seen.append((files, client.get(pipeline.get_absolute_url() + "export/").content))
        assert 'value="0.375"' in client.get(pipeline.get_absolute_url() + "tables/0/3/").text
        assert "1234.50" in client.get(pipeline.get_absolute_url() + "tables/0/3/preview/").text
    assert len(seen[0][0]) == 2
    assert seen == [seen[0]] * len(LANGUAGES)


def test_a_log_and_its_reasons_follow_the_reader(client, make, post, settings, tmp_path):
    choose(client, "ja")
    run = run_of(post, ratios(make))
    [(reason, count)] = runs.report_of(run)[0].steps[0].reasons
    assert count == 1
    run.log[0][0] = datetime(2024, 7, 1, 10, 30, tzinfo=UTC).isoformat()
    run.save()
    german = Catalog("de")
    german.add(reason.template, "Teilung durch null.")
    german.add(runs.log_of(run)[0][1].template, "Fassung %(number)s läuft.")
    catalogues.write(german, catalogues.po_file(tmp_path / "locale", "de"))
    compile_changed(tmp_path / "locale")
    settings.LOCALE_PATHS = [tmp_path / "locale"]
    choose(client, "de", "Europe/Berlin")
    page = client.get(run.get_absolute_url()).text
    assert [text for text in ("12:30:00", "Teilung durch null.", "Fassung 1 läuft.") if text not in page] == []


def test_counts_follow_the_locale_and_other_numbers_do_not():
    page = engines["django"].from_string("{% load humanize %}{{ n|intcomma }} {{ n }} {{ share }}")
    with translation.override("de"):
        assert page.render({"n": 12345, "share": Decimal("0.50")}) == "12.345 12345 0.50"
        assert say(Message("%(count)s %(line)s", {"count": 12345, "line": 12345})) == "12.345 12345"


@pytest.mark.parametrize(
    ("language", "typed", "read"),
    [
        *((language, typed, Decimal("1.5")) for language in LANGUAGES for typed in ("1,5", "1.5")),
        *((language, "1.234", Decimal("1.234")) for language in LANGUAGES),
        ("de", "1,234", Decimal("1.234")),
        ("de", "-1.234,50", Decimal("-1234.50")),
        ("es", "1 234,5", Decimal("1234.5")),
        ("de", "192.168.100.200", "192.168.100.200"),
        ("de", "1,234.5", "1,234.5"),
        ("en", "1,234", "1,234"),
        ("ja", "1,234", "1,234"),
    ],
)
def test_a_decimal_comma_is_read_and_a_doubtful_one_is_not(language, typed, read):
    with translation.override(language):
        assert repr(typed_number(typed)) == repr(read)


def test_a_german_thousand_is_never_taken_for_one(client, make, post):
    choose(client, "de")
    pipeline = ratios(make)
    post(pipeline, "parameters/", {"name": "rate", "value": "1,190"})
    assert drafts.document_of(pipeline)["parameters"] == {"rate": Decimal("1.190")}

    def built(value):
        query = {"column": "price", "operator": "greater", "value": value, "add": "1"}
        return client.get(pipeline.get_absolute_url() + "tables/0/1/builder/", query).text

    assert "price &gt; 1.250" in built("1,250")
    assert "price &gt;" not in built("1.000")
    with translation.override("de"):
        assert typed_number("1.000", whole=True) == "1.000"
