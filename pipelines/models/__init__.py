import importlib
import pkgutil

from .connections import Connection
from .pipelines import Pipeline, Revision, Snapshot, Table, Transformation
from .runs import Run
from .uploads import Upload

__all__ = ["Connection", "Pipeline", "Revision", "Run", "Snapshot", "Table", "Transformation", "Upload"]

# Django finds only the models that importing this package defines.
for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
