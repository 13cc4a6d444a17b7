//! Finds Slowstep's own exports in the input, whose tables the readers would otherwise take for a profile.

use std::collections::{BTreeMap, BTreeSet};

use crate::import::{self, Survey};
use crate::model::Usage;
use crate::report::artifacts::Manifest;
use crate::report::compare::layout::CSV_HEADER;
use crate::source::{InputFile, Json, leading_text};
use crate::text::{Language, Text, Value, text};

const MANIFEST_BYTES: usize = 1 << 20;

/// What the input holds besides profiles.
#[derive(Default)]
pub(super) struct Exported {
    pub exports: Vec<Export>,
    /// The files of no export, with archives opened.
    pub others: Vec<InputFile>,
}

pub(super) struct Export {
    /// Empty, or ending in `/`.
    pub folder: String,
    pub report: Option<InputFile>,
    /// A table that was edited or replaced since. It can now be another run's TraceLens report.
    pub edited: Option<String>,
}

/// Surveys `files` as if the exports among them were not there.
pub(super) fn survey(files: Vec<InputFile>) -> (Survey, Exported) {
    let (mut exported, mut claimed) = (Exported::default(), BTreeSet::new());
    let mut survey = import::survey(files, |files| {
        let by_path: BTreeMap<&str, &InputFile> = files.iter().map(|file| (file.path(), file)).collect();
        let markers = files.iter().filter(|file| [Manifest::NAME, "report.json"].contains(&file.name()));
        let folders: BTreeSet<&str> =
            markers.filter_map(|file| file.path().strip_suffix(file.name())).collect();
        exported
            .exports
            .extend(folders.into_iter().filter_map(|folder| claim(folder, &by_path, &mut claimed)));
        let is_staged = |path: &&&str| path.split('/').any(|part| part == Manifest::STAGING);
        claimed.extend(by_path.keys().filter(is_staged).map(|path| path.to_string()));
        exported.exports.retain(|export| !export.folder.contains(Manifest::STAGING));
        exported.others = files.iter().filter(|file| !claimed.contains(file.path())).cloned().collect();
        // A printed report has tables too. It stays in the list of files, since no export accounts for it.
        let is_prose = |file: &&InputFile| file.name().ends_with(".md") || file.name().ends_with(".txt");
        let printed = exported.others.iter().filter(is_prose);
        let printed = printed.filter_map(|file| Some((file.path().to_owned(), document_note(file)?)));
        claimed.iter().map(|path| (path.clone(), text!("intake.saved-report"))).chain(printed).collect()
    });
    if !claimed.is_empty() {
        let around_claimed: BTreeSet<&str> = claimed.iter().flat_map(|path| ancestors(path)).collect();
        let around_others: BTreeSet<&str> =
            exported.others.iter().flat_map(|file| ancestors(file.path())).collect();
        survey.files.retain(|file| {
            let is_its_archive = around_claimed.contains(&*file.path) && !around_others.contains(&*file.path);
            !(claimed.contains(&file.path) || is_its_archive && file.usage == Usage::Used)
        });
    }
    (survey, exported)
}

fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..at])
}

/// Adds the files of the export in `folder` to `claimed`, if there is one.
fn claim(folder: &str, files: &BTreeMap<&str, &InputFile>, claimed: &mut BTreeSet<String>) -> Option<Export> {
    let file = |name: &str| files.get(format!("{folder}{name}").as_str()).copied();
    let text = |name: &str| leading_text(file(name)?, MANIFEST_BYTES).ok();
    let manifest = text(Manifest::NAME).and_then(|json| Manifest::parse(json.as_bytes()));
    // The first release wrote no manifest, and is known by its report in several formats.
    let is_export = manifest.is_some()
        || file("report.md").or(file("report.html")).is_some() && file("report.json").is_some_and(is_report);
    if !is_export {
        return None;
    }
    let has_jarvis = file("standalone_analysis_rough.md").or(file("standalone_analysis_fair.md")).is_some();
    let mut edited = None;
    for (path, file) in files.range(folder..).take_while(|(path, _)| path.starts_with(folder)) {
        let inside = &path[folder.len()..];
        // A replay package has been opened like any other archive.
        let name = inside.find(".zip/").map_or(inside, |at| &inside[..at + ".zip".len()]);
        let entry = manifest.iter().flat_map(|manifest| &manifest.files).find(|entry| entry.path == name);
        let is_own = match &manifest {
            Some(_) => entry.is_some() || name == Manifest::NAME,
            None => {
                name == Manifest::NAME
                    || Manifest::could_list(name) && (has_jarvis || !Manifest::is_jarvis(name))
            }
        };
        claimed.extend(is_own.then(|| path.to_string()));
        if name.starts_with("perf_report") && entry.is_some_and(|entry| entry.bytes != file.size()) {
            edited = Some(path.to_string());
        }
    }
    Some(Export { folder: folder.to_owned(), report: file("report.json").cloned(), edited })
}

/// Whether `file` opens with a report's keys, as they were written or sorted.
pub(super) fn is_report(file: &InputFile) -> bool {
    let keys = leading_keys(file);
    let has = |key: &str| keys.iter().any(|own| own == key);
    has("version") && ["verdict", "coverage", "findings"].into_iter().any(has) && !has("base")
        || has("advisor") && has("categories")
}

/// What to say of a report or comparison that was written for people. Its title is in its first lines.
pub(super) fn document_note(file: &InputFile) -> Option<Text> {
    const TITLE_LINES: usize = 8;
    let head = leading_text(file, 1).ok()?;
    let is_titled = |title: Text| {
        let titles = [Language::En, Language::Zh].map(|language| title.render(language));
        head.lines().take(TITLE_LINES).any(|line| {
            let line =
                line.trim_start_matches("# ").trim_start_matches("<title>").trim_end_matches("</title>");
            titles.iter().any(|title| title == line)
        })
    };
    let path = Value::path(file.path());
    if head.starts_with(CSV_HEADER) || is_titled(text!("compare.title")) {
        return Some(text!("saved.comparison", path = path));
    }
    is_titled(text!("layout.title")).then(|| text!("saved.document", path = path))
}

/// The keys within the first kilobytes of a JSON object.
pub(super) fn leading_keys(file: &InputFile) -> Vec<String> {
    let head = leading_text(file, 1).unwrap_or_default();
    Json::parse(&head).members().map(|(key, _)| key.to_owned()).collect()
}
