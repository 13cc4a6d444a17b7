//! Follows a kernel back to the framework operator and the user's code that launched it.

use crate::model::{CallId, CallKind, KernelId, Rank, RowId};

const MOST_FRAMES: usize = 16;
/// Parts of a frame that mark it as a library's, not the user's.
const LIBRARY_MARKS: [&str; 7] =
    ["torch/", "torch_npu/", "<built-in", "nn.Module:", "/lib/python", "contextlib.py", "threading.py"];

#[derive(Debug, Default)]
pub(crate) struct LaunchSite<'a> {
    pub framework_op: Option<&'a str>,
    /// Innermost first.
    frames: Vec<&'a str>,
}

impl<'a> LaunchSite<'a> {
    pub fn of(rank: &'a Rank, kernel: KernelId) -> Self {
        let (launch, call) =
            (rank.kernels.launch[kernel.index()], rank.kernels.operator_call[kernel.index()]);
        let Some(start) = call.or(launch) else { return Self::default() };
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

    /// The innermost frame outside the framework.
    pub fn user_frame(&self) -> Option<&'a str> {
        let is_users = |frame: &&str| !LIBRARY_MARKS.iter().any(|mark| frame.contains(mark));
        self.frames.iter().copied().find(is_users).or(self.frames.first().copied())
    }
}

/// A recorded stack, or else the Python frames and modules around the call.
fn frames(rank: &Rank, start: CallId) -> Vec<&str> {
    let ancestry = || rank.host.ancestry(start).map(|(_, call)| call);
    match ancestry().find_map(|call| call.stack) {
        Some(stack) => rank.strings[stack].lines().map(str::trim).filter(|frame| !frame.is_empty()).collect(),
        None => ancestry()
            .filter(|call| matches!(call.kind, CallKind::PythonFrame | CallKind::Module))
            .map(|call| &rank.strings[call.name])
            .collect(),
    }
}
