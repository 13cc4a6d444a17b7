//! Everything that the page can ask. A new request is an entry here and a line in `session.rs`.

use serde::{Deserialize, Serialize};
use slowstep::report::{Comparison, Report, StepTimes, Text};
use slowstep::{
    EventDetail, EventKey, Format, OperatorPage, OperatorQuery, Options, SearchResult, SqlPage, SqlSchema,
    Timeline, TimelineQuery,
};

use crate::{Download, Request};

macro_rules! requests {
    ($($(#[$doc:meta])* $name:ident $fields:tt -> $answer:ty;)*) => {$(
        $(#[$doc])*
        #[derive(Serialize, Deserialize)]
        pub struct $name $fields

        impl Request for $name {
            const NAME: &'static str = stringify!($name);
            type Answer = $answer;
        }
    )*};
}

requests! {
    /// Only brings files. Posting thousands in one call would stall the page.
    Bring {} -> ();
    /// Hands a new worker the files brought. They are read when a later request needs them.
    Adopt { pub options: Options } -> ();
    /// The summary of the report under these options, without its steps and after its [`crate::Reply::Files`].
    Diagnose { pub options: Options } -> Report;
    /// The summary's steps.
    ListSteps {} -> Vec<StepTimes>;
    /// The report as a file.
    SaveReport { pub format: Format } -> Download;
    /// The paths of the files that can be exported.
    ListArtifacts {} -> Vec<String>;
    /// One of them; without a path, all as a zip.
    SaveArtifact { pub path: Option<String> } -> Download;
    /// A package that runs one operator by itself.
    SaveReplay { pub operator: String } -> Download;
    /// What a rule detects, why that costs time, what to try and when it misleads.
    ExplainRule { pub rule: String } -> Vec<Text>;
    /// Rows of the operator table, after the offset that they start at.
    ListOperators { pub query: OperatorQuery } -> (usize, OperatorPage);
    /// The visible part of the timeline.
    DrawTimeline { pub query: TimelineQuery } -> Timeline;
    /// One event of it.
    DescribeEvent { pub key: EventKey } -> Option<EventDetail>;
    /// One match of its search.
    FindEvent { pub query: TimelineQuery, pub nth: usize } -> SearchResult;
    /// What SQL can name.
    DescribeTables {} -> SqlSchema;
    /// Some rows of a query's result.
    RunQuery { pub query: String, pub offset: usize, pub limit: usize } -> SqlPage;
    /// All its rows, as CSV.
    SaveQuery { pub query: String } -> Download;
    /// Hands over the files brought as another run to compare with.
    AdoptOther {} -> ();
    /// What differs between two sides.
    Compare { pub sides: Sides } -> Comparison;
    /// The same as a file; CSV without a format.
    SaveComparison { pub sides: Sides, pub format: Option<Format> } -> Download;
}

/// What to compare, the baseline first.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sides {
    OtherThenOpen,
    OpenThenOther,
    Ranks(u32, u32),
    Steps(u32, u32),
    Captures(u32, u32),
}
