"""The `on_trace_ready` handler, in one process for each rank."""

from __future__ import annotations

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest
from support import BERT, simulate

import slowstep

NEVER = 600


def train(folder: Path, profiles: dict[int, Path], world_size: int, wait: int) -> dict[int, str]:
    """What each rank printed, on a terminal that has only ASCII."""
    script = Path(__file__).with_name("training.py")
    ranks = {
        rank: subprocess.Popen(
            [sys.executable, "-W", "error", script, profile, *map(str, [rank, world_size, wait])],
            cwd=folder,
            env={**os.environ, "PYTHONIOENCODING": "ascii"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        for rank, profile in profiles.items()
    }
    assert all(process.stdout and process.stdout.readline() == "ready\n" for process in ranks.values())
    with ThreadPoolExecutor(len(ranks)) as pool:
        printed = dict(zip(ranks, pool.map(lambda process: process.communicate()[0], ranks.values())))
    assert all(process.returncode == 0 and "trained\n" in printed[rank] for rank, process in ranks.items()), (
        printed
    )
    return {rank: text.replace("trained\n", "") for rank, text in printed.items()}


def test_one_process_saves_its_trace_and_prints_the_verdict(tmp_path: Path) -> None:
    printed = train(tmp_path, {0: BERT / "slow.json.gz"}, 1, NEVER)[0]
    [trace] = (tmp_path / "saved").iterdir()
    assert "FP32" in printed and str(trace) in printed


@pytest.mark.parametrize("form", ["kineto", "db"])
def test_the_lowest_rank_prints_one_verdict_for_the_job(tmp_path: Path, form: str) -> None:
    job = simulate(tmp_path / "job", "sample", "late-rank", "--format", form)
    profiles = dict(enumerate(sorted(job.iterdir())))
    first, *others = train(tmp_path, profiles, len(profiles), NEVER).values()
    assert others and not any(others)
    assert first.split()[2:] == str(slowstep.analyze(job)).encode("ascii", "replace").decode().split()
    assert slowstep.analyze(tmp_path / "saved").verdict == slowstep.analyze(job).verdict


def test_a_rank_that_profiles_alone_prints_and_ignores_an_earlier_run(tmp_path: Path) -> None:
    assert "FP32" in train(tmp_path, {0: BERT / "slow.json.gz"}, 4, 0)[0]
    for note in (tmp_path / "saved/.slowstep").glob("*/*"):
        os.utime(note, (0, 0))
    printed = train(tmp_path, {2: BERT / "fixed.json.gz"}, 4, 0)[2]
    assert "39.1 ms" in printed and "147 ms" not in printed


@pytest.mark.parametrize("world_size", [1, 2])
def test_no_failure_reaches_the_job(tmp_path: Path, world_size: int) -> None:
    (tmp_path / "notes.txt").write_text("not a profile")
    for profile, cause in [("nowhere", "No such file"), ("notes.txt", "Nothing in the input")]:
        assert cause in train(tmp_path, {0: tmp_path / profile}, world_size, 0)[0]
    (tmp_path / "full").mkdir()
    (tmp_path / "full/saved").write_text("a file where the folder would be")
    assert "no verdict" in train(tmp_path / "full", {0: BERT / "slow.json.gz"}, world_size, 0)[0]


def test_the_function_is_a_handler_too(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    class Profiler:
        def export_chrome_trace(self, path: Any) -> None:
            Path(path).write_bytes((BERT / "slow.json.gz").read_bytes())

    monkeypatch.chdir(tmp_path)
    slowstep.on_trace_ready(Profiler())
    assert str(tmp_path / "profile") in capsys.readouterr().out
    slowstep.on_trace_ready(redact=True, language="zh")(Profiler())
    printed = capsys.readouterr().out
    assert "训练" in printed and str(tmp_path) not in printed
