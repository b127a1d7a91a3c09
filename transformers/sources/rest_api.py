from .. import schema
from ..catalogue import Source
from ..context import Context
from ..document import Settings
from ..messages import _, gettext_noop
from ..reading import pinning
from ..rest import settings as shared
from ..rows import Rows


def read(context: Context, settings: Settings) -> Rows:
    from ..rest import listing  # late, as listing the catalogue needs none of it

    return listing.read(context, settings)


ENTRY = Source(
    label=_("REST API"),
    help=_("The records that an HTTP API lists, page after page."),
    settings=schema.record(
        {
            "url": schema.field(
                "string",
                gettext_noop("URL"),
                gettext_noop("Of the list, such as https://api.example.com/v1/orders."),
                minLength=1,
                maxLength=8_000,
                x_parameters=True,
            ),
            "connection": shared.CONNECTION | {"x-advanced": False},
            "records": shared.json_path(
                gettext_noop("Records"),
                gettext_noop("A JSONPath such as $.items[*]. It is found if the first page has one obvious list."),
            ),
            "paging": schema.choice(
                gettext_noop("Paging"),
                gettext_noop("How the next page is asked for."),
                {
                    "none": gettext_noop("There is one page"),
                    "page": gettext_noop("By page number"),
                    "offset": gettext_noop("By offset"),
                    "cursor": gettext_noop("By a cursor or URL in the answer"),
                    "link": gettext_noop("By the Link header"),
                },
                default="none",
            ),
            "paging_parameter": schema.field(
                "string",
                gettext_noop("Paging parameter"),
                gettext_noop("What the API calls it. If left out, it is page, offset or cursor."),
                minLength=1,
                maxLength=200,
            ),
            "cursor": shared.json_path(
                gettext_noop("Cursor"), gettext_noop("A JSONPath to the next page's cursor or URL, such as $.next.")
            ),
            "has_more": shared.json_path(
                gettext_noop("Sign of more pages"),
                gettext_noop("A JSONPath to a value that is false or missing on the last page."),
                x_advanced=True,
            ),
            "start": schema.field(
                "integer",
                gettext_noop("First page or offset"),
                gettext_noop("If left out, pages count from 1 and offsets from 0."),
                minimum=0,
                x_advanced=True,
            ),
            "paging_in": schema.choice(
                gettext_noop("Place of the paging parameter"),
                gettext_noop("In a JSON body it is a field at the top."),
                {"query": gettext_noop("Query"), "body": gettext_noop("Body")},
                default="query",
                x_advanced=True,
            ),
            "max_pages": schema.field(
                "integer",
                gettext_noop("Most pages"),
                gettext_noop("A longer list fails the run, and is never cut short."),
                minimum=1,
                maximum=1_000_000,
                default=10_000,
                x_advanced=True,
            ),
            "method": shared.method("GET", "POST") | {"x-advanced": True},
            **{name: rules | {"x-advanced": True} for name, rules in shared.REQUEST.items()},
            **shared.SENDING,
            "columns": pinning.SETTING,
            "recorded": shared.RECORDED,
        },
        required=["url"],
    ),
    read=read,
)
