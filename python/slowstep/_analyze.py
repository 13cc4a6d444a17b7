"""`slowstep analyze` as a function."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Iterable

from ._command import Language, ProfileWarning, run
from ._report import Report


def analyze(
    path: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    rank: int | None = None,
    step: int | str | None = None,
    phase: str | None = None,
    range: str | None = None,
    step_time_ms: float | None = None,
    capture: int | None = None,
    device: str | None = None,
    device_spec: str | os.PathLike[str] | None = None,
    language: Language = "en",
    redact: bool = False,
    redact_names: bool = False,
    timeout: float | None = None,
) -> Report:
    """Diagnoses a profile, or opens a saved report.

    Args:
        path: A folder, archive or file, or several that are read as one input.
        rank: Examine this rank's kernels and host, not those of the rank that computes longest.
        step: Cover these steps only, as in `4` or `"3-10,12"`.
        phase: Cover one phase: warm-up, train, prefill, decode, mixed or other.
        range: Cover the host ranges of this name in place of the steps; `"NAME#N"` keeps one.
        step_time_ms: The step's time without the profiler. Gains are then stated for it.
        capture: Which of several captures in the input, from 0.
        device: Use this device's peaks, not the detected one's.
        device_spec: Use the peaks in this JSON file.
        language: The language of the report and of messages.
        redact: Remove paths, account and host names, addresses, environment values and call stacks.
        redact_names: As `redact`, and also replace module and custom operator names.
        timeout: Stop after this many seconds.

    Raises:
        FileNotFoundError: A path does not exist.
        ProfileError: Nothing in the input is usable, or it lacks what was selected.
        SlowstepError: The command could not be run, or did not finish.
    """
    given = [path] if isinstance(path, (str, os.PathLike)) else path
    paths = [os.path.expanduser(one) for one in given]
    for one in paths:
        os.stat(one)
    values = {
        "rank": rank,
        "step": step,
        "phase": phase,
        "range": range,
        "step-time": step_time_ms,
        "capture": capture,
        "device": device,
        "device-spec": device_spec and os.path.expanduser(device_spec),
    }
    flags = [f"--{name}={value}" for name, value in values.items() if value is not None]
    flags += [flag for flag, is_on in [("--redact", redact), ("--redact-names", redact_names)] if is_on]
    # To the command, a leading dash means a flag or standard input.
    paths = [os.path.join(os.curdir, one) if one.startswith("-") else one for one in paths]
    output = run(["analyze", "--format=json", *flags, *paths], language, timeout=timeout)
    if output.warnings:
        warnings.warn(output.warnings, ProfileWarning, stacklevel=2)
    return Report(json.loads(output.text))
