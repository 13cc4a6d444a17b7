"""What the server must not do: write to an input, leave its root, or show what is redacted."""

from __future__ import annotations

import csv
import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support import BERT, Server, serve

TABLE = "Name,Type,Duration(us),Start Time(us)\n{0},{0},5,1\naclnnAdd,Add,2,9\n"


def database(path: Path, *texts: str) -> Path:
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("CREATE TABLE t(text)")
        connection.executemany("INSERT INTO t VALUES (?)", [(text,) for text in texts])
    return path


def contents(folder: Path) -> dict[Path, bytes | None]:
    return {path: path.read_bytes() if path.is_file() else None for path in folder.rglob("*")}


def test_no_query_writes_or_reaches_another_file(server: Server, tmp_path: Path) -> None:
    own, other = database(tmp_path / "own.db", "a"), database(tmp_path / "other.db", "b")
    before = contents(tmp_path)
    for query in [
        "DELETE FROM t",
        "WITH x AS (SELECT 1) INSERT INTO t SELECT * FROM x",
        "SELECT 1; DROP TABLE t",
        "PRAGMA user_version = 7",
        f"ATTACH '{other}' AS other",
        f"VACUUM INTO '{tmp_path}/copy.db'",
    ]:
        server.refuse("sql", path=own, query=query)
        server.refuse("execute_sql", db_path=own, query=query)
        server.refuse(
            "execute_sql_to_csv", db_path=own, query=query, output_csv_path=tmp_path / "new/out.csv"
        )
    assert contents(tmp_path) == before


def test_the_csv_keeps_text_as_text_and_replaces_only_itself(server: Server, tmp_path: Path) -> None:
    own, out = database(tmp_path / "own.db", "=1+1", "two\nlines"), tmp_path / "made/out.csv"
    call = {"db_path": own, "query": "SELECT text FROM t"}
    for _ in range(2):
        assert server.ask("execute_sql_to_csv", **call, output_csv_path=out)["csv_export"]["saved_rows"] == 2
    with out.open(newline="") as file:
        assert list(csv.reader(file)) == [["text"], ["'=1+1"], ["two\nlines"]]

    (tmp_path / "kernel_details.csv").write_text(TABLE.format("a"))
    (tmp_path / "link.csv").symlink_to(own)
    (tmp_path / "hard.csv").hardlink_to(own)
    (tmp_path / "dangling.csv").symlink_to(tmp_path / "nowhere.csv")
    out.write_text("edited")
    # One of its own files becomes an input when it is read.
    query = 'SELECT text AS Name, 1 AS "Duration(us)" FROM t'
    server.ask("execute_sql_to_csv", db_path=own, query=query, output_csv_path=tmp_path / "read.csv")
    server.ask("analyze_kernel_details", csv_path=tmp_path / "read.csv")
    before = contents(tmp_path)
    for taken in [*before, tmp_path / "own.db-wal", tmp_path / "made/../own.db"]:
        assert (
            server.refuse("execute_sql_to_csv", **call, output_csv_path=taken)["error"] == "CSV_EXPORT_FAILED"
        )
    assert contents(tmp_path) == before


def test_root_confines_every_path_of_every_tool(tmp_path: Path) -> None:
    root, outside = tmp_path / "root", tmp_path / "root-other"
    for folder in [root, outside]:
        folder.mkdir()
        database(folder / "any.db", "a")
    shutil.copy(BERT / "slow.json.gz", root / "trace.json.gz")
    (root / "folder").symlink_to(outside)
    (root / "file.db").symlink_to(outside / "any.db")
    (root / "inner.db").symlink_to("any.db")
    good = {"path": "trace.json.gz", "base": "trace.json.gz", "new": "trace.json.gz", "db_path": "any.db"}
    good |= {"query": "SELECT 1", "output_csv_path": "out.csv", "rule": "late-rank", "operator_name": "a"}
    bad = [
        outside / "any.db",
        outside / "absent.csv",
        "../root-other",
        "folder/any.db",
        "folder/new/out.csv",
        "file.db",
    ]
    before, tried = contents(tmp_path), 0
    with serve("--root", root) as server:
        for name, tool in server.tools().items():
            known = tool.input_schema["properties"].keys()
            for argument in [one for one in known if one.endswith(("path", "dir")) or one in ["base", "new"]]:
                tried += 1
                for path in bad:
                    call = {**{key: good[key] for key in known & good.keys()}, argument: path}
                    assert server.refuse(name, **call)["error"] == "OUTSIDE_ROOT", (name, call)
        server.refuse(
            "execute_sql_to_csv", db_path="any.db", query="SELECT 1", output_csv_path="new/../../out.csv"
        )
        assert tried == 15 and contents(tmp_path) == before
        for path in [root / "any.db", "inner.db", "../root/any.db"]:
            assert server.ask("execute_sql", db_path=path, query="SELECT * FROM t")["rows"] == [{"text": "a"}]
        server.ask("execute_sql_to_csv", db_path="any.db", query="SELECT 1", output_csv_path="out.csv")
        assert (root / "out.csv").is_file()


def test_links_that_lead_out_of_a_folder_are_named_and_not_followed(straggler: Path, tmp_path: Path) -> None:
    first, second, *others = sorted(straggler.iterdir())
    shutil.copytree(first, tmp_path / first.name)
    (tmp_path / "linked").symlink_to(second)
    (tmp_path / "linked.db").symlink_to(next(others[0].glob("*/ascend_pytorch_profiler_*.db")))
    (tmp_path / "loop").symlink_to(".")
    with serve() as free, serve("--root", tmp_path) as confined:
        assert free.ask("diagnose", path=tmp_path)["coverage"]["ranks"] == [0, 1, 2]
        assert confined.ask("diagnose", path=".")["coverage"]["ranks"] == [0]
        files = confined.all_pages("diagnose", "rows", path=".", section="coverage/files")
        assert [Path(file["path"]).name for file in files if "--root" in file["note"]] == [
            "linked",
            "linked.db",
        ]
        confined.refuse("sql", path=".", query="SELECT * FROM rank1.TASK")


def ask_everything(server: Server, folder: Path) -> None:
    trace, table = folder / "trace.json", folder / "kernel_details.csv"
    for section in server.ask("diagnose", path=trace)["sections"]:
        server.ask("diagnose", path=trace, section=section)
    for by in ["type", "name", "shape"]:
        server.ask("operators", path=trace, by=by)
    server.ask("what_if", path=trace)
    server.ask("explain", rule="tensor-cores-unused", path=trace)
    server.ask("compare", base=trace, new=BERT / "fixed.json.gz")
    server.ask("msprof_analyze_advisor", profiler_data_dir=folder)
    server.ask("get_profiler_config", json_path=folder / "profiler_info.json")
    server.ask("analyze_op_statistic", csv_path=folder / "op_statistic.csv")
    operator = server.ask("analyze_kernel_details", csv_path=table)["top_operators"][0]["operator"]
    assert server.ask("get_operator_details", csv_path=table, operator_name=operator)["total_matches"] == 1
    server.refuse("diagnose", path=folder / "absent")
    server.refuse("diagnose", path=trace, range="absent")
    server.refuse("analyze_op_statistic", csv_path=table)
    server.refuse("get_profiler_config", json_path=table)
    assert "Nothing in the input" in server.refuse("diagnose", path=folder / "planted-notes.txt")["message"]


@pytest.mark.parametrize("flags", [[], ["--redact"], ["--redact-names"]])
def test_redaction_covers_every_answer_and_refusal(tmp_path: Path, flags: list[str]) -> None:
    folder = tmp_path / "home/planteduser/plantedbox_12_20260101_ascend_pt"
    folder.mkdir(parents=True)
    text = gzip.decompress((BERT / "slow.json.gz").read_bytes()).decode()
    trace = json.loads(
        text.replace('"aten::addmm"', '"on_plantedhost"').replace('"aten::gelu"', '"custom_op"')
    )
    (folder / "trace.json").write_text(json.dumps({**trace, "host_name": "plantedhost"}))
    (folder / "kernel_details.csv").write_text(TABLE.format("on_plantedbox") + "custom_op,custom_op,1,20\n")
    (folder / "op_statistic.csv").write_text(
        "OP Type,Count,Total Time(us)\nby_planteduser,1,5\ncustom_op,1,2\n"
    )
    settings = {"_profiler_level": "Level1", "_mstx_domain_include": ["planteddomain"]}
    (folder / "profiler_info.json").write_text(json.dumps({"config": {"experimental_config": settings}}))
    (folder / "planted-notes.txt").write_text("not a profile")
    with serve(*flags) as server:
        ask_everything(server, folder)
    said = "".join(server.transcript)
    secrets = ["planteduser", "on_plantedbox", "plantedhost", "planteddomain", "planted-notes", tmp_path.name]
    assert [secret for secret in secrets if secret in said] == ([] if flags else secrets)
    assert ("custom_op" in said) == (flags != ["--redact-names"]) and "aten::mm" in said and "Level1" in said


def test_an_alias_means_the_same_in_every_tool_and_sql_is_refused(straggler: Path, tmp_path: Path) -> None:
    trace = BERT / "slow.json.gz"
    with serve("--redact-names") as server:
        offered = server.ask("what_if", path=trace)["scalable"]
        module = next(entry for entry in offered if entry["kind"] == "module")
        assert module["name"].startswith("name-")
        scaled = server.ask(
            "what_if", path=trace, scales=[{"kind": "module", "name": module["name"], "factor": 0.5}]
        )
        assert scaled["after"]["step_us"] < scaled["before"]["step_us"]
        hidden = next(
            row for row in server.ask("operators", path=trace)["rows"] if row["name"].startswith("name-")
        )
        assert server.ask("operators", path=trace, op_type=hidden["name"])["rows"] == [hidden]
        assert hidden in server.ask("diagnose", path=trace, section="computation/op_types")["rows"]

        call = {"db_path": straggler, "query": "SELECT 1"}
        assert (
            server.refuse("sql", path=straggler)["error"]
            == server.refuse("execute_sql", **call)["error"]
            == "REDACTED"
        )
        server.refuse("execute_sql_to_csv", **call, output_csv_path=tmp_path / "out.csv")
    assert contents(tmp_path) == {}
