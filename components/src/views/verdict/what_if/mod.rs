//! The plan, and the step that the user's own choice of fixes and factors would give.

mod fixes;
mod scales;

use slowstep::report::WhatIf;
use slowstep::requests::Predict;
use slowstep::what_if::{Prediction, Scenario};

use super::{gain, path};
use crate::prelude::*;

pub(super) fn panel(report: &Arc<Report>) -> Option<AnyView> {
    let what_if = report.what_if.as_ref()?;
    let parts = match use_shell().is_saved() {
        true => vec![note(t!("what-if.saved")), fixes::plan(report).into_any()],
        false => {
            let controls = vec![
                fixes::plan(report).into_any(),
                fixes::actions(what_if),
                fixes::choices(report).into_any(),
                scales::section(),
            ];
            let sides = vec![block("stack close", controls), outcome(report.clone(), what_if.clone())];
            vec![note(t!("what-if.about")), block("with-prediction", sides)]
        }
    };
    let parts = parts.into_iter().chain([bullets(&what_if.notes)]).collect();
    Some(block("what-if", vec![card(t!("what-if.title"), parts)]))
}

fn outcome(report: Arc<Report>, what_if: WhatIf) -> AnyView {
    let scenario = use_shell().scenario;
    // The report has the unchanged step, so a worker that was stopped is not started for it.
    let predicted = remote(move || {
        Some(Predict { scenario: scenario.get() }).filter(|asked| asked.scenario != Scenario::default())
    });
    let is_per_sample = memo(move || {
        let ticked = &scenario.read().fixes;
        let mut gains =
            report.findings.iter().filter(|one| ticked.contains(&one.rule)).filter_map(|one| one.gain);
        gains.any(|gain| gain.per_sample)
    });
    let figures = live(move || (!predicted.has_failed()).then(|| step(&what_if, predicted.get().as_deref())));
    let caveat = live(move || is_per_sample.get().then(|| note(t!("what-if.per-sample"))));
    view! {
        <div class="prediction">
            {predicted.status()}
            <div class="stack close" aria-live="polite">{figures} {caveat}</div>
        </div>
    }
    .into_any()
}

fn step(what_if: &WhatIf, predicted: Option<&Prediction>) -> AnyView {
    let today_us = what_if.step_us;
    let critical_path = predicted.map_or(&what_if.unprofiled_path, |step| &step.critical_path);
    let has_range = |step: &&Prediction| duration(step.shortest_us) != duration(step.longest_us);
    let numbers = vec![
        (t!("what-if.today"), Some(Value::Duration(today_us))),
        (t!("what-if.predicted"), predicted.map(|step| Value::Duration(step.step_us))),
        (t!("what-if.change"), predicted.map(|step| word(signed(step.step_us - today_us)))),
        (
            t!("what-if.range"),
            predicted.filter(has_range).map(|step| word(gain::range(step.shortest_us, step.longest_us))),
        ),
        (t!("what-if.limit"), critical_path.limit().map(|part| word(path_part_name(part)))),
    ];
    let bar = path::bar(critical_path, today_us.max(critical_path.total_us()));
    vec![figures("figures", numbers), bar].into_any()
}
