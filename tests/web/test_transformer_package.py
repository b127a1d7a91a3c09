"""A value transformer from another package, installed as its users would install it."""

import subprocess
import sys
import zipfile

import pytest

from tests.web.mapper import mapping, opener, samples
from transformers import catalogue

MODULE = """
from transformers import schema
from transformers.catalogue import ValueExample, ValueTransformer
from transformers.cookbooks.values import call, each
from transformers.messages import _

ENTRY = ValueTransformer(
    label=_("Echo"),
    help=_("Repeats text."),
    settings=schema.record({"times": schema.field("integer", "How often", "At least once.", minimum=1, default=2)}),
    apply=each(lambda flow, value, settings: call(flow, "repeat", value, settings["times"])),
    examples=[ValueExample({}, ["ab"], ["abab"])],
)
"""
WHEEL = {
    "stockpot_echo.py": MODULE,
    "stockpot_echo-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: stockpot-echo\nVersion: 1.0\n",
    "stockpot_echo-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "stockpot_echo-1.0.dist-info/entry_points.txt": "[stockpot.values]\necho = stockpot_echo:ENTRY\n",
    "stockpot_echo-1.0.dist-info/RECORD": "",
}


@pytest.fixture
def _installed(tmp_path, monkeypatch):
    wheel, site = tmp_path / "stockpot_echo-1.0-py3-none-any.whl", tmp_path / "site"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, text in WHEEL.items():
            archive.writestr(name, text)
    pip = [sys.executable, "-m", "pip", "--isolated", "--disable-pip-version-check", "install", "--no-index"]
    subprocess.run([*pip, "--target", site, wheel], check=True, capture_output=True)
    monkeypatch.syspath_prepend(site)
    catalogue._entry_points.cache_clear()  # as a restart does
    yield
    catalogue._entry_points.cache_clear()
    sys.modules.pop("stockpot_echo", None)


@pytest.mark.usefixtures("_installed")
def test_its_form_is_in_the_editor(client, make):
    editor = opener(client, make)(["a"], mapping("first", "a"))
    assert 'value="echo"><b>Echo</b>' in client.get(editor.url).text
    page = editor.do("add-transformer", selected="t0", type="echo", after="chain")
    assert '<label id="transformers-0-times-label" for="transformers-0-times">How often</label>' in page
    assert "at least 1" in editor.do("save", piece="transformers-0", **{"transformers-0.times": "0"})
    assert samples(editor.do("save", piece="transformers-0", **{"transformers-0.times": "3"}))[:2] == [
        "Ada",
        "AdaAdaAda",
    ]
