//! One finding: its cost, its evidence and the experiment that would test it.

use leptos::html::Details;
use slowstep::report::{Confidence, Evidence, Experiment, ExperimentPath, Finding, Priority};
use slowstep::requests::ExplainRule;

use super::gain;
use crate::prelude::*;
use crate::views::compare::compare_ranks;
use crate::views::timeline::show_on_timeline;

/// Further links to the timeline would crowd out the other actions.
const MOST_EVENTS: usize = 3;

#[component]
pub(super) fn FindingCard(
    report: Arc<Report>,
    /// Which of the report's findings. The first starts open.
    index: usize,
) -> impl IntoView {
    let finding = &report.findings[index];
    let (summary, rule) = (summary(&report, finding), finding.rule.clone());
    let opened = RwSignal::new(index == 0);
    let once = memo(move || opened.get());
    let (route, card, own) = (use_shell().route, NodeRef::<Details>::new(), rule.clone());
    effect(move || {
        if let Some(card) =
            card.get().filter(|_| route.read().detail::<String>("find").as_ref() == Some(&own))
        {
            card.set_open(true);
            // After the page has scrolled to its top.
            request_animation_frame(move || card.scroll_into_view());
        }
    });
    view! {
        <details class="finding" node_ref=card data-rule=rule open=index == 0 on:toggle=move |_| opened.set(true)>
            <summary>{summary}</summary>
            {live(move || once.get().then(|| body(&report, index)))}
        </details>
    }
}

/// The address that opens the verdict at a finding.
pub(crate) fn show_finding(route: Route, finding: &Finding) -> String {
    route.on(Tab::Verdict).with("find", &finding.rule).href()
}

/// The class of its tag, and its name.
pub(crate) fn priority_name(priority: Priority) -> (&'static str, &'static str) {
    match priority {
        Priority::Critical => ("critical", t!("priority.critical")),
        Priority::High => ("high", t!("priority.high")),
        Priority::Medium => ("medium", t!("priority.medium")),
        Priority::Low => ("low", t!("priority.low")),
    }
}

pub(crate) fn confidence_name(confidence: Confidence) -> &'static str {
    match confidence {
        Confidence::Measured => t!("confidence.measured"),
        Confidence::Likely => t!("confidence.likely"),
        Confidence::Possible => t!("confidence.possible"),
    }
}

pub(super) fn rule_label<'a>(report: &'a Report, rule: &'a str) -> &'a str {
    report.checks.iter().find(|check| check.rule == rule).map_or(rule, |check| &check.label.text)
}

/// For one step, where there are steps.
pub(crate) fn headline(finding: &Finding) -> &str {
    &finding.per_step.as_ref().map_or(&finding.message, |own| &own.message).text
}

fn summary(report: &Report, finding: &Finding) -> AnyView {
    let (class, priority) = priority_name(finding.priority);
    let meaning = match finding.confidence {
        Confidence::Measured => t!("confidence.measured-note"),
        Confidence::Likely => t!("confidence.likely-note"),
        Confidence::Possible => t!("confidence.possible-note"),
    };
    let gain = report.gain_of(finding).map(|gain| gain::figure(gain, finding.step_share));
    let cause = finding.caused_by.as_ref().map(|rule| t!("finding.caused-by", rule = word(rule)));
    let cause = cause.map(|cause| view! { <span>{prose(&cause)}</span> });
    view! {
        <span class="headline">
            <h3>{prose(headline(finding))}</h3>
            <span class="marks">
                {tag(class, priority)}
                <span title=meaning>{confidence_name(finding.confidence)}</span>
                <code>{finding.rule.clone()}</code>
                {cause}
            </span>
        </span>
        {gain}
    }
    .into_any()
}

fn body(report: &Arc<Report>, index: usize) -> AnyView {
    let finding = &report.findings[index];
    let gain = report.gain_of(finding);
    let totals =
        gain.filter(|&(gain, is_a_step)| is_a_step && finding.adds_up_steps(gain)).map(|(gain, _)| {
            let time = Value::Duration(finding.impact_us);
            note(&if gain.is_bound() {
                t!("finding.totals-bound", time = time)
            } else {
                t!("finding.totals", time = time)
            })
        });
    let mut parts = Vec::from_iter(totals);
    parts.extend(finding.explanation.iter().map(|text| paragraph("", &text.text)));
    parts.push(actions(report, finding));
    if !finding.evidence.is_empty() {
        parts.push(subheading(t!("finding.evidence")));
        parts.push(evidence_list(&finding.evidence));
    }
    for (position, table) in finding.tables.iter().enumerate().filter(|(_, table)| !table.rows.is_empty()) {
        let report = report.clone();
        let mut title = table.title.text.replace('`', "");
        if !table.title.args.contains_key("shown") {
            title += &format!(" · {}", table.rows.len());
        }
        parts.push(fold_from(table.title.key == "extra-work.title", title, move || {
            report_table(&report.findings[index].tables[position])
        }));
    }
    if !finding.experiments.is_empty() {
        parts.push(subheading(t!("finding.experiments")));
        parts.extend(finding.experiments.iter().map(experiment));
    }
    parts.push(about_check(finding.rule.clone()));
    block("finding-body", parts)
}

pub(crate) fn about_check(rule: String) -> AnyView {
    fold(t!("finding.about").to_owned(), move || {
        let rule = rule.clone();
        remote(move || Some(ExplainRule { rule: rule.clone() })).view(|help| bullets(help))
    })
}

fn actions(report: &Report, finding: &Finding) -> AnyView {
    let (route, has_events) = (use_shell().route_now(), !use_shell().is_saved());
    let is_present = |rank: &&u32| report.coverage.ranks.contains(rank);
    let mut links = Vec::new();
    for (place, event) in
        finding.events.iter().filter(|event| use_shell().has_events(event.rank)).take(MOST_EVENTS).enumerate()
    {
        let blamed = finding.ranks.iter().filter(is_present).take(1).copied();
        let beside: Vec<_> = blamed.chain(finding.events.iter().map(|other| other.rank)).collect();
        let href = show_on_timeline(route.clone(), event.rank, (event.start_us, event.end_us), &beside);
        links.push(match place {
            0 => link("button primary", t!("finding.show-me"), href),
            _ => link("button", &t!("finding.example", number = place + 1), href),
        });
    }
    if links.is_empty()
        && report.gain_of(finding).is_some()
        && has_events
        && !report.coverage.opened_ranks.is_empty()
    {
        links.push(link("button", t!("finding.timeline"), route.clone().on(Tab::Timeline).href()));
    }
    links.extend(
        comparison(report, finding)
            .filter(|_| has_events)
            .map(|(label, peer, late)| link("button", &label, compare_ranks(route, peer, late))),
    );
    row(links)
}

/// The button's words, the rank to hold against, and the rank at fault: one that has kernels, if any has.
fn comparison(report: &Report, finding: &Finding) -> Option<(String, u32, u32)> {
    let blamed = report.ranks.iter().filter(|row| finding.ranks.contains(&row.rank));
    let late = blamed.min_by_key(|row| row.lacks_kernels)?.rank;
    let blames_a_rank = finding.rule == "late-rank" || finding.ranks.len() == 1;
    match finding.peer {
        Some(peer) => Some((t!("finding.compare-with", rank = Value::Rank(peer)), peer, late)),
        None => Some((
            t!("finding.compare").to_owned(),
            report.typical_rank(late).filter(|_| blames_a_rank)?,
            late,
        )),
    }
}

pub(crate) fn evidence_list(all: &[Evidence]) -> AnyView {
    facts("evidence", all.iter().map(|one| (&*one.label.text, evidence(one))).collect())
}

fn evidence(evidence: &Evidence) -> AnyView {
    let reference = evidence.reference.as_ref().map(|reference| note(&reference.text));
    let source = evidence.source.as_ref().map(|source| {
        let file = source.path.rsplit('/').next().unwrap_or_default();
        let place = source.table.as_ref().map_or(file.to_owned(), |table| format!("{file} › {table}"));
        view! { <cite title=source.path.clone()>{place}</cite> }
    });
    let class = if matches!(evidence.value, Value::Text(_)) { "" } else { "measure" };
    view! { <span class=class>{value(&evidence.value)}</span> {reference} {source} }.into_any()
}

pub(crate) fn experiment(experiment: &Experiment) -> AnyView {
    let path = match experiment.kind {
        ExperimentPath::Model => t!("experiment.model"),
        ExperimentPath::Kernel => t!("experiment.kernel"),
        _ => t!("experiment.measure"),
    };
    facts(
        "experiment",
        vec![
            (path, prose(&experiment.change.text)),
            (t!("experiment.expect"), prose(&experiment.expect.text)),
            (t!("experiment.refuted-if"), prose(&experiment.refuted_if.text)),
        ],
    )
}
