from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import pytest
from support import Server, serve, simulate


@pytest.fixture(scope="session")
def straggler(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A simulated Ascend job, as databases, in which one rank waits for its data."""
    return simulate(tmp_path_factory.mktemp("simulated") / "job", "sample", "late-rank", "--format", "db")


@pytest.fixture(scope="session")
def server() -> Iterator[Server]:
    with serve() as server:
        yield server
