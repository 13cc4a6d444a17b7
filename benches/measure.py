"""Runs a command with its output discarded, and prints its wall time, CPU time and peak memory as JSON."""

import json
import resource
import subprocess
import sys
import time

start = time.perf_counter()
run = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
wall = time.perf_counter() - start
if run.returncode != 0:
    sys.exit(run.stderr.decode(errors="replace"))
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
# Linux counts KiB. For a tree of processes this is the largest one, not their sum.
print(json.dumps({"wall": wall, "cpu": usage.ru_utime + usage.ru_stime, "rss": usage.ru_maxrss * 1024}))
