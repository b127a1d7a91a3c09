import gettext
from pathlib import Path

import pytest
from babel.messages.catalog import Catalog
from django.conf import settings

from stockpot.languages import catalogues
from stockpot.languages.compiling import compile_changed
from stockpot.languages.extraction import marked_text
from transformers import duck
from transformers.catalogue import SOURCES, STEPS, TARGETS, VALUES
from transformers.causes import cause_of
from transformers.messages import Message

ROOT = Path(__file__).parent.parent
LANGUAGES = catalogues.languages(ROOT / "locale")


@pytest.fixture(scope="module")
def marked():
    return marked_text(ROOT)


def test_each_catalogue_is_offered():
    assert sorted(dict(settings.LANGUAGES)) == sorted(["en", *LANGUAGES])


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_translation_is_complete_and_current(marked, language):
    faults = list(catalogues.faults(catalogues.read(catalogues.po_file(ROOT / "locale", language)), marked))
    assert not faults, f"Run `make messages` and translate {len(faults)}:\n" + "\n".join(faults[:20])


def shown_text(schema):
    if isinstance(schema, dict):
        for key, value in schema.items():
            if key in ("title", "description", "x-key-title") and isinstance(value, str):
                yield value
            yield from value.values() if key == "x-labels" else shown_text(value)
    elif isinstance(schema, list):
        for each in schema:
            yield from shown_text(each)


def test_every_label_help_and_choice_in_a_schema_is_marked(marked):
    entries = [each.schema(name) for each in (SOURCES, STEPS, TARGETS, VALUES) for name in each.names()]
    texts = set(shown_text(entries))
    assert len(texts) > 300
    unmarked = {text for text in texts if text not in marked and not text.isupper()}  # such as GET and SHA-1
    assert unmarked <= {"ip", "ip_range", "string"}  # xLucene's types


def test_text_is_found_in_python_and_templates(tmp_path):
    (tmp_path / "editor").mkdir()
    (tmp_path / "editor/a.py").write_text(
        'from m import _ as say\nsay("A %(b)s", b=_("B" "C"))\npgettext("verb", "Run")'
    )
    (tmp_path / "templates").mkdir()
    (tmp_path / "templates/a.html").write_text(
        '{% translate "It\'s 5%" %}{% blocktranslate count n=n %}One{% plural %}{{ n }} more{% endblocktranslate %}'
    )
    found = [(each.id, each.context) for each in list(marked_text(tmp_path))[1:]]
    assert found == [
        ("It's 5%%", None),
        (("One", "%(n)s more"), None),
        ("A %(b)s", None),
        ("BC", None),
        ("Run", "verb"),
    ]


@pytest.mark.parametrize(
    ("english", "german", "flags", "fault"),
    [
        ("In %(name)s", "", [], "not translated"),
        ("In %(name)s", "In %(name)s", ["fuzzy"], "fuzzy"),
        ("In %(name)s", "In %(Name)s", [], "placeholders differ"),
        ("In %(name)s", "In %(name)s 5 %", [], "a percent sign"),
        ("<b>In</b>", "<b>In", [], "HTML tags differ"),
        (("One", "%(n)s"), ("Eins", ""), [], "not translated"),
        (("One", "%(n)s"), ("Eins", "Viele"), [], "placeholders differ"),
    ],
)
def test_a_faulty_translation_is_found_and_not_compiled(tmp_path, english, german, flags, fault):
    source, translated = Catalog(), Catalog("de")
    for catalogue in (source, translated):
        catalogue.add(("Row", "Rows"), ("Zeile", "Zeilen"))
        catalogue.add(english, german, flags=flags)
    [found] = catalogues.faults(translated, source)
    assert found.startswith(fault)
    catalogues.write(translated, catalogues.po_file(tmp_path, "de"))
    compile_changed(tmp_path)
    compiled = gettext.translation("django", tmp_path, ["de"])
    assert compiled.ngettext("Row", "Rows", 2) == "Zeilen"
    assert compiled.gettext(first := catalogues.forms(english)[0]) == first


def test_changed_text_is_reported_and_starts_empty():
    source, translated = Catalog(), Catalog("de")
    source.add("Save it")
    translated.add("Save", "Speichern")
    assert list(catalogues.faults(translated, source)) == ["missing: 'Save it'", "no longer used: 'Save'"]
    assert [(each.id, each.string) for each in list(catalogues.updated(translated, source))[1:]] == [("Save it", "")]


@pytest.mark.parametrize(
    "sql",
    [
        *(
            f"regexp_matches('', '{each}')"
            for each in ("(a", "[a", "a)", r"\y", "[z-a]", "*", "a**", "a{2000}", "(?#", "\\")
        ),
        "strftime(DATE '2000-01-01', '%Q')",
        "strftime(DATE '2000-01-01', '%')",
        "9223372036854775807 + 9223372036854775807",
        "CAST('x' AS INTEGER)",
        "decode('\\xFF'::BLOB)",
    ],
)
def test_duckdbs_common_errors_can_be_translated(marked, sql):
    with pytest.raises(duck.Error) as caught:
        duck.evaluate(sql)
    cause = cause_of(caught.value)
    assert isinstance(cause, Message), cause
    assert cause.template in marked
    assert "%(" not in str(cause)
