"""Slowstep's own tools, through the official client."""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import MCPError
from support import BERT, Server, serve

import slowstep
from slowstep._command import find_binary

SLOW, FIXED = BERT / "slow.json.gz", BERT / "fixed.json.gz"
SMALL = 20_000


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_every_tool_is_described_and_only_one_writes(mode: str) -> None:
    with serve(mode=mode) as server:
        tools = server.tools()
    assert {"diagnose", "operators", "what_if", "compare", "explain", "sql"} < tools.keys()
    assert [name for name, tool in tools.items() if not tool.annotations.read_only_hint] == [
        "execute_sql_to_csv"
    ]
    for tool in tools.values():
        assert tool.description and all(
            one["description"] for one in tool.input_schema["properties"].values()
        )


def test_diagnose_gives_the_reports_findings_in_pages(server: Server, straggler: Path) -> None:
    report = slowstep.analyze(straggler)
    assert " ".join(server.ask("diagnose", path=straggler)["verdict"]) == report.verdict
    findings = server.all_pages("diagnose", "findings", path=straggler, limit=1)
    assert [found["title"] for found in findings] == [found.title for found in report.findings]
    assert findings[0]["gain"]["us"] == pytest.approx(report.data["findings"][0]["gain"]["us"])
    assert server.ask("diagnose", path=straggler, section=findings[0]["section"])["value"]["evidence"]
    assert server.ask("diagnose", path=straggler, rank=1)["target"]["rank"] == 1


def test_the_whole_report_can_be_walked_in_small_answers(straggler: Path) -> None:
    with serve() as server:
        pending, walked = server.ask("diagnose", path=straggler)["sections"], set()
        while pending:
            walked.add(section := pending.pop())
            server.ask("diagnose", path=straggler, section=section, limit=10_000)
            pointers = {text.split('"')[0] for text in server.transcript[-1].split('{"section":"')[1:]}
            pending += pointers - walked - set(pending)
        operators = server.all_pages(
            "diagnose", "rows", path=SLOW, section="computation/operators", limit=10_000
        )
    assert any("/" in section for section in walked)
    assert len(operators) == len(slowstep.analyze(SLOW).data["computation"]["operators"])
    assert max(map(len, server.transcript)) < SMALL


def test_operators_are_filtered_sorted_and_paged(server: Server) -> None:
    types = slowstep.analyze(SLOW).data["computation"]["op_types"]
    rows = server.all_pages("operators", "rows", path=SLOW, limit=30)
    assert [(row["name"], row["count"]) for row in rows] == [(row["name"], row["count"]) for row in types]
    shapes = server.ask("operators", path=SLOW, by="shape", op_type="aten::mm", sort="mean", ascending=True)[
        "rows"
    ]
    assert len(shapes) > 1 and all(row["op_type"] == "aten::mm" and row["shapes"] for row in shapes)
    assert shapes == sorted(shapes, key=lambda row: row["mean_us"])


def test_what_if_replays_fixes_and_scales_and_refuses_what_it_would_pass_over(
    server: Server, straggler: Path
) -> None:
    offer = server.ask("what_if", path=SLOW)
    fixed = server.ask("what_if", path=SLOW, fixes=offer["fixable"][:1])
    assert fixed["after"]["step_us"] == pytest.approx(offer["plan"][0]["step_us"])
    largest = offer["scalable"][0]
    halved = server.ask(
        "what_if", path=SLOW, scales=[{"kind": "kernel", "name": largest["name"], "factor": 0.5}]
    )
    assert halved["before"]["step_us"] - halved["after"]["step_us"] == pytest.approx(
        largest["us"] / 2, rel=0.01
    )
    slowed = server.ask("what_if", path=straggler, scales=[{"kind": "rank", "name": 0, "factor": 3}])
    assert slowed["after"]["step_us"] > 1.5 * slowed["before"]["step_us"]
    assert "tensor-cores-unused" in server.refuse("what_if", path=SLOW, fixes=["host-sync"])["message"]
    server.refuse("what_if", path=SLOW, scales=[{"kind": "kernel", "name": "no-such-kernel", "factor": 0.5}])
    server.refuse("what_if", path=SLOW, scales=[{"kind": "kernel", "name": largest["name"], "factor": -1}])


def test_compare_agrees_with_the_command_line(server: Server, straggler: Path) -> None:
    expected = json.loads(subprocess.check_output([find_binary(), "compare", SLOW, FIXED, "--format=json"]))
    assert server.ask("compare", base=SLOW, new=FIXED)["step_delta_us"] == pytest.approx(
        expected["step_delta_us"]
    )
    assert len(server.transcript[-1]) < SMALL
    assert len(server.all_pages("compare", "rows", base=SLOW, new=FIXED, section="changes")) == len(
        expected["changes"]
    )
    ranks = server.ask("compare", base=straggler, ranks=[0, 1])
    assert (ranks["base"]["rank"], ranks["new"]["rank"]) == (0, 1)
    server.refuse("compare", base=SLOW)


def test_explain_tells_a_rule_and_what_it_made_of_a_profile(server: Server) -> None:
    checks = slowstep.analyze(SLOW).data["checks"]
    assert {rule["rule"] for rule in server.ask("explain")["rules"]} == {check["rule"] for check in checks}
    found = server.ask("explain", rule="tensor-cores-unused", path=SLOW)
    assert len(found["help"]) == 4 and found["findings"][0]["evidence"]
    assert server.ask("explain", rule="late-rank", path=SLOW)["check"]["outcome"] == "not-applicable"
    assert "late-rank" in server.refuse("explain", rule="late")["message"]


def test_sql_lists_its_tables_and_pages_any_result(server: Server, straggler: Path) -> None:
    entries = server.all_pages("sql", "entries", path=straggler)
    assert any(entry.get("table", "").startswith("rank0.TASK(") for entry in entries)
    [[count]] = server.ask("sql", path=SLOW, query="SELECT count(*) FROM kernels")["rows"]
    rows = server.all_pages("sql", "rows", path=SLOW, query="SELECT id, name FROM kernels", limit=10_000)
    assert [row[0] for row in rows] == list(range(count))
    wide = ", ".join(["printf('%.9000c', 'x')"] * 50)
    assert server.ask("sql", path=SLOW, query=f"SELECT {wide}")["row_count"] == 1
    assert len(server.transcript[-1]) < SMALL


def test_a_changed_file_is_read_again(server: Server, tmp_path: Path) -> None:
    for trace, step_us in [(SLOW, 147_478), (FIXED, 39_068)]:
        shutil.copy(trace, tmp_path / "trace.json.gz")
        assert server.ask("diagnose", path=tmp_path)["typical_step"]["us"] == pytest.approx(step_us, abs=1)


def test_a_bad_call_is_refused_with_its_cause_and_the_server_goes_on(server: Server) -> None:
    for arguments, code, cause in [
        ({}, "INVALID_PARAMETER", "path"),
        ({"path": ""}, "INVALID_PARAMETER", "empty"),
        ({"path": SLOW, "ranks": 1}, "INVALID_PARAMETER", "`ranks`"),
        ({"path": SLOW, "limit": -1}, "INVALID_PARAMETER", "-1"),
        ({"path": SLOW, "section": "findings/99"}, "INVALID_PARAMETER", "99"),
        ({"path": SLOW, "step": 77}, "ANALYSIS_FAILED", "77"),
        ({"path": BERT / "nowhere"}, "FILE_NOT_FOUND", "nowhere"),
        ({"path": BERT / "truth.json"}, "ANALYSIS_FAILED", "truth.json"),
        ({"path": "/dev/null"}, "NOT_A_FILE", "/dev/null"),
    ]:
        assert server.refuse("diagnose", **arguments)["error"] == code and cause in server.transcript[-1]  # type: ignore[arg-type]
    with pytest.raises(MCPError):
        server.ask("no_such_tool")
    assert server.ask("diagnose", path=SLOW, rank=None, offset=2**63)["findings"] == []


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_server_holds_no_socket_outlives_noise_and_ends_with_its_input() -> None:
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    call = {"name": "diagnose", "arguments": {"path": str(SLOW)}}
    with subprocess.Popen(
        [find_binary(), "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        assert process.stdin and process.stdout
        for number, (method, parameters) in enumerate([("initialize", hello), ("tools/call", call)]):
            request = {"jsonrpc": "2.0", "id": number, "method": method, "params": parameters}
            print("not JSON", json.dumps(request), sep="\n", file=process.stdin, flush=True)
            assert "result" in json.loads(process.stdout.readline())
        held = [
            str(link.readlink()) for link in Path(f"/proc/{process.pid}/fd").iterdir() if int(link.name) != 2
        ]
        assert held and not any(name.startswith("socket:") for name in held)
    assert process.returncode == 0
