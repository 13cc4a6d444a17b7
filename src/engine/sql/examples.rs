//! Queries to start from.

use crate::api::{SqlDatabase, SqlExample};
use crate::text::text;

/// The message key, the vendor's table that it needs if any, and the query.
const EXAMPLES: [(&str, Option<&str>, &str); 11] = [
    (
        "op-types",
        None,
        "SELECT rank, op_type, count(*) AS kernels, round(sum(duration_us), 1) AS total_us
FROM kernels
GROUP BY rank, op_type
ORDER BY total_us DESC",
    ),
    (
        "longest-kernels",
        None,
        "SELECT rank, step, name, input_shapes, duration_us
FROM kernels
ORDER BY duration_us DESC
LIMIT 50",
    ),
    (
        "modules",
        None,
        "SELECT rank, module, count(*) AS kernels, round(sum(duration_us), 1) AS total_us
FROM kernel_modules JOIN kernels USING (rank, id)
GROUP BY rank, module
ORDER BY total_us DESC",
    ),
    (
        "steps",
        None,
        "SELECT step, rank, computing_us, exposed_communication_us, free_us
FROM steps
ORDER BY step, free_us DESC",
    ),
    (
        "gaps",
        None,
        "SELECT rank, name, start_us,
       round(start_us - lag(start_us + duration_us) OVER (PARTITION BY rank, stream ORDER BY start_us), 3) AS gap_us
FROM kernels
ORDER BY gap_us DESC
LIMIT 50",
    ),
    (
        "uneven-collectives",
        None,
        "SELECT step, name, count(*) AS ranks, min(duration_us) AS shortest_us, max(duration_us) AS longest_us
FROM collectives
GROUP BY step, group_key, name
ORDER BY longest_us - shortest_us DESC
LIMIT 50",
    ),
    (
        "host-calls",
        None,
        "SELECT rank, kind, name, count(*) AS calls, round(sum(duration_us), 1) AS total_us
FROM host_calls
GROUP BY rank, kind, name
ORDER BY total_us DESC
LIMIT 50",
    ),
    (
        "vendor-kernels",
        Some("COMPUTE_TASK_INFO"),
        "SELECT s.value AS name, count(*) AS calls, sum(t.endNs - t.startNs) / 1e3 AS total_us
FROM TASK t
JOIN COMPUTE_TASK_INFO c USING (globalTaskId)
JOIN STRING_IDS s ON s.id = c.name
GROUP BY s.value
ORDER BY total_us DESC",
    ),
    (
        "vendor-collectives",
        Some("COMMUNICATION_OP"),
        "SELECT s.value AS name, (o.endNs - o.startNs) / 1e3 AS duration_us, o.count, o.retry, o.relay
FROM COMMUNICATION_OP o
JOIN STRING_IDS s ON s.id = o.opName
ORDER BY duration_us DESC",
    ),
    (
        "vendor-kernels",
        Some("CUPTI_ACTIVITY_KIND_KERNEL"),
        "SELECT s.value AS name, count(*) AS calls, sum(k.\"end\" - k.start) / 1e3 AS total_us
FROM CUPTI_ACTIVITY_KIND_KERNEL k
JOIN StringIds s ON s.id = k.shortName
GROUP BY s.value
ORDER BY total_us DESC",
    ),
    ("vendor-cluster", Some("ClusterStepTraceTime"), "SELECT *\nFROM ClusterStepTraceTime\nORDER BY computing DESC"),
];

pub(super) fn for_input(has_ranks: bool, databases: &[SqlDatabase]) -> Vec<SqlExample> {
    let has_table =
        |name: &str| databases.iter().take(3).flat_map(|db| &db.tables).any(|table| table.name == name);
    let runnable = EXAMPLES.iter().filter(|(_, table, _)| table.map_or(has_ranks, has_table));
    runnable
        .map(|(key, _, query)| SqlExample {
            title: text!(format!("sql.example.{key}")),
            query: (*query).to_owned(),
        })
        .collect()
}
