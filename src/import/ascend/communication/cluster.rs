//! The job-wide files of `msprof-analyze cluster`. They fill the gaps that the ranks' own files leave.

use std::collections::{BTreeMap, BTreeSet};

use super::merge::note_origin;
use super::summary::Summaries;
use super::summary_db::{self, Tables};
use super::{names, summary_json};
use crate::import::{Format, Source, fate};
use crate::model::{Breakdown, FileFate, Group, Nanos, Parallelism, Part, Rank, RankId, Repairs, StepId};
use crate::source::{Damage, Database, Document, InputFile, Json, SourceError, Table};
use crate::text::{Text, text};

type Supplied = Result<(Text, Damage), SourceError>;

const CURRENT: Tables = Tables {
    time: "ClusterCommunicationTime",
    bandwidth: "ClusterCommunicationBandwidth",
    matrix: "ClusterCommunicationMatrix",
    job_wide: true,
};
const OLD: Tables = Tables {
    time: "ClusterCommAnalyzerTime",
    bandwidth: "ClusterCommAnalyzerBandwidth",
    matrix: "ClusterCommAnalyzerMatrix",
    job_wide: true,
};
const STEP_TABLE: &str = "ClusterStepTraceTime";

/// Of two files with the same content, the one read first counts.
#[derive(Debug, Default)]
pub(crate) struct ClusterFiles {
    /// With their path and tables.
    summaries: Vec<(Summaries, String, Option<Tables>)>,
    steps: BTreeMap<RankId, BTreeMap<Option<StepId>, Breakdown>>,
    steps_origin: Option<(String, Option<&'static str>)>,
    stages: BTreeSet<Vec<RankId>>,
    groups: BTreeMap<String, Group>,
    /// Each rank's host: its id and name.
    hosts: BTreeMap<RankId, (String, Option<String>)>,
    parallelism: Parallelism,
    world_size: Option<u32>,
    bad_rows: u64,
}

impl ClusterFiles {
    /// Reads those of `sources` that are cluster files, and accounts for them.
    pub fn read(sources: &[Source], files: &mut Vec<FileFate>, repairs: &mut Repairs) -> Self {
        let mut cluster = Self::default();
        for Source { file, format } in sources {
            let outcome = match format {
                Format::ClusterDb => cluster.read_db(file),
                Format::ClusterStepTraceTime => cluster.read_steps(file),
                Format::ClusterCommunication => cluster.read_times(file),
                Format::ClusterCommunicationMatrix => cluster.read_matrix(file),
                Format::CommunicationGroup => cluster.read_groups(file),
                _ => continue,
            };
            fate::record(files, repairs, file, outcome);
        }
        repairs.add("bad-collective", cluster.bad_rows);
        cluster
    }

    fn read_db(&mut self, file: &InputFile) -> Supplied {
        let db = Database::open(file)?;
        let tables = if db.has_table(OLD.time) || db.has_table(OLD.matrix) { OLD } else { CURRENT };
        self.add_summaries(summary_db::read(&db, tables), file, Some(tables));
        #[rustfmt::skip]
        let columns = [
            "step", "type", "index", "computing", "communication_not_overlapped", "communication", "free", "preparing",
        ];
        db.scan(STEP_TABLE, &columns, |row| {
            let text = |column| row.text(column).unwrap_or_default();
            let times = [3, 4, 5, 6, 7].map(|column| row.float(column).map(|us| (us * 1e3).round() as Nanos));
            self.add_step_row([&text(0), &text(1), &text(2)], times, file, Some(STEP_TABLE));
        });
        for table in ["CommunicationGroupMapping", "CommunicationGroup"] {
            db.scan(table, &["group_name", "group_id", "pg_name", "rank_set"], |row| {
                let text = |column| row.text(column).unwrap_or_default();
                self.add_group([&text(0), &text(1), &text(2)], &text(3));
            });
        }
        let mut host_names = BTreeMap::new();
        db.scan("HostInfo", &["hostUid", "hostName"], |row| {
            host_names.extend(row.text(0).map(String::from).zip(row.text(1).map(String::from)));
        });
        db.scan("RankDeviceMap", &["rankId", "hostUid"], |row| {
            if let Some((rank, host)) = row.integer(0).and_then(names::rank).zip(row.text(1)) {
                self.hosts.insert(rank, (host.to_string(), host_names.get(&*host).cloned()));
            }
        });
        db.scan("ClusterBaseInfo", &["key", "value"], |row| {
            if let Some(value) = row.text(1).filter(|_| row.text(0).as_deref() == Some("distributed_args")) {
                self.add_layout(Json::parse(&value));
            }
        });
        Ok((text!("communication.supplied.cluster"), db.finish()))
    }

    fn read_steps(&mut self, file: &InputFile) -> Supplied {
        let mut table = Table::open(file, &["Type", "Index", "Computing"])?;
        let labels = ["Step", "Type", "Index"].map(|name| table.column(&[name]));
        let times = ["Computing", "Communication(Not Overlapped)", "Communication", "Free", "Preparing"]
            .map(|name| table.column(&[name]));
        while let Some(row) = table.next_row() {
            let labels = labels.map(|column| row.text(column).unwrap_or_default());
            self.add_step_row(labels, times.map(|column| row.micros_as_ns(column)), file, None);
        }
        let note =
            if self.steps.is_empty() { "intake.no-new-rows" } else { "communication.supplied.cluster-steps" };
        Ok((text!(note), table.finish()))
    }

    fn read_times(&mut self, file: &InputFile) -> Supplied {
        let (summaries, damage) = summary_json::read_times(file, true)?;
        self.add_summaries(summaries, file, None);
        Ok((text!("communication.supplied.times"), damage))
    }

    fn read_matrix(&mut self, file: &InputFile) -> Supplied {
        let (summaries, damage) = summary_json::read_matrix(file, true)?;
        self.add_summaries(summaries, file, None);
        Ok((text!("communication.supplied.matrix"), damage))
    }

    fn read_groups(&mut self, file: &InputFile) -> Supplied {
        let document = Document::read(file)?;
        for info in document.root().get("comm_group_parallel_info").into_iter().flat_map(Json::items) {
            let text = |key| info.get(key).and_then(Json::as_str).unwrap_or_default();
            let rank_set = info.get("rank_set").map_or("", Json::raw);
            self.add_group([&text("group_name"), &text("group_id"), &text("pg_name")], rank_set);
        }
        Ok((text!("communication.supplied.groups"), document.finish()))
    }

    /// The ranks that these files have times for.
    pub fn rank_ids(&self) -> BTreeSet<RankId> {
        let timed = self.summaries.iter().flat_map(|(summaries, ..)| &summaries.ranks);
        timed
            .filter(|(_, summary)| !summary.ops.is_empty())
            .map(|(id, _)| id)
            .chain(self.steps.keys())
            .copied()
            .collect()
    }

    /// Adds what the rank's own files did not supply.
    pub fn fill(&self, rank: &mut Rank) {
        let id = rank.id;
        let supplied = rank.origins.len();
        for (summaries, path, tables) in &self.summaries {
            if let Some(summary) = summaries.ranks.get(&id) {
                summary.add_ops_to(rank, path, tables.map(|tables| tables.time));
                summary.add_links_to(rank, path, tables.map(|tables| tables.matrix));
            }
        }
        let steps = self.steps.get(&id).filter(|_| rank.step_totals.is_empty());
        if let Some((steps, (path, table))) = steps.zip(self.steps_origin.as_ref()) {
            rank.step_totals = steps.clone();
            note_origin(rank, Part::StepTotals, true, path, *table);
        }
        for group in &mut rank.communication.groups {
            let listed =
                self.summaries.iter().find_map(|(summaries, ..)| summaries.rank_sets.get(&*group.key));
            group.seen_members = listed.cloned().unwrap_or_default();
            if let Some(known) = self.groups.get(&group.key).filter(|_| group.members.is_empty()) {
                group.raw_name = group.raw_name.take().or(known.raw_name.clone());
                (group.label, group.members) = (known.label.clone(), known.members.clone());
                group.seen_members.clone_from(&known.seen_members);
            }
        }
        let stage = self.stages.iter().position(|ranks| ranks.binary_search(&id).is_ok());
        rank.communication.stage = stage.filter(|_| self.stages.len() > 1).map(|stage| stage as u32);
        let setup = &mut rank.setup;
        if rank.origins.len() > supplied {
            setup.produced_by(&crate::import::ascend::MSPROF);
        }
        if let Some((host, name)) = self.hosts.get(&id).filter(|_| setup.host_id.is_none()) {
            (setup.host_id, setup.host_name) = (Some(host.clone()), name.clone());
        }
        if setup.parallelism == Parallelism::default() {
            setup.parallelism = self.parallelism;
        }
        setup.world_size = setup.world_size.or(self.world_size);
    }

    fn add_summaries(&mut self, summaries: Summaries, file: &InputFile, tables: Option<Tables>) {
        self.bad_rows += summaries.bad_rows;
        self.summaries.push((summaries, file.path().to_owned(), tables));
    }

    fn add_step_row(
        &mut self,
        [step, kind, index]: [&str; 3],
        times: [Option<Nanos>; 5],
        file: &InputFile,
        table: Option<&'static str>,
    ) {
        if kind.eq_ignore_ascii_case("stage") {
            self.stages.insert(names::rank_set(index));
            return;
        }
        let [computing, exposed, communication, free, preparing] =
            times.map(|time| time.filter(|time| *time >= 0));
        let rank = index.trim().trim_end_matches(".0").parse().ok().and_then(names::rank);
        let (Some(rank), Some(computing), Some(exposed), Some(free)) = (rank, computing, exposed, free)
        else {
            self.bad_rows += 1;
            return;
        };
        self.steps_origin.get_or_insert_with(|| (file.path().to_owned(), table));
        self.steps.entry(rank).or_default().entry(names::step(step)).or_insert(Breakdown {
            computing,
            exposed_communication: exposed,
            free,
            communication: communication.unwrap_or(exposed),
            preparing: preparing.unwrap_or(0),
            ..Breakdown::default()
        });
    }

    fn add_group(&mut self, [hash, raw_name, label]: [&str; 3], rank_set: &str) {
        let ranks = names::rank_set(rank_set);
        let named = |name: &str| (!name.is_empty()).then(|| name.to_owned());
        // A group without a name was not in the metadata, so its list holds only the ranks that were analysed.
        let (members, seen_members) =
            if label.is_empty() { (Vec::new(), ranks) } else { (ranks, Vec::new()) };
        let group = Group {
            raw_name: named(raw_name),
            label: named(label),
            members,
            seen_members,
            ..Group::default()
        };
        if !hash.is_empty() {
            self.groups.entry(hash.to_owned()).or_insert(group);
        }
    }

    fn add_layout(&mut self, arguments: Json) {
        let size =
            |key| arguments.get(key).and_then(Json::as_i64).and_then(names::rank).filter(|size| *size > 0);
        self.parallelism = Parallelism {
            tensor: size("tensor_model_parallel_size"),
            pipeline: size("pipeline_model_parallel_size"),
            data: size("data_parallel_size"),
            context: size("context_parallel_size"),
            expert: size("expert_model_parallel_size"),
        };
        self.world_size = size("world_size");
    }
}
