import re

from .. import schema
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow
from ..messages import _, gettext_noop, shortened
from ..rules.settings import PHASE_LABELS, SELECTORS, scope_settings

_SUMMARISED = 10_000  # characters


def build(flow: Flow, settings: Settings) -> None:
    from ..rules.step import RulesStep

    RulesStep(flow.context, settings, flow.columns).build(flow)


def summary(settings: Settings) -> str:
    """The phases, if only some run, and else the targets or the selectors."""
    if len(phases := settings.get("phases", PHASE_LABELS)) < len(PHASE_LABELS):
        return ", ".join(phase for phase in PHASE_LABELS if phase in phases)
    start = map(str.strip, settings["rules"][:_SUMMARISED].splitlines())
    lines = [line for line in start if line and not line.startswith("#")]
    shown = (line for line in lines if not re.search(r'"output"\s*:\s*false', line))
    targets = [name for line in shown for name in re.findall(r'"target(?:_field)?"\s*:\s*"([^"]+)"', line)]
    return shortened(", ".join(dict.fromkeys(targets)) or " · ".join(lines))


ENTRY = Step(
    label=_("Rules"),
    help=_("Selects records and extracts, converts and validates their fields, by a ts-transforms rule file."),
    kind="row-wise",
    settings=schema.record(
        {
            "rules": schema.field(
                "string",
                gettext_noop("Rules"),
                gettext_noop("One rule on each line: a JSON object, or just an xLucene selector."),
                minLength=1,
                x_widget="code",
            ),
            "mode": schema.choice(
                gettext_noop("Mode"),
                gettext_noop("Matching runs only the selection and output phases."),
                {"transform": gettext_noop("Transform records"), "match": gettext_noop("Keep matching records")},
                default="transform",
            ),
            "phases": schema.field(
                "array",
                gettext_noop("Phases"),
                gettext_noop("Run only some, and leave the others to a later step with the same rules."),
                items={"type": "string", "enum": list(PHASE_LABELS), "x-labels": PHASE_LABELS},
                minItems=1,
                uniqueItems=True,
                default=list(PHASE_LABELS),
            ),
            **scope_settings(),
            "json_columns": schema.field(
                "array",
                gettext_noop("JSON columns"),
                gettext_noop("Results to keep as JSON, such as numbers with more digits than a float holds."),
                items={"type": "string", "minLength": 1},
                x_advanced=True,
            ),
            "selectors_column": schema.field(
                "string",
                gettext_noop("Selectors column"),
                gettext_noop("Carries each row’s matched selectors from the selection phase to the output phase."),
                default=SELECTORS,
                x_advanced=True,
            ),
        },
        required=["rules"],
    ),
    build=build,
    summary=summary,
    examples=[
        Example(
            _("The search words of successful requests"),
            {
                "rules": '{"selector": "status:200", "source": "url", "start": "q=", "end": "EOP", '
                '"target": "words", "tag": "query"}\n{"follow": "query", "post_process": "urldecode"}'
            },
            given="status,url\n200,/find?q=red%20lamp&page=2\n404,/find?q=chair\n200,/about\n",
            gives="words\nred lamp\n",
        )
    ],
)
