//! Words the report's advice for the job in hand. The variants are in `text/catalog/audiences/`.

use crate::analysis::audience::Audience;
use crate::report::Report;

pub(super) fn fit(report: &mut Report, audience: Audience) {
    for finding in &mut report.findings {
        for experiment in &mut finding.experiments {
            for text in [&mut experiment.change, &mut experiment.expect, &mut experiment.refuted_if] {
                audience.fit(text);
            }
        }
        let references = finding.evidence.iter_mut().filter_map(|evidence| evidence.reference.as_mut());
        references.for_each(|text| audience.fit(text));
        let cells = finding.tables.iter_mut().flat_map(|table| &mut table.rows).flatten();
        cells.for_each(|cell| audience.fit_value(cell));
    }
    for check in &mut report.checks {
        audience.fit(&mut check.message);
        check.note.clone_from(&check.message.text);
    }
    let by_name = report.categories.iter_mut().flat_map(|categories| &mut categories.unattributed);
    by_name.flat_map(|by_name| &mut by_name.notes).for_each(|text| audience.fit(text));
    let analyses = report.categories.iter_mut().flat_map(|categories| &mut categories.analyses);
    let advice = analyses.flat_map(|analysis| &mut analysis.advice);
    let sequences = report.computation.iter_mut().flat_map(|computation| &mut computation.sequences);
    let candidates = report.fusion_candidates.iter_mut();
    advice
        .flat_map(|advice| [&mut advice.model, &mut advice.kernel])
        .chain(sequences.filter_map(|sequence| sequence.replacement.as_mut()))
        .chain(candidates.filter_map(|candidate| candidate.replacement.as_mut()))
        .chain(report.communication.iter_mut().flat_map(|communication| &mut communication.next_checks))
        .chain(&mut report.limitations)
        .for_each(|text| audience.fit(text));
}
