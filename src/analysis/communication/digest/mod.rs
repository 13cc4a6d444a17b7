//! What is kept of one rank's communication once its events are dropped.

mod build;

use std::mem::take;
use std::ops::Range;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::names::Names;
use super::own_group::OwnGroup;
use super::task_facts::TaskFacts;
use super::work::Work;
use crate::model::{
    Carrier, CollectiveKind, DataType, LinkTotal, Orchestration, RowId, StepId, StoredTimes, StreamId,
    Traffic,
};
use crate::text::Holds;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct CommunicationDigest {
    /// The last one, without a key, holds the operations that name no group.
    pub groups: Vec<OwnGroup>,
    /// By start.
    pub ops: Vec<Op>,
    pub links: Arc<Vec<LinkTotal>>,
    pub totals: Vec<Total>,
    pub stage: Option<u32>,
    /// `None` until the rank's kernels are read.
    pub work: Option<Work>,
    #[schemars(extend("x-holds" = Holds::Name))]
    names: Arc<Names>,
    #[schemars(extend("x-holds" = Holds::Name))]
    types: Vec<String>,
    traffic: Vec<Traffic>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Op {
    name: u32,
    op_type: u32,
    traffic: Range<u32>,
    pub kind: CollectiveKind,
    /// An index into the digest's groups.
    pub group: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<StepId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start: Option<f64>,
    pub duration: f64,
    /// The tensor's size.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub payload: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dtype: Option<DataType>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stream: Option<StreamId>,
    /// Boxed like `tasks`, since a GPU job has neither and can have a million operations.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stored: Option<Box<StoredTimes>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retried: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub relayed: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub orchestration: Option<Orchestration>,
    pub carrier: Carrier,
    /// `None` until the rank's kernels are read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overlap: Option<Overlap>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tasks: Option<Box<TaskFacts>>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Overlap {
    /// The operation's time during which another kernel ran, or the host went on feeding the device.
    pub hidden: f64,
    /// Its last stretch, in which none did.
    #[serde(default)]
    pub uncovered_end: f64,
    /// A kernel starts as soon as it ends.
    #[serde(default)]
    pub resumes: bool,
    /// The share of its transfers that ran beside kernels that read much memory.
    pub beside_heavy: f32,
}

/// A type of operation from an input that has totals and no events.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Total {
    #[schemars(extend("x-holds" = Holds::Name))]
    pub op_type: String,
    pub count: u64,
    pub time: f64,
    pub shortest: Option<f64>,
    pub longest: Option<f64>,
    pub filed_as_compute: bool,
}

impl Op {
    pub fn is_retried_or_relayed(&self) -> bool {
        self.retried == Some(true) || self.relayed == Some(true)
    }

    pub fn end(&self) -> Option<f64> {
        Some(self.start? + self.duration)
    }
}

impl CommunicationDigest {
    pub fn name(&self, op: &Op) -> &str {
        self.names.get(op.name).unwrap_or_default()
    }

    pub fn op_type(&self, op: &Op) -> &str {
        &self.types[op.op_type as usize]
    }

    pub fn traffic(&self, op: &Op) -> &[Traffic] {
        &self.traffic[op.traffic.start as usize..op.traffic.end as usize]
    }

    /// Keeps the operations whose entry in `steps` is at most `last`. That is `share` of the steps, and where those
    /// were found, the operations take their numbers.
    pub fn shorten(&mut self, steps: &[Option<StepId>], last: StepId, (share, are_found): (f64, bool)) {
        let is_kept = |step: Option<StepId>| step.is_some_and(|step| step <= last);
        let old = Self { names: take(&mut self.names), traffic: take(&mut self.traffic), ..Self::default() };
        for (op, &step) in take(&mut self.ops).into_iter().zip(steps).filter(|(_, step)| is_kept(**step)) {
            let (name, first) =
                (Arc::make_mut(&mut self.names).push(old.name(&op)), self.traffic.len() as u32);
            self.traffic.extend(old.traffic(&op));
            self.ops.push(Op { name, step, traffic: first..self.traffic.len() as u32, ..op });
        }
        Arc::make_mut(&mut self.links).retain(|link| are_found || link.step <= Some(last));
        self.work.iter_mut().for_each(|work| work.scale(share));
    }

    /// The members of a group name its operations alike, so one list can serve them all.
    pub fn share_names(&mut self, other: &Self) {
        if self.names == other.names {
            self.names = other.names.clone();
        }
    }

    /// Leaves the groups and the totals.
    pub fn drop_operations(&mut self) {
        (self.ops, self.names, self.traffic, self.links) = Default::default();
    }

    /// Every index leads somewhere.
    pub fn is_sound(&self) -> bool {
        let is_sound = |op: &Op| {
            self.names.get(op.name).is_some()
                && (op.op_type as usize) < self.types.len()
                && (op.group as usize) < self.groups.len()
                && self.traffic.get(op.traffic.start as usize..op.traffic.end as usize).is_some()
                && op.duration >= 0.0
        };
        let has_group = |link: &LinkTotal| link.group.map_or(0, RowId::index) < self.groups.len();
        self.ops.iter().all(is_sound) && self.links.iter().all(has_group)
    }
}
