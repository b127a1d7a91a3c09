from django.utils.translation import gettext
from rest_framework.request import Request
from rest_framework.response import Response

from transformers.editing.preview import previewing
from transformers.problems import Invalid

from ..editing import drafts
from ..environment import planning
from . import shapes
from .base import View, described
from .tables import at

_ERRORS = 20


class TablePreview(View):
    @described("tables_preview", shapes.Preview, parameters=[shapes.PreviewQuery])
    def get(self, request: Request, pipeline: int, table: int) -> Response:
        """Rows of the draft, with each value as text of at most 1,000 characters."""
        found, asked = self.pipeline(), shapes.checked(shapes.PreviewQuery, request.query_params)
        document = drafts.document_of(found)
        count = len(at(document["tables"], table)["steps"])
        mark = min(asked.get("after", count), count)
        with planning(found, document, "run" if asked["whole"] else "glimpse") as plan:
            planned = plan.table(table, targets=False)
            if mark >= planned.sound:
                raise Invalid(*plan.problems)
            with previewing(planned, whole=asked["whole"]) as preview:
                counts, page = preview.counts(mark), preview.page(mark, asked["offset"], asked["limit"])
                errors = preview.errors(mark, _ERRORS) if counts.rejected else []
                return Response(
                    {
                        "columns": [{"name": each.name, "type": each.type.kind} for each in page.columns],
                        "rows": page.rows,
                        "sample": preview.is_sample(counts),
                        "counts": counts.as_json(),
                        "errors": [each.describe().render(gettext) for each in errors],
                    }
                )
