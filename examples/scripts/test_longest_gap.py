import os
import subprocess
import sys

command = [sys.executable, os.environ["MM_SCRIPT"], "12:00", "09:00", "09:30"]
assert subprocess.check_output(command, encoding="utf-8") == "150 minutes, from 09:30 to 12:00\n"
