"""An `on_trace_ready` handler for torch.profiler and torch_npu.profiler."""

from __future__ import annotations

import contextlib
import itertools
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Protocol, overload

from ._command import Language, run, worded
from ._gathering import Gathering

# Counted for the process, so that two handlers on one folder do not take each other's notes.
_cycles = itertools.count()


class _Profiler(Protocol):
    def export_chrome_trace(self, path: str, /) -> object: ...


@overload
def on_trace_ready(folder: _Profiler, /) -> None: ...
@overload
def on_trace_ready(
    folder: str | os.PathLike[str] = ...,
    *,
    language: Language = ...,
    redact: bool = ...,
    wait: float = ...,
    timeout: float = ...,
) -> Callable[[Any], None]: ...
def on_trace_ready(
    folder: str | os.PathLike[str] | _Profiler = "profile",
    *,
    language: Language = "en",
    redact: bool = False,
    wait: float = 30,
    timeout: float = 600,
) -> Callable[[Any], None] | None:
    """Makes a handler that saves each capture in `folder` and prints its verdict. The handler never raises.

    In a distributed job, the lowest of the ranks that share `folder` prints one verdict for them all. It does so
    in the background, so that no collective waits for it. The function can also be passed as the handler itself.

    Args:
        folder: Where the profiles go.
        language: The language of the verdict.
        redact: Keep paths, host names and call stacks out of the verdict. The profiles stay as they are.
        wait: Seconds to wait for the other ranks to end their capture.
        timeout: Seconds to wait for them to save it, and the same again for the analysis.
    """
    if not isinstance(folder, (str, os.PathLike)):
        _Handler(Path("profile"), language, redact, wait, timeout)(folder)
        return None
    return _Handler(Path(folder), language, redact, wait, timeout)


class _Handler:
    def __init__(self, folder: Path, language: Language, redact: bool, wait: float, timeout: float) -> None:
        self._folder = Path(os.path.abspath(os.path.expanduser(folder)))
        self._language, self._redact, self._wait, self._timeout = language, redact, wait, timeout
        self._parse_npu: Callable[[Any], None] | None = None
        if "torch_npu" in sys.modules:
            # torch_npu takes its folder from this call, which therefore has to precede the capture.
            with self._reporting_failure():
                self._parse_npu = sys.modules["torch_npu"].profiler.tensorboard_trace_handler(
                    str(self._folder)
                )

    def __call__(self, profiler: Any) -> None:
        with self._reporting_failure():
            cycle, (rank, world_size) = next(_cycles), _place()
            if world_size == 1:
                self._print_verdict([self._save(profiler, rank)])
                return
            gathering = Gathering(self._folder, cycle, rank, world_size)
            try:
                gathering.offer(self._save(profiler, rank))
            except Exception:
                gathering.withdraw()
                raise
            # No daemon: a job that ends with its capture still gets its verdict.
            threading.Thread(
                target=self._print_for_all, args=(gathering,), name="slowstep", daemon=False
            ).start()

    def _save(self, profiler: Any, rank: int) -> Path:
        if self._parse_npu and any(
            kind.__module__.startswith("torch_npu.") for kind in type(profiler).__mro__
        ):
            self._parse_npu(profiler)
            return Path(getattr(profiler, "prof_if", profiler).prof_path).absolute()
        self._folder.mkdir(parents=True, exist_ok=True)
        trace = self._folder / f"rank{rank}.{time.time_ns()}.pt.trace.json"
        profiler.export_chrome_trace(str(trace))
        return trace

    def _print_for_all(self, gathering: Gathering) -> None:
        with self._reporting_failure():
            profiles = gathering.profiles(self._wait, self._timeout)
            if profiles:
                self._print_verdict(profiles)

    def _print_verdict(self, profiles: list[Path]) -> None:
        flags = ["--brief", "--redact"] if self._redact else ["--brief"]
        verdict = run(["analyze", *flags, *map(str, profiles)], self._language, timeout=self._timeout).text
        heading = (
            "Slowstep" if self._redact else f"Slowstep: {profiles[0].parent if profiles[1:] else profiles[0]}"
        )
        # A cluster's locale is often ASCII, which has no µ.
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        print(f"{heading}\n{verdict}".encode(encoding, "replace").decode(encoding), end="", flush=True)

    @contextlib.contextmanager
    def _reporting_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # noqa: BLE001
            # Not a warning, which a job can have turned into an error.
            cause = type(error).__name__ if self._redact else error
            message = worded(
                self._language, f"Slowstep has no verdict: {cause}", f"Slowstep 无法给出结论：{cause}"
            )
            with contextlib.suppress(Exception):
                print(message, file=sys.stderr, flush=True)


def _place() -> tuple[int, int]:
    """This process's rank, and the number of ranks."""
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return 0, 1
