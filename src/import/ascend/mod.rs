//! Reads one rank of an Ascend profile: the database first, text as the fallback and to fill gaps.

mod communication;
mod counter_names;
mod hardware;
mod host_calls;
mod kernel_table;
mod operators;
mod rank_db;
mod settings;
mod specs;
mod statistics;
mod step_totals;
mod task_time;
mod timeline;
mod trace;

use std::collections::btree_map::Entry;

pub(super) use self::communication::ClusterFiles;
use self::kernel_table::KernelTable;
pub(super) use self::operators::is_standard_operator;
use self::trace::Trace;
use super::format::Family;
use super::format::files;
use super::{Depth, Format, Source, fate};
use crate::model::{Capability, Counter, Hardware, Origin, Part, Producer, Profiler, Rank};
use crate::source::{Damage, Database, InputFile, SourceError};
use crate::text::{Text, text};

const MSPROF: Producer = Producer {
    hardware: Hardware::Ascend,
    profiler: Profiler::Msprof,
    framework: None,
    capabilities: {
        use Capability::*;
        &[
            ShardPayloads,
            HostWaitsForCollectives,
            DenseHostCalls,
            StepTotals,
            Levels,
            PipeCounters,
            Cores,
            ClockSamples,
            Environment,
            LinkTraffic,
            Advisor,
        ]
    },
};

type Outcome = Result<Damage, SourceError>;

/// `sources` are the rank's own files. The caller finishes the rank.
pub(super) fn read_rank(sources: &[Source], depth: Depth, rank: &mut Rank) {
    if !sources.iter().any(|source| source.format.family() == Family::AscendRank) {
        return;
    }
    rank.setup.produced_by(&MSPROF);
    let of = |format| files(sources, format);
    for (format, apply) in [
        (Format::ProfilerInfo, settings::profiler_info as settings::Apply),
        (Format::ProfilerMetadata, settings::metadata),
        (Format::DeviceInfo, settings::device_info),
    ] {
        for file in of(format) {
            let outcome = settings::read(file, rank, apply).map(|damage| (text!("ascend.settings"), damage));
            fate::record(&mut rank.files, &mut rank.repairs, file, outcome);
        }
    }
    if depth > Depth::Summary {
        read_events(sources, depth, rank);
    }
    read_each(of(Format::AnalysisDb), rank, |file, rank| {
        let db = Database::open(file)?;
        step_totals::read_db(&db, file, rank);
        communication::read_analysis_db(&db, file.path(), rank);
        Ok(db.finish())
    });
    read_each(of(Format::Communication), rank, communication::read_times_json);
    read_each(of(Format::CommunicationMatrix), rank, communication::read_matrix_json);
    if rank.communication.collectives.is_empty() {
        read_each(of(Format::CommunicationStatistic).take(1), rank, communication::read_statistics);
    }
    read_each(of(Format::StepTraceTime), rank, step_totals::read_csv);
    if !kernels_from(sources, Format::RankDb, rank) {
        read_each(of(Format::OpStatistic), rank, statistics::read_operators);
    }
    if !rank.origins.contains_key(&Part::HostCalls) {
        read_each(of(Format::ApiStatistic), rank, statistics::read_runtime_calls);
        if depth == Depth::Full {
            read_each(of(Format::OperatorDetails), rank, statistics::read_framework_calls);
        }
    }
}

fn read_events(sources: &[Source], depth: Depth, rank: &mut Rank) {
    let of = |format| files(sources, format);
    let has_table = of(Format::KernelDetails).chain(of(Format::OpSummary)).next().is_some();
    read_each(of(Format::RankDb).take(1), rank, |file, rank| {
        // Part of a database is a lesser source than a whole table.
        if has_table && let Some(cause) = Database::open(file)?.finish().stopped() {
            return Err(cause.clone());
        }
        rank_db::read(file, depth, rank)
    });
    let from_db = kernels_from(sources, Format::RankDb, rank);
    rank.counters_pending |= from_db && has_table && kernel_table::could_complete(rank);

    for format in [Format::KernelDetails, Format::OpSummary] {
        if rank.kernels.is_empty() {
            read_kernel_table(of(format).collect(), rank);
        }
    }
    // A database holds all that its trace does.
    if !from_db {
        let mut trace = Trace::new(depth, rank);
        let outcomes: Vec<_> = of(Format::AscendTrace).map(|file| (file, trace.read(file, rank))).collect();
        if let Some((first, _)) = outcomes.iter().find(|(_, outcome)| outcome.is_ok()) {
            trace.finish(first, rank);
        }
        account_for_slices(outcomes, rank);
        if !rank.origins.contains_key(&Part::KernelLinks) && !kernels_from(sources, Format::AscendTrace, rank)
        {
            read_each(of(Format::TaskTime).take(1), rank, task_time::read);
        }
    }
    timeline::drop_unstamped(rank);
}

/// What needs the finished rank: kernels in order, and calls nested.
pub(super) fn mend(rank: &mut Rank) {
    if rank.setup.profiler == Some(Profiler::Msprof) {
        timeline::cut_overruns(rank);
        host_calls::infer_from_calls(rank);
        communication::settle(rank);
    }
}

fn read_kernel_table(slices: Vec<&InputFile>, rank: &mut Rank) {
    let mut table = KernelTable::default();
    let outcomes: Vec<_> = slices.into_iter().map(|file| (file, table.read(file, rank))).collect();
    let rows = table.finish(rank);
    if let Some((first, _)) = outcomes.first() {
        communication::add_rows(&rows, first.path(), rank);
    }
    account_for_slices(outcomes, rank);
}

/// The last pass over a finished rank whose kernels came from a database.
pub(super) fn read_counters(sources: &[Source], rank: &mut Rank) {
    rank.counters_pending = false;
    for file in files(sources, Format::RankDb).take(1) {
        let outcome = rank_db::read_counters(file, rank);
        if !outcome.as_ref().is_ok_and(|damage| *damage == Damage::default()) {
            account(file, outcome, rank);
        }
    }
    if kernel_table::could_complete(rank) {
        let known: Vec<Counter> = rank.counters.recorded().collect();
        let details = files(sources, Format::KernelDetails).next().map(|_| Format::KernelDetails);
        for file in files(sources, details.unwrap_or(Format::OpSummary)) {
            let outcome = kernel_table::complete(file, rank, &known);
            let outcome = outcome.map(|damage| (text!("ascend.completed"), damage));
            fate::record(&mut rank.files, &mut rank.repairs, file, outcome);
        }
    }
}

fn kernels_from(sources: &[Source], format: Format, rank: &Rank) -> bool {
    let origin = rank.origins.get(&Part::Kernels);
    origin.is_some_and(|origin| files(sources, format).any(|file| file.path() == origin.path))
}

/// Names `file` as the origin of `part`, unless a better file has supplied it. Tells whether it did.
fn supplies(rank: &mut Rank, part: Part, file: &InputFile, table: &'static str) -> bool {
    let Entry::Vacant(slot) = rank.origins.entry(part) else { return false };
    slot.insert(Origin { path: file.path().to_owned(), table: Some(table) });
    true
}

fn read_each<'a>(
    files: impl Iterator<Item = &'a InputFile>,
    rank: &mut Rank,
    read: impl Fn(&InputFile, &mut Rank) -> Outcome,
) {
    for file in files {
        let outcome = read(file, rank);
        account(file, outcome, rank);
    }
}

fn account(file: &InputFile, outcome: Outcome, rank: &mut Rank) {
    account_for_slices(vec![(file, outcome)], rank);
}

/// Says what the slices of one export supplied together.
fn account_for_slices(slices: Vec<(&InputFile, Outcome)>, rank: &mut Rank) {
    let from_here = |origin: &Origin| slices.iter().any(|(file, _)| file.path() == origin.path);
    let parts = rank.origins.iter().filter(|(_, origin)| from_here(origin));
    let parts: Vec<Text> = parts.filter_map(|(part, _)| part_name(*part)).collect();
    for (file, outcome) in slices {
        let supplied = match &outcome {
            _ if !parts.is_empty() => text!("ascend.supplied", parts = parts.clone()),
            Ok(damage) if damage.stopped().is_none() => {
                rank.files.push(fate::skipped(file, text!("ascend.nothing-new")));
                continue;
            }
            _ => text!("ascend.nothing-read"),
        };
        fate::record(&mut rank.files, &mut rank.repairs, file, outcome.map(|damage| (supplied, damage)));
    }
}

fn part_name(part: Part) -> Option<Text> {
    const NAMES: &[(Part, &str)] = &[
        (Part::StepTotals, "step-totals"),
        (Part::Kernels, "kernels"),
        (Part::KernelLinks, "kernel-links"),
        (Part::Counters, "counters"),
        (Part::Copies, "copies"),
        (Part::StreamEvents, "stream-events"),
        (Part::Clock, "clock"),
        (Part::HostCalls, "host-calls"),
        (Part::HostTotals, "host-totals"),
        (Part::OperatorTotals, "operator-totals"),
        (Part::Collectives, "collectives"),
        (Part::CollectiveSummaries, "collective-summaries"),
        (Part::CollectiveTotals, "collective-summaries"),
        (Part::CommunicationTasks, "communication-tasks"),
        (Part::Links, "links"),
        (Part::Environment, "environment"),
    ];
    NAMES.iter().find(|(named, _)| *named == part).map(|(_, name)| text!(format!("ascend.part.{name}")))
}
