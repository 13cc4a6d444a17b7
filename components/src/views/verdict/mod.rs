//! The first screen: the story, where a step's time goes, the findings by gain, the what-if, and the phases.

mod causes;
mod checks;
mod finding;
mod gain;
mod path;
mod phases;
mod step_time;
mod what_if;

use super::coverage::{lost_input, overview};
use super::ranks::{lineup, parts_legend, step_parts, time_parts};
use finding::FindingCard;
pub(super) use finding::{
    about_check, confidence_name, evidence_list, experiment, headline, priority_name, show_finding,
};
use slowstep::report::{StepBasis, Text, TypicalStep};

use crate::prelude::*;

#[component]
pub(super) fn Verdict(report: Arc<Report>) -> impl IntoView {
    let notice = lost_input(&report);
    let story = report.verdict.iter().skip(usize::from(notice.is_some()));
    let sentences: Vec<_> = notice.into_iter().chain(story.map(sentence)).collect();
    // A warning about the data has no gain.
    let (causes, warnings): (Vec<usize>, Vec<usize>) =
        (0..report.findings.len()).partition(|index| report.gain_of(&report.findings[*index]).is_some());
    let cards = |title: &str, about: &str, indices: &[usize]| {
        let cards =
            indices.iter().map(|&index| view! { <FindingCard report=report.clone() index /> }.into_any());
        (!indices.is_empty()).then(|| section(title, [note(about)].into_iter().chain(cards).collect()))
    };
    let (first, rest) = causes.split_at(causes.len().min(1));
    let findings = vec![
        cards(t!("verdict.main-finding"), "", first),
        lineup(&report),
        cards(t!("verdict.factors"), t!("verdict.overlap"), rest),
        super::memory::findings(&report),
        cards(t!("verdict.warnings"), "", &warnings),
        what_if::panel(&report),
        path::critical_path(&report),
        phases::phases(&report),
    ];
    view! {
        <section class="summary" aria-label=t!("verdict.summary")>
            <div id="verdict">{sentences}</div>
            <div class="answer">{causes::causes(&report)} {report.healthy_model().map(super::model::summary)}</div>
            {report.typical_step.as_ref().map(|typical| typical_step(&report, typical)).or_else(|| totals(&report))}
        </section>
        <div class="with-side">
            <div class="stack">{findings} {checks::checks(&report)}</div>
            <div class="stack side">{input(&report)} {limitations(&report)}</div>
        </div>
    }
}

fn sentence(text: &Text) -> AnyView {
    let class = match text.key.strip_prefix("verdict.") {
        _ if text.names_a_cause() => "cause",
        Some("clean" | "clean-so-far" | "near-limits" | "no-cause") => "cause",
        Some("warning") => "warning",
        _ => "",
    };
    paragraph(class, &text.text)
}

fn typical_step(report: &Report, typical: &TypicalStep) -> AnyView {
    let (mean, count) = (&typical.mean, u64::from(typical.count));
    let is_step = typical.basis != StepBasis::None && !Selection::in_report(report).is_cut();
    let (time, gap) = (Value::Duration(mean.us), Value::Duration(mean.between_us));
    let about = [
        (report.coverage.ranks.len() > 1).then(|| rank_name(typical.rank)),
        Some(if mean.between_us > 0.0 {
            t!("verdict.step-and-gap", time = time, gap = gap)
        } else {
            show(&time)
        }),
        (count > 1).then(|| t!("verdict.mean-of", count = count)),
        typical.unprofiled_us.filter(|&us| duration(us) != duration(mean.us)).map(|us| {
            match mean.between_us > 0.0 {
                true => t!("verdict.unprofiled-step", time = Value::Duration(us)),
                false => t!("verdict.unprofiled", time = Value::Duration(us)),
            }
        }),
        report
            .verdict
            .iter()
            .any(|text| text.key == "verdict.warning")
            .then(|| t!("verdict.flawed").to_owned()),
    ];
    let title = if is_step { t!("verdict.step") } else { t!("verdict.time") };
    time_card(title, &about, &step_parts(&mean.breakdown), step_time::field(report, typical))
}

/// For a saved report that has no typical step.
fn totals(report: &Report) -> Option<AnyView> {
    let target = report.target.as_ref().map(|target| target.rank);
    let shown = report.ranks.iter().find(|row| Some(row.rank) == target).or(report.ranks.first())?;
    let times = shown.attributed();
    let about = [
        (report.coverage.ranks.len() > 1).then(|| rank_name(shown.rank)),
        Some(t!(
            "verdict.length",
            time = Value::Duration(times.wall_us()),
            steps = u64::from(shown.step_count)
        )),
    ];
    Some(time_card(t!("verdict.time"), &about, &time_parts(&times), None))
}

fn time_card(title: &str, about: &[Option<String>], parts: &[Part], tool: Option<AnyView>) -> AnyView {
    let about: Vec<&str> = about.iter().flatten().map(String::as_str).collect();
    let bar = stacked_bar(parts, parts.iter().map(|part| part.us).sum());
    let foot = block("row apart", vec![parts_legend(parts), tool.into_any()]);
    card(title, vec![note(&about.join(" · ")), block("wide-bar", vec![bar]), foot])
}

fn input(report: &Report) -> AnyView {
    let files = link("", t!("verdict.all-files"), use_shell().route_now().on(Tab::Coverage).href());
    section(t!("coverage.input"), vec![overview("pairs", &report.coverage), files])
}

fn limitations(report: &Report) -> Option<AnyView> {
    (!report.limitations.is_empty())
        .then(|| section(t!("verdict.limitations"), vec![bullets(&report.limitations)]))
}
