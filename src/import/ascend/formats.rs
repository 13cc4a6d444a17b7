//! Ascend's rows of the table of readers: the database first, and text as the fallback and to fill gaps.

use std::sync::Arc;

use super::communication::summary_json::{add_links, add_times};
use super::communication::{statistics as totals, summary_db, summary_json};
use super::memory::csv::{offer_allocations, offer_components, read_curve};
use super::signatures::{self, columns};
use super::{
    cluster, communication, host_calls, kernel_table, memory, op_profile, rank_db, repairs, settings,
    statistics, step_totals, task_time, trace,
};
use crate::import::format::Read::{self, Each, Job, Together};
use crate::import::format::{Format, Role, Source};
use crate::import::parts::{Outcome, Parts};
use crate::import::signature::Signature::{Json, Tables, Trace};
use crate::model::Part::*;
use crate::model::{Capability, Hardware, Producer, Profiler, Rank};
use crate::source::{Database, InputFile};

pub(crate) const MSPROF: Producer = Producer {
    hardware: Hardware::Ascend,
    profiler: Profiler::Msprof,
    framework: None,
    capabilities: &[
        Capability::ShardPayloads,
        Capability::HostWaitsForCollectives,
        Capability::DenseHostCalls,
        Capability::StepTotals,
        Capability::Levels,
        Capability::PipeCounters,
        Capability::Cores,
        Capability::ClockSamples,
        Capability::Environment,
        Capability::LinkTraffic,
        Capability::Advisor,
    ],
};

const MSPROF_OP: Producer = Producer {
    capabilities: &[
        Capability::IsolatedKernels,
        Capability::PipeCounters,
        Capability::Cores,
        Capability::ClockSamples,
    ],
    ..MSPROF
};

const fn row(precedence: u8, read: Read) -> Format {
    let role = if matches!(read, Job(_)) { Role::Job } else { Role::Folder };
    Format { repair, ..Format::new(&MSPROF, role, precedence, read) }
}

pub(crate) const FORMATS: &[Format] = &[
    Format {
        names: &[("ascend_pytorch_profiler", ".db"), ("ascend_mindspore_profiler", ".db"), ("msprof", ".db")],
        signatures: &[Tables(
            &["TASK", "COMPUTE_TASK_INFO", "COMMUNICATION_OP", "PYTORCH_API", "CANN_API"],
            signatures::rank_database,
        )],
        read_for: &[Kernels],
        // A database holds all that its trace does.
        settles: &[KernelLinks, OperatorTotals],
        sql_name: Some("rank{}"),
        glance: Some(glance_at_database),
        ..row(10, Together(read_database))
    },
    Format {
        names: &[("cluster_analysis", ".db")],
        signatures: &[Tables(&cluster::TELLING_TABLES, signatures::cluster_database)],
        sql_name: Some("cluster"),
        ..row(30, Job(cluster::read_db))
    },
    Format {
        names: &[("analysis", ".db"), ("communication_analyzer", ".db")],
        signatures: &[Tables(
            &["StepTraceTime", "CommAnalyzerTime", "CommAnalyzerBandwidth", "CommAnalyzerMatrix"],
            |_| Default::default(),
        )],
        read_for: &[StepTotals, CollectiveSummaries, Links],
        sql_name: Some("rank{}_analysis"),
        ..row(20, Each(read_analysis))
    },
    Format {
        names: &[("operator_details", ".csv")],
        signatures: &[columns(&["Name", "Host Self Duration(us)"])],
        is_large: true,
        read_for: &[HostTotals],
        ..row(27, Each(statistics::read_framework_calls))
    },
    MEMORY_RECORD,
    OPERATOR_MEMORY,
    MODULE_MEMORY,
    OP_LAUNCHES,
    OP_BLOCKS,
    OP_SUMMARY,
    KERNEL_DETAILS,
    Format {
        names: &[("cluster_step_trace_time", ".csv")],
        signatures: &[columns(&["Index", "Computing", "Free"])],
        ..row(31, Job(cluster::read_steps))
    },
    Format {
        names: &[("step_trace_time", ".csv")],
        signatures: &[columns(&["Computing", "Free"])],
        read_for: &[StepTotals],
        ..row(21, Each(step_totals::read_csv))
    },
    Format {
        names: &[("op_statistic", ".csv")],
        signatures: &[columns(&["OP Type", "Core Type", "Count", "Total Time(us)"])],
        read_for: &[OperatorTotals],
        ..row(24, Each(statistics::read_operators))
    },
    Format {
        names: &[("communication_statistic", ".csv"), ("hccl_statistic", ".csv")],
        signatures: &[columns(&["OP Type", "Count", "Total Time(us)"])],
        read_for: &[CollectiveTotals],
        ..row(25, Each(totals::read))
    },
    Format {
        names: &[("api_statistic", ".csv")],
        signatures: &[columns(&["API Name", "Time(us)", "Count"])],
        read_for: &[HostTotals],
        ..row(26, Each(statistics::read_runtime_calls))
    },
    Format {
        names: &[("task_time", ".csv")],
        signatures: &[columns(&["kernel_name", "task_time(us)"])],
        read_for: &[KernelLinks],
        settles: &[KernelLinks],
        ..row(14, Each(task_time::read))
    },
    TRACE,
    PROFILER_INFO,
    Format {
        names: &[("profiler_metadata", ".json")],
        signatures: &[Json(signatures::metadata)],
        is_settings: true,
        ..row(1, Each(settings::metadata))
    },
    Format {
        names: &[("info.json.", "")],
        signatures: &[Json(signatures::device_info)],
        is_settings: true,
        is_plural: true,
        ..row(3, Each(settings::device_info))
    },
    Format {
        names: &[("communication_group", ".json")],
        signatures: &[Json(signatures::groups)],
        is_settings: true,
        ..row(34, Job(cluster::read_groups))
    },
    Format {
        names: &[("communication_matrix", ".json")],
        signatures: &[Json(signatures::matrix::<false>)],
        read_for: &[Links],
        ..row(23, Each(|file, parts| summary_json::read_own(file, parts, add_links)))
    },
    Format {
        names: &[("communication", ".json")],
        signatures: &[Json(signatures::times::<false>)],
        read_for: &[CollectiveSummaries],
        ..row(22, Each(|file, parts| summary_json::read_own(file, parts, add_times)))
    },
    Format {
        names: &[("cluster_communication_matrix", ".json")],
        signatures: &[Json(signatures::matrix::<true>)],
        ..row(33, Job(cluster::read_matrix))
    },
    Format {
        names: &[("cluster_communication", ".json")],
        signatures: &[Json(signatures::times::<true>)],
        ..row(32, Job(cluster::read_times))
    },
];

pub(crate) const KERNEL_DETAILS: Format = Format {
    names: &[("kernel_details", ".csv")],
    signatures: &[columns(&["Name", "Duration(us)", "Start Time(us)|Accelerator Core|Type"])],
    read_for: &[Kernels],
    ..row(11, Together(|sources, parts| kernel_table::read(KERNEL_DETAILS.among(sources), parts)))
};

const OP_LAUNCHES: Format = Format {
    names: &[("opbasicinfo", ".csv")],
    signatures: &[columns(&["Op Name", "Task Duration(us)", "Current Freq|Rated Freq|Pid"])],
    is_plural: true,
    read_for: &[Kernels],
    ..Format::new(&MSPROF_OP, Role::Folder, 15, Together(read_op_profile))
};

/// `PipeUtilization.csv`, `ArithmeticUtilization.csv`, `Memory*.csv`, `L2Cache.csv` and `ResourceConflictRatio.csv`.
const OP_BLOCKS: Format = Format {
    names: &[("pipeutilization", ".csv")],
    signatures: &[columns(&["block_id", "sub_block_id|aic_time(us)|aiv_time(us)|aic_total_cycles"])],
    is_plural: true,
    read_for: &[Kernels],
    ..Format::new(&MSPROF_OP, Role::Folder, 16, Together(read_op_profile))
};

const OP_SUMMARY: Format = Format {
    names: &[("op_summary", ".csv")],
    signatures: &[columns(&["Op Name", "Task Duration(us)"])],
    read_for: &[Kernels],
    ..row(12, Together(|sources, parts| kernel_table::read(OP_SUMMARY.among(sources), parts)))
};

const MEMORY_RECORD: Format = Format {
    names: &[("memory_record", ".csv")],
    signatures: &[columns(&["Component", "Timestamp(us)", "Total Allocated(MB)|Total Allocated(KB)"])],
    is_large: true,
    read_for: &[Memory],
    glance: Some(read_memory_record),
    ..row(40, Together(read_memory_record))
};

const OPERATOR_MEMORY: Format = Format {
    names: &[("operator_memory", ".csv")],
    signatures: &[columns(&["Name", "Size(KB)", "Allocation Time(us)"])],
    is_large: true,
    read_for: &[Allocations, Memory],
    ..row(41, Together(|sources, parts| offer_allocations(OPERATOR_MEMORY.files(sources), parts)))
};

const MODULE_MEMORY: Format = Format {
    names: &[("npu_module_mem", ".csv")],
    signatures: &[columns(&["Component", "Timestamp(us)", "Total Reserved(MB)|Total Reserved(KB)"])],
    is_large: true,
    read_for: &[MemoryComponents],
    ..row(42, Together(|sources, parts| offer_components(MODULE_MEMORY.files(sources), parts)))
};

const TRACE: Format = Format {
    names: &[("trace_view", ".json"), ("msprof", ".json")],
    signatures: &[Trace(signatures::trace)],
    read_for: &[KernelLinks],
    settles: &[KernelLinks],
    ..row(13, Together(|sources, parts| trace::read(TRACE.among(sources), parts)))
};

pub(crate) const PROFILER_INFO: Format = Format {
    names: &[("profiler_info", ".json")],
    signatures: &[Json(signatures::profiler_info)],
    is_settings: true,
    ..row(2, Each(settings::profiler_info))
};

fn repair(rank: &mut Rank) {
    repairs::settle(rank);
    host_calls::infer_from_calls(rank);
    communication::settle(rank);
}

fn read_database(sources: &[Source], parts: &mut Parts) {
    let Some(Source { file, .. }) = sources.iter().find(|source| source.is_event_database()) else { return };
    let table = if KERNEL_DETAILS.among(sources).next().is_some() { &KERNEL_DETAILS } else { &OP_SUMMARY };
    let slices: Vec<InputFile> = table.files(sources);
    let outcome = rank_db::read(file, !slices.is_empty(), parts);
    parts.outcomes.push((file.clone(), outcome));
    if !slices.is_empty() && !parts.rank.kernels.is_empty() && kernel_table::could_complete(parts) {
        parts.deferred.push(Arc::new(move |parts| kernel_table::complete(&slices, parts)));
    }
}

/// The settings say whether opening it is worth while.
fn glance_at_database(sources: &[Source], parts: &mut Parts) {
    let has_memory = parts.known.setup.recording.memory == Some(true);
    if let Some(Source { file, .. }) = sources.iter().find(|source| has_memory && source.is_event_database())
    {
        let outcome = memory::db::glance(file, parts);
        parts.outcomes.push((file.clone(), outcome));
    }
}

fn read_memory_record(sources: &[Source], parts: &mut Parts) {
    read_curve(MEMORY_RECORD.files(sources), parts);
}

fn read_op_profile(sources: &[Source], parts: &mut Parts) {
    op_profile::read(OP_LAUNCHES.among(sources), OP_BLOCKS.among(sources), parts);
}

fn read_analysis(file: &InputFile, parts: &mut Parts) -> Outcome {
    let db = Database::open(file)?;
    if parts.known.wants(StepTotals) {
        step_totals::read_db(&db, file, &mut parts.rank);
    }
    summary_db::read(&db, summary_db::OWN, false).add_to(parts, file.path());
    Ok(db.finish())
}
