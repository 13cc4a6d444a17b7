//! What the input held, and what became of every file.

use slowstep::report::{self, FileStatus, FileUse, Level, Platform};

use crate::prelude::*;
use crate::words::fill;

const FILES_AT_A_GLANCE: usize = 15;

#[component]
pub(super) fn Coverage(report: Arc<Report>) -> impl IntoView {
    let (coverage, filter) = (&report.coverage, remembered("coverage.filter", Lasts::Files, String::new()));
    let repairs = (!coverage.repairs.is_empty()).then(|| {
        let table = DataTable::new(t!("coverage.repairs"), &coverage.repairs)
            .column(t!("coverage.flaw"), |repair| Value::from(repair.message.clone()))
            .column(t!("column.count"), |repair| Value::Count(repair.count));
        card(t!("coverage.repairs"), vec![note(t!("coverage.repairs-note")), table.view()])
    });
    view! {
        {card(t!("coverage.input"), vec![overview("figures", coverage)])}
        {card(t!("coverage.files"), vec![file_table(&coverage.files, filter)])}
        {repairs}
    }
}

pub(super) fn overview(class: &'static str, coverage: &report::Coverage) -> AnyView {
    let platform = coverage
        .platform
        .map(|platform| if platform == Platform::Gpu { "GPU" } else { t!("coverage.ascend") });
    let level = coverage.level.map(|level| match level {
        Level::Level0 => "Level0",
        Level::Level1 => "Level1",
        Level::Level2 => "Level2",
    });
    let ranks = |ranks: &[u32]| (!ranks.is_empty()).then(|| Value::Ranks(ranks.to_vec()));
    let used = coverage.files.iter().filter(|file| file.status == FileStatus::Used && !file.partial).count();
    let failed = coverage.lost_files().filter(|file| file.status == FileStatus::Failed).count();
    let partial = coverage.lost_files().count() - failed;
    let mut files = t!("coverage.used-of", used = used, all = coverage.files.len());
    if partial > 0 {
        files = t!("coverage.and-partial", files = word(files), partial = partial);
    }
    if failed > 0 {
        files = t!("coverage.and-failed", files = word(files), failed = failed);
    }
    // A lone number under a plural would be read as a count.
    let listed =
        |label: &str, ids: &[u32]| (fill(label, vec![("ids", Value::Ranks(ids.to_vec()))]), ranks(ids));
    let opened = if coverage.ranks.len() > 1 { &coverage.opened_ranks[..] } else { &[] };
    let pairs = [
        (t!("coverage.device").to_owned(), coverage.device.as_deref().or(platform).map(word)),
        (t!("coverage.level").to_owned(), level.map(word)),
        listed(t!("coverage.ranks"), &coverage.ranks),
        listed(t!("coverage.missing"), &coverage.missing_ranks),
        listed(t!("coverage.opened"), opened),
        listed(t!("coverage.digested"), &coverage.digested_ranks),
        listed(t!("coverage.steps"), &coverage.steps),
        (t!("coverage.files").to_owned(), Some(word(files))),
    ];
    figures(class, pairs.iter().map(|(label, value)| (&**label, value.clone())).collect())
}

/// Stands in for a view that needs events, where there are only digests.
pub(super) fn needs_profile(report: &Report) -> Option<AnyView> {
    let fetch = report.limitations.iter().find(|limit| limit.key == "digest.fetch")?;
    let advice = format!("{} {}", fetch.text, t!("coverage.add-profile"));
    report.coverage.opened_ranks.is_empty().then(|| empty(&advice))
}

/// The sentence with which a verdict opens if part of the input could not be read.
pub(super) fn lost_input(report: &Report) -> Option<AnyView> {
    let notice = report.verdict.first().filter(|first| first.key.starts_with("verdict.lost-"))?;
    Some(block("notice lost-input", vec![paragraph("", &notice.text)]))
}

/// Failed files first, since they are what a reader looks for.
pub(crate) fn file_table(files: &[FileUse], filter: RwSignal<String>) -> AnyView {
    let status = |file: &FileUse| match file.status {
        FileStatus::Failed => (0, "critical", t!("coverage.failed")),
        FileStatus::Used if file.partial => (1, "high", t!("coverage.partial")),
        FileStatus::Used => (2, "medium", t!("coverage.used")),
        _ => (3, "low", t!("coverage.skipped")),
    };
    let mut files: Vec<_> = files.iter().map(|file| (status(file), file)).collect();
    files.sort_by_key(|((order, ..), _)| *order);
    let table = DataTable::new(t!("coverage.files"), &files)
        .column(t!("coverage.status"), |((_, class, label), _)| Cell::tag(class, label))
        .column(t!("coverage.file"), |(_, file)| Value::Path(file.path.clone()))
        .column(t!("coverage.why"), |(_, file)| Value::from(file.message.clone()));
    let field = (files.len() > FILES_AT_A_GLANCE).then(|| search_field(t!("coverage.filter"), filter));
    block("files", vec![field.into_any(), table.filtered(filter).view()])
}
