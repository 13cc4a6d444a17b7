//! Turns a caller's path into files, and keeps to `--root`. Every path is judged after its links are followed.

use std::collections::{BTreeSet, VecDeque};
use std::path::{self, Component, Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;
use std::{env, fs, io};

use slowstep::{InputFile, Language, ReadAt};

use super::refusal::Refusal;

/// Far more than a job's ranks have. A path such as `/` should fail, not take an hour.
const MOST_ENTRIES: usize = 500_000;
const OUTSIDE: [&str; 2] =
    ["It lies outside the folder that --root allows.", "它位于 --root 允许的目录之外。"];

#[derive(Default)]
pub struct Root(Option<PathBuf>);

/// Changes when the file does.
#[derive(Clone, PartialEq)]
pub struct Stamp {
    pub place: PathBuf,
    size: u64,
    times: [Option<SystemTime>; 2],
}

impl Stamp {
    pub fn of(place: &Path) -> io::Result<Self> {
        let file = fs::symlink_metadata(place)?;
        Ok(Self {
            place: place.to_owned(),
            size: file.len(),
            times: [file.modified().ok(), file.created().ok()],
        })
    }
}

pub struct Found {
    pub place: PathBuf,
    pub files: Vec<InputFile>,
    /// Of each file by its name in `files`; `None` where it cannot be read.
    pub stamps: Vec<(String, Option<Stamp>)>,
}

impl Root {
    pub fn within(folder: &Path) -> io::Result<Self> {
        fs::read_dir(folder)?;
        Ok(Self(Some(fs::canonicalize(folder)?)))
    }

    fn holds(&self, place: &Path) -> bool {
        self.0.as_ref().is_none_or(|root| place.starts_with(root))
    }

    /// Where `given` is, or would be once it is made.
    pub fn resolve(&self, given: &str) -> Result<PathBuf, Refusal> {
        if given.trim().is_empty() {
            return Err(Refusal::invalid("A path cannot be empty.", "路径不能为空。"));
        }
        let at_home =
            Path::new(given).strip_prefix("~").ok().and_then(|rest| Some(env::home_dir()?.join(rest)));
        let path = self.0.clone().unwrap_or_default().join(at_home.unwrap_or_else(|| given.into()));
        let path = path::absolute(path).map_err(|error| Refusal::reading(&error).at(given))?;
        let existing = |part: &Path| Some((fs::canonicalize(part).ok()?, path.strip_prefix(part).ok()?));
        match path.ancestors().find_map(existing) {
            Some((place, _)) if !self.holds(&place) => {
                Err(Refusal::new("OUTSIDE_ROOT", OUTSIDE[0], OUTSIDE[1]).at(given))
            }
            Some((place, rest)) if rest.components().all(|part| matches!(part, Component::Normal(_))) => {
                Ok(place.iter().chain(rest).collect())
            }
            _ => Err(Refusal::reading(&io::ErrorKind::NotFound.into()).at(given)),
        }
    }

    /// The file at `given`, or those under it. One that cannot be reached fails when it is read, so reports name it.
    pub fn find(&self, given: &str, language: Language) -> Result<Found, Refusal> {
        let place = self.resolve(given)?;
        let kind = fs::metadata(&place).map_err(|error| Refusal::reading(&error).at(given))?;
        if !kind.is_file() && !kind.is_dir() {
            return Err(
                Refusal::new("NOT_A_FILE", "It is no file or folder.", "它不是文件或目录。").at(given)
            );
        }
        let name = Path::new(given).file_name().or(place.file_name()).unwrap_or_default().to_string_lossy();
        let mut walk =
            Walk { pending: VecDeque::from([(name.to_string(), place.clone())]), ..Walk::default() };
        // A database's log can hold rows that it lacks, which the report must say.
        let log = PathBuf::from(format!("{}-wal", place.display()));
        if kind.is_file() && fs::symlink_metadata(&log).is_ok_and(|log| log.len() > 0) {
            walk.pending.push_back((format!("{name}-wal"), log));
        }
        while let Some((name, path)) = walk.pending.pop_front() {
            let visited = fs::canonicalize(path).and_then(|place| match self.holds(&place) {
                true => walk.visit(&name, place),
                false => Err(io::Error::other(OUTSIDE[usize::from(language == Language::Zh)])),
            });
            if let Err(error) = visited {
                walk.files.push((InputFile::new(name, Arc::new(Unreachable(error.to_string()))), None));
            }
            if walk.files.len() + walk.folders.len() + walk.pending.len() > MOST_ENTRIES {
                let english =
                    format!("It holds more than {MOST_ENTRIES} files. Name the profile's own folder.");
                return Err(Refusal::invalid(
                    english,
                    format!("其中的文件超过 {MOST_ENTRIES} 个。请指定性能数据所在的目录。"),
                )
                .at(given));
            }
        }
        walk.files.sort_by(|a, b| a.0.path().cmp(b.0.path()));
        let stamps = walk.files.iter().map(|(file, stamp)| (file.path().to_owned(), stamp.clone())).collect();
        Ok(Found { place, files: walk.files.into_iter().map(|(file, _)| file).collect(), stamps })
    }
}

#[derive(Default)]
struct Walk {
    /// Links wait at the back, so that a folder is listed under its own name when it has one.
    pending: VecDeque<(String, PathBuf)>,
    folders: BTreeSet<PathBuf>,
    files: Vec<(InputFile, Option<Stamp>)>,
}

impl Walk {
    fn visit(&mut self, name: &str, place: PathBuf) -> io::Result<()> {
        if place.is_file() {
            let stamp = Stamp::of(&place)?;
            let file = InputFile::find(&place)?.into_iter().next();
            self.files.extend(file.map(|file| (file.with_path(name), Some(stamp))));
        } else if place.is_dir() && self.folders.insert(place.clone()) {
            let mut entries = fs::read_dir(place)?.collect::<io::Result<Vec<_>>>()?;
            entries.sort_by_key(fs::DirEntry::file_name);
            for entry in entries {
                let inner = (format!("{name}/{}", entry.file_name().to_string_lossy()), entry.path());
                if inner.1.is_symlink() {
                    self.pending.push_back(inner)
                } else {
                    self.pending.push_front(inner)
                }
            }
        }
        Ok(())
    }
}

struct Unreachable(String);

impl ReadAt for Unreachable {
    fn size(&self) -> u64 {
        1
    }

    fn read_at(&self, _offset: u64, _buffer: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::other(self.0.clone()))
    }
}
