//! A row of the table of readers.

use std::any::Any;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use super::parts::{Depth, JobRead, Outcome, Parts};
use super::signature::{Clues, Signature};
use crate::model::{AdviceItem, Part, Producer, Rank, RankId};
use crate::source::{Damage, InputFile, SourceError};

pub(super) struct Format {
    pub producer: &'static Producer,
    /// How its writer's file names begin, and how they end.
    pub names: &'static [(&'static str, &'static str)],
    pub signatures: &'static [Signature],
    /// Adds the clues that its signature does not give.
    pub look: fn(&InputFile, &mut Clues),
    pub role: Role,
    /// Whether a trace of this name only repeats any other in its folder.
    pub is_second_copy: fn(&str) -> bool,
    /// It describes a recording and holds no measurement.
    pub is_settings: bool,
    /// One rank has any number of such files, each with its own content.
    pub is_plural: bool,
    /// Of two sources of a part, the one with the lower number wins. Unique among a profiler's formats.
    pub precedence: u8,
    /// Like a file of events, it is too large to read for every rank.
    pub is_large: bool,
    /// It is opened only while one of these parts is wanted, or always if none is listed.
    pub read_for: &'static [Part],
    /// Once it has supplied the kernels, these parts are not wanted from any other source.
    pub settles: &'static [Part],
    pub read: Read,
    /// Reads only the memory curve from a large file, for the summary of a rank in a small job.
    pub glance: Option<fn(&[Source], &mut Parts)>,
    /// Repairs that need the merged rank, with its kernels in order.
    pub repair: fn(&mut Rank),
    /// A database's name in SQL, with `{}` for its rank.
    pub sql_name: Option<&'static str>,
}

/// How files are grouped into ranks.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// One of the files in a rank's folder.
    Folder,
    /// A whole recording in one file.
    Trace,
    /// Serves the traces near it. One that is a trace itself is told by its name or by lying in `folder`.
    Companion { folder: Option<&'static str> },
    /// Totals made from a trace. They are read together, and only where the trace is missing.
    Report,
    /// Joins the recording of its rank nearby, whatever profiler made that. With none, it stands alone.
    Attachment,
    /// It is about all ranks.
    Job,
}

type AdviceRead = Result<(Vec<AdviceItem>, Damage), SourceError>;

pub(super) enum Read {
    /// One file at a time.
    Each(fn(&InputFile, &mut Parts) -> Outcome),
    /// Once for a rank, given all its files: for slices of one export, or a file with companions.
    Together(fn(&[Source], &mut Parts)),
    /// Once for the capture, yielding parts for any of its ranks.
    Job(fn(&InputFile) -> JobRead),
    Advice(fn(&InputFile) -> AdviceRead),
    /// Another format's reader opens it, or none does.
    Never,
}

impl Format {
    /// The defaults of a row.
    pub const fn new(producer: &'static Producer, role: Role, precedence: u8, read: Read) -> Self {
        Self {
            producer,
            names: &[],
            signatures: &[],
            look: |_, _| {},
            role,
            is_second_copy: |_| false,
            is_settings: false,
            is_plural: false,
            precedence,
            is_large: false,
            read_for: &[],
            settles: &[],
            read,
            glance: None,
            repair: |_| {},
            sql_name: None,
        }
    }

    /// It lists what ran on the device, one event at a time.
    pub fn has_events(&self) -> bool {
        self.read_for.iter().any(|part| matches!(part, Part::Kernels | Part::KernelLinks))
    }

    pub fn has_memory_curve(&self) -> bool {
        self.read_for.iter().any(|part| matches!(part, Part::Memory | Part::MemorySnapshot))
    }

    /// The shallowest reading that opens it.
    pub fn depth(&self) -> Depth {
        if self.is_large || self.has_events() { Depth::Full } else { Depth::Summary }
    }

    pub fn is_advice(&self) -> bool {
        matches!(self.read, Read::Advice(_))
    }

    pub fn has_measurements(&self) -> bool {
        !self.is_settings && !self.is_advice()
    }

    pub fn among<'a>(&'a self, sources: &'a [Source]) -> impl Iterator<Item = &'a InputFile> {
        sources.iter().filter(move |source| source.format == self).map(|source| &source.file)
    }

    /// The same for a later pass to keep.
    pub fn files(&self, sources: &[Source]) -> Vec<InputFile> {
        self.among(sources).cloned().collect()
    }
}

/// The best measurements first, then settings, and last what joins any profiler's recording.
impl Ord for Format {
    fn cmp(&self, other: &Self) -> Ordering {
        let place =
            |it: &Self| (it.role == Role::Attachment, it.producer.profiler, it.is_settings, it.precedence);
        place(self).cmp(&place(other))
    }
}

impl PartialOrd for Format {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Format {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Format {}

impl fmt::Debug for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.names.fmt(formatter)
    }
}

/// A recognised file.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub file: InputFile,
    pub(super) format: &'static Format,
    pub(super) parsed: Parsed,
}

/// What a reader has parsed of a file of several ranks, kept under a device's number.
#[derive(Clone, Debug, Default)]
pub(super) struct Parsed(Arc<Mutex<BTreeMap<u32, Arc<dyn Any + Send + Sync>>>>);

impl Parsed {
    pub fn is_empty(&self) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).is_empty()
    }

    pub fn keep(&self, device: u32, content: Arc<dyn Any + Send + Sync>) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(device, content);
    }

    pub fn get<T: Any + Send + Sync>(&self, device: u32) -> Option<Arc<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get(&device)?.clone().downcast().ok()
    }

    pub fn take<T: Any + Send + Sync>(&self, device: u32) -> Option<Arc<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).remove(&device)?.downcast().ok()
    }
}

impl Source {
    pub fn sql_name(&self, rank: Option<RankId>) -> Option<String> {
        Some(self.format.sql_name?.replace("{}", &rank.unwrap_or(0).to_string()))
    }

    pub fn has_format_of(&self, other: &Self) -> bool {
        self.format == other.format
    }

    pub fn is_event_database(&self) -> bool {
        self.format.has_events() && self.format.sql_name.is_some()
    }
}
