"""One rank of a job with stand-ins for torch's and torch_npu's profilers, which hand over a prepared profile.

Usage: training.py PROFILE RANK WORLD_SIZE WAIT
"""

import shutil
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import slowstep

prepared, rank, world_size, wait = Path(sys.argv[1]), *map(int, sys.argv[2:])
modules: Any = sys.modules
modules["torch.distributed"] = SimpleNamespace(
    is_available=lambda: True,
    is_initialized=lambda: world_size > 1,
    get_rank=lambda: rank,
    get_world_size=lambda: world_size,
)


class Profiler:
    def export_chrome_trace(self, path: str) -> None:
        shutil.copy(prepared, path)


class NpuProfiler:
    __module__ = "torch_npu.profiler.profiler"
    # As in torch_npu, the folder is fixed when the capture starts, and its files appear when it is parsed.
    folder = "not set before the capture"

    def __init__(self) -> None:
        self.prof_if = SimpleNamespace(prof_path=f"{self.folder}/{prepared.name}")

    @classmethod
    def tensorboard_trace_handler(cls, dir_name: str) -> Any:
        cls.folder = dir_name
        return lambda profiler: shutil.copytree(prepared, profiler.prof_if.prof_path)


if prepared.is_dir():
    modules["torch_npu"] = SimpleNamespace(profiler=NpuProfiler)
handler = slowstep.on_trace_ready("saved", wait=wait)
# The ranks of a job start together.
print("ready", flush=True)
sys.stdin.read()
handler(NpuProfiler() if prepared.is_dir() else Profiler())
print("trained")
