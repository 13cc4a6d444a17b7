//! Tells what a file is, by its content first and its name second.

mod database;
mod json;
pub(super) mod names;
mod table;

use super::fate;
use super::format::{Format, Source};
use crate::model::{FileFate, MOST_RANKS, Nanos, RankId};
use crate::source::{InputFile, Kind, SourceError, peek};
use crate::text::{Text, text};

/// The year 2001. A smaller time counts from some other origin, such as the host's boot.
const EARLIEST_UNIX_TIME: Nanos = 1_000_000_000_000_000_000;

/// What a file says about the recording that it belongs to.
#[derive(Clone, Debug, Default)]
pub(super) struct Clues {
    pub rank: Option<RankId>,
    pub world_size: Option<u32>,
    /// A Unix time within the recording.
    pub moment: Option<Nanos>,
    /// The host and the device's number there.
    pub device: Option<(String, i64)>,
}

#[derive(Clone, Debug)]
pub(super) struct Found {
    pub source: Source,
    pub clues: Clues,
}

impl Found {
    pub fn path(&self) -> &str {
        self.source.file.path()
    }

    pub fn format(&self) -> Format {
        self.source.format
    }
}

enum Verdict {
    Is(Format, Clues),
    /// Known, and of no use.
    Skip(Text),
    Unknown,
}

fn rank_id(number: i64) -> Option<RankId> {
    RankId::try_from(number).ok().filter(|&rank| rank < MOST_RANKS)
}

/// With `hurried`, a file that has its writer's own name and folder is believed without being read.
pub(super) fn recognise(file: &InputFile, hurried: bool) -> Result<Found, FileFate> {
    if let Some(note) = names::of_no_use(file.path()) {
        return Err(fate::skipped(file, note));
    }
    let named = names::format(file.path());
    let verdict = match names::certain_format(file.path()) {
        Some(format) if hurried => Ok(Verdict::Is(format, Clues::default())),
        _ => by_content(file, named),
    };
    match (verdict, named) {
        (Ok(Verdict::Is(format, clues)), _) => {
            let rank = names::writers_rank(file.path()).or(clues.rank);
            // A GPU trace can give its base time after its events. All ranks of a job have the same base.
            let moment =
                clues.moment.filter(|&moment| moment > EARLIEST_UNIX_TIME || format == Format::KinetoTrace);
            Ok(Found {
                source: Source { file: file.clone(), format },
                clues: Clues { rank, moment, ..clues },
            })
        }
        (Ok(Verdict::Skip(note)), _) => Err(fate::skipped(file, note)),
        (Ok(Verdict::Unknown), Some(format)) => Err(fate::failed(file, mismatch(file, format))),
        (Ok(Verdict::Unknown) | Err(_), None) if super::advisor::is_console_output(file) => Ok(Found {
            source: Source { file: file.clone(), format: Format::AdvisorConsole },
            clues: Clues::default(),
        }),
        (Ok(Verdict::Unknown) | Err(SourceError::NotATable | SourceError::NotJson), None) => {
            Err(fate::skipped(file, text!("intake.unknown")))
        }
        (Err(SourceError::Empty), None) => Err(fate::skipped(file, SourceError::Empty.text())),
        (Err(error), _) => Err(fate::failed(file, error.text())),
    }
}

/// Reads a trace to its end for the rank, which some writers put after the events.
pub(super) fn look_for_rank(found: &mut Found) {
    json::trailing_rank(&found.source.file, &mut found.clues);
}

fn by_content(file: &InputFile, named: Option<Format>) -> Result<Verdict, SourceError> {
    match peek(file)? {
        Kind::Database => database::recognise(file),
        Kind::Workbook => table::recognise_workbook(file),
        Kind::Json(head) => match json::recognise(file, &head, named) {
            // A table's title can start with a bracket.
            Ok(Verdict::Unknown) if names::extension(file.path()) == "csv" => table::recognise(file),
            verdict => verdict,
        },
        Kind::Binary if matches!(names::extension(file.path()).as_str(), "xls" | "et") => {
            Ok(Verdict::Skip(text!("intake.other-spreadsheet")))
        }
        Kind::Markup(head) if head.contains("Performance Optimization Suggestions") => {
            Ok(Verdict::Is(Format::AdvisorHtml, Clues::default()))
        }
        Kind::Markup(_) | Kind::Binary => Ok(Verdict::Unknown),
        Kind::Text => table::recognise(file),
    }
}

/// Why a file is not what its name promises.
fn mismatch(file: &InputFile, format: Format) -> Text {
    table::missing_columns(file, format).unwrap_or_else(|| match names::extension(file.path()).as_str() {
        "db" if matches!(peek(file), Ok(Kind::Database)) => text!("intake.no-tables"),
        "db" => SourceError::NotADatabase.text(),
        "csv" => SourceError::NotATable.text(),
        "json" => SourceError::NotJson.text(),
        _ => text!("intake.not-as-named"),
    })
}
