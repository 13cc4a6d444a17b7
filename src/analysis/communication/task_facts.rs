//! What one collective's sub-tasks say about who arrived when.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::analysis::intervals::Intervals;
use crate::model::{CommunicationTask, LinkKind, Nanos, Orchestration, Span, TaskKind};

/// Shorter waits are handshakes.
const HANDSHAKE: Nanos = 20_000;
/// Where links are not recorded, the copies within the chip that open an operation take no longer than this.
const OPENING_COPIES: Nanos = 100_000;
const MOST_ARRIVALS: usize = 8;
const MOST_STALLS: usize = 2;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct TaskFacts {
    /// The union of the waits on all planes.
    pub waiting: f64,
    /// The union of the transfers to other chips.
    pub moving: f64,
    /// Waits that began before any data moved, so for the peer to arrive. Latest first.
    pub arrivals: Vec<PeerWait>,
    /// The longest later waits. Their peer had arrived, or was itself held up.
    pub stalls: Vec<PeerWait>,
    /// The one peer of a point-to-point operation.
    pub only_peer: Option<u32>,
    /// How many members the group has at least.
    pub members: u32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct PeerWait {
    /// Its rank within the group.
    pub peer: Option<u32>,
    pub time: f64,
}

impl TaskFacts {
    /// `tasks` are in order of start.
    pub fn of(op: Span, orchestration: Option<Orchestration>, tasks: &[&CommunicationTask]) -> Option<Self> {
        let waits = waits_for_peers(orchestration, tasks);
        let waits = || waits.iter();
        waits().next()?;
        let first_data = first_data(tasks).unwrap_or(op.end);
        let (early, mut later): (Vec<&CommunicationTask>, Vec<_>) =
            waits().copied().partition(|task| task.span.start < first_data);
        // Waits on one plane follow each other, so a peer is as late as all the waiting up to its arrival.
        let waited: Intervals = early.iter().map(|task| task.span).collect();
        let mut arrivals: Vec<_> = early.iter().filter(|task| task.span.duration() >= HANDSHAKE).collect();
        let at_once =
            arrivals.iter().map(|task| task.span.end).min().map_or(0, |first_end| {
                arrivals.iter().filter(|task| task.span.start < first_end).count() as u32
            });
        arrivals.sort_by_key(|task| std::cmp::Reverse(task.span.end));
        later.sort_by_key(|task| std::cmp::Reverse(task.span.duration()));
        let arrival = |task: &&CommunicationTask| PeerWait {
            peer: task.peer,
            time: waited.total_within(Span::new(op.start, task.span.end)) as f64,
        };
        let stall =
            |task: &CommunicationTask| PeerWait { peer: task.peer, time: task.span.duration() as f64 };
        let peers = || waits().filter_map(|task| task.peer);
        Some(Self {
            waiting: waits().map(|task| task.span).collect::<Intervals>().total() as f64,
            moving: transfers(tasks).total() as f64,
            arrivals: arrivals.into_iter().take(MOST_ARRIVALS).map(arrival).collect(),
            stalls: later.into_iter().take(MOST_STALLS).map(stall).collect(),
            only_peer: peers().min().filter(|lowest| Some(*lowest) == peers().max()),
            members: peers().max().unwrap_or(at_once).saturating_add(1),
        })
    }
}

/// Leaves out the waits of one of the rank's streams for another. With AI CPU expansion the control stream has
/// one that lasts for the whole operation.
fn waits_for_peers<'a>(
    orchestration: Option<Orchestration>,
    tasks: &[&'a CommunicationTask],
) -> Vec<&'a CommunicationTask> {
    let (waits, copies): (Vec<&CommunicationTask>, Vec<_>) =
        tasks.iter().partition(|task| task.kind == TaskKind::Wait);
    let names_peers =
        tasks.iter().any(|task| task.peer.is_some() && (task.kind == TaskKind::Wait || leaves_chip(task)));
    // At Level 0 no wait names its peer, but no copy could follow a peer's arrival if the wait outlasted them all.
    let copying = copies.iter().map(|task| task.span).reduce(Span::hull);
    let is_control = |wait: Span| match copying {
        Some(copying) => wait.hull(copying) == wait,
        None => orchestration == Some(Orchestration::DeviceCpu),
    };
    waits.into_iter().filter(|wait| wait.peer.is_some() || !names_peers && !is_control(wait.span)).collect()
}

pub(super) fn transfers(tasks: &[&CommunicationTask]) -> Intervals {
    tasks.iter().filter(|task| leaves_chip(task)).map(|task| task.span).collect()
}

fn leaves_chip(task: &CommunicationTask) -> bool {
    task.kind != TaskKind::Wait && task.link.is_some_and(|link| link != LinkKind::OnChip)
}

/// When data first left the chip.
fn first_data(tasks: &[&CommunicationTask]) -> Option<Nanos> {
    let mut copied: Nanos = 0;
    let mut moves_data = |task: &CommunicationTask| {
        if task.kind != TaskKind::Wait && task.link.is_none() {
            copied = copied.saturating_add(task.span.duration());
        }
        leaves_chip(task) || copied > OPENING_COPIES
    };
    // Planes start their handshakes a few microseconds apart.
    tasks.iter().find(|task| moves_data(task)).map(|task| task.span.start.saturating_add(2_000))
}
