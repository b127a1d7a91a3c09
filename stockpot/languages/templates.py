"""Templates in which a number is localised only by a filter that asks for it, such as `intcomma`.

Django would write every decimal with the reader's comma: also data, form values and attributes that scripts read.
"""

from typing import Any

from django.http import HttpRequest
from django.template.backends.django import DjangoTemplates, Template
from django.template.context import make_context
from django.utils.safestring import SafeString


class _Template(Template):
    def render(self, context: Any = None, request: HttpRequest | None = None) -> SafeString:
        made = make_context(context, request)
        made.use_l10n = False
        return self.template.render(made)


class ExactTemplates(DjangoTemplates):
    def from_string(self, template_code: str) -> Template:
        return _Template(self.engine.from_string(template_code), self)

    def get_template(self, template_name: str) -> Template:
        return _Template(super().get_template(template_name).template, self)
