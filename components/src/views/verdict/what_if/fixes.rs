//! The findings' fixes: in the plan's order, and to tick.

use slowstep::report::{Finding, PlanStep, WhatIf};
use slowstep::what_if::Scenario;

use crate::prelude::*;
use crate::views::verdict::finding::{headline, rule_label};
use crate::views::verdict::gain;

pub(super) fn plan(report: &Report) -> Option<AnyView> {
    let step = |(step, place): (&PlanStep, Option<usize>)| {
        // The list of fixes has the titles, which only tell one rule's findings apart.
        let has_several = report.findings.iter().filter(|finding| finding.rule == step.rule).count() > 1;
        let title = place.filter(|_| has_several).map(|place| headline(&report.findings[place]));
        let fix = title.unwrap_or(rule_label(report, &step.rule));
        let (time, limit) = (Value::Duration(step.step_us), word(path_part_name(step.limit)));
        let per_sample = place.and_then(|place| report.findings[place].gain).filter(|gain| gain.per_sample);
        let caveat = per_sample.map(|_| view! { <small>" · " {t!("what-if.same-samples")}</small> });
        view! { {prose(fix)} " " <small>{t!("what-if.then", time = time, limit = limit)}</small> {caveat} }
            .into_any()
    };
    let steps: Vec<_> =
        report.what_if.as_ref()?.plan.iter().zip(report.planned_findings()).map(step).collect();
    (!steps.is_empty()).then(|| vec![subheading(t!("what-if.plan")), list("numbered plan", steps)].into_any())
}

pub(super) fn actions(what_if: &WhatIf) -> AnyView {
    let shell = use_shell();
    let planned = Scenario {
        fixes: what_if.plan.iter().map(|step| step.rule.clone()).collect(),
        ..Scenario::default()
    };
    let apply = move || shell.change_scenario(|scenario| *scenario = planned.clone());
    let clear = move || shell.change_scenario(|scenario| *scenario = Scenario::default());
    let buttons = vec![button("primary", t!("what-if.apply"), apply), button("", t!("what-if.clear"), clear)];
    row(if what_if.plan.is_empty() { Vec::new() } else { buttons })
}

pub(super) fn choices(report: &Report) -> Option<AnyView> {
    let boxes: Vec<_> = report.findings.iter().filter_map(|finding| choice(report, finding)).collect();
    (!boxes.is_empty()).then(|| vec![subheading(t!("what-if.fixes")), block("stack close", boxes)].into_any())
}

/// A scenario names rules, so the findings of one rule are ticked together.
fn choice(report: &Report, finding: &Finding) -> Option<AnyView> {
    let (shell, gain, rule) = (use_shell(), report.gain_of(finding)?, StoredValue::new(finding.rule.clone()));
    let is_bound = gain.0.is_bound();
    let is_ticked = move || !is_bound && shell.scenario.read().fixes.contains(&rule.read_value());
    let changed = move |event| {
        shell.change_scenario(|scenario| {
            scenario.fixes.retain(|other| *other != *rule.read_value());
            scenario.fixes.extend(event_target_checked(&event).then(|| rule.get_value()));
        });
    };
    let why = is_bound.then(|| view! { <small>{t!("what-if.bound")}</small> });
    let choice = view! {
        <label class="check" data-fix=finding.rule.clone()>
            <input type="checkbox" disabled=is_bound prop:checked=is_ticked on:change=changed />
            <span>{prose(headline(finding))} <small>{gain::sentence(gain)}</small> {why}</span>
        </label>
    };
    Some(choice.into_any())
}
