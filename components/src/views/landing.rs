//! The page before there is a profile: what to drop, samples, how to capture one, and privacy.

use crate::prelude::*;

const ASCEND_SNIPPET: &str = include_str!("../../text/capture-ascend.txt");
const GPU_SNIPPET: &str = include_str!("../../text/capture-gpu.txt");

#[component]
pub(crate) fn Landing(
    /// Leaves out the explanations.
    compact: bool,
) -> impl IntoView {
    let shell = use_shell();
    let choosers = row(vec![
        button("primary", t!("landing.choose-folder"), move || shell.choose_folder(Purpose::Open)),
        button("", t!("landing.choose-files"), move || shell.choose_files(Purpose::Open)),
    ]);
    let zone = block(
        "drop-zone",
        vec![paragraph("call", t!("landing.drop")), choosers, note(t!("landing.accepts"))],
    );
    if compact {
        return block("landing", vec![zone, section(t!("landing.samples"), vec![samples()])]);
    }
    let how_to = |title, files, snippet| card(title, vec![note(files), code_block(title, snippet)]);
    let capture = vec![
        how_to(t!("landing.ascend"), t!("landing.ascend-files"), ASCEND_SNIPPET),
        how_to(t!("landing.gpu"), t!("landing.gpu-files"), GPU_SNIPPET),
    ];
    let privacy = [t!("landing.private-local"), t!("landing.private-policy"), t!("landing.private-offline")];
    block(
        "landing",
        vec![
            view! { <h2 class="question">{t!("landing.question")}</h2> }.into_any(),
            paragraph("promise", t!("landing.promise")),
            zone,
            section(t!("landing.samples"), vec![samples()]),
            section(t!("landing.capture"), vec![block("halves", capture)]),
            section(t!("landing.private"), vec![block("thirds", privacy.map(note).into())]),
        ],
    )
}

fn samples() -> AnyView {
    let late = [[38.0, 54.0, 8.0], [38.0, 54.0, 8.0], [38.0, 8.0, 54.0], [38.0, 54.0, 8.0]];
    let pipeline = [[48.0, 47.0, 5.0], [48.0, 47.0, 5.0], [84.0, 11.0, 5.0], [84.0, 11.0, 5.0]];
    let host_bound = [[30.0, 0.0, 70.0]];
    let samples = vec![
        sample("late-rank", t!("sample.late-rank"), t!("sample.late-rank-note"), &late),
        sample("pipeline-imbalance", t!("sample.pipeline"), t!("sample.pipeline-note"), &pipeline),
        sample("host-bound-gpu", t!("sample.host-bound"), t!("sample.host-bound-note"), &host_bound),
    ];
    block("thirds", samples)
}

/// `sketch` is an emblem of the fault, with a bar for each rank. It is not the sample's figures.
fn sample(name: &'static str, title: &'static str, about: &'static str, sketch: &[[f64; 3]]) -> AnyView {
    let shell = use_shell();
    let bar = |shares: &[f64; 3]| {
        let parts = [Hue::Computing, Hue::Communication, Hue::Idle].into_iter().zip(*shares);
        stacked_bar(&parts.map(|(hue, us)| Part { label: "", hue, us }).collect::<Vec<_>>(), 100.0)
    };
    view! {
        <button class="sample" data-sample=name on:click=move |_| shell.open_sample(name)>
            <span class="sketch" aria-hidden="true">{sketch.iter().map(bar).collect::<Vec<_>>()}</span>
            <b>{title}</b>
            <small>{about}</small>
        </button>
    }
    .into_any()
}
