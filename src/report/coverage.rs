//! What the input held, and what became of it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Text;
use crate::text::Holds;

/// The input behind a report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Coverage {
    /// The kind of device.
    pub platform: Option<Platform>,
    /// The device's name, as the profile gives it.
    #[schemars(extend("x-holds" = Holds::Word))]
    pub device: Option<String>,
    /// The host names that the profile records, for redaction to look for. Absent from the earliest reports.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(extend("x-holds" = Holds::Host))]
    pub hosts: Option<Vec<String>>,
    /// The Ascend profiler level; the lowest, where ranks differ.
    pub level: Option<Level>,
    /// The ranks present.
    pub ranks: Vec<u32>,
    /// Ranks of the job that the input lacks.
    pub missing_ranks: Vec<u32>,
    /// Ranks whose events were read, and not only their summaries.
    pub opened_ranks: Vec<u32>,
    /// Ranks that are known by their digests alone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub digested_ranks: Vec<u32>,
    /// Those of them whose full profiles would deepen the report, the most telling first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub worth_fetching: Vec<ProfilePlace>,
    /// The steps that have device work.
    pub steps: Vec<u32>,
    /// The captures in the input.
    pub captures: Vec<Capture>,
    /// The one that is reported, as an index into `captures`.
    pub capture: usize,
    /// Every file in the input, by path.
    pub files: Vec<FileUse>,
    /// Rows that were skipped and values that were repaired.
    pub repairs: Vec<Repair>,
}

impl Coverage {
    /// The files and archives that could not be read, or only in part. If there are any, the verdict opens
    /// with a notice that names them.
    pub fn lost_files(&self) -> impl Iterator<Item = &FileUse> {
        self.files.iter().filter(|file| file.partial || file.status == FileStatus::Failed)
    }
}

/// Where a rank's profile was when its digest was made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ProfilePlace {
    /// The global rank.
    pub rank: u32,
    /// The host that it ran on, where the profile names it.
    #[schemars(extend("x-holds" = Holds::Host))]
    pub host: Option<String>,
    /// Its folder or file, from the last part of the path that `slowstep digest` was given.
    #[schemars(extend("x-holds" = Holds::Path))]
    pub path: Option<String>,
}

/// A kind of accelerator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Platform {
    /// An Ascend NPU.
    Ascend,
    /// A CUDA or ROCm GPU.
    Gpu,
}

/// How much the Ascend profiler recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Names and times only.
    Level0,
    /// With shapes, counters and communication detail.
    Level1,
    /// With runtime calls too.
    Level2,
}

/// One recording of one job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Capture {
    /// The folder or file that tells it from the others.
    #[schemars(extend("x-holds" = Holds::Path))]
    pub path: String,
    /// How many ranks have files of their own in it.
    pub rank_count: usize,
}

/// What became of one file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FileUse {
    /// The path within the input.
    #[schemars(extend("x-holds" = Holds::Path))]
    pub path: String,
    /// Whether it went into the report.
    pub status: FileStatus,
    /// It is damaged, and only part of it was used.
    pub partial: bool,
    /// The text of `message`.
    pub note: String,
    /// What it supplied, or why it did not.
    pub message: Text,
}

/// Whether a file went into the report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FileStatus {
    /// It did.
    Used,
    /// It was not needed, or is not a profile.
    Skipped,
    /// It could not be read.
    Failed,
}

/// One kind of flaw in the input, and how often it was met.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Repair {
    /// A stable name.
    #[schemars(extend("x-holds" = Holds::Keyword))]
    pub kind: String,
    /// How many times.
    pub count: u64,
    /// The text of `message`.
    pub note: String,
    /// What was wrong and what was done about it.
    pub message: Text,
}
