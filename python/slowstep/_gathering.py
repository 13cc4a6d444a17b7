"""Lets the ranks that share a folder agree on one of them to analyse their profiles.

They meet through files, since a collective would hang a job in which only some ranks profile. A rank's note is
empty while it saves its profile, and then holds the profile's path and a line end.
"""

from __future__ import annotations

import os
import time
from pathlib import Path

_POLL_SECONDS = 0.2
# Some file systems keep times to the second.
_CLOCK_SLACK_SECONDS = 1.0
_STARTED = time.monotonic()


class Gathering:
    """One rank's part in the `cycle`th capture of a job. Making it tells the others to wait for this rank."""

    def __init__(self, folder: Path, cycle: int, rank: int, world_size: int) -> None:
        self._folder, self._rank, self._world_size = folder, rank, world_size
        self._notes = folder / ".slowstep" / str(cycle)
        self._notes.mkdir(parents=True, exist_ok=True)
        self._own = self._notes / str(rank)
        self._own.write_bytes(b"")
        self._arrived = time.monotonic()
        # By the file system's clock, which need not be this host's. Older notes are of an earlier run.
        self._run_start = self._own.stat().st_mtime - (self._arrived - _STARTED) - _CLOCK_SLACK_SECONDS

    def offer(self, profile: Path) -> None:
        self._own.write_bytes(os.fsencode(os.path.relpath(profile, self._folder)) + b"\n")

    def withdraw(self) -> None:
        self._own.unlink()

    def profiles(self, wait: float, timeout: float) -> list[Path]:
        """The profiles of all ranks that came within `wait` seconds; none if a lower rank has offered its own."""
        saved: dict[int, Path] = {}
        while True:
            is_anyone_saving = False
            for rank in sorted(set(self._present()) - saved.keys()):
                note = self._read(rank)
                if note is None:
                    continue
                if not note.endswith(b"\n"):
                    is_anyone_saving = True
                elif rank < self._rank:
                    return []
                else:
                    saved[rank] = self._folder / os.fsdecode(note[:-1])
            waited = time.monotonic() - self._arrived
            if len(saved) >= self._world_size or waited > (timeout if is_anyone_saving else wait):
                return list(saved.values())
            time.sleep(_POLL_SECONDS)

    def _present(self) -> list[int]:
        return [
            int(name) for name in os.listdir(self._notes) if name.isdecimal() and int(name) < self._world_size
        ]

    def _read(self, rank: int) -> bytes | None:
        note = self._notes / str(rank)
        try:
            return note.read_bytes() if note.stat().st_mtime >= self._run_start else None
        except FileNotFoundError:
            return None
