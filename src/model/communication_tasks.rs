//! The waits and transfers inside collectives. They outnumber kernels, so what they share is stored once.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Distinct, RowId, Span, row_id};

row_id!(CollectiveId);
row_id!(DetailId);

/// A wait or a transfer inside a collective.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CommunicationTask {
    pub collective: CollectiveId,
    pub span: Span,
    pub kind: TaskKind,
    pub plane: Option<u32>,
    /// The other end, as a rank local to the group.
    pub peer: Option<u32>,
    pub link: Option<LinkKind>,
    pub bytes: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TaskKind {
    Wait,
    Copy,
    Reduce,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub(crate) enum LinkKind {
    OnChip,
    Hccs,
    Pcie,
    /// HCCS through a switch, as between the dies of an A3 server.
    SwitchedHccs,
    Sio,
    Rdma,
    Other,
}

/// The kind, plane, peer, link and size.
type Detail = (TaskKind, Option<u32>, Option<u32>, Option<LinkKind>, Option<u64>);

/// By collective, then by plane and time.
#[derive(Clone, Debug, Default)]
pub(crate) struct CommunicationTasks {
    rows: Vec<(CollectiveId, Span, DetailId)>,
    details: Distinct<DetailId, Detail>,
}

impl CommunicationTasks {
    pub fn reserve(&mut self, count: usize) {
        self.rows.reserve_exact(count);
    }

    pub fn push(&mut self, task: CommunicationTask) {
        let detail = self.details.intern((task.kind, task.plane, task.peer, task.link, task.bytes));
        self.rows.push((task.collective, task.span, detail));
    }

    /// Gives the tasks of collective `n` to `ids[n]`.
    pub fn renumber(&mut self, ids: &[CollectiveId]) {
        self.rows.iter_mut().for_each(|row| row.0 = ids[row.0.index()]);
        self.rows.sort_by_key(|row| row.0);
    }

    pub fn get(&self, index: usize) -> CommunicationTask {
        let (collective, span, detail) = self.rows[index];
        let (kind, plane, peer, link, bytes) = self.details[detail];
        CommunicationTask { collective, span, kind, plane, peer, link, bytes }
    }

    pub fn iter(&self) -> impl Iterator<Item = CommunicationTask> + '_ {
        (0..self.rows.len()).map(|index| self.get(index))
    }

    pub fn of(&self, collective: CollectiveId) -> impl Iterator<Item = CommunicationTask> + '_ {
        let first = self.rows.partition_point(|row| row.0 < collective);
        let count = self.rows[first..].iter().take_while(|row| row.0 == collective).count();
        (first..first + count).map(|index| self.get(index))
    }
}
