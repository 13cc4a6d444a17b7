"""Installs into environments that hold nothing else, and runs the main job there."""

from __future__ import annotations

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import BERT, ROOT, TARGET

ANALYZE = f"import slowstep; print(slowstep.analyze({str(BERT / 'slow.json.gz')!r}).findings[0].rule)"


def wheel() -> Path:
    [built] = (ROOT / "target/python").glob("*.whl")
    return built


def bare(folder: Path, *call: str | Path, **variables: str) -> subprocess.CompletedProcess[str]:
    """Without a PATH, and so without Rust."""
    return subprocess.run(
        call, cwd=folder, env={"PATH": "", **variables}, capture_output=True, text=True, check=False
    )


def install(folder: Path, *what: str | Path, **variables: str) -> Path:
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "env"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", str(folder / "env"), "install", "--quiet"]
    subprocess.run([*pip, *what], env={**os.environ, **variables}, check=True)
    return folder / "env/bin"


@pytest.fixture(scope="module")
def scripts(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return install(tmp_path_factory.mktemp("wheel"), "--no-index", wheel(), PATH="")


def test_the_wheel_gives_the_command_and_the_module(scripts: Path, tmp_path: Path) -> None:
    assert "FP32" in bare(tmp_path, scripts / "slowstep", "analyze", BERT / "slow.json.gz", "--brief").stdout
    assert bare(tmp_path, scripts / "python", "-c", ANALYZE).stdout == "tensor-cores-unused\n"
    assert bare(tmp_path, scripts / "python", "-m", "slowstep", "analyze", "nowhere").returncode == 2


def test_the_wheel_suits_any_python_and_carries_types_and_notices() -> None:
    assert "-py3-none-" in wheel().name
    with zipfile.ZipFile(wheel()) as archive:
        [notices] = [name for name in archive.namelist() if name.endswith("/THIRD-PARTY-LICENSES.txt")]
        assert all(part in archive.read(notices).decode() for part in ["\nrmcp v", "\nleptos v", "SQLite"])
        assert "slowstep/py.typed" in archive.namelist()


def test_page_writes_the_offline_page_over_nothing_but_an_earlier_one(scripts: Path, tmp_path: Path) -> None:
    page = (ROOT / "target/site/slowstep.html").read_text()
    (tmp_path / "link").symlink_to(scripts / "slowstep")
    for flags in [[], [], ["--out", "made/here.html"], ["--out", "made"]]:
        assert bare(tmp_path, "./link", "page", *flags).returncode == 0
    assert all(
        (tmp_path / name).read_text() == page
        for name in ["slowstep.html", "made/here.html", "made/slowstep.html"]
    )
    assert bare(tmp_path, "./link", "page", "--out", "-").stdout == page

    (tmp_path / "trace.json").write_text("[]")
    refused = bare(tmp_path, "./link", "page", "--out", "trace.json")
    assert (refused.returncode, (tmp_path / "trace.json").read_text()) == (2, "[]")


def test_an_install_into_a_folder_finds_its_command_and_never_writes_half_a_page(tmp_path: Path) -> None:
    python = install(tmp_path, "--no-index", "--target", tmp_path / "packages", wheel()) / "python"
    assert bare(tmp_path, python, "-m", "slowstep", "page", PYTHONPATH="packages").returncode == 0

    installed = tmp_path / "packages/share/slowstep/slowstep.html"
    installed.write_bytes(installed.read_bytes()[:-1000])
    refused = bare(tmp_path, python, "-m", "slowstep", "page", "--out", "cut.html", PYTHONPATH="packages")
    assert refused.returncode == 2 and not (tmp_path / "cut.html").exists()


def test_an_install_from_git_works_and_says_how_to_get_the_page(tmp_path: Path) -> None:
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=ROOT, text=True).strip()
    # It shares the checkout's compiled dependencies. A setting of its own keeps its build of Slowstep apart.
    flags = "--profile dev --config profile.dev.package.slowstep.codegen-units=16 --compression-level 1"
    url = f"git+{ROOT.as_uri()}@{commit}"
    scripts = install(
        tmp_path, "--no-cache-dir", url, CARGO_TARGET_DIR=str(TARGET), MATURIN_PEP517_ARGS=flags
    )
    assert bare(tmp_path, scripts / "python", "-c", ANALYZE).stdout == "tensor-cores-unused\n"
    refused = bare(tmp_path, scripts / "slowstep", "page")
    assert refused.returncode == 2 and "./dev build" in refused.stderr
    assert not (tmp_path / "slowstep.html").exists()
