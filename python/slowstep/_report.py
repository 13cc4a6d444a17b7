"""The report's leading parts as typed values. Times are microseconds."""

from __future__ import annotations

import html
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from ._command import run

Priority = Literal["low", "medium", "high", "critical"]
Confidence = Literal["possible", "likely", "measured"]


@dataclass(frozen=True)
class TypicalStep:
    """The step that the findings are about: the mean of `count` steady steps of one phase."""

    phase: str
    count: int
    us: float
    unprofiled_us: float | None


@dataclass(frozen=True)
class Gain:
    """What a fix would save of one typical step. With the basis `bound`, the most that it could."""

    us: float
    low_us: float
    high_us: float
    basis: str
    per_sample: bool
    """It takes a larger batch: the step gets no shorter, and today's number of samples takes this much less."""


@dataclass(frozen=True)
class Experiment:
    """A change to try, the metric that should move, and the result that would refute the finding."""

    change: str
    expect: str
    refuted_if: str


@dataclass(frozen=True)
class _Cause:
    rule: str
    title: str
    priority: Priority
    confidence: Confidence
    ranks: tuple[int, ...]
    explanation: str
    experiments: tuple[Experiment, ...]


@dataclass(frozen=True)
class Finding(_Cause):
    """A reason why the step is slow. A flaw in the data has no gain, and a symptom names its cause's rule."""

    gain: Gain | None
    caused_by: str | None


@dataclass(frozen=True)
class MemoryFinding(_Cause):
    """A leak, fragmentation or a failed allocation."""

    bytes: int


class Report:
    """A diagnosis. It prints as its first screen, and shows whole in a notebook."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data
        """The whole report, as `slowstep schema` describes it."""

    @property
    def verdict(self) -> str:
        """The story, in a few sentences."""
        return _prose(self.data["verdict"])

    @property
    def typical_step(self) -> TypicalStep | None:
        """None where the profile has no timing."""
        step = self.data["typical_step"]
        return TypicalStep(step["phase"], step["count"], step["us"], step["unprofiled_us"]) if step else None

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Largest gain first. Gains can overlap, so never add them."""
        return tuple(
            Finding(**_cause(found), gain=_gain(found["gain"]), caused_by=found["caused_by"])
            for found in self.data["findings"]
        )

    @property
    def memory_findings(self) -> tuple[MemoryFinding, ...]:
        """Empty also where memory was not recorded."""
        memory = self.data["memory"] or {"findings": []}
        return tuple(MemoryFinding(**_cause(found), bytes=found["bytes"]) for found in memory["findings"])

    def to_json(self) -> str:
        """A saved report, which the page, the command line and `analyze` open."""
        return json.dumps(self.data, ensure_ascii=False)

    def to_markdown(self) -> str:
        return self._render("--format=markdown")

    def to_html(self) -> str:
        """One self-contained page, without scripts."""
        return self._render("--format=html")

    def __repr__(self) -> str:
        return self._brief

    def _repr_html_(self) -> str:
        # The frame keeps the report's styles out of the notebook. A viewer that strips frames shows the verdict.
        style = "width: 100%; height: 40rem; border: 1px solid #d9dee5"
        page, verdict = html.escape(self.to_html()), html.escape(self.verdict)
        return f'<iframe title="Slowstep" sandbox="" style="{style}" srcdoc="{page}">{verdict}</iframe>'

    @cached_property
    def _brief(self) -> str:
        return self._render("--brief").rstrip()

    def _render(self, flag: str) -> str:
        return run(["analyze", flag, "-"], self.data["language"], stdin=self.to_json()).text


def _prose(sentences: list[dict[str, Any]]) -> str:
    return " ".join(sentence["text"] for sentence in sentences)


def _gain(gain: dict[str, Any] | None) -> Gain | None:
    return (
        Gain(gain["us"], gain["low_us"], gain["high_us"], gain["basis"], gain["per_sample"]) if gain else None
    )


def _cause(found: dict[str, Any]) -> dict[str, Any]:
    return {
        **{name: found[name] for name in ("rule", "title", "priority", "confidence")},
        "ranks": tuple(found["ranks"]),
        "explanation": _prose(found["explanation"]),
        "experiments": tuple(
            Experiment(one["change"]["text"], one["expect"]["text"], one["refuted_if"]["text"])
            for one in found["experiments"]
        ),
    }
