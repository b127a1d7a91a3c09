#!/usr/bin/env python3
"""Django's commands, on the data folder that `make run` uses."""

import os
from pathlib import Path

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    os.environ.setdefault("STOCKPOT_DATA", str(Path(__file__).parent / "data"))
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "stockpot.settings")
    execute_from_command_line()
