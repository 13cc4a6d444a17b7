"""Digests a job's profiles on the Ray nodes that hold them.

import slowstep.ray

digests = slowstep.ray.digest("/scratch/profile", out="digests")
print(slowstep.analyze(digests.folder))
"""

from __future__ import annotations

import glob
import hashlib
import os
import subprocess
import tempfile
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from ._command import ProfileError, ProfileWarning, find_binary

__all__ = ["Digests", "digest"]


@dataclass(frozen=True)
class Digests:
    """What `digest` collected. `slowstep.analyze(folder)` names the ranks that are missing."""

    folder: Path
    files: dict[Path, str] = field(default_factory=dict)
    """Each digest, with the id of the node that made it."""
    failures: dict[str, str] = field(default_factory=dict)
    """By node id, why some of its profiles have no digest."""


def digest(
    path: str | os.PathLike[str] | Mapping[str, str | os.PathLike[str]],
    out: str | os.PathLike[str],
    *,
    capture: int | None = None,
    redact: bool = False,
    redact_names: bool = False,
    redact_key: str | None = None,
    retries: int = 2,
    timeout: float | None = None,
) -> Digests:
    """Runs `slowstep digest` on each node that has `path`, and writes the digests into `out` on this machine.

    `path` can hold wildcards, `~` and each node's own environment variables. As a mapping it gives a path for each
    node, by its id, address or host name. Files that several nodes see are digested once. After `timeout` seconds
    the nodes that have not answered count as failed. A second call adds what the first one lacks.
    """
    if not ray.is_initialized():
        ray.init("auto")
    flags = ["--redact"] * redact + ["--redact-names"] * redact_names
    flags += [] if capture is None else [f"--capture={capture}"]
    key = os.environ.get("SLOWSTEP_REDACT_KEY", "") if redact_key is None else redact_key
    result, deadline = Digests(Path(out)), None if timeout is None else time.monotonic() + timeout
    result.folder.mkdir(parents=True, exist_ok=True)

    def on_nodes(task: Any, arguments: Mapping[str, Sequence[Any]]) -> Iterator[tuple[str, Any]]:
        return _run(task, arguments, retries, deadline, result.failures)

    found = dict(on_nodes(_find, {node: [pattern] for node, pattern in _patterns(path).items()}))
    # Each round leaves out the nodes that have failed, whose shared files then go to another.
    while shares := _share(found):
        for node, (files, said) in on_nodes(
            _digest, {node: [list(own), flags, key] for node, own in shares.items()}
        ):
            result.files.update(
                {_save(result.folder / name, content): node for name, content in files.items()}
            )
            if said:
                warnings.warn(f"Node {node}: {said}", ProfileWarning, stacklevel=2)
        done = {
            content for node, own in shares.items() if node not in result.failures for content in own.values()
        }
        left = ((node, own) for node, own in found.items() if node not in result.failures)
        found = {
            node: {path: content for path, content in own.items() if content not in done}
            for node, own in left
        }
    for node, why in result.failures.items():
        warnings.warn(f"Node {node} failed: {why}", ProfileWarning, stacklevel=2)
    if not result.files:
        raise ProfileError(" ".join([f"No node has a usable profile at {path}.", *result.failures.values()]))
    return result


def _patterns(path: str | os.PathLike[str] | Mapping[str, str | os.PathLike[str]]) -> dict[str, str]:
    """By node id. A node that the user names counts even if it has died, so that it is reported."""
    nodes = sorted(ray.nodes(), key=lambda node: not node["Alive"])
    if not isinstance(path, Mapping):
        return {node["NodeID"]: os.fspath(path) for node in nodes if node["Alive"]}
    patterns = {}
    for name, own in path.items():
        named = (
            it for it in nodes if name in (it["NodeID"], it["NodeManagerAddress"], it["NodeManagerHostname"])
        )
        node = next(named, None)
        if node is None:
            raise ValueError(f"The Ray cluster has no node {name}.")
        patterns[node["NodeID"]] = os.fspath(own)
    return patterns


def _share(found: Mapping[str, Mapping[str, str]]) -> dict[str, dict[str, str]]:
    """Gives each content to the least busy of the nodes that see it."""
    holders: dict[str, dict[str, str]] = {}
    for node, own in sorted(found.items()):
        for path, content in own.items():
            holders.setdefault(content, {})[node] = path
    shares: dict[str, dict[str, str]] = {}
    for content, paths in holders.items():
        node = min(paths, key=lambda node: len(shares.get(node, ())))
        shares.setdefault(node, {})[paths[node]] = content
    return shares


def _run(
    task: Any,
    arguments: Mapping[str, Sequence[Any]],
    retries: int,
    deadline: float | None,
    failures: dict[str, str],
) -> Iterator[tuple[str, Any]]:
    """Each node's result as it arrives."""

    def start(node: str) -> Any:
        here = NodeAffinitySchedulingStrategy(node, soft=False)
        # The job that was profiled may still hold every core.
        options = {"num_cpus": 0, "max_retries": retries, "retry_exceptions": [OSError]}
        return ray.remote(task).options(scheduling_strategy=here, **options).remote(*arguments[node])

    running = {start(node): node for node in arguments}
    while running:
        ready, late = ray.wait(
            list(running), timeout=None if deadline is None else max(0, deadline - time.monotonic())
        )
        for call in ready or late:
            node = running.pop(call)
            try:
                yield node, ray.get(call, timeout=None if ready else 0)
            except RayError as error:
                failures[node] = (
                    str(getattr(error, "cause", error)) if ready else "It did not answer in time."
                )
                ray.cancel(call)


def _find(pattern: str) -> dict[str, str]:
    """On a node: each match, with what tells its files from others that have the same path elsewhere."""

    def content(match: Path) -> str:
        files = sorted(file for file in [match, *match.rglob("*")] if file.is_file())
        listing = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        return hashlib.sha256(repr(listing).encode()).hexdigest()

    path = os.path.abspath(os.path.expanduser(os.path.expandvars(pattern)))
    return {
        match: content(Path(match)) for match in ([path] if os.path.exists(path) else sorted(glob.glob(path)))
    }


def _digest(paths: Sequence[str], flags: Sequence[str], key: str) -> tuple[dict[str, bytes], str]:
    """On a node: its digests by name, and the command's warnings."""
    with tempfile.TemporaryDirectory() as folder:
        command = [find_binary(), "digest", *flags, "--out", folder, *paths]
        environment = {**os.environ, "SLOWSTEP_REDACT_KEY": key}
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", env=environment, check=False
        )
        if done.returncode < 0:
            # Ray tries again, as the node may only have been short of memory.
            raise ChildProcessError(f"slowstep was killed by signal {-done.returncode}.")
        files = {file.name: file.read_bytes() for file in Path(folder).glob("*.digest")}
    if not files:
        raise ProfileError(done.stderr.strip())
    return files, done.stderr.strip()


def _save(path: Path, content: bytes) -> Path:
    """An interrupted call leaves no half of a digest."""
    unfinished = path.with_name(f"._unfinished{os.getpid()}")
    unfinished.write_bytes(content)
    return unfinished.replace(path)
