//! Turns HCCL's sub-tasks into waits and transfers.

use crate::model::{CollectiveId, CollectiveKind, CommunicationTask, LinkKind, Rank, RowId, Span, TaskKind};

/// A sub-task as the profile lists it.
#[derive(Clone, Copy, Debug)]
pub(super) struct SubTask {
    pub collective: CollectiveId,
    pub span: Span,
    pub role: Role,
    pub plane: Option<u32>,
    pub own_rank: Option<u32>,
    pub peer: Option<u32>,
    pub link: Option<LinkKind>,
    pub bytes: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Wait,
    Copy,
    Reduce,
    /// Only rings the network card's doorbell: the transfer's time is in the tasks that follow.
    RdmaPayload,
    Signal,
}

impl Role {
    pub fn of(task_type: &str, rdma_type: Option<&str>) -> Option<Self> {
        Some(match task_type {
            "Notify_Wait" | "Notify Wait" | "NOTIFY_WAIT" => Self::Wait,
            "Memcpy" | "SDMA" => Self::Copy,
            "Reduce_Inline" | "Reduce Inline" => Self::Reduce,
            "RDMASend" if rdma_type == Some("RDMA_SEND_PAYLOAD") => Self::RdmaPayload,
            "" | "N/A" => return None,
            _ => Self::Signal,
        })
    }
}

pub(super) fn add_tasks(mut tasks: Vec<SubTask>, rank: &mut Rank) {
    let communication = &mut rank.communication;
    tasks.sort_by_key(|task| (task.collective, task.plane, task.span));
    for plane in tasks.chunk_by(|a, b| (a.collective, a.plane) == (b.collective, b.plane)) {
        let op = &communication.collectives[plane[0].collective.index()];
        if let Some(group) = op.group.map(|id| &mut communication.groups[id.index()]) {
            group.local_rank = group.local_rank.or(plane[0].own_rank);
        }
        let one_way = matches!(op.kind, CollectiveKind::Send | CollectiveKind::Receive);
        let mut rest = plane;
        while let Some(first) = rest.first() {
            let payloads = rest.iter().take_while(|task| task.role == Role::RdmaPayload).count();
            // The handshake that follows a payload ends when the data has landed.
            let length = if payloads == 0 { 1 } else { payloads + if one_way { 2 } else { 4 } };
            let Some((run, after)) = rest.split_at_checked(length) else {
                rank.repairs.add("unfinished-transfer", 1);
                break;
            };
            rest = after;
            let (kind, link) = match first.role {
                Role::Wait => (TaskKind::Wait, None),
                Role::Copy => (TaskKind::Copy, first.link),
                Role::Reduce => (TaskKind::Reduce, first.link),
                Role::RdmaPayload => (TaskKind::Copy, Some(LinkKind::Rdma)),
                Role::Signal => continue,
            };
            let sizes = run.iter().take(payloads.max(1)).filter_map(|task| task.bytes);
            communication.tasks.push(CommunicationTask {
                collective: first.collective,
                span: first.span.hull(run[length - 1].span),
                kind,
                plane: first.plane,
                peer: first.peer,
                link,
                bytes: sizes.reduce(u64::saturating_add).filter(|_| kind != TaskKind::Wait),
            });
        }
    }
}
