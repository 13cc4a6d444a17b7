//! What a snapshot says of one device.

use super::frames::StackId;
use crate::model::total_bytes;

#[derive(Default)]
pub(super) struct Device {
    pub entries: Vec<Entry>,
    /// At the end.
    pub segments: Vec<Segment>,
    /// The blocks in use at the end.
    pub blocks: Vec<Entry>,
}

pub(super) struct Segment {
    pub bytes: u64,
    pub allocated: u64,
    pub is_expandable: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub action: Action,
    /// Of a failed request, the device's free bytes.
    pub address: Option<i64>,
    pub bytes: u64,
    pub time_us: Option<i64>,
    pub stack: Option<StackId>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Action {
    Allocate,
    Free,
    Reserve,
    Release,
    Fail,
}

/// The end of a `record_function` range.
pub(super) struct Mark {
    pub name: String,
    pub device: Option<u32>,
    pub time_us: i64,
}

impl Device {
    pub fn reserved(&self) -> u64 {
        total_bytes(self.segments.iter().map(|segment| segment.bytes))
    }
}

impl Action {
    /// A block stops counting as allocated when its release is requested, as in `torch.cuda.memory_allocated()`.
    pub fn of(word: &str) -> Option<Self> {
        Some(match word {
            "alloc" | "active_allocated" => Self::Allocate,
            "free_requested" | "free" => Self::Free,
            "segment_alloc" | "segment_map" => Self::Reserve,
            "segment_free" | "segment_unmap" => Self::Release,
            "oom" => Self::Fail,
            _ => return None,
        })
    }
}
