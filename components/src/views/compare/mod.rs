//! Did the experiment work? Two runs, or two ranks, steps or captures of one.

mod changes;
mod modules;
mod sides;
mod waterfall;

pub(super) use sides::compare_ranks;
use slowstep::Format;
use slowstep::report::{ComparedRun, Comparison};
use slowstep::requests::{Compare as CompareRequest, SaveComparison, Sides};

use crate::prelude::*;

#[component]
pub(super) fn Compare(report: Arc<Report>) -> impl IntoView {
    let shell = use_shell();
    let (chooser, sides) = sides::chooser(&report);
    let comparison = remote(move || {
        shell.other_run.track();
        sides.get().map(|sides| CompareRequest { sides })
    });
    view! {
        {chooser}
        {comparison.view(move |comparison| result(comparison, sides))}
    }
}

fn result(comparison: &Arc<Comparison>, sides: Memo<Option<Sides>>) -> AnyView {
    let shell = use_shell();
    let story: Vec<_> = comparison.verdict.iter().map(|sentence| paragraph("", &sentence.text)).collect();
    let warnings = (!comparison.warnings.is_empty()).then(|| {
        block("notice", vec![paragraph("caption", t!("compare.warnings")), bullets(&comparison.warnings)])
    });
    let inputs = (comparison.base.input != comparison.new.input).then(|| {
        let side = |side: &ComparedRun| {
            t!("compare.side", label = side.label.clone(), input = word(side.input.replace('`', "'")))
        };
        note(&format!("{} → {}", side(&comparison.base), side(&comparison.new)))
    });
    let save = |(label, format): (&str, Option<Format>)| {
        button("", label, move || {
            sides
                .get_untracked()
                .into_iter()
                .for_each(|sides| shell.download(SaveComparison { sides, format }))
        })
    };
    let formats = [
        ("HTML", Some(Format::Html)),
        ("Markdown", Some(Format::Markdown)),
        ("JSON", Some(Format::Json)),
        ("CSV", None),
    ];
    view! {
        <div id="comparison" class="story">{story} {inputs}</div>
        {warnings}
        {changes::phases(comparison)}
        {waterfall::waterfall(comparison)}
        {modules::modules(comparison)}
        {(!comparison.is_of_two_ranks()).then(|| changes::findings(comparison))}
        {super::memory::compared(comparison)}
        {changes::operators(comparison)}
        {row([note(t!("compare.save"))].into_iter().chain(formats.map(save)).collect())}
    }
    .into_any()
}
