import atexit
import os
import shutil
import tempfile

os.environ["STOCKPOT_DATA"] = tempfile.mkdtemp(prefix="stockpot-tests-")
os.environ["STOCKPOT_KEPT_ANSWERS"] = os.environ["STOCKPOT_DATA"] + "/answers"
atexit.register(shutil.rmtree, os.environ["STOCKPOT_DATA"], ignore_errors=True)

from stockpot.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
