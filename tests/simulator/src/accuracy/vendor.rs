//! Runs msprof-analyze's `slow_rank` recipe beside the analyser, on the question that both answer: who is late.

use std::io;
use std::path::Path;
use std::process::Command;

use rusqlite::{Connection, OptionalExtension};
use serde_json::Value;

use super::truth::makes_late;
use super::{Case, Coverage, Files, Rate, views};
use crate::Format;

/// For the cases in DB format that have one late rank or stage, or no fault, a table of how often each tool
/// names a rank at fault and how often another.
pub fn table(cases: &[Case], program: &Path, analyse: &dyn Fn(Files) -> Value) -> io::Result<String> {
    // For each row and tool: whether the rank it named is at fault, or `None` if it named none.
    let mut rows: [(&str, [Vec<Option<bool>>; 2]); 3] =
        ["Late rank, all ranks given", "Late rank, its profile missing", "Healthy"]
            .map(|name| (name, [vec![], vec![]]));
    for case in cases.iter().filter(|case| case.format == Format::Db && case.faults.len() < 2) {
        let scenario = case.scenario();
        let culprits = match scenario.faults.first() {
            Some(fault) if makes_late(fault) => fault.ranks.clone(),
            Some(_) => continue,
            None => Vec::new(),
        };
        let job = scenario.run().job;
        for (coverage, missing) in views(&scenario).into_iter().filter(|view| view.0 != Coverage::Half) {
            let job = job.without(&missing);
            let directory = tempfile::tempdir()?;
            job.write(Format::Db, directory.path())?;
            let named =
                [first_accused(&analyse(job.files(Format::Db))), most_votes(program, directory.path())?];
            let row = if culprits.is_empty() { 2 } else { usize::from(coverage == Coverage::NoCulprit) };
            for (answers, rank) in rows[row].1.iter_mut().zip(named) {
                answers.push(rank.map(|rank| culprits.contains(&rank)));
            }
        }
    }
    let mut table =
        "| Jobs | Slowstep right | Slowstep wrong | `slow_rank` right | `slow_rank` wrong |\n".to_string();
    table += "|---|--:|--:|--:|--:|";
    for (name, tools) in rows {
        table += &format!("\n| {name} |");
        for (answers, wanted) in tools.iter().flat_map(|answers| [(answers, true), (answers, false)]) {
            table +=
                &format!(" {} |", answers.iter().map(|answer| *answer == Some(wanted)).collect::<Rate>());
        }
    }
    Ok(table)
}

fn first_accused(report: &Value) -> Option<u32> {
    let findings = report["findings"].as_array()?;
    findings.iter().find_map(|finding| finding["ranks"][0].as_u64()).map(|rank| rank as u32)
}

fn most_votes(program: &Path, profile: &Path) -> io::Result<Option<u32>> {
    let run =
        Command::new(program).args(["cluster", "-m", "slow_rank", "--force", "-d"]).arg(profile).output()?;
    if !run.status.success() {
        return Err(io::Error::other(String::from_utf8_lossy(&run.stderr)));
    }
    let read = || {
        let result = profile.join("cluster_analysis_output/cluster_analysis.db");
        // With nobody to name, the recipe writes no table, and sometimes no file.
        let db = if result.exists() { Connection::open(result)? } else { return Ok(None) };
        if !db.table_exists(None, "SlowRank")? {
            return Ok(None);
        }
        let top = "SELECT CAST(rankId AS INTEGER) FROM SlowRank WHERE slowAffectCount > 0 ORDER BY slowAffectCount DESC";
        db.query_row(top, [], |row| row.get(0)).optional()
    };
    read().map_err(io::Error::other)
}
