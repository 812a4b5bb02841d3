"""What every child process needs."""

import subprocess
import sys

NO_WINDOW = LOW_PRIORITY = 0
if sys.platform == "win32":
    NO_WINDOW = subprocess.CREATE_NO_WINDOW  # else a child of DSH's desktop app opens a console
    LOW_PRIORITY = subprocess.BELOW_NORMAL_PRIORITY_CLASS
