"""The clock behind schedules."""

import time


def tick() -> None:
    pass


def main() -> None:
    while True:
        tick()
        time.sleep(1)
