//! Follows a kernel back to the framework operator and the user's code that launched it.

use super::Author;
use crate::model::{CallId, CallKind, HostCall, KernelId, Rank, RowId};

const MOST_FRAMES: usize = 16;

#[derive(Debug, Default)]
pub(crate) struct LaunchSite<'a> {
    pub framework_op: Option<&'a str>,
    /// Innermost first.
    pub frames: Vec<&'a str>,
}

impl<'a> LaunchSite<'a> {
    pub fn of(rank: &'a Rank, kernel: KernelId) -> Self {
        let (launch, call) =
            (rank.kernels.launch[kernel.index()], rank.kernels.operator_call[kernel.index()]);
        call.or(launch).map_or_else(Self::default, |start| Self::of_call(rank, start))
    }

    pub fn of_call(rank: &'a Rank, start: CallId) -> Self {
        let operator = rank.host.ancestry(start).find(|(_, call)| call.kind == CallKind::Operator);
        // The backward pass runs under no Python frame; the line to change is that of its forward operator.
        let forward = rank.host.ancestry(start).find_map(|(call, _)| rank.forward_calls.get(&call));
        let frames = frames(rank, forward.copied().unwrap_or(start));
        Self { framework_op: operator.map(|(_, call)| &rank.strings[call.name]), frames }
    }

    /// One frame a line, from the innermost.
    pub fn stack(&self) -> Option<String> {
        (!self.frames.is_empty()).then(|| self.frames[..self.frames.len().min(MOST_FRAMES)].join("\n"))
    }

    /// As [`Self::stack`], without the libraries' frames unless there are no others.
    pub fn user_stack(mut self) -> Option<String> {
        if self.frames.iter().any(is_users) {
            self.frames.retain(is_users);
        }
        self.stack()
    }

    /// All of them, from the innermost.
    pub fn into_frames(self) -> Vec<&'a str> {
        self.frames
    }

    /// The innermost frame outside the framework.
    pub fn user_frame(&self) -> Option<&'a str> {
        self.frames.iter().copied().find(is_users).or(self.frames.first().copied())
    }
}

/// A model library's frame counts, unless its path shows that it is installed and not the user's to change.
pub(crate) fn is_users(frame: &&str) -> bool {
    Author::of(frame) != Author::Framework && !frame.contains("/lib/python")
}

/// The recorded stack, or the Python frames and modules around the call, whichever is nearer to it.
fn frames(rank: &Rank, start: CallId) -> Vec<&str> {
    let ancestry = || rank.host.callers(start).map(|(_, call)| call);
    let nearest = ancestry().find(|call| call.stack.is_some() || call.kind == CallKind::PythonFrame);
    match nearest.filter(|call| call.kind != CallKind::Step).and_then(|call| call.stack) {
        Some(stack) => rank.strings[stack].lines().map(str::trim).filter(|frame| !frame.is_empty()).collect(),
        None => ancestry()
            .filter(|call| matches!(call.kind, CallKind::PythonFrame | CallKind::Module))
            .map(|call| &rank.strings[call.name])
            .collect(),
    }
}

/// The classes of the modules, and the named ranges, around a kernel's launch or around its forward operator.
pub(crate) fn modules_of(rank: &Rank, kernel: KernelId) -> Vec<&str> {
    let Some(launch) = rank.kernels.launch[kernel.index()] else { return Vec::new() };
    let forward = rank.host.ancestry(launch).find_map(|(call, _)| rank.forward_calls.get(&call).copied());
    let name = |call: HostCall| match call.kind {
        CallKind::Module => {
            let instance = rank.strings[call.name].trim_start_matches("nn.Module: ");
            Some(
                instance
                    .rsplit_once('_')
                    .filter(|(_, nth)| nth.parse::<u32>().is_ok())
                    .map_or(instance, |it| it.0),
            )
        }
        CallKind::Annotation | CallKind::Optimizer => Some(&rank.strings[call.name]),
        _ => None,
    };
    let mut names: Vec<&str> =
        rank.host.ancestry(forward.unwrap_or(launch)).filter_map(|(_, call)| name(call)).collect();
    names.sort_unstable();
    names.dedup();
    names
}
