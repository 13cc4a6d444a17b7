"""Inputs, and the installed server behind the official MCP client."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from slowstep._command import find_binary

ROOT = Path(__file__).resolve().parents[2]
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
BERT = ROOT / "tests/fixtures/measured/bert_fp32"


def simulate(out: Path, *arguments: str) -> Path:
    subprocess.run([TARGET / "debug/simulate", *arguments, "--out", out], check=True, capture_output=True)
    return out


def real(name: str) -> Path:
    data = ROOT.parent / "shared/data"
    if not data.is_dir():
        pytest.skip(f"no real profiles for {name}")
    return data / name


class Server:
    def __init__(self, portal: Any, client: Any) -> None:
        self._portal, self._client = portal, client
        self.transcript: list[str] = []

    def tools(self) -> dict[str, Any]:
        return {tool.name: tool for tool in self._portal.call(self._client.list_tools).tools}

    def _call(self, tool: str, arguments: dict[str, Any], is_error: bool) -> Any:
        given = {name: str(value) if isinstance(value, Path) else value for name, value in arguments.items()}
        result = self._portal.call(self._client.call_tool, tool, given)
        self.transcript.append(result.content[0].text)
        assert result.is_error == is_error, self.transcript[-1][:1000]
        return json.loads(self.transcript[-1])

    def ask(self, tool: str, /, **arguments: Any) -> Any:
        return self._call(tool, arguments, is_error=False)

    def refuse(self, tool: str, /, **arguments: Any) -> Any:
        return self._call(tool, arguments, is_error=True)

    def all_pages(self, tool: str, key: str, /, **arguments: Any) -> list[Any]:
        pages = [self.ask(tool, **arguments)]
        while "next_offset" in pages[-1]:
            pages.append(self.ask(tool, **arguments, offset=pages[-1]["next_offset"]))
        return [row for page in pages for row in page[key]]


@contextlib.contextmanager
def serve(*flags: str | Path, mode: str = "auto") -> Iterator[Server]:
    client = Client(StdioServerParameters(command=find_binary(), args=["mcp", *map(str, flags)]), mode=mode)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Server(portal, client)
