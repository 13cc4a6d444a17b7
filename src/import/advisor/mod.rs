//! The output of `msprof-analyze advisor`, in English or Chinese, for one rank or a cluster.

mod console;
mod html;
mod problem;
mod workbook;

use self::problem::Problem;
use super::ascend::MSPROF;
use super::format::{Format, Read, Role};
use super::signature::Signature;
use crate::model::AdviceItem;
use crate::source::Damage;

pub(super) const FORMATS: &[Format] = &[
    Format {
        names: &[("mstt_advisor", ".xlsx")],
        signatures: &[Signature::Sheets(workbook::PROBLEM_SHEETS)],
        ..Format::new(&MSPROF, Role::Job, 50, Read::Advice(|file| workbook::read(file).map(items)))
    },
    Format {
        names: &[("mstt_advisor", ".html")],
        signatures: &[Signature::Markup("Performance Optimization Suggestions")],
        ..Format::new(&MSPROF, Role::Job, 51, Read::Advice(|file| html::read(file).map(items)))
    },
    Format {
        signatures: &[Signature::Text(console::is_console_output)],
        ..Format::new(&MSPROF, Role::Job, 52, Read::Advice(|file| console::read(file).map(items)))
    },
];

fn items((problems, damage): (Vec<Problem>, Damage)) -> (Vec<AdviceItem>, Damage) {
    (problems.into_iter().flat_map(Problem::into_items).collect(), damage)
}
