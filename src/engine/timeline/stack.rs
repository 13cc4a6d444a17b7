//! The whole call stack of a host call, out to the user's script.

use crate::analysis::operators::{LaunchSite, is_users};
use crate::model::{CallId, CallKind, Rank, Span};

pub(super) struct Stack<'a> {
    /// The operators and then the frames, each innermost first.
    pub lines: Vec<&'a str>,
    /// The places of the user's frames among them.
    pub user_frames: Vec<usize>,
    /// The call belongs to the backward pass, and the frames are those of its forward operator.
    pub is_of_forward: bool,
}

impl<'a> Stack<'a> {
    pub fn of(rank: &'a Rank, call: CallId) -> Self {
        let host = &rank.host;
        let mut frames = LaunchSite::of_call(rank, call).into_frames();
        let is_of_forward =
            !frames.is_empty() && host.lineage(call).any(|id| rank.forward_calls.contains_key(&id));
        if frames.is_empty() && host.lineage(call).any(|id| rank.is_backward(id)) {
            frames =
                backward_caller(rank, call).map_or(frames, |it| LaunchSite::of_call(rank, it).into_frames());
        }
        let operators =
            host.ancestry(call).filter(|(_, it)| matches!(it.kind, CallKind::Operator | CallKind::Optimizer));
        let mut lines: Vec<&str> = operators.map(|(_, operator)| &rank.strings[operator.name]).collect();
        let users = (lines.len()..).zip(&frames).filter(|(_, frame)| is_users(frame));
        let user_frames = users.map(|(place, _)| place).collect();
        lines.extend(frames);
        Self { lines, user_frames, is_of_forward }
    }

    /// The innermost.
    pub fn user_frame(&self) -> Option<&'a str> {
        self.user_frames.first().map(|&place| self.lines[place])
    }
}

/// Autograd's own thread has no frames. The frame that started it waits on the thread of the forward pass.
fn backward_caller(rank: &Rank, call: CallId) -> Option<CallId> {
    let host = &rank.host;
    let thread = host.thread(*rank.forward_calls.values().next()?);
    let around = host.during(Span::lasting(host.span(call).start, 1));
    let frames = around.filter(|(_, it)| it.thread == thread && it.kind == CallKind::PythonFrame);
    frames.max_by_key(|(_, frame)| frame.start).map(|(id, _)| id)
}
