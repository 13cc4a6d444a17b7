//! Tells what each of NCCL's and RCCL's kernels does, from the calls of the library that led to its launch.

use crate::import::gpu::calls::is_call_of;
use crate::import::gpu::recording::{CollectiveArguments, Recording};
use crate::import::pytorch::collective_kind;
use crate::model::{CallId, CollectiveKind, StrId, Strings};

/// What NCCL notes of one call. The bytes of an all-gather or a reduce-scatter are one rank's shard.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(in crate::import) struct Message {
    pub communicator: Option<u64>,
    pub bytes: Option<u64>,
}

#[derive(Clone, Copy)]
pub(super) enum Role {
    GroupStart,
    GroupEnd,
    Operation(CollectiveKind),
}

type Operation = (StrId, CollectiveKind, Message);

pub(super) fn is_call(name: &str) -> bool {
    is_call_of("nccl", name)
}

pub(super) fn role(name: &str) -> Option<Role> {
    match name {
        "ncclGroupStart" => Some(Role::GroupStart),
        "ncclGroupEnd" => Some(Role::GroupEnd),
        _ if is_call(name) => collective_kind(name).map(Role::Operation),
        _ => None,
    }
}

/// The same on every member.
pub(super) fn group_key(communicator: u64) -> String {
    format!("{communicator:016x}")
}

/// An operation launches its own kernel, unless it is in a group: then the group's end launches one for all.
/// With `has_siblings`, a group may hold the calls for several devices, so its bytes are no one kernel's.
pub(super) fn describe(
    mut calls: Vec<(CallId, Role, Message)>,
    has_siblings: bool,
    recording: &mut Recording,
    strings: &mut Strings,
) {
    let Recording { host, collectives, collective_calls, .. } = recording;
    calls.sort_by_key(|&(call, ..)| (host.thread(call), host.span(call).start));
    for thread in calls.chunk_by(|one, next| host.thread(one.0) == host.thread(next.0)) {
        let (mut depth, mut pending) = (0_usize, Vec::new());
        for &(call, role, message) in thread {
            match role {
                Role::GroupStart => depth += 1,
                Role::GroupEnd => depth = depth.saturating_sub(1),
                Role::Operation(kind) => pending.push((host.get(call).name, kind, message)),
            }
            if depth == 0 && !pending.is_empty() {
                let all = together(&pending, strings);
                let bytes = all.bytes.filter(|_| !has_siblings || pending.len() == 1);
                collective_calls.insert(call, collectives.len() as u32);
                collectives.push(CollectiveArguments { bytes, ..all });
                pending.clear();
            }
        }
    }
}

/// Sends mixed with receives stay unnamed: the range around them may say that they are an all-to-all.
fn together(operations: &[Operation], strings: &mut Strings) -> CollectiveArguments {
    let (name, _, Message { communicator, .. }) = operations[0];
    if operations.iter().any(|(.., message)| message.communicator != communicator) {
        return CollectiveArguments::default();
    }
    let bytes = |receives: bool| {
        let mut side =
            operations.iter().filter(|(_, kind, _)| (*kind == CollectiveKind::Receive) == receives);
        side.try_fold(0, |sum: u64, (.., message)| sum.checked_add(message.bytes?))
    };
    CollectiveArguments {
        name: operations.iter().all(|operation| operation.0 == name).then_some(name),
        group_name: communicator.map(|id| strings.intern(&group_key(id))),
        bytes: bytes(false).zip(bytes(true)).map(|(sent, received)| sent.max(received)),
        ..CollectiveArguments::default()
    }
}
