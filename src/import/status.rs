//! What the report says became of each file.

use crate::model::{FileOutcome, Rank, Repairs, Usage};
use crate::source::{Damage, InputFile, SourceError};
use crate::text::{Text, Value, text};

pub(crate) fn skipped(file: &InputFile, note: Text) -> FileOutcome {
    FileOutcome { path: file.path().to_owned(), usage: Usage::Skipped, note, past_limit: false }
}

pub(crate) fn failed(file: &InputFile, note: Text) -> FileOutcome {
    FileOutcome { usage: Usage::Failed, ..skipped(file, note) }
}

/// Better files supply all that it holds.
pub(crate) fn redundant(file: &InputFile) -> FileOutcome {
    skipped(file, text!("ascend.nothing-new"))
}

pub(crate) fn record_for(rank: &mut Rank, file: &InputFile, outcome: Result<(Text, Damage), SourceError>) {
    record(&mut rank.files, &mut rank.repairs, file, outcome);
}

/// Accounts for a file that was read: `outcome` is what it supplied and the damage met, or why it failed.
pub(crate) fn record(
    files: &mut Vec<FileOutcome>,
    repairs: &mut Repairs,
    file: &InputFile,
    outcome: Result<(Text, Damage), SourceError>,
) {
    let (supplied, damage) = match outcome {
        Ok(read) => read,
        Err(error) => return files.push(failed(file, error.text())),
    };
    damage.repairs.into_iter().for_each(|(kind, count)| repairs.add(kind, count));
    let (usage, note) = match (&damage.stopped, damage.first_fault) {
        (Some(cause), _) => {
            (Usage::Partial, text!("intake.partial", supplied = supplied, cause = cause.text()))
        }
        (None, Some(offset)) => {
            (Usage::Partial, text!("intake.resumed", supplied = supplied, offset = Value::Count(offset)))
        }
        (None, None) => (Usage::Used, supplied),
    };
    let past_limit = matches!(damage.stopped, Some(SourceError::TooManyRows { .. }));
    files.push(FileOutcome { path: file.path().to_owned(), usage, note, past_limit });
}
