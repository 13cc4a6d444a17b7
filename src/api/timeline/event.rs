//! One event of the timeline, and where it leads.

use serde::{Deserialize, Serialize};

use crate::report::{Text, Value};

/// Names one event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EventKey {
    /// The global rank.
    pub rank: u32,
    /// The place of its lane among the rank's.
    pub lane: u32,
    /// Its place in that lane.
    pub index: u32,
}

/// An event and where it is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EventPlace {
    /// The event.
    pub key: EventKey,
    /// On the shared axis.
    pub start_us: f64,
    /// On the shared axis.
    pub end_us: f64,
}

/// All about one event.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EventDetail {
    /// Its name.
    pub name: String,
    /// Where it is.
    pub place: EventPlace,
    /// Labelled facts, with the call stack last.
    pub fields: Vec<(Text, Value)>,
    /// Launch arrows, each from a host call to the device work that it launched.
    pub arrows: Vec<(EventPlace, EventPlace)>,
    /// The events to go on to: its launch, what it launched, or what ended it.
    #[serde(default)]
    pub related: Vec<RelatedEvent>,
    /// The lines of the call stack that are the user's code, counted from 0.
    #[serde(default)]
    pub user_frames: Vec<usize>,
    /// For an idle gap, what ended it and why no sooner.
    #[serde(default)]
    pub explanation: Option<Text>,
    /// For an idle gap, what the host did meanwhile, longest first. The times add up to the gap.
    #[serde(default)]
    pub host_work: Vec<HostWork>,
}

/// An event that another leads to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RelatedEvent {
    /// How they are related, such as "Launched by".
    pub relation: Text,
    /// The telling part of its name.
    pub name: String,
    /// Where it is.
    pub place: EventPlace,
}

/// The host calls of one name during an idle gap.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HostWork {
    /// Their name, or a message for the time without a call and for the shorter ones together.
    pub name: Value,
    /// Their time within the gap.
    pub time_us: f64,
    /// Of the gap.
    pub share: f64,
    /// The innermost frame of the user's code around the longest of them, without its folders.
    pub frame: Option<String>,
    /// Where the longest is drawn.
    pub longest: Option<EventPlace>,
}

/// One of the events that a search matches.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SearchResult {
    /// Matches on the shown ranks.
    pub total: usize,
    /// The one asked for; `None` without matches.
    pub found: Option<EventPlace>,
}
