//! The page before there is a profile: what to drop, samples, how to capture one, and privacy.

use crate::prelude::*;

const ASCEND_SNIPPET: &str = include_str!("../../text/capture-ascend.txt");
const GPU_SNIPPET: &str = include_str!("../../text/capture-gpu.txt");
const NSIGHT_SNIPPET: &str = include_str!("../../text/capture-nsight.txt");
const OTHERS_SNIPPET: &str = include_str!("../../text/capture-others.txt");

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
        how_to(t!("landing.nsight"), t!("landing.nsight-files"), NSIGHT_SNIPPET),
        how_to(t!("landing.others"), t!("landing.others-files"), OTHERS_SNIPPET),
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
    let simulated = |name: &'static str, title, about, sketch| {
        sample((name, format!("simulated-{name}.zip")), [t!("sample.simulated"), title, about], sketch)
    };
    let recorded = ("bert-fp32", "recorded-bert-fp32.json.gz".to_owned());
    let samples = vec![
        simulated("late-rank", t!("sample.late-rank"), t!("sample.late-rank-note"), &late[..]),
        simulated("pipeline-imbalance", t!("sample.pipeline"), t!("sample.pipeline-note"), &pipeline),
        simulated("host-bound-gpu", t!("sample.host-bound"), t!("sample.host-bound-note"), &host_bound),
        sample(
            recorded,
            [t!("sample.recorded"), t!("sample.fp32"), t!("sample.fp32-note")],
            &[[98.0, 0.0, 2.0]],
        ),
    ];
    block("thirds", samples)
}

/// `sketch` is an emblem of the fault, with a bar for each rank. It is not the sample's figures.
fn sample((name, file): (&'static str, String), words: [&'static str; 3], sketch: &[[f64; 3]]) -> AnyView {
    let [origin, title, about] = words;
    let shell = use_shell();
    let bar = |shares: &[f64; 3]| {
        let parts = [Hue::Computing, Hue::Communication, Hue::Idle].into_iter().zip(*shares);
        stacked_bar(&parts.map(|(hue, us)| Part { label: "", hue, us }).collect::<Vec<_>>(), 100.0)
    };
    view! {
        <button class="sample" data-sample=name on:click=move |_| shell.open_sample(&file)>
            <span class="sketch" aria-hidden="true">{sketch.iter().map(bar).collect::<Vec<_>>()}</span>
            <b>{title}</b>
            <small>{about}</small>
            {tag("", origin)}
        </button>
    }
    .into_any()
}
