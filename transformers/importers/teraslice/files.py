"""The files that a job names: beside it on the command line, and among the uploads in the editor."""

from contextlib import suppress
from pathlib import Path, PurePosixPath

from ... import bundles, limits
from ...context import Context
from ...environment import Folder
from ...messages import _
from ...problems import Invalid, invalid


class Files:
    def __init__(self, context: Context) -> None:
        self._context, environment = context, context.environment
        # Uploads have names and no folders.
        self.folder = environment.root if isinstance(environment, Folder) and not environment.confined else None

    def path(self, path: str) -> str:
        """What the pipeline calls the file, so that it runs wherever it is saved."""
        return str(self.folder / path) if self.folder else PurePosixPath(path).name

    def find(self, path: str) -> Path | None:
        with suppress(Invalid):
            return self._context.environment.find(path)[0]
        return None

    def bundle_path(self, asset: str) -> str | None:
        path = asset.partition(":")[0] + bundles.SUFFIX  # a version may follow the name
        return self.path(path) if self.find(path) else None

    def unpacked(self, asset: str, path: str) -> str | None:
        """The folder, relative to the job's, in which an unpacked asset has this file."""
        name = asset.partition(":")[0]
        return next((each for each in (name, f"{name}/asset", "asset", ".") if self.find(f"{each}/{path}")), None)

    def text(self, reference: str) -> str:
        """The content of `path` or `asset:path`."""
        asset, _colon, path = reference.rpartition(":")
        path = path.lstrip("/") if asset else path
        if asset and (bundle := self.bundle_path(asset)):
            data = bundles.find(self._context, bundle).read(path)
        else:
            folder = self.unpacked(asset, path) if asset else None
            data = self.read(f"{folder}/{path}" if folder else path, asset)
        try:
            return self._bounded(data, path).decode("utf-8-sig")
        except UnicodeDecodeError:
            raise invalid(_("“%(path)s” is not UTF-8 text.", path=path)) from None

    def read(self, path: str, asset: str = "") -> bytes:
        try:
            with self.require(path, asset).open("rb") as file:
                return self._bounded(file.read(limits.DOCUMENT_BYTES + 1), path)
        except OSError as error:
            raise invalid(_("“%(path)s” cannot be read: %(cause)s.", path=path, cause=str(error.strerror))) from None

    def require(self, path: str, asset: str = "") -> Path:
        if file := self.find(path):
            return file
        raise self.missing(path, asset)

    def missing(self, path: str, asset: str = "") -> Invalid:
        if self.folder and asset:
            message = _("“%(path)s” is neither beside the job nor in “%(asset)s” or “%(asset)s.zip” there.")
        elif self.folder:
            message = _("There is no file “%(path)s”. Relative paths start at the job's folder.")
        elif asset:
            message = _("“%(path)s” is missing. Choose “%(asset)s.zip” together with the job, or the file itself.")
        else:
            message = _("“%(path)s” is missing. Choose it together with the job.")
        return invalid(_(message.template, path=path, asset=asset.partition(":")[0]))

    @staticmethod
    def _bounded(data: bytes, path: str) -> bytes:
        if len(data) > limits.DOCUMENT_BYTES:
            raise invalid(_("“%(path)s” can have at most %(limit)s bytes.", path=path, limit=limits.DOCUMENT_BYTES))
        return data
