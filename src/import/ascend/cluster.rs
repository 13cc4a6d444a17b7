//! The job-wide files of `msprof-analyze cluster`.

use std::collections::{BTreeMap, BTreeSet};

use super::communication::summary::Summaries;
use super::communication::summary_db::{self, Tables};
use super::communication::{names, summary_json};
use super::{settings, step_totals};
use crate::import::parts::{JobFile, JobRead, Parts, cite};
use crate::import::signature::rank_id;
use crate::model::{Breakdown, Group, Part, RankId, Setup, StepId};
use crate::source::{Damage, Database, Document, InputFile, Json, Table};
use crate::text::{Text, text};

const CURRENT: Tables =
    ["ClusterCommunicationTime", "ClusterCommunicationBandwidth", "ClusterCommunicationMatrix"];
const OLD: Tables = ["ClusterCommAnalyzerTime", "ClusterCommAnalyzerBandwidth", "ClusterCommAnalyzerMatrix"];
const STEP_TABLE: &str = "ClusterStepTraceTime";
pub(super) const TELLING_TABLES: [&str; 4] = [STEP_TABLE, CURRENT[0], OLD[0], CURRENT[2]];

#[derive(Debug, Default)]
struct ClusterFile {
    path: String,
    /// `None` for a text file.
    step_table: Option<&'static str>,
    summaries: Summaries,
    steps: BTreeMap<RankId, BTreeMap<Option<StepId>, Breakdown>>,
    stages: BTreeSet<Vec<RankId>>,
    groups: BTreeMap<String, Group>,
    /// Each rank's host: its id and name.
    hosts: BTreeMap<RankId, (String, Option<String>)>,
    /// The world size and the parallelism.
    layout: Setup,
}

pub(super) fn read_db(file: &InputFile) -> JobRead {
    let db = Database::open(file)?;
    let tables = if OLD.iter().any(|table| db.has_table(table)) { OLD } else { CURRENT };
    let mut cluster =
        ClusterFile { step_table: Some(STEP_TABLE), ..ClusterFile::of(summary_db::read(&db, tables, true)) };
    db.scan(STEP_TABLE, &[&step_totals::DB_COLUMNS[..], &["step", "type", "index"]].concat(), |row| {
        let text = |column| row.text(column).unwrap_or_default();
        cluster.add_step_row([&text(5), &text(6), &text(7)], step_totals::db_figures(row));
    });
    for table in ["CommunicationGroupMapping", "CommunicationGroup"] {
        db.scan(table, &["group_name", "group_id", "pg_name", "rank_set"], |row| {
            let text = |column| row.text(column).unwrap_or_default();
            cluster.add_group([&text(0), &text(1), &text(2)], &text(3));
        });
    }
    let mut host_names = BTreeMap::new();
    db.scan("HostInfo", &["hostUid", "hostName"], |row| {
        host_names.extend(row.text(0).map(String::from).zip(row.text(1).map(String::from)));
    });
    db.scan("RankDeviceMap", &["rankId", "hostUid"], |row| {
        if let Some((rank, host)) = row.integer(0).and_then(rank_id).zip(row.text(1)) {
            cluster.hosts.insert(rank, (host.to_string(), host_names.get(&*host).cloned()));
        }
    });
    db.scan("ClusterBaseInfo", &["key", "value"], |row| {
        if let Some(value) = row.text(1).filter(|_| row.text(0).as_deref() == Some("distributed_args")) {
            settings::layout(Json::parse(&value), &mut cluster.layout);
        }
    });
    cluster.finish(file, text!("communication.supplied.cluster"), db.finish())
}

pub(super) fn read_steps(file: &InputFile) -> JobRead {
    let mut table = Table::open(file, &["Type", "Index", "Computing"])?;
    let (labels, times) = (table.columns(["Step", "Type", "Index"]), table.columns(step_totals::CSV_COLUMNS));
    let mut cluster = ClusterFile::default();
    while let Some(row) = table.next_row() {
        let labels = labels.map(|column| row.text(column).unwrap_or_default());
        cluster.add_step_row(labels, times.map(|column| row.micros_as_ns(column)));
    }
    let note =
        if cluster.steps.is_empty() { "intake.no-new-rows" } else { "communication.supplied.cluster-steps" };
    cluster.finish(file, text!(note), table.finish())
}

pub(super) fn read_times(file: &InputFile) -> JobRead {
    let (summaries, damage) = summary_json::read(file, true, summary_json::add_times)?;
    ClusterFile::of(summaries).finish(file, text!("communication.supplied.times"), damage)
}

pub(super) fn read_matrix(file: &InputFile) -> JobRead {
    let (summaries, damage) = summary_json::read(file, true, summary_json::add_links)?;
    ClusterFile::of(summaries).finish(file, text!("communication.supplied.matrix"), damage)
}

pub(super) fn read_groups(file: &InputFile) -> JobRead {
    let (document, mut cluster) = (Document::read(file)?, ClusterFile::default());
    for info in document.root().get("comm_group_parallel_info").into_iter().flat_map(Json::items) {
        let text = |key| info.get(key).and_then(Json::as_str).unwrap_or_default();
        let rank_set = info.get("rank_set").map_or("", Json::raw);
        cluster.add_group([&text("group_name"), &text("group_id"), &text("pg_name")], rank_set);
    }
    cluster.finish(file, text!("communication.supplied.groups"), document.finish())
}

impl JobFile for ClusterFile {
    fn rank_ids(&self) -> Vec<RankId> {
        let timed = self.summaries.ranks.iter().filter(|(_, summary)| !summary.ops.is_empty());
        timed.map(|(id, _)| id).chain(self.steps.keys()).copied().collect()
    }

    fn parts(&self, parts: &mut Parts) {
        self.summaries.add_to(parts, &self.path);
        let id = parts.rank.id;
        let rank = &mut parts.rank;
        rank.step_totals = self.steps.get(&id).cloned().unwrap_or_default();
        cite(rank, Part::StepTotals, &self.path, self.step_table);
        for group in &mut rank.communication.groups {
            if let Some(listed) = self.groups.get(&group.key) {
                *group = Group { key: group.key.clone(), local_rank: group.local_rank, ..listed.clone() };
            }
            group.seen_members.extend(self.summaries.rank_sets.get(&*group.key).into_iter().flatten());
        }
        let stage = self.stages.iter().position(|ranks| ranks.binary_search(&id).is_ok());
        rank.communication.stage = stage.filter(|_| self.stages.len() > 1).map(|stage| stage as u32);
        if let Some((host, name)) = self.hosts.get(&id) {
            (rank.setup.host_id, rank.setup.host_name) = (Some(host.clone()), name.clone());
        }
        (rank.setup.world_size, rank.setup.parallelism) = (self.layout.world_size, self.layout.parallelism);
    }
}

impl ClusterFile {
    fn of(summaries: Summaries) -> Self {
        Self { summaries, ..Self::default() }
    }

    fn finish(self, file: &InputFile, note: Text, mut damage: Damage) -> JobRead {
        damage.repairs.insert("bad-collective", self.summaries.bad_rows);
        Ok((Box::new(Self { path: file.path().to_owned(), ..self }), note, damage))
    }

    fn add_step_row(&mut self, [step, kind, index]: [&str; 3], times: step_totals::Figures) {
        if kind.eq_ignore_ascii_case("stage") {
            self.stages.insert(names::rank_set(index));
            return;
        }
        let rank = index.trim().trim_end_matches(".0").parse().ok().and_then(rank_id);
        // Ranks are compared by their exposed communication, so here it must be stated.
        match rank.zip(step_totals::breakdown(times)).filter(|_| times[1] >= Some(0)) {
            Some((rank, times)) => {
                _ = self.steps.entry(rank).or_default().entry(names::step(step)).or_insert(times)
            }
            None => self.summaries.bad_rows += 1,
        }
    }

    fn add_group(&mut self, [hash, raw_name, label]: [&str; 3], rank_set: &str) {
        let named = |name: &str| (!name.is_empty()).then(|| name.to_owned());
        let mut group = Group { raw_name: named(raw_name), label: named(label), ..Group::default() };
        // A group without a name was not in the metadata, so its list holds only the ranks that were analysed.
        *(if label.is_empty() { &mut group.seen_members } else { &mut group.members }) =
            names::rank_set(rank_set);
        if !hash.is_empty() {
            self.groups.entry(hash.to_owned()).or_insert(group);
        }
    }
}
