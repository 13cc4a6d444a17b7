//! The colours, each with one meaning on every view. `styles/00-base.css` gives their values.

use slowstep::report::{PathPart, Phase};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hue {
    Computing,
    Communication,
    /// The part of communication in which data moves.
    Transfer,
    /// The part of communication in which a rank waits for another.
    Waiting,
    Copy,
    Idle,
    /// Idle before a step's first kernel.
    Preparing,
    /// Time that happens once, warm-up steps included.
    OneOff,
    Host,
    /// The time that a launched task takes to start.
    Launch,
    /// On the timeline: a module, a frame of the user's code, and one of a library.
    Module,
    Python,
    Library,
    Train,
    Prefill,
    Decode,
    Mixed,
    /// At fault. Always with a word or a mark, never by colour alone.
    Fault,
    Ink,
    Muted,
    Line,
    /// Lettering on the hues that are the same in both themes.
    Black,
    White,
    Surface,
}

impl Hue {
    pub(super) const COUNT: usize = Self::Surface as usize + 1;

    pub(crate) fn of_phase(phase: Phase) -> Self {
        match phase {
            Phase::WarmUp => Self::OneOff,
            Phase::Train => Self::Train,
            Phase::Prefill => Self::Prefill,
            Phase::Decode => Self::Decode,
            Phase::Mixed => Self::Mixed,
            _ => Self::Muted,
        }
    }

    pub(crate) fn of_path(part: PathPart) -> Self {
        match part {
            PathPart::Host => Self::Host,
            PathPart::Launch => Self::Launch,
            PathPart::Compute => Self::Computing,
            PathPart::Communication => Self::Communication,
            PathPart::Copy => Self::Copy,
        }
    }

    pub(super) fn variable(self) -> &'static str {
        match self {
            Self::Computing => "--computing",
            Self::Communication => "--communication",
            Self::Waiting => "--waiting",
            Self::Transfer => "--transfer",
            Self::Copy => "--copy",
            Self::Idle => "--idle",
            Self::Preparing => "--preparing",
            Self::OneOff => "--one-off",
            Self::Host => "--host",
            Self::Launch => "--launch",
            Self::Module => "--module",
            Self::Python => "--python",
            Self::Library => "--library",
            Self::Train => "--train",
            Self::Prefill => "--prefill",
            Self::Decode => "--decode",
            Self::Mixed => "--mixed",
            Self::Fault => "--fault",
            Self::Ink => "--ink",
            Self::Muted => "--muted",
            Self::Line => "--line",
            Self::Black => "--black",
            Self::White => "--white",
            Self::Surface => "--surface",
        }
    }

    /// What text on this colour is written in.
    pub(crate) fn lettering(self) -> Self {
        match self {
            Self::Communication | Self::Waiting | Self::Copy | Self::Host => Self::Black,
            Self::Transfer | Self::Launch => Self::White,
            Self::Idle | Self::Preparing | Self::Library => Self::Ink,
            _ => Self::Surface,
        }
    }

    pub(crate) fn css(self) -> String {
        format!("var({})", self.variable())
    }
}
