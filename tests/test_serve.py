import shutil
import socket
import subprocess
import sys
import time
import zipfile
from pathlib import Path
from urllib.request import urlopen

from tests.stockpot_server import Server

ROOT = Path(__file__).parent.parent


def descendants(pid):
    listed = subprocess.run(["ps", "-A", "-o", "pid=,ppid=,stat="], capture_output=True, text=True, check=True).stdout
    rows = [line.split() for line in listed.splitlines()]
    found = {str(pid)}
    for _generation in range(3):
        found |= {child for child, parent, _state in rows if parent in found}
    return found, {child for child, _parent, state in rows if not state.startswith("Z")}


def serve(*arguments):
    command = [sys.executable, "-m", "stockpot", "serve", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)


def test_ctrl_c_stops_everything_and_the_keys_are_private(tmp_path):
    with Server(tmp_path / "data") as server:
        assert b"first administrator" in urlopen(server.setup_link()).read()
        second = serve("--port", 0, "--data", server.data)
        assert (second.returncode, "Another Stockpot" in second.stderr) == (2, True)
        deadline = time.monotonic() + 30
        while len(started := descendants(server.process.pid)[0]) < 7 and time.monotonic() < deadline:
            time.sleep(0.1)
        assert server.stop() == 0
    assert len(started) == 7  # itself, and the web server and the worker with two processes each
    assert not started & descendants(0)[1]
    assert (server.data / "secret.key").stat().st_mode & 0o077 == 0


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = serve("--port", taken.getsockname()[1], "--data", tmp_path)
    assert refused.returncode == 2 and "is in use" in refused.stderr


def test_the_wheel_serves_and_runs_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site := tmp_path / "site")
    command = ["env", f"PYTHONPATH={site}", sys.executable, "-P", "-m", "stockpot"]
    example = shutil.copytree(site / "stockpot/examples/orders", tmp_path / "orders")
    subprocess.run([*command, "run", example / "pipeline.yaml"], cwd=tmp_path, check=True)
    assert list((example / "out").iterdir())

    assert (site / "stockpot/README.md").exists() and (site / "stockpot/docs/tutorial.md").exists()
    assert (site / "stockpot/locale/de/LC_MESSAGES/django.mo").exists()
    (site / "stockpot/static/marker.txt").write_text("from the wheel")
    with Server(tmp_path / "data", command) as server:
        assert urlopen(f"{server.url}/static/marker.txt").read() == b"from the wheel"
        assert b"Sign in to Stockpot" in urlopen(server.url).read()
