"""For tests of the file sources: what a source tells the editor."""

from transformers import copies
from transformers.catalogue import SOURCES
from transformers.context import Context
from transformers.environment import Folder
from transformers.types import as_text


def look(kitchen, content=None, *, purpose="validate", careful=True, keep=None, type="csv", path="in.csv", **settings):
    """The source's `Rows`, with its `values` as text and its `kinds`. Copies are kept in the folder `keep`."""
    if content is not None:
        kitchen.write(path, content)
    environment = Folder(kitchen.folder)
    environment.copies = keep
    with Context(environment, purpose, careful=careful) as context:
        rows = copies.read(context, SOURCES[type], {"type": type, "path": path, **settings})
        cells = ", ".join(as_text(column.id, column.type) for column in rows.columns)
        rows.values = context.database.execute(f"SELECT {cells} FROM ({rows.relation})").fetchall()
    rows.names = [column.name for column in rows.columns]
    rows.kinds = [column.type.kind for column in rows.columns]
    rows.said = " ".join(map(str, rows.notes))
    return rows
