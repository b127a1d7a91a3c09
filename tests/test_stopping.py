import os
import subprocess
import sys

import pytest

# Django does this to an interruption within a transaction: it fails to roll back, and raises that error instead.
INTERRUPTED_QUERY = """
import os, signal, sys, time
from django.db import OperationalError
from stockpot.cli import main, processes

processes.start_django(migrate=True)
from pipelines.automation import scheduler
from pipelines.running.supervision import Supervisor

def query(*arguments):
    Supervisor.look = scheduler.tick = lambda *arguments: None
    try:
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(1)
    except KeyboardInterrupt:
        raise OperationalError("another command is already in progress")

if sys.argv[1] == "scheduler":
    scheduler.tick = query
else:
    Supervisor.look = query
sys.exit(main.main())
"""


@pytest.mark.parametrize("command", ["serve --port 0", "worker", "scheduler"])
def test_a_service_stops_when_the_signal_interrupts_a_query(tmp_path, command):
    variables = os.environ | {"STOCKPOT_DATA": str(tmp_path), "DJANGO_SETTINGS_MODULE": "stockpot.settings"}
    arguments = [sys.executable, "-c", INTERRUPTED_QUERY, *command.split()]
    with subprocess.Popen(arguments, env=variables, stdout=subprocess.DEVNULL) as service:
        try:
            assert service.wait(40) == 0
        finally:
            service.terminate()
