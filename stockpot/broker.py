"""Kombu's filesystem transport, with messages that appear whole.

Kombu creates a message's file and then writes it, and its reader takes no lock. So a worker that polls often may
read an empty file, which loses the task.
"""

import time
import uuid
from pathlib import Path
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps


class Channel(filesystem.Channel):  # type: ignore[misc]
    def _put(self, queue: str, payload: Any, **options: Any) -> None:
        draft = Path(self.data_folder_out) / f"{time.time_ns()}_{uuid.uuid4()}"
        draft.write_text(dumps(payload))
        draft.rename(draft.with_name(f"{draft.name}.{queue}.msg"))


class Transport(filesystem.Transport):  # type: ignore[misc]
    Channel = Channel
