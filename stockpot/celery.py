import os
from pathlib import Path

from celery import Celery
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "stockpot.settings")
if _folder := settings.CELERY_BROKER_TRANSPORT_OPTIONS.get("control_folder"):
    Path(str(_folder)).mkdir(parents=True, exist_ok=True)

app = Celery("stockpot")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()  # for every thread of the web server
app.autodiscover_tasks(["pipelines"])
