//! Ways to get from input files to a report, and to ask about it.

use std::path::{Path, PathBuf};

use slowstep::report::{Finding, OperatorGroup, Outcome, Report};
use slowstep::{Analysis, InputFile, Options};

/// The path of a real profile, or an early return that says the test was skipped.
macro_rules! real {
    ($path:expr) => {
        match $crate::support::real_path($path) {
            Some(path) => path,
            None => return,
        }
    };
}
pub(crate) use real;

/// `None` only on a machine without the real data. Where that is present, a profile missing from it is a failure.
pub fn real_path(relative: impl AsRef<Path>) -> Option<PathBuf> {
    use std::io::Write;
    let (root, relative) = (Path::new(env!("CARGO_MANIFEST_DIR")), relative.as_ref());
    let data = root.join("../shared/data");
    if data.is_dir() {
        assert!(data.join(relative).exists(), "{} is not in the real data", relative.display());
        return Some(data.join(relative));
    }
    let fixture = relative.strip_prefix("gpu").ok().map(|rest| root.join("tests/fixtures").join(rest));
    let fixture = fixture.filter(|path| path.exists());
    if fixture.is_none() {
        // Written past the test harness, which hides what a passing test prints.
        let _ = writeln!(std::io::stderr(), "skipped: no real profiles for {}", relative.display());
    }
    fixture
}

pub fn in_memory(files: impl IntoIterator<Item = (impl Into<String>, impl Into<Vec<u8>>)>) -> Vec<InputFile> {
    files.into_iter().map(|(path, bytes)| InputFile::from_bytes(path, bytes.into())).collect()
}

pub fn on_disk(path: impl AsRef<Path>) -> Vec<InputFile> {
    InputFile::find(path.as_ref()).unwrap()
}

pub fn report_with(files: Vec<InputFile>, change: impl FnOnce(&mut Options)) -> Report {
    let mut options = Options::default();
    change(&mut options);
    Analysis::open(files, &options).unwrap_or_else(|error| panic!("{error:#?}")).report().clone()
}

/// The report on files given as `(path, content)`.
pub fn analyse(files: impl IntoIterator<Item = (impl Into<String>, impl Into<Vec<u8>>)>) -> Report {
    report_with(in_memory(files), |_| {})
}

pub fn analyse_path(path: impl AsRef<Path>) -> Report {
    report_with(on_disk(path), |_| {})
}

pub fn outcome(report: &Report, rule: &str) -> Outcome {
    report.checks.iter().find(|check| check.rule == rule).unwrap_or_else(|| panic!("no rule {rule}")).outcome
}

#[track_caller]
pub fn finding<'a>(report: &'a Report, rule: &str) -> &'a Finding {
    let check =
        || report.checks.iter().find(|check| check.rule == rule).map(|check| (check.outcome, &check.note));
    report
        .findings
        .iter()
        .find(|finding| finding.rule == rule)
        .unwrap_or_else(|| panic!("no {rule}: {:?}", check()))
}

#[track_caller]
pub fn assert_close(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not within {tolerance} of {expected}");
}

#[track_caller]
pub fn assert_groups(groups: &[OperatorGroup], expected: &[(&str, u64, f64)]) {
    assert!(groups.len() >= expected.len());
    for (group, &(name, count, total_us)) in groups.iter().zip(expected) {
        assert_eq!((group.name.as_str(), group.count), (name, count));
        assert_close(group.total_us, total_us, 0.002);
    }
}
