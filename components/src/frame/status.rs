//! Progress, failures, and the hint shown while files are dragged.

use slowstep::Stage;

use super::rank_question::rank_question;
use crate::failure::Failure;
use crate::prelude::*;
use crate::shell::{Notice, State};
use crate::views::file_table;

#[component]
pub(crate) fn Status() -> impl IntoView {
    let shell = use_shell();
    let state = shell.state;
    let is_exporting = memo(move || shell.downloads.get() > 0);
    let activity = live(move || match state.get() {
        State::Loading => view! { <Loading /> }.into_any(),
        State::Cancelled if shell.can_retry() => {
            let retry = button("", t!("status.retry"), move || shell.retry());
            view! { <div class="notice" role="status"><p>{t!("status.cancelled")}</p>{retry}</div> }
                .into_any()
        }
        _ => ().into_any(),
    });
    let notice = live(move || {
        shell.notice.get().map(|notice| match notice {
            Notice::Failed(failure) => alert(&failure, ""),
            Notice::Unchanged(failure) => alert(&failure, t!("status.unchanged")),
            Notice::Question(question) => rank_question(&question),
            Notice::OtherCapture => {
                let text = paragraph("", t!("status.other-capture"));
                view! { <div class="notice" role="status">{text} {dismiss()}</div> }.into_any()
            }
        })
    });
    view! {
        {activity}
        {notice}
        {live(move || is_exporting.get().then(exporting))}
        <p class="unseen" role="status">{live(move || (state.get() == State::Ready).then(|| t!("status.ready")))}</p>
    }
}

#[component]
fn Loading() -> impl IntoView {
    let shell = use_shell();
    let progress = shell.progress;
    let stage = memo(move || match progress.read().stage {
        Stage::Recognising => t!("status.recognising"),
        Stage::Summaries => t!("status.summaries"),
        Stage::Counters => t!("status.counters"),
        Stage::Diagnosing => t!("status.diagnosing"),
        _ => t!("status.events"),
    });
    let amount = live(move || {
        let progress = progress.get();
        let (done, total) = (Value::Bytes(progress.done_bytes), Value::Bytes(progress.total_bytes));
        (progress.total_bytes > 0).then(|| t!("status.amount", done = done, total = total))
    });
    let share = move || {
        let progress = progress.get();
        (progress.total_bytes > 0)
            .then(|| (progress.done_bytes as f64 / progress.total_bytes as f64).to_string())
    };
    view! {
        <div class="loading" class:beside-report=move || shell.report.read().is_some()>
            <p role="status">{live(move || stage.get())}</p>
            <progress max="1" value=share aria-label=t!("status.progress")></progress>
            <span class="muted">{amount}</span>
            {button("", t!("status.cancel"), move || shell.cancel())}
        </div>
    }
}

/// How large a file will be is not known until it is made, so the bar only shows that work goes on.
fn exporting() -> AnyView {
    let shell = use_shell();
    let amount = live(move || {
        let progress = shell.progress.get();
        let (done, total) = (Value::Bytes(progress.done_bytes), Value::Bytes(progress.total_bytes));
        match progress.stage {
            Stage::Exporting => Some(t!("status.written", done = done)),
            _ => (progress.done_bytes < progress.total_bytes)
                .then(|| t!("status.amount", done = done, total = total)),
        }
    });
    view! {
        <div class="working exporting">
            <p role="status">{t!("status.exporting")}</p>
            <progress aria-label=t!("status.progress")></progress>
            <span class="muted">{amount}</span>
            {button("", t!("status.cancel"), move || shell.cancel())}
        </div>
    }
    .into_any()
}

fn dismiss() -> AnyView {
    let shell = use_shell();
    button("", t!("status.dismiss"), move || shell.dismiss())
}

fn alert(failure: &Failure, consequence: &str) -> AnyView {
    let shell = use_shell();
    let files = match failure {
        Failure::Refused(error) if !error.files.is_empty() => {
            Some(file_table(&error.files, RwSignal::default()))
        }
        _ => None,
    };
    let actions = match failure {
        _ if shell.report.read_untracked().is_some() => vec![dismiss()],
        Failure::Refused(_) => vec![
            button("", t!("header.add-files"), move || shell.choose_files(Purpose::Add)),
            button("", t!("header.add-folder"), move || shell.choose_folder(Purpose::Add)),
        ],
        _ if shell.can_retry() => vec![button("", t!("status.retry"), move || shell.retry())],
        _ => Vec::new(),
    };
    let parts = vec![failure_text(failure), note(consequence), files.into_any(), row(actions)];
    view! { <div class="notice failure" role="alert">{parts}</div> }.into_any()
}

#[component]
pub(crate) fn DropOverlay() -> impl IntoView {
    let shell = use_shell();
    live(move || {
        shell.dragging.get().then(|| {
            let note = (shell.report.read().is_some() && !shell.is_saved()).then(|| t!("drop.adds"));
            let compares = shell.drop_purpose() == Purpose::Compare;
            let effect = if compares { t!("drop.compares") } else { t!("drop.opens") };
            view! { <div class="drop-overlay"><p>{effect}</p><small>{note}</small></div> }
        })
    })
}
