//! Tells what a file is, by its content first and its name second.

mod content;
mod found;
pub(super) mod names;
mod trace;
mod unread;

use self::found::Content;
pub(super) use self::found::Found;
pub(super) use self::trace::trailing_rank;
use super::format::{Format, Role, Source};
use super::signature::{Clues, Signature};
use super::status;
use crate::model::{FileOutcome, Nanos};
use crate::source::{InputFile, Kind, SourceError, peek};
use crate::text::{Text, text};

/// The year 2001. A smaller time counts from some other origin, such as the host's boot.
const EARLIEST_UNIX_TIME: Nanos = 1_000_000_000_000_000_000;

/// With `trust_names`, a file that has its writer's own name and folder is believed without being read.
pub(super) fn recognise(file: &InputFile, trust_names: bool) -> Result<Found, FileOutcome> {
    if let Some(note) = names::of_no_use(file.path()) {
        return Err(status::skipped(file, note));
    }
    let named = names::format(file.path());
    let content = match names::certain_format(file.path()) {
        Some(format) if trust_names => Ok(Content::Is(format, Clues::default())),
        _ => content::recognise(file, named),
    };
    let error = match (content, named) {
        (Ok(Content::Is(format, clues)), _) => return Ok(found(file, format, clues)),
        (Ok(Content::Skip(note)), _) => return Err(status::skipped(file, note)),
        (Ok(Content::Unknown), Some(format)) => return Err(status::failed(file, mismatch(file, format))),
        (Err(error), Some(_)) => return Err(status::failed(file, error.text())),
        (content, None) => content.err(),
    };
    if let Some(format) = content::first(|signature| matches!(signature, Signature::Text(fits) if fits(file)))
    {
        return Ok(found(file, format, Clues::default()));
    }
    Err(match error {
        None | Some(SourceError::NotATable | SourceError::NotJson | SourceError::Empty)
            if names::is_archive(file.path()) =>
        {
            status::failed(file, text!("intake.broken-archive"))
        }
        None | Some(SourceError::NotATable | SourceError::NotJson) => {
            status::skipped(file, text!("intake.unknown"))
        }
        Some(SourceError::Empty) => status::skipped(file, SourceError::Empty.text()),
        Some(error) => status::failed(file, error.text()),
    })
}

fn found(file: &InputFile, format: &'static Format, mut clues: Clues) -> Found {
    (format.look)(file, &mut clues);
    // A trace can give its base time after its events. All ranks of a job have the same base.
    clues.moment = clues.moment.filter(|&moment| moment > EARLIEST_UNIX_TIME || format.role == Role::Trace);
    clues.rank = names::writers_rank(file.path()).or(clues.rank);
    clues.device = clues.device.or(names::device(file.path()).map(|device| (String::new(), device.into())));
    let source = Source { file: file.clone(), format, parsed: Default::default() };
    Found { source, clues, shared_path: None }
}

/// Why a file is not what its name promises.
fn mismatch(file: &InputFile, format: &Format) -> Text {
    content::missing_columns(file, format).unwrap_or_else(|| match names::extension(file.path()).as_str() {
        "db" | "sqlite" | "rpd" if matches!(peek(file), Ok(Kind::Database)) => text!("intake.no-tables"),
        "db" | "sqlite" | "rpd" => SourceError::NotADatabase.text(),
        "csv" => SourceError::NotATable.text(),
        "json" => SourceError::NotJson.text(),
        _ => text!("intake.not-as-named"),
    })
}
