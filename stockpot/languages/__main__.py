"""`make messages`: bring every catalogue in a checkout up to date with the source."""

from pathlib import Path

from . import catalogues
from .extraction import marked_text

folder, marked = Path("locale"), marked_text(Path())
for language in catalogues.languages(folder):
    path = catalogues.po_file(folder, language)
    catalogue = catalogues.updated(catalogues.read(path), marked)
    catalogues.write(catalogue, path)
    print(f"{path}: {len(catalogue)} messages, {len(list(catalogues.faults(catalogue, marked)))} to translate")
