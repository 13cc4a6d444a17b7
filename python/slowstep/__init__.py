"""Says why a training or inference step is slow, from its Ascend NPU or GPU profile.

import slowstep

report = slowstep.analyze("profile")
print(report)
"""

from ._analyze import analyze
from ._command import ProfileError, ProfileWarning, SlowstepError
from ._handler import on_trace_ready
from ._report import Experiment, Finding, Gain, MemoryFinding, Report, TypicalStep

__all__ = [
    "Experiment",
    "Finding",
    "Gain",
    "MemoryFinding",
    "ProfileError",
    "ProfileWarning",
    "Report",
    "SlowstepError",
    "TypicalStep",
    "analyze",
    "on_trace_ready",
]
