//! The first screen: the story, where the time went, and the findings by impact.

mod checks;
mod finding;

use super::coverage::{lost_input, overview};
use super::ranks::{Lineup, time_legend, time_parts};
use finding::FindingCard;
pub(super) use finding::{confidence_name, evidence_list, priority_name};

use crate::prelude::*;

/// More than this is no longer a plan. Every finding still holds its own experiments.
const MOST_RECOMMENDATIONS: usize = 3;

#[component]
pub(super) fn Verdict(report: Arc<Report>) -> impl IntoView {
    let notice = lost_input(&report);
    let story = report.verdict.iter().skip(usize::from(notice.is_some()));
    let sentences: Vec<_> =
        notice.into_iter().chain(story.map(|sentence| paragraph("", &sentence.text))).collect();
    // A warning about the data has no impact.
    let (causes, warnings): (Vec<usize>, Vec<usize>) =
        (0..report.findings.len()).partition(|index| report.findings[*index].impact_us > 0.0);
    let cards = |title: &str, about: &str, indices: &[usize]| {
        let cards =
            indices.iter().map(|&index| view! { <FindingCard report=report.clone() index /> }.into_any());
        (!indices.is_empty()).then(|| section(title, [note(about)].into_iter().chain(cards).collect()))
    };
    let (first, rest) = causes.split_at(causes.len().min(1));
    let findings = vec![
        cards(t!("verdict.main-finding"), "", first),
        cards(t!("verdict.factors"), t!("verdict.overlap"), rest),
        cards(t!("verdict.warnings"), "", &warnings),
    ];
    view! {
        <section class="summary" aria-label=t!("verdict.summary")>
            <div id="verdict">{sentences}</div>
            {where_time_went(&report)}
        </section>
        <div class="with-side">
            <div class="stack">{findings} {checks::checks(&report)}</div>
            <div class="stack side">{recommendations(&report)} {input(&report)} {limitations(&report)}</div>
        </div>
    }
}

fn where_time_went(report: &Arc<Report>) -> Option<AnyView> {
    let target = report.target.as_ref().map(|target| target.rank);
    let shown = report.ranks.iter().find(|row| Some(row.rank) == target).or(report.ranks.first())?;
    let wall = shown.times.wall_us();
    let lineup = Lineup::of(report);
    let length = t!("verdict.length", time = word(duration(wall)), steps = u64::from(shown.step_count));
    let (bar, legend) = (stacked_bar(&time_parts(&shown.times), wall), time_legend(&shown.times));
    Some(match lineup.is_one_rank() {
        true => card(t!("verdict.time"), vec![note(&length), block("wide-bar", vec![bar]), legend]),
        false => {
            let caption = paragraph("caption", &format!("{} · {length}", rank_name(shown.rank)));
            card(t!("verdict.time"), vec![lineup.overview(), block("legend-line", vec![caption, legend])])
        }
    })
}

fn recommendations(report: &Report) -> Option<AnyView> {
    let steps = report.findings.iter().filter_map(|finding| Some((finding, finding.experiments.first()?)));
    let steps: Vec<_> = steps
        .take(MOST_RECOMMENDATIONS)
        .map(|(finding, experiment)| {
            let gain = (finding.impact_us > 0.0)
                .then(|| note(&t!("verdict.up-to", time = word(duration(finding.impact_us)))));
            view! { {prose(&experiment.change.text)} {gain} }.into_any()
        })
        .collect();
    (!steps.is_empty()).then(|| section(t!("verdict.recommendations"), vec![list("numbered", steps)]))
}

fn input(report: &Report) -> AnyView {
    let files = link("", t!("verdict.all-files"), use_shell().route_now().on(Tab::Coverage).href());
    section(t!("coverage.input"), vec![overview("pairs", &report.coverage), files])
}

fn limitations(report: &Report) -> Option<AnyView> {
    (!report.limitations.is_empty())
        .then(|| section(t!("verdict.limitations"), vec![bullets(&report.limitations)]))
}
