"""The tools that stand in for msprof-mcp's. Figures are held against Python's own csv and sqlite3."""

from __future__ import annotations

import csv
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path
from typing import Any

import pytest
from support import Server, real, simulate


def rows_of(table: Path) -> list[dict[str, str]]:
    with table.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def queried(database: Path, query: str) -> list[Any]:
    with closing(sqlite3.connect(f"{database.as_uri()}?immutable=1", uri=True)) as connection:
        connection.row_factory = sqlite3.Row
        return [pytest.approx(dict(row)) for row in connection.execute(query)]


def test_names_and_arguments_are_msprof_mcps(server: Server) -> None:
    tools = server.tools()
    for name, required, optional in [
        ("get_profiler_config", ["json_path"], []),
        ("analyze_kernel_details", ["csv_path"], []),
        ("analyze_op_statistic", ["csv_path"], []),
        ("get_operator_details", ["csv_path"], ["operator_name", "operator_type", "limit"]),
        ("execute_sql", ["db_path", "query"], []),
        ("execute_sql_to_csv", ["db_path", "query", "output_csv_path"], []),
        ("msprof_analyze_advisor", ["profiler_data_dir"], ["mode"]),
    ]:
        schema = tools[name].input_schema
        assert schema["required"] == required and set(optional) < schema["properties"].keys()


@pytest.mark.parametrize("source", ["simulated", "ascend/alexnet/text-level1", "ascend/llm-pp2-dp2"])
def test_the_computation_workflow(server: Server, tmp_path: Path, source: str) -> None:
    job = (
        simulate(tmp_path, "sample", "pipeline-imbalance", "--format", "text")
        if source == "simulated"
        else real(source)
    )
    table = min(job.glob("*/*/kernel_details.csv"))
    rank, rows = table.parents[1], rows_of(table)

    config = server.ask("get_profiler_config", json_path=next(rank.glob("profiler_info*.json")))
    assert (
        config["experimental_config"]["profiler_level"] in ["Level1", "Level2"]
        and int(config["rank_id"]) == 0
    )

    overview = server.ask("analyze_kernel_details", csv_path=table)
    assert (overview["total_rows"], overview["warnings"]) == (len(rows), [])
    for key, cell, column in [
        ("top_operators", "operator", "Name"),
        ("operator_type_stats", "op_type", "Type"),
        ("accelerator_cores", "accelerator_core", "Accelerator Core"),
    ]:
        times: dict[str, float] = defaultdict(float)
        for row in rows:
            times[row[column]] += float(row["Duration(us)"])
        longest = sorted(times.values(), reverse=True)[: len(overview[key])]
        assert longest and [times[entry[cell]] for entry in overview[key]] == pytest.approx(longest)
        assert [entry["total_duration_us"] for entry in overview[key]] == pytest.approx(longest)
    op_type, count = next(iter(overview["operator_types"].items()))
    assert count == Counter(row["Type"] for row in rows).most_common(1)[0][1]

    runs = [row for row in rows if row["Type"] == op_type]
    details = server.ask("get_operator_details", csv_path=table, operator_type=op_type)
    assert (details["total_matches"], len(details["details"])) == (count, min(count, 100))
    assert details["summary"]["total_wait_time_us"] == pytest.approx(
        sum(float(row["Wait Time(us)"]) for row in runs), abs=0.1
    )
    assert details["summary"]["time_weighted_ratios"] and details["shape_clusters"]
    listed = server.all_pages(
        "get_operator_details", "details", csv_path=table, operator_type=op_type, limit=40
    )
    assert [(run["duration"], run["input_shapes"]) for run in listed] == [
        (float(row["Duration(us)"]), row["Input Shapes"].strip('"')) for row in runs
    ]

    totals = table.with_name("op_statistic.csv")
    statistic, types = server.ask("analyze_op_statistic", csv_path=totals), rows_of(totals)
    assert statistic["summary"]["total_operator_calls"] == sum(int(row["Count"]) for row in types)
    assert [row["total_time"] for row in statistic["top_operators"]] == sorted(
        (float(row["Total Time(us)"]) for row in types), reverse=True
    )[:10]

    rules = {
        mode: {
            found["rule"]
            for found in server.all_pages(
                "msprof_analyze_advisor", "findings", profiler_data_dir=rank, mode=mode
            )
        }
        for mode in ["all", "computation", "schedule"]
    }
    assert rules["all"] == {found["rule"] for found in server.all_pages("diagnose", "findings", path=rank)}
    assert (
        rules["all"] >= rules["computation"] | rules["schedule"] and "host-bound" not in rules["computation"]
    )
    assert source == "simulated" or (
        "host-bound" in rules["schedule"] and rules["computation"] - rules["schedule"]
    )


def test_the_communication_workflow(server: Server, tmp_path: Path) -> None:
    job = real("ascend/alexnet/db-level1")
    cluster = real(
        "ascend/alexnet-vendor-output/db-level1/cluster/cluster_analysis_output/cluster_analysis.db"
    )
    rank = job / "rank0_ascend_pt/ASCEND_PROFILER_OUTPUT"
    overview = "SELECT group_name, count(*) AS ops, sum(elapsed_time) AS ms FROM ClusterCommunicationTime GROUP BY 1;"
    for database, query in [
        (cluster, "SELECT name FROM sqlite_master WHERE type = 'table'"),
        (cluster, "PRAGMA table_info(ClusterCommunicationTime)"),
        (cluster, "SELECT * FROM CommunicationGroupMapping"),
        (cluster, overview),
        (cluster, "SELECT * FROM ClusterCommunicationMatrix ORDER BY bandwidth"),
        (rank / "analysis.db", "SELECT * FROM CommAnalyzerBandwidth"),
        (
            rank / "ascend_pytorch_profiler_0.db",
            "SELECT s.value, relay, retry, startNs FROM COMMUNICATION_OP JOIN STRING_IDS s ON s.id = opName",
        ),
    ]:
        rows = server.all_pages("execute_sql", "rows", db_path=database, query=query)
        assert rows and rows == queried(database, query)
    saved = server.ask(
        "execute_sql_to_csv", db_path=cluster, query=overview, output_csv_path=tmp_path / "stats.csv"
    )
    assert (
        saved["csv_export"]["saved_rows"]
        == len(rows_of(tmp_path / "stats.csv"))
        == len(queried(cluster, overview))
    )
    longest = server.ask("diagnose", path=job, section="communication/selected/0")["value"]
    assert (longest["verdict"], longest["late_ranks"]) == ("wait-caused", [6])
    metadata = real("ascend/llm-pp2-dp2/rank_0_ascend_pt/profiler_metadata.json")
    assert (
        server.ask("get_profiler_config", json_path=metadata)["distributed_args"][
            "pipeline_model_parallel_size"
        ]
        == 2
    )


def test_execute_sql_keeps_types_and_every_column_and_says_where_it_stopped(
    server: Server, straggler: Path
) -> None:
    database = min(straggler.glob("*/*/ascend_pytorch_profiler_*.db"))
    query = "SELECT 9007199254740993 AS a, '007' AS a, NULL AS b, 1.5 AS c"
    assert server.ask("execute_sql", db_path=database, query=query)["rows"] == [
        {"a": 9007199254740993, "a:1": "007", "b": None, "c": 1.5}
    ]
    endless = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n) SELECT i, zeroblob(200) FROM n"
    first = server.ask("execute_sql", db_path=database, query=endless)
    assert first["truncated"] and len(server.transcript[-1]) < 100_000
    assert (
        server.ask("execute_sql", db_path=database, query=endless, offset=first["next_offset"])["rows"][0][
            "i"
        ]
        == first["row_count"]
    )


def test_a_poor_table_says_what_it_lacks_and_another_file_is_refused(server: Server, tmp_path: Path) -> None:
    table = tmp_path / "kernel_details.csv"
    table.write_bytes("Name;Type;Duration(us)\n算子;N/A;1,5\n算子;N/A;2,5\nb;N/A;N/A\nc".encode("utf-16"))
    overview = server.ask("analyze_kernel_details", csv_path=table)
    assert [overview["top_operators"][0][key] for key in ["operator", "count", "total_duration_us"]] == [
        "算子",
        2,
        4,
    ]
    assert "input_shapes" in overview["missing_fields"] and len(overview["warnings"]) == 3
    assert (overview["operator_types"], overview["dynamic_static_ratio"]) == ({}, None)
    assert server.ask("get_operator_details", csv_path=table, operator_name="absent")["total_matches"] == 0
    assert server.ask("get_operator_details", csv_path=table, operator_name="算子", limit=0)["details"] == []
    assert server.refuse("get_operator_details", csv_path=table)["error"] == "INVALID_PARAMETER"
    assert "Total Time" in server.refuse("analyze_op_statistic", csv_path=table)["message"]
    assert server.refuse("analyze_kernel_details", csv_path=tmp_path)["error"] == "NOT_A_FILE"
    assert server.refuse("get_profiler_config", json_path=table)["error"] == "INVALID_JSON"
    (tmp_path / "other.json").write_text('{"config": {"token": "planted"}}')
    assert "planted" not in server.refuse("get_profiler_config", json_path=tmp_path / "other.json")["message"]
    assert (
        server.refuse("msprof_analyze_advisor", profiler_data_dir=tmp_path, mode="other")["error"]
        == "INVALID_PARAMETER"
    )
