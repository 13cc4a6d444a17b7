"""`python -m slowstep`, for where pip's scripts are not on PATH."""

import os
import subprocess
import sys

from ._command import find_binary

if __name__ == "__main__":
    call = [find_binary(), *sys.argv[1:]]
    if sys.platform == "win32":
        sys.exit(subprocess.call(call))
    os.execv(call[0], call)
