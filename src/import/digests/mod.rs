//! Finds Slowstep's own digests of ranks among the files. Each is a zip archive, which has been opened by then.

mod runs;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(super) use self::runs::join;
use super::recognise::names::of_no_use;
use super::status;
use crate::model::{FileOutcome, MOST_RANKS, Nanos, RankId, StepId, Usage};
use crate::source::limits::MIB;
use crate::source::{InputFile, Json, SourceError, leading_text};
use crate::text::{Text, Value, text};

/// A member of 2 MB unpacks to less.
const LARGEST_MEMBER: usize = 128 * MIB;
const LARGEST_HEADER: usize = 4096;

/// The JSON files in a digest. Only the header is read of every rank in any case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Member {
    Header,
    /// What the rank's small files say, where that is enough to begin with.
    Summary,
    Events,
    Examinations,
}

impl Member {
    const ALL: [Self; 4] = [Self::Header, Self::Summary, Self::Events, Self::Examinations];

    pub fn name(self) -> &'static str {
        match self {
            Self::Header => "slowstep-digest.json",
            Self::Summary => "summary.json",
            Self::Events => "events.json",
            Self::Examinations => "examinations.json",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Header {
    pub version: u32,
    pub rank: RankId,
    /// The first device work on the rank's clock, which tells one run from another.
    pub start: Option<Nanos>,
    /// The size of the rank's files, by which they are known again.
    pub profile_bytes: u64,
    pub first_steady_step: Option<StepId>,
    /// Where later steps were left out.
    pub last_step: Option<StepId>,
    pub collectives_a_step: u64,
    pub has_summary: bool,
    /// The profile has more than totals.
    pub has_events: bool,
}

impl Header {
    pub const VERSION: u32 = 1;
}

#[derive(Debug)]
pub(crate) struct DigestFile {
    /// Of the archive, or of the folder that it was unpacked into.
    pub path: String,
    pub header: Header,
    members: BTreeMap<Member, InputFile>,
}

impl DigestFile {
    pub const ENDING: &str = ".digest";

    pub fn read<T: DeserializeOwned>(&self, member: Member) -> Result<T, Text> {
        parse(self.members.get(&member).ok_or_else(|| damaged(SourceError::Truncated.text()))?)
    }

    pub fn announce(&self, member: Member) {
        self.members.get(&member).inspect(|file| file.announce());
    }

    pub fn bytes(&self, member: Member) -> u64 {
        self.members.get(&member).map_or(0, InputFile::stored_size)
    }

    pub fn outcome(&self, usage: Usage, note: Text) -> FileOutcome {
        FileOutcome { path: self.path.clone(), usage, note, past_limit: false }
    }
}

fn damaged(cause: impl Into<Value>) -> Text {
    text!("digest.damaged", cause = cause.into())
}

fn parse<T: DeserializeOwned>(file: &InputFile) -> Result<T, Text> {
    let json = file.head(LARGEST_MEMBER).map_err(|error| damaged(SourceError::from(error).text()))?;
    serde_json::from_slice(&json).map_err(|error| damaged(Value::Secret(error.to_string())))
}

fn header(file: &InputFile) -> Result<Header, Text> {
    let header = parse::<Header>(file);
    let stated = || Json::parse(&leading_text(file, 1).ok()?).get("version")?.as_i64();
    match header.as_ref().map_or_else(|_| stated(), |header| Some(header.version.into())) {
        Some(version) if version > Header::VERSION.into() => Err(text!(
            "digest.newer",
            version = Value::Id(version),
            newest = Value::Id(Header::VERSION.into())
        )),
        _ => header.and_then(|it| if it.rank < MOST_RANKS { Ok(it) } else { Err(text!("digest.unsound")) }),
    }
}

pub(super) fn is_member(path: &str) -> bool {
    path.rsplit_once('/').is_some_and(|(archive, _)| archive.ends_with(DigestFile::ENDING))
}

/// Reads a digest's header while its archive is at hand, since a browser is slow to open thousands of files again.
pub(super) fn with_header_read(file: InputFile) -> InputFile {
    let is_header = file.name() == Member::Header.name() && file.size() <= LARGEST_HEADER as u64;
    let bytes = is_header.then(|| file.head(LARGEST_HEADER).ok()).flatten();
    bytes.map(|bytes| InputFile::from_bytes(file.path(), bytes)).unwrap_or(file)
}

/// Takes the digests' members out of `files`, and the archives that they came in out of `statuses`.
pub(super) fn take(files: &mut Vec<InputFile>, statuses: &mut Vec<FileOutcome>) -> Vec<Arc<DigestFile>> {
    let folder = |file: &InputFile| file.path().strip_suffix(file.name()).unwrap_or_default().to_owned();
    let member = |file: &InputFile| Member::ALL.into_iter().find(|member| member.name() == file.name());
    let headers = files.iter().filter(|file| member(file) == Some(Member::Header));
    let mut found: BTreeMap<String, BTreeMap<_, _>> =
        headers.map(|file| (folder(file), BTreeMap::new())).collect();
    files.retain(|file| {
        let place = member(file).and_then(|member| Some((found.get_mut(&folder(file))?, member)));
        place.map(|(members, member)| members.insert(member, file.clone())).is_none()
    });
    // What is left under a digest's name is too short or too garbled to be an archive.
    let unopened = files
        .extract_if(.., |file| file.name().ends_with(DigestFile::ENDING) && of_no_use(file.path()).is_none());
    statuses.extend(unopened.map(|file| status::failed(&file, damaged(SourceError::CorruptArchive.text()))));
    let archives: BTreeSet<&str> = found.keys().map(|folder| folder.trim_end_matches('/')).collect();
    statuses.retain(|status| !archives.contains(&*status.path));
    let digest = |(folder, members): (String, BTreeMap<Member, InputFile>)| {
        let file = members.get(&Member::Header)?;
        let path = folder.strip_suffix('/').unwrap_or(file.path()).to_owned();
        let header = header(file).map_err(|note| statuses.push(status::failed(&file.with_path(&path), note)));
        Some(Arc::new(DigestFile { header: header.ok()?, path, members }))
    };
    found.into_iter().filter_map(digest).collect()
}
