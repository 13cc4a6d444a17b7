//! The table of formats.

use crate::source::InputFile;

/// A recognised file.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub file: InputFile,
    pub format: Format,
}

/// The files among `sources` that have `format`.
pub(super) fn files(sources: &[Source], format: Format) -> impl Iterator<Item = &InputFile> {
    sources.iter().filter(move |source| source.format == format).map(|source| &source.file)
}

/// What a file is. Where two formats hold the same facts, the earlier one is the better source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Format {
    RankDb,
    KernelDetails,
    OpSummary,
    AscendTrace,
    AnalysisDb,
    StepTraceTime,
    Communication,
    CommunicationMatrix,
    OpStatistic,
    CommunicationStatistic,
    ApiStatistic,
    OperatorDetails,
    TaskTime,
    ProfilerInfo,
    ProfilerMetadata,
    DeviceInfo,
    KinetoTrace,
    GraphCaptureTrace,
    GraphCaptureDetails,
    TraceLensWorkbook,
    TraceLensTable,
    JarvisJson,
    ClusterDb,
    ClusterStepTraceTime,
    ClusterCommunication,
    ClusterCommunicationMatrix,
    CommunicationGroup,
    AdvisorWorkbook,
    AdvisorHtml,
    AdvisorConsole,
    TraceLensCollectives,
}

/// Which files are grouped together, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Family {
    AscendRank,
    AscendJob,
    GpuTrace,
    GraphCapture,
    GpuReport,
    GpuJob,
}

pub(super) struct Traits {
    pub format: Format,
    pub family: Family,
    /// How its writer's file names begin, and how they end.
    pub names: &'static [(&'static str, &'static str)],
    /// The columns that a table must have to be of this format; `a|b` is either.
    pub columns: &'static [&'static str],
}

const fn row(
    format: Format,
    family: Family,
    names: &'static [(&'static str, &'static str)],
    columns: &'static [&'static str],
) -> Traits {
    Traits { format, family, names, columns }
}

/// A name or a header is of the first row that it matches, so the more specific rows come first.
#[rustfmt::skip]
pub(super) const FORMATS: &[Traits] = {
    use Family::*;
    use Format::*;
    &[
        row(RankDb, AscendRank, &[("ascend_pytorch_profiler", ".db"), ("ascend_mindspore_profiler", ".db"), ("msprof", ".db")], &[]),
        row(AnalysisDb, AscendRank, &[("analysis", ".db"), ("communication_analyzer", ".db")], &[]),
        row(ClusterDb, AscendJob, &[("cluster_analysis", ".db")], &[]),
        row(OperatorDetails, AscendRank, &[("operator_details", ".csv")], &["Name", "Host Self Duration(us)"]),
        row(OpSummary, AscendRank, &[("op_summary", ".csv")], &["Op Name", "Task Duration(us)"]),
        row(KernelDetails, AscendRank, &[("kernel_details", ".csv")], &["Name", "Duration(us)", "Start Time(us)|Accelerator Core|Type"]),
        row(ClusterStepTraceTime, AscendJob, &[("cluster_step_trace_time", ".csv")], &["Index", "Computing", "Free"]),
        row(StepTraceTime, AscendRank, &[("step_trace_time", ".csv")], &["Computing", "Free"]),
        row(OpStatistic, AscendRank, &[("op_statistic", ".csv")], &["OP Type", "Core Type", "Count", "Total Time(us)"]),
        row(CommunicationStatistic, AscendRank, &[("communication_statistic", ".csv"), ("hccl_statistic", ".csv")], &["OP Type", "Count", "Total Time(us)"]),
        row(ApiStatistic, AscendRank, &[("api_statistic", ".csv")], &["API Name", "Time(us)", "Count"]),
        row(TaskTime, AscendRank, &[("task_time", ".csv")], &["kernel_name", "task_time(us)"]),
        row(AscendTrace, AscendRank, &[("trace_view", ".json"), ("msprof", ".json")], &[]),
        row(CommunicationGroup, AscendJob, &[("communication_group", ".json")], &[]),
        row(CommunicationMatrix, AscendRank, &[("communication_matrix", ".json")], &[]),
        row(Communication, AscendRank, &[("communication", ".json")], &[]),
        row(ClusterCommunicationMatrix, AscendJob, &[("cluster_communication_matrix", ".json")], &[]),
        row(ClusterCommunication, AscendJob, &[("cluster_communication", ".json")], &[]),
        row(ProfilerInfo, AscendRank, &[("profiler_info", ".json")], &[]),
        row(ProfilerMetadata, AscendRank, &[("profiler_metadata", ".json")], &[]),
        row(DeviceInfo, AscendRank, &[("info.json.", "")], &[]),
        row(AdvisorWorkbook, AscendJob, &[("mstt_advisor", ".xlsx")], &[]),
        row(AdvisorHtml, AscendJob, &[("mstt_advisor", ".html")], &[]),
        row(AdvisorConsole, AscendJob, &[], &[]),
        row(GraphCaptureTrace, GraphCapture, &[("graph_capture", ".json")], &[]),
        row(GraphCaptureDetails, GraphCapture, &[("execution_details", ".json")], &[]),
        row(KinetoTrace, GpuTrace, &[("", "trace.json")], &[]),
        row(TraceLensWorkbook, GpuReport, &[("", "perf_report.xlsx")], &[]),
        row(TraceLensCollectives, GpuJob, &[], &["Collective name", "comm_latency_mean|comm_latency|collective_id"]),
        row(TraceLensTable, GpuReport, &[], &["Collective name", "dur_sum"]),
        row(TraceLensTable, GpuReport, &[], &["type", "time ms"]),
        row(TraceLensTable, GpuReport, &[], &["name|op category", "total_direct_kernel_time_ms|total_direct_kernel_time_sum|Kernel Time (µs)_sum|operation_count"]),
        row(JarvisJson, GpuReport, &[("category_manifest", ".json"), ("multi_kernel_data", ".json"), ("fusion_candidates", ".json"), ("", "_tree_data.json")], &[]),
    ]
};

impl Format {
    pub(super) fn family(self) -> Family {
        FORMATS.iter().find(|traits| traits.format == self).map_or(Family::AscendRank, |traits| traits.family)
    }

    /// It lists what ran on the device, one event at a time.
    pub(super) fn has_events(self) -> bool {
        use Format::*;
        matches!(self, RankDb | KernelDetails | OpSummary | AscendTrace | KinetoTrace)
    }

    pub(crate) fn is_database(self) -> bool {
        matches!(self, Self::RankDb | Self::AnalysisDb | Self::ClusterDb)
    }

    pub(super) fn is_advice(self) -> bool {
        matches!(self, Self::AdvisorWorkbook | Self::AdvisorHtml | Self::AdvisorConsole)
    }

    /// It describes a recording and holds no measurement.
    pub(super) fn is_settings(self) -> bool {
        use Format::*;
        matches!(self, ProfilerInfo | ProfilerMetadata | DeviceInfo | CommunicationGroup)
    }

    /// One rank has any number of files of this format, each with its own content.
    pub(super) fn is_plural(self) -> bool {
        use Format::*;
        matches!(self, DeviceInfo | GraphCaptureTrace | TraceLensTable | JarvisJson | TraceLensCollectives)
    }
}
