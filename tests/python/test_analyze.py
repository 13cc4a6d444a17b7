"""`slowstep.analyze` and its report."""

from __future__ import annotations

import gzip
import json
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import pytest
from support import BERT

import slowstep
from slowstep._command import find_binary

SLOW = BERT / "slow.json.gz"


class Tags(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.found: list[tuple[str, dict[str, str | None]]] = []
        self.feed(text)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.found.append((tag, dict(attrs)))


def test_the_report_is_the_command_lines_with_types() -> None:
    report = slowstep.analyze(SLOW)
    printed = {
        flag: subprocess.check_output([find_binary(), "analyze", SLOW, flag], encoding="utf-8")
        for flag in ["--format=json", "--format=html", "--brief"]
    }
    assert report.data == json.loads(printed["--format=json"])
    assert (report.to_html(), str(report)) == (printed["--format=html"], printed["--brief"].rstrip())
    first, step = report.findings[0], report.typical_step
    assert (first.rule, first.priority, first.ranks) == ("tensor-cores-unused", "critical", (0,))
    assert (
        first.gain and step and first.gain.low_us < first.gain.us < step.us == pytest.approx(147_478, abs=1)
    )
    assert "FP32" in report.verdict and "autocast" in first.experiments[0].change
    assert report.memory_findings == ()


def test_options_reach_the_command(straggler: Path) -> None:
    ranks = sorted(straggler.iterdir())[:2]
    report = slowstep.analyze(ranks, rank=1, language="zh", redact=True)
    assert (report.data["coverage"]["ranks"], report.data["target"]["rank"]) == ([0, 1], 1)
    assert "摘要" in report.to_markdown() and ranks[0].name not in report.to_json()
    step = slowstep.analyze(str(SLOW), step="2-3", step_time_ms=140).typical_step
    assert step and (step.count, step.unprofiled_us) == (2, 140_000)


def test_a_notebook_gets_one_sandboxed_frame_in_which_names_stay_text(tmp_path: Path) -> None:
    planted = "'><script>alert(1)</script></iframe><img src=x>"
    trace = tmp_path / "trace.json"
    trace.write_text(gzip.decompress(SLOW.read_bytes()).decode().replace("aten::addmm", planted))
    [(tag, attributes)] = Tags(slowstep.analyze(trace)._repr_html_()).found
    assert (tag, attributes["sandbox"]) == ("iframe", "")
    page = attributes["srcdoc"] or ""
    assert "alert(1)" in page and "default-src 'none'" in page
    assert not [tag for tag, inner in Tags(page).found if tag == "script" or {"src", "href"} & inner.keys()]


def test_failures_are_exceptions_that_name_the_cause(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    Path("--notes.txt").write_text("not a profile")
    with pytest.raises(FileNotFoundError, match="nowhere"):
        slowstep.analyze("nowhere")
    with pytest.raises(slowstep.ProfileError, match="--notes.txt: Not a kind"):
        slowstep.analyze("--notes.txt")
    with pytest.raises(slowstep.ProfileError, match="Step 77"):
        slowstep.analyze(SLOW, step=77)
    with pytest.raises(slowstep.SlowstepError, match="stopped after"):
        slowstep.analyze(SLOW, timeout=0)


def test_a_damaged_file_is_a_warning(straggler: Path, tmp_path: Path) -> None:
    job = shutil.copytree(straggler, tmp_path / "job")
    (job / "cluster_analysis.db").write_bytes(b"")
    with pytest.warns(slowstep.ProfileWarning, match="cluster_analysis.db"):
        assert slowstep.analyze(job).findings[0].rule == "data-loading"
