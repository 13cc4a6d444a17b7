"""Finds and runs the `slowstep` command that the wheel installed."""

from __future__ import annotations

import functools
import subprocess
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Literal, NamedTuple

Language = Literal["en", "zh"]

# The command's exit status for a bad call, or an input with nothing usable in it.
_REFUSED = 2


class SlowstepError(Exception):
    """The command could not be run, or did not finish."""


class ProfileError(SlowstepError):
    """Nothing in the input is usable, or it lacks what was selected."""


class ProfileWarning(UserWarning):
    """Part of the input is damaged. The report covers the rest."""


class Output(NamedTuple):
    text: str
    warnings: str


def worded(language: Language, english: str, chinese: str) -> str:
    return chinese if language == "zh" else english


@functools.lru_cache(maxsize=None)
def find_binary() -> str:
    """The path of this package's own command, which one on PATH need not be."""
    name = "slowstep.exe" if sys.platform == "win32" else "slowstep"
    packages = Path(__file__).parent.parent
    # An editable install keeps its record away from the package.
    installs = metadata.distributions(name="slowstep", path=[str(packages), *sys.path])
    recorded = [Path(file.locate()) for one in installs for file in one.files or () if file.name == name]
    # `pip install --target` moves the command here after it has recorded another place.
    for path in [packages / "bin" / name, *recorded]:
        if path.is_file():
            return str(path.resolve())
    raise SlowstepError(
        f"The package in {packages} lacks its command: install Slowstep again with pip. "
        f"{packages} 中的软件包缺少 slowstep 命令，请用 pip 重新安装。"
    )


def run(
    arguments: Sequence[str], language: Language = "en", stdin: str = "", timeout: float | None = None
) -> Output:
    try:
        done = subprocess.run(
            [find_binary(), f"--lang={language}", *arguments],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            check=False,
        )
    except subprocess.TimeoutExpired:
        late = worded(
            language, f"The analysis was stopped after {timeout} s.", f"分析运行 {timeout} 秒后已被终止。"
        )
        raise SlowstepError(late) from None
    except OSError as cause:
        raise SlowstepError(
            worded(language, f"Cannot run slowstep: {cause}", f"无法运行 slowstep：{cause}")
        ) from cause
    said = ("\n" + done.stderr).replace("\nslowstep: ", "\n").strip()
    if done.returncode == _REFUSED:
        raise ProfileError(said)
    if done.returncode != 0:
        status = done.returncode
        ended = worded(
            language, f"slowstep ended with status {status}.", f"slowstep 异常退出，状态码为 {status}。"
        )
        raise SlowstepError(f"{ended} {said}".strip())
    return Output(done.stdout, said)
