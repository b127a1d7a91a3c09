from django import template
from django.contrib.humanize.templatetags.humanize import intcomma
from django.templatetags.static import static
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext

from transformers.catalogue import STEPS
from transformers.document import to_json
from transformers.messages import Message

from ..manual.rendering import page_url
from ..manual.topics import topic

register = template.Library()


@register.filter
def say(message: Message | None) -> str:
    """One of the engine's messages in the reader's language."""
    return message.render(gettext, intcomma) if message else ""


register.filter("json", to_json)


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("icons.svg"), name)


@register.inclusion_tag("manual/link.html")
def help_link(topic: str, labelled: bool = False) -> dict[str, object]:
    """`topic` is a page of the manual, and perhaps `#` and an anchor."""
    name, _hash, anchor = topic.partition("#")
    return {"url": page_url(name, anchor), "labelled": labelled}


register.filter("topic", topic)


@register.filter
def step_title(name: str) -> str:
    """A step without a name goes by its type, whose label reads better."""
    return say(STEPS[name].label) if name in STEPS else name


@register.simple_tag
def step_assets(kind: str) -> list[str]:
    from .. import step_panels  # it needs the filters above

    return step_panels.assets(kind)
