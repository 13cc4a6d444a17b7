//! Everything that a shell can ask of a `Session`. A new request is an entry here and an arm there.

use serde::{Deserialize, Serialize};

use super::operators::{OperatorPage, OperatorQuery};
use super::options::Options;
use super::sql::{SqlOrder, SqlSchema, SqlSlice};
use super::timeline::{EventDetail, EventKey, Measurement, SearchResult, Timeline, TimelineQuery};
use super::what_if::{Prediction, Scalable, Scenario};
use crate::report::{Artifact, Comparison, Format, Module, Report, StepTimes, Text};

/// Something that a shell can ask.
pub trait Request: Into<AnyRequest> {
    /// What comes back.
    type Answer;
}

/// A request and the options that it is about. With the open files, they decide the answer.
#[derive(Serialize, Deserialize)]
pub struct Call {
    #[serde(default)]
    pub options: Options,
    pub request: AnyRequest,
}

impl Call {
    /// As a session takes it.
    pub fn json(request: AnyRequest, options: Options) -> String {
        // It has only text keys, so it always serialises.
        serde_json::to_string(&Self { options, request }).unwrap_or_default()
    }
}

macro_rules! requests {
    ($($(#[$doc:meta])* $name:ident $fields:tt -> $answer:ty;)*) => {
        #[derive(Clone, Serialize, Deserialize)]
        pub enum AnyRequest {
            $($name($name),)*
        }

        $(
            $(#[$doc])*
            #[derive(Clone, Serialize, Deserialize)]
            pub struct $name $fields

            impl Request for $name {
                type Answer = $answer;
            }

            impl From<$name> for AnyRequest {
                fn from(request: $name) -> Self {
                    Self::$name(request)
                }
            }
        )*
    };
}

requests! {
    /// Replaces the open files with the call's. They are read when a later request needs them.
    Open {} -> ();
    /// Takes the call's files as the run to compare with. Unless `lazy`, it reads them now, and keeps the
    /// earlier run if they are refused.
    OpenOther { pub lazy: bool } -> ();
    /// Under which paths the call's files can join the open ones. It changes nothing.
    PlaceFiles { pub added: Option<Membership>, pub open: Option<Membership> } -> Placement;
    /// A peak file's bytes as text, in whichever encoding they are. Empty where they hold none.
    DecodeText { pub bytes: Vec<u8> } -> String;
    /// The report.
    Diagnose {} -> Report;
    /// Reads these ranks' events for another session on the same files, and gives their digests as JSON.
    DigestRanks { pub ranks: Vec<u32> } -> Vec<String>;
    /// The report's steps; in a very large job, only those of the ranks that it names.
    ListSteps {} -> Vec<StepTimes>;
    /// The report as a file.
    SaveReport { pub format: Format } -> Artifact;
    /// The paths of the files that can be exported.
    ListArtifacts {} -> Vec<String>;
    /// One of them; without a path, all as a zip.
    SaveArtifact { pub path: Option<String> } -> Artifact;
    /// A package that runs one operator by itself.
    SaveReplay { pub operator: String } -> Artifact;
    /// Why that package cannot be made, if it cannot.
    CheckReplay { pub operator: String } -> Option<Text>;
    /// What a rule detects, why that costs time, what to try and when it misleads.
    ExplainRule { pub rule: String } -> Vec<Text>;
    /// Rows of the operator table, after the offset that they start at.
    ListOperators { pub query: OperatorQuery } -> (usize, OperatorPage);
    /// The report's whole tree of modules, or of source lines.
    ListModules { pub by_line: bool } -> Vec<Module>;
    /// What a scenario can scale.
    ListScalable {} -> Vec<Scalable>;
    /// The step with some changes made.
    Predict { pub scenario: Scenario } -> Prediction;
    /// The visible part of the timeline.
    DrawTimeline { pub query: TimelineQuery } -> Timeline;
    /// One event of it.
    DescribeEvent { pub key: EventKey } -> Option<EventDetail>;
    /// One match of its search.
    FindEvent { pub query: TimelineQuery, pub nth: usize } -> SearchResult;
    /// What a stretch of it holds.
    MeasureStretch { pub query: TimelineQuery } -> Measurement;
    /// That stretch as a Chrome trace.
    SaveTrace { pub query: TimelineQuery } -> Artifact;
    /// What SQL can name.
    DescribeTables {} -> SqlSchema;
    /// Some rows of a query's result.
    RunQuery { pub query: String, pub order: Option<SqlOrder>, pub offset: usize, pub limit: usize } -> SqlSlice;
    /// All its rows, as CSV.
    SaveQuery { pub query: String } -> Artifact;
    /// What differs between two sides.
    Compare { pub sides: Sides } -> Comparison;
    /// The same as a file; CSV without a format.
    SaveComparison { pub sides: Sides, pub format: Option<Format> } -> Artifact;
}

/// What to compare, the baseline first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sides {
    OtherThenOpen,
    OpenThenOther,
    Ranks(u32, u32),
    Steps(u32, u32),
    Captures(u32, u32),
}

/// The user's answer to a [`RankQuestion`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Membership {
    Rank(u32),
    OtherCapture,
}

/// Where added files go.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Placement {
    Paths {
        /// Goes before the path of every open file.
        open_prefix: String,
        /// For each added file; `None` if it is open already.
        added: Vec<Option<String>>,
    },
    Ask(RankQuestion),
}

/// Which rank recorded these files? They do not say.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RankQuestion {
    /// It is about the open files, not the added ones.
    pub about_open: bool,
    pub paths: Vec<String>,
    /// The open ranks, where they have numbers.
    pub open_ranks: Vec<u32>,
}
