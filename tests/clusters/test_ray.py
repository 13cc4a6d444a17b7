"""Two real Ray nodes on this machine. Each has its own folder, under one variable."""

from __future__ import annotations

import os
import shutil
import signal
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
import ray
from ray.cluster_utils import Cluster

import slowstep
import slowstep.ray

PROFILE = Path(os.environ["SLOWSTEP_PROFILE"])
RANKS = sorted(PROFILE.iterdir())


@pytest.fixture
def nodes(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Any]:
    cluster = Cluster()
    nodes = []
    for number in range(2):
        for rank in RANKS[2 * number : 2 * number + 2]:
            shutil.copytree(rank, tmp_path / f"node{number}" / "profile" / rank.name)
        monkeypatch.setenv("SCRATCH", str(tmp_path / f"node{number}"))
        head = {} if number else {"include_dashboard": False}
        nodes.append(
            cluster.add_node(node_ip_address="127.0.0.1", num_cpus=0, object_store_memory=10**8, **head)
        )
    monkeypatch.delenv("SCRATCH")
    ray.init(cluster.address, _node_ip_address="127.0.0.1")
    yield cluster, nodes
    ray.shutdown()
    cluster.shutdown()


def by_rank(digests: slowstep.ray.Digests) -> dict[int, str]:
    return {int(file.name.split("-")[1]): node for file, node in digests.files.items()}


def first(path: Path) -> tuple[str, int]:
    finding = slowstep.analyze(path).findings[0]
    assert finding.gain
    return finding.rule, round(finding.gain.us / 100)


def missing(digests: slowstep.ray.Digests) -> Any:
    return slowstep.analyze(digests.folder).data["coverage"]["missing_ranks"]


def test_each_rank_is_digested_on_its_node_and_a_second_call_changes_nothing(
    nodes: Any, tmp_path: Path
) -> None:
    one, other = (node.node_id for node in nodes[1])
    digests = slowstep.ray.digest("$SCRATCH/profile", tmp_path / "out")
    assert (by_rank(digests), digests.failures) == ({0: one, 1: one, 2: other, 3: other}, {})
    assert first(digests.folder) == first(PROFILE)
    written = {file: file.read_bytes() for file in digests.folder.iterdir()}
    slowstep.ray.digest("$SCRATCH/profile", tmp_path / "out")
    assert {file: file.read_bytes() for file in digests.folder.iterdir()} == written

    shared = slowstep.ray.digest(PROFILE / "*", tmp_path / "shared", redact=True)
    assert sorted(shared.files.values()) == sorted([one, other] * 2)
    assert first(shared.folder) == first(PROFILE)
    with pytest.raises(slowstep.ProfileError, match="nowhere"):
        slowstep.ray.digest(tmp_path / "nowhere", tmp_path / "none")


def test_the_ranks_of_a_dead_node_are_missing_until_a_later_call_adds_them(
    nodes: Any, tmp_path: Path
) -> None:
    cluster, (head, worker) = nodes
    paths = {head.node_id: tmp_path / "node0/profile", worker.node_id: tmp_path / "node1/profile"}
    cluster.remove_node(worker)
    with pytest.warns(slowstep.ProfileWarning, match=worker.node_id):
        digests = slowstep.ray.digest(paths, tmp_path / "out", timeout=120)
    assert (list(digests.failures), missing(digests)) == ([worker.node_id], [2, 3])

    back = cluster.add_node(node_ip_address="127.0.0.1", num_cpus=0, object_store_memory=10**8)
    slowstep.ray.digest({back.node_id: tmp_path / "node1/profile"}, tmp_path / "out")
    assert (missing(digests), first(digests.folder)) == ([], first(PROFILE))


def test_a_task_that_is_killed_runs_again(
    nodes: Any, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    marker, real = tmp_path / "killed", slowstep.ray._digest

    def dies_once(*arguments: Any) -> Any:
        if not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return real(*arguments)

    monkeypatch.setattr(slowstep.ray, "_digest", dies_once)
    digests = slowstep.ray.digest("$SCRATCH/profile", tmp_path / "out")
    assert (marker.exists(), sorted(by_rank(digests)), digests.failures) == (True, [0, 1, 2, 3], {})
