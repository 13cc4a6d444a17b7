//! What lasts from one call to the next: the opened inputs, the aliases, and the CSV files that were written.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value as Json;
use slowstep::agent::Redaction;
use slowstep::{Analysis, InputFile, Options, SqlConsole};

use super::answer::plain;
use super::refusal::Refusal;
use super::root::{Found, Root, Stamp};
use super::selection::Selection;

/// The two sides of a comparison. Each can take gigabytes.
const MOST_PROFILES: usize = 2;
const MOST_CONSOLES: usize = 4;

pub struct Context {
    pub root: Root,
    pub redaction: Redaction,
    /// The only files that may be replaced.
    pub written: BTreeMap<PathBuf, Stamp>,
    profiles: Recent<Profile>,
    consoles: Recent<(Options, SqlConsole)>,
}

struct Profile {
    analysis: Analysis,
    /// The report as callers see it, and the options that it is for.
    shown: Option<(Options, Json)>,
}

pub struct Opened<'a> {
    pub analysis: &'a mut Analysis,
    /// Redacted, and in plain form.
    pub report: &'a Json,
    pub redaction: &'a mut Redaction,
}

impl Context {
    pub fn new(root: Root, options: &Options) -> Self {
        let (profiles, consoles) = (Recent(Vec::new()), Recent(Vec::new()));
        Self { root, redaction: Redaction::new(options), written: BTreeMap::new(), profiles, consoles }
    }

    pub fn close_inputs(&mut self) {
        self.profiles.0.clear();
        self.consoles.0.clear();
    }

    fn find(&mut self, path: &str) -> Result<Found, Refusal> {
        let found = self.root.find(path, self.redaction.language)?;
        // The folders above an input can name its host and its owner.
        self.redaction.path(&found.place.to_string_lossy());
        // Whatever is read is an input from now on.
        found
            .stamps
            .iter()
            .flat_map(|(_, stamp)| stamp)
            .for_each(|stamp| drop(self.written.remove(&stamp.place)));
        Ok(found)
    }

    pub fn file(&mut self, path: &str) -> Result<InputFile, Refusal> {
        let file =
            if self.root.resolve(path)?.is_dir() { None } else { self.find(path)?.files.into_iter().next() };
        file.ok_or_else(|| {
            Refusal::new("NOT_A_FILE", "It is a folder, not a file.", "它是目录，不是文件。").at(path)
        })
    }

    pub fn open(&mut self, path: &str, selection: &Selection) -> Result<Opened<'_>, Refusal> {
        let (found, options) = (self.find(path)?, selection.options(&self.redaction));
        let open = |files| Ok(Profile { analysis: Analysis::open(files, &options)?, shown: None });
        let Profile { analysis, shown } = self.profiles.get(found, MOST_PROFILES, |_| true, open)?;
        let current = match shown.take().filter(|(own, _)| *own == options) {
            Some(current) => current,
            None => (options.clone(), plain(self.redaction.report(analysis.select(&options)?)?)),
        };
        Ok(Opened { analysis, report: &shown.insert(current).1, redaction: &mut self.redaction })
    }

    pub fn console(&mut self, path: &str, selection: &Selection) -> Result<&SqlConsole, Refusal> {
        if self.redaction.is_on() {
            return Err(Refusal::new(
                "REDACTED",
                "Query results cannot be redacted, so SQL is refused while redaction is on. `operators` and the \
                 sections of `diagnose` have the kernels, collectives and links.",
                "查询结果无法脱敏，因此开启脱敏时不能执行 SQL。kernel、集合通信和链路数据可通过 `operators` 和 `diagnose` 的各个 section 获取。",
            ));
        }
        let (found, options) = (self.find(path)?, selection.options(&self.redaction));
        let open = |files| Ok((options.clone(), SqlConsole::open(files, &options)?));
        Ok(&self.consoles.get(found, MOST_CONSOLES, |(own, _)| *own == options, open)?.1)
    }
}

/// What was made of some inputs, the least recently used first.
struct Recent<T>(Vec<(Found, T)>);

impl<T> Recent<T> {
    /// Opens the input again if any of its files came, went or changed.
    fn get(
        &mut self,
        found: Found,
        most: usize,
        serves: impl Fn(&T) -> bool,
        open: impl FnOnce(Vec<InputFile>) -> Result<T, slowstep::Error>,
    ) -> Result<&mut T, slowstep::Error> {
        let earlier =
            self.0.iter().position(|(own, _)| own.place == found.place).map(|place| self.0.remove(place));
        let kept = earlier.filter(|(own, value)| own.stamps == found.stamps && serves(value));
        // Before reading, to make room for it.
        self.0.drain(..self.0.len().saturating_sub(most - 1));
        let value = kept.map_or_else(|| open(found.files.clone()), |(_, value)| Ok(value))?;
        Ok(&mut self.0.push_mut((found, value)).1)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn an_input_is_opened_again_only_after_a_change_or_for_lack_of_room() {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
        let (root, mut recent) = (Root::within(folder.path()).unwrap(), Recent(Vec::new()));
        let mut call = 0;
        let mut opens = |path: &str| {
            call += 1;
            let found = root.find(path, Default::default()).ok().unwrap();
            *recent.get(found, 2, |_| true, |_| Ok(call)).unwrap() == call
        };
        write("a", "1");
        assert_eq!([opens("."), opens("a"), opens("."), opens("a")], [true, true, false, false]);
        write("b", "1");
        assert_eq!([opens("."), opens("a")], [true, false]);
        write("a", "22");
        assert_eq!(
            [opens("."), opens("a"), opens("b"), opens("a"), opens(".")],
            [true, true, true, false, true]
        );
    }
}
