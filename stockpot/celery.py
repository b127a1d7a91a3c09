import os
import signal
import threading
from pathlib import Path

from celery import Celery
from celery.signals import task_postrun, task_prerun, worker_init, worker_process_init
from django.conf import settings
from django.db import close_old_connections

from transformers import duck

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "stockpot.settings")
if _folder := settings.CELERY_BROKER_TRANSPORT_OPTIONS.get("control_folder"):
    Path(str(_folder)).mkdir(parents=True, exist_ok=True)

app = Celery("stockpot")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()  # for every thread of the web server
app.autodiscover_tasks(["pipelines"])


def _end_with_supervisor(**details: object) -> None:
    """Without their supervisor's heartbeat, these processes would take runs only to have them taken away."""

    def wait() -> None:
        os.read(0, 1)  # see `processes.child`
        os.killpg(0, signal.SIGKILL)

    if "STOCKPOT_WORKER_ID" in os.environ:
        threading.Thread(target=wait, daemon=True).start()


def prepare_next_work(**details: object) -> None:
    duck.open_spares()


worker_process_init.connect(prepare_next_work)
task_postrun.connect(prepare_next_work)
worker_init.connect(_end_with_supervisor)
task_prerun.connect(close_old_connections)  # as before a request, since the database may have restarted
