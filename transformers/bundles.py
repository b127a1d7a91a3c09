"""Zip bundles of programs and their files, which a step names as its `asset`."""

import shutil
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from .context import Context
from .messages import _, shortened, with_suggestion
from .problems import Invalid, invalid

SUFFIX = ".zip"
MOST_FILES = 20_000
UNPACKED_BYTES = 1024**3
_MANIFEST = "asset.json"
# What zipfile raises for damage, encryption and methods that it lacks.
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


class Bundle:
    """Checked when it is opened: it holds only ordinary files, each of which stays inside the folder it is put in."""

    def __init__(self, path: Path, name: str = "") -> None:
        self.path, self.name = path, name or path.name
        with self._opened() as archive:
            members = [each for each in archive.infolist() if not each.filename.endswith("/")]
        if len(members) > MOST_FILES:
            raise invalid(_("A bundle can hold at most %(limit)s files.", limit=MOST_FILES))
        # zipfile reads no more than a member's stated size, so this sum cannot be got around.
        if sum(each.file_size for each in members) > UNPACKED_BYTES:
            raise invalid(_("A bundle can unpack to at most %(limit)s bytes.", limit=UNPACKED_BYTES))
        paths = [_safe_path(each) for each in members]
        top = _wrapping_folder(paths)
        self._members = {str(path.relative_to(top)): each for path, each in zip(paths, members, strict=True)}
        if len(self._members) < len(members):
            raise invalid(_("The bundle “%(name)s” holds two files of the same name.", name=self.name))

    @property
    def names(self) -> list[str]:
        return list(self._members)

    def __contains__(self, name: str) -> bool:
        return str(PurePosixPath(name)) in self._members

    def require(self, name: str) -> None:
        if name not in self:
            missing = _("The bundle “%(bundle)s” has no file “%(name)s”.", bundle=self.name, name=shortened(name))
            raise invalid(with_suggestion(missing, name, self.names))

    def read(self, name: str) -> bytes:
        self.require(name)
        with self._opened() as archive:
            return archive.read(self._members[str(PurePosixPath(name))])

    def unpack(self, folder: Path) -> None:
        """Every file is made executable, since a zip made on Windows cannot say which ones are."""
        with self._opened() as archive:
            for name, member in self._members.items():
                file = folder / name
                file.parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as packed, file.open("xb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
                file.chmod(0o700)

    @contextmanager
    def _opened(self) -> Iterator[zipfile.ZipFile]:
        try:
            with zipfile.ZipFile(self.path) as archive:
                yield archive
        except _UNREADABLE as error:
            cause = shortened(str(getattr(error, "strerror", None) or error))
            raise invalid(_("“%(name)s” is not a usable zip file: %(cause)s.", name=self.name, cause=cause)) from None


def find(context: Context, name: str) -> Bundle:
    """The bundle at a path, whose `.zip` may be left out."""
    path = name if name.lower().endswith(SUFFIX) else name + SUFFIX
    try:
        files = context.environment.find(path)
    except Invalid as error:
        raise invalid(error.problems[0].message) from None
    if len(files) > 1:
        raise invalid(_("“%(name)s” matches more than one bundle.", name=name))
    return context.remember(("bundle", files[0]), lambda: Bundle(files[0]))


def _safe_path(member: zipfile.ZipInfo) -> PurePosixPath:
    path, name = PurePosixPath(member.filename.replace("\\", "/")), shortened(member.filename)
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise invalid(_("The file “%(name)s” would be unpacked outside its bundle's folder.", name=name))
    if stat.S_ISLNK(member.external_attr >> 16):
        raise invalid(_("“%(name)s” is a link, and a bundle can hold only ordinary files.", name=name))
    if member.flag_bits & 1:
        raise invalid(_("The file “%(name)s” in the bundle is encrypted.", name=name))
    return path


def _wrapping_folder(paths: list[PurePosixPath]) -> str:
    """A Teraslice bundle starts where its manifest is, which is one level down if its folder was zipped whole."""
    tops = {path.parts[0] for path in paths}
    wrapped = len(tops) == 1 and all(len(path.parts) > 1 for path in paths)
    return min(tops) if wrapped and PurePosixPath(*tops, _MANIFEST) in paths else "."
