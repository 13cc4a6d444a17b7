//! The output of `msprof-analyze advisor`, in English or Chinese, for one rank or a cluster.

mod console;
mod html;
mod problem;
mod workbook;

pub(super) use self::console::is_console_output;
use super::{Format, Source, fate};
use crate::model::{Advice, FileFate, Repairs};
use crate::text::{Value, text};

/// Reads the best of the advisor's files in `job` that can be read: workbook, then HTML, then console output.
pub(super) fn read(
    job: &[Source],
    has_profile: bool,
    files: &mut Vec<FileFate>,
    repairs: &mut Repairs,
) -> Option<Advice> {
    let mut advice: Option<Advice> = None;
    for Source { file, format } in job {
        let read = match format {
            Format::AdvisorWorkbook => workbook::read,
            Format::AdvisorHtml => html::read,
            Format::AdvisorConsole => console::read,
            _ => continue,
        };
        if !has_profile {
            files.push(fate::skipped(file, text!("advisor.needs-profile")));
        } else if let Some(better) = &advice {
            files.push(fate::skipped(file, text!("intake.same-data", other = Value::path(&better.path))));
        } else {
            let outcome = read(file).map(|(problems, damage)| {
                let items = problems.into_iter().flat_map(problem::Problem::into_items).collect();
                advice = Some(Advice { path: file.path().to_owned(), items });
                (text!("advisor.used"), damage)
            });
            fate::record(files, repairs, file, outcome);
        }
    }
    advice
}
