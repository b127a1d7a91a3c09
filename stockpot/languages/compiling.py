"""Compile the catalogues with Babel, so that nobody needs gettext. The build and `make install` run this."""

import os
from pathlib import Path

from babel.messages.mofile import write_mo

from . import catalogues


def compile_changed(folder: Path) -> None:
    for source in folder.glob("*/LC_MESSAGES/*.po"):
        target = source.with_suffix(".mo")
        if not target.exists() or target.stat().st_mtime <= source.stat().st_mtime:
            catalogue = catalogues.read(source)
            # English is better than a page that fails on a wrong placeholder.
            for message in list(catalogue)[1:]:
                if catalogues.fault(message, catalogue.num_plurals):
                    catalogue.delete(message.id, message.context)
            staged = target.with_suffix(f".{os.getpid()}.mo")
            with staged.open("wb") as file:
                write_mo(file, catalogue)
            staged.replace(target)


if __name__ == "__main__":
    compile_changed(Path("locale"))
