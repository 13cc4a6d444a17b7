//! Asks which rank some loose files belong to. It suggests none, since a wrong one would blame the wrong rank.

use leptos::ev::KeyboardEvent;
use leptos::html::Input;
use slowstep::requests::{Membership, RankQuestion};

use crate::prelude::*;

pub(super) fn rank_question(question: &RankQuestion) -> AnyView {
    let (shell, about_open) = (use_shell(), question.about_open);
    let title = if about_open { t!("rank-question.open") } else { t!("rank-question.added") };
    let open_ranks = (!question.open_ranks.is_empty())
        .then(|| note(&t!("rank-question.open-ranks", ranks = Value::Ranks(question.open_ranks.clone()))));
    let field = NodeRef::<Input>::new();
    field.on_load(|field| request_animation_frame(move || _ = field.focus()));
    let confirm = move || {
        let Some(field) = field.get_untracked().filter(|field| field.report_validity()) else { return };
        shell.answer(about_open, Membership::Rank(field.value_as_number() as u32));
    };
    let pressed = move |event: KeyboardEvent| {
        if event.key() == "Enter" {
            confirm();
        }
    };
    let controls = vec![
        view! {
            <label class="picker">
                <span>{t!("picker.rank")}</span>
                <input type="number" min="0" required node_ref=field on:keydown=pressed />
            </label>
        }
        .into_any(),
        button("primary", t!("rank-question.confirm"), confirm),
        button("", t!("rank-question.other-capture"), move || {
            shell.answer(about_open, Membership::OtherCapture)
        }),
        button("quiet", t!("status.cancel"), move || shell.dismiss()),
    ];
    view! {
        <div class="notice rank-question" role="group" aria-label=title>
            {paragraph("caption", title)}
            <p>{value(&Value::Path(question.paths.join(", ")))}</p>
            {note(t!("rank-question.why"))}
            {open_ranks}
            {row(controls)}
        </div>
    }
    .into_any()
}
