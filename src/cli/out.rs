//! `--out`: replaces the export in a folder, and touches nothing else.
//!
//! A file is removed only if the folder's manifest lists it with its checksum and it is no input. The new export
//! is written aside first, so a failure leaves the earlier one as it was.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use slowstep::{Analysis, Language, Manifest, ManifestEntry};

use crate::console::Failure;

/// Why a file cannot be replaced, in English and in Chinese.
const IS_INPUT: [&str; 2] = ["is an input", "是输入文件"];
const IS_EDITED: [&str; 2] = ["has changed since it was exported", "在导出后被修改过"];
const IS_LINK: [&str; 2] = ["is a link that leads out of the folder", "是指向该目录之外的链接"];
const IS_UNLISTED: [&str; 2] = [
    "is in the way, and no manifest shows that it is an unedited Slowstep export",
    "与导出文件同名，且没有清单能证明它是 Slowstep 写入后未改动的文件",
];

pub struct Destination<'a> {
    pub folder: &'a Path,
    pub language: Language,
}

impl Destination<'_> {
    /// The earlier export's files, the manifest last; or why the folder cannot take a new one.
    pub fn replaceable(&self, inputs: &[PathBuf]) -> Result<Vec<String>, Failure> {
        let present = self.present()?;
        let manifest =
            fs::read(self.folder.join(Manifest::NAME)).ok().and_then(|json| Manifest::parse(&json));
        let inputs: Vec<_> = inputs.iter().filter_map(|path| identity(path)).collect();
        let mut paths = present.iter().map(|name| self.folder.join(name));
        if let Some(path) = paths.find(|path| identity(path).is_some_and(|id| inputs.contains(&id))) {
            return Err(self.refusal(&path, IS_INPUT));
        }
        for name in &present {
            let path = self.folder.join(name);
            match manifest.iter().flat_map(|manifest| &manifest.files).find(|entry| entry.path == *name) {
                Some(entry) if is_intact(&path, entry) => {}
                Some(_) => return Err(self.refusal(&path, IS_EDITED)),
                None if name == Manifest::NAME && manifest.is_some() => {}
                None => return Err(self.refusal(&path, IS_UNLISTED)),
            }
        }
        Ok(present)
    }

    /// Whatever lies where some export would put a file.
    fn present(&self) -> Result<Vec<String>, Failure> {
        let mut names = Vec::new();
        for part in [""].into_iter().chain(Manifest::FOLDERS) {
            let folder = if part.is_empty() { self.folder.to_owned() } else { self.folder.join(part) };
            if !part.is_empty() && folder.is_symlink() {
                return Err(self.refusal(&folder, IS_LINK));
            }
            let listed = match fs::read_dir(&folder) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                entries => entries.and_then(Iterator::collect::<io::Result<Vec<_>>>),
            };
            for entry in listed.map_err(|error| Failure::writing(&folder, &error, self.language))? {
                let name = format!("{part}/{}", entry.file_name().to_string_lossy());
                names.push(name.trim_start_matches('/').to_owned());
            }
        }
        names.retain(|name| Manifest::could_list(name) || name == Manifest::NAME);
        names.sort_by_key(|name| (name == Manifest::NAME, name.clone()));
        Ok(names)
    }

    pub fn write(&self, analysis: &Analysis, replays: &[String], inputs: &[PathBuf]) -> Result<(), Failure> {
        let failed = |path: &Path, error: io::Error| Failure::writing(path, &error, self.language);
        let made: Vec<&Path> = self.folder.ancestors().take_while(|folder| !folder.exists()).collect();
        fs::create_dir_all(self.folder).map_err(|error| failed(self.folder, error))?;
        // Runs into one folder take turns, where the system can lock a folder.
        let _turn = File::open(self.folder).and_then(|folder| folder.lock().map(|()| folder));
        let earlier = self.replaceable(inputs)?;
        let staging = self.folder.join(Manifest::STAGING);
        // An interrupted run can have left it.
        let _ = fs::remove_dir_all(&staging);
        let mut names = Vec::new();
        let staged = analysis.export(replays, |artifact| {
            let path = staging.join("new").join(&artifact.path);
            make_parent(&path)
                .and_then(|()| fs::write(&path, artifact.bytes))
                .map_err(|error| failed(&path, error))?;
            names.push(artifact.path);
            Ok::<(), Failure>(())
        });
        // The old manifest leaves last and the new one comes first, so every file is always listed in one.
        let away = earlier.iter().map(|name| (self.folder.join(name), staging.join("old").join(name)));
        let into_place =
            names.iter().rev().map(|name| (staging.join("new").join(name), self.folder.join(name)));
        let moves: Vec<_> = away.chain(into_place).collect();
        let result = staged.and_then(|()| move_all(&moves).map_err(|error| failed(self.folder, error)));
        let _ = fs::remove_dir_all(&staging);
        // Only empty folders go.
        let emptied =
            earlier.iter().chain(&names).filter_map(|name| Some(self.folder.join(name.split_once('/')?.0)));
        emptied.chain(made.into_iter().map(Path::to_owned)).for_each(|folder| drop(fs::remove_dir(folder)));
        result
    }

    fn refusal(&self, path: &Path, [english, chinese]: [&str; 2]) -> Failure {
        let path = path.display();
        Failure::new(
            self.language,
            format!(
                "nothing was written: {path} {english}. Choose another --out, or move the earlier files away."
            ),
            format!("未写入任何文件：{path} {chinese}。请换一个 --out 目录，或先移走原有文件。"),
        )
    }
}

fn is_intact(path: &Path, entry: &ManifestEntry) -> bool {
    path.symlink_metadata().is_ok_and(|file| file.is_file() && file.len() == entry.bytes)
        && fs::read(path).is_ok_and(|content| ManifestEntry::of(&entry.path, &content) == *entry)
}

/// Makes every move or none, and none onto an existing file.
fn move_all(moves: &[(PathBuf, PathBuf)]) -> io::Result<()> {
    for (done, (from, to)) in moves.iter().enumerate() {
        let moved = match to.symlink_metadata() {
            Ok(_) => Err(io::Error::new(io::ErrorKind::AlreadyExists, to.display().to_string())),
            Err(_) => make_parent(to).and_then(|()| fs::rename(from, to)),
        };
        if moved.is_err() {
            moves[..done].iter().rev().for_each(|(from, to)| drop(fs::rename(to, from)));
            return moved;
        }
    }
    Ok(())
}

fn make_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

/// The same for every path and link that leads to one file.
#[cfg(unix)]
fn identity(path: &Path) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    fs::metadata(path).ok().map(|file| (file.dev(), file.ino()))
}

#[cfg(not(unix))]
fn identity(path: &Path) -> Option<PathBuf> {
    fs::canonicalize(path).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_move_that_fails_undoes_those_before_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        fs::write(path("earlier"), "kept").unwrap();
        assert!(
            move_all(&[(path("earlier"), path("old/earlier")), (path("absent"), path("earlier"))]).is_err()
        );
        assert_eq!(fs::read_to_string(path("earlier")).unwrap(), "kept");
    }
}
