//! A rank's steps: where each begins and ends, its phase, and the time that happens only once.

mod bounds;
mod contents;
mod cut;
mod edges;
mod frameworks;
mod inference;
mod kernel_roles;
mod phases;
mod recorded;
pub(super) mod repetition;
mod stalls;
mod steady;
pub(crate) mod summary;
mod unmarked;
mod warm_up;

use std::ops::Deref;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::cut::{Cut, named_ranges};
pub(crate) use self::stalls::Stalls;
use super::activity::Activity;
use crate::finding::{OneOffKind, Phase};
use crate::model::{Breakdown, Nanos, Rank, Span, StepId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct StepFacts {
    /// `None` for a capture without steps, which is one window.
    pub id: Option<StepId>,
    /// The step's device time. `None` when only its totals are known, or when it has no device work.
    pub span: Option<Span>,
    pub breakdown: Breakdown,
    /// Idle time just before the span. Unlike `preparing`, it leaves out time in which the host had
    /// started this step while the device was still busy with the one before.
    pub lead_in: Nanos,
    /// The breakdown is the input's own, not recomputed from events.
    pub delivered: bool,
    /// The end of the span that lies outside a server's own range, in which it samples and schedules.
    pub between: Nanos,
    /// The idle time that no fix could win: the profiler's stalls, and loading that happens once.
    pub stalled: Nanos,
    pub label: Label,
}

/// What a step did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Label {
    pub phase: Phase,
    /// Whether it was replayed from graphs. `None` in a capture without graphs.
    pub graph: Option<bool>,
    /// Requests.
    pub batch: Option<u32>,
    pub tokens: Option<u32>,
}

/// What the steps are taken from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) enum Source {
    Profiler,
    Vllm,
    Sglang,
    /// Ranges or Python frames whose name says that they are a step.
    Named,
    Optimizer,
    Sampling,
    Repetition,
    /// The user's choice of a named range.
    Range,
    /// The user's choice of a stretch of time.
    Stretch,
    /// Nothing marks a step, and nothing repeats.
    #[default]
    None,
}

/// Time that a longer run would not repeat.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct OneOff {
    pub kind: OneOffKind,
    pub time: Nanos,
    /// The warm-up steps that it consists of, if any.
    pub steps: Vec<StepId>,
}

/// Dereferences to the profiler's own accounting, in which every device event counts.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Steps {
    recorded: Vec<StepFacts>,
    /// `None` where they are the recorded ones.
    steady: Option<Vec<StepFacts>>,
    pub source: Source,
    pub one_offs: Vec<OneOff>,
    /// The capture's later steps were dropped to keep digests small.
    pub are_shortened: bool,
}

impl Steps {
    /// With a `cut`, its windows stand in for the steps.
    pub fn of(rank: &Rank, activity: &Activity, cut: Option<&Cut>) -> Self {
        let recorded = recorded::steps_of(rank, activity);
        let steady::Steady { mut steps, source, mut one_offs } = steady::find(rank, activity, &recorded, cut);
        phases::label(rank, &mut steps);
        if cut.is_some() {
            // A window of the user's choice need not hold one pass of the model.
            steps.iter_mut().for_each(|step| (step.label.batch, step.label.tokens) = (None, None));
        } else {
            one_offs.extend(edges::remove_waits_for_requests(rank, activity, &mut steps));
        }
        let stalls = Stalls::of(rank, activity, &steps);
        if cut.is_none() {
            one_offs.extend(warm_up::mark(
                source,
                &stalls,
                frameworks::named_warm_up(rank, activity),
                &mut steps,
            ));
        }
        one_offs.extend(stalls.charge(rank, &mut steps));
        let is_same =
            |(own, recorded): (&StepFacts, &StepFacts)| *own == StepFacts { label: own.label, ..*recorded };
        if steps.len() == recorded.len() && steps.iter().zip(&recorded).all(is_same) {
            return Self { recorded: steps, steady: None, source, one_offs, are_shortened: false };
        }
        Self { recorded, steady: Some(steps), source, one_offs, are_shortened: false }
    }

    /// Steps that were found become the recorded ones, as the profiler's accounting knows only the whole capture.
    pub fn shorten(&mut self, last: StepId) {
        if let Some(found) = self.steady.take_if(|_| !matches!(self.source, Source::Profiler | Source::None))
        {
            self.recorded = found;
        }
        for steps in [&mut self.recorded].into_iter().chain(&mut self.steady) {
            steps.retain(|step| step.id <= Some(last));
        }
        self.one_offs.retain(|one_off| one_off.steps.iter().all(|&step| step <= last));
        self.are_shortened = true;
    }

    /// Each step with the work that it launched and the host's time before that, and without the capture's edges.
    pub fn steady(&self) -> &[StepFacts] {
        self.steady.as_deref().unwrap_or(&self.recorded)
    }

    pub fn are_steady_as_recorded(&self) -> bool {
        self.steady.is_none()
    }

    /// The profiler did not number them, so their ids hold for this rank alone.
    pub fn are_found(&self) -> bool {
        !matches!(self.source, Source::Profiler | Source::None)
    }

    /// The steps that a user can pick by number.
    pub fn listed(&self) -> &[StepFacts] {
        if self.are_found() { self.steady() } else { &self.recorded }
    }

    /// The steady step that is running at `time`.
    pub fn at(&self, time: Nanos) -> Option<&StepFacts> {
        let steps = self.steady();
        let started = steps.partition_point(|step| step.window().is_none_or(|window| window.start <= time));
        steps[..started].last().filter(|step| step.window().is_some_and(|window| window.contains(time)))
    }
}

impl Deref for Steps {
    type Target = [StepFacts];

    fn deref(&self) -> &[StepFacts] {
        &self.recorded
    }
}

impl StepFacts {
    pub fn is_sound(&self) -> bool {
        let Breakdown { computing, exposed_communication, exposed_copy, free, .. } = self.breakdown;
        let times = [computing, exposed_communication, exposed_copy, free, self.lead_in, self.stalled];
        times.iter().all(|&time| time >= 0) && self.span.is_none_or(|span| span.start <= span.end)
    }

    /// The time that impacts are shares of.
    pub fn wall(&self) -> Nanos {
        self.breakdown.span().saturating_add(self.lead_in)
    }

    /// The idle time that a fix could win.
    pub fn idle(&self) -> Nanos {
        self.breakdown.free.saturating_add(self.lead_in).saturating_sub(self.stalled).max(0)
    }

    /// The span with its lead-in.
    pub fn window(&self) -> Option<Span> {
        self.span.map(|span| Span::new(span.start.saturating_sub(self.lead_in), span.end))
    }

    /// The same step over another window. `None` if the device did nothing in it.
    fn over(self, window: Span, activity: &Activity) -> Option<Self> {
        let span = Span::new(activity.busy.within(window).next()?.start, window.end);
        let (breakdown, lead_in) = (activity.breakdown(span), span.start.saturating_sub(window.start));
        Some(Self { span: Some(span), breakdown, lead_in, delivered: false, ..self })
    }
}

impl OneOff {
    fn outside_steps(kind: OneOffKind, time: Nanos) -> Option<Self> {
        (time > 0).then_some(Self { kind, time, steps: Vec::new() })
    }
}
