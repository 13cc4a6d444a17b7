//! The device's work in each selected step, in order.

use std::iter::Peekable;

use super::sites::{Site, Sites};
use crate::analysis::intervals::Intervals;
use crate::analysis::rank_facts::RankFacts;
use crate::analysis::steps::StepFacts;
use crate::model::{CallId, KernelId, KernelSpec, Nanos, OpKind, Operator, Rank, RowId, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Work {
    Kernel(KernelId),
    /// With its place in the rank's list.
    Collective(u32),
    Copy(u32),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Task {
    pub work: Work,
    pub site: Site,
    /// A kernel's duration. Of other work, only the part that nothing hides.
    pub time: Nanos,
}

impl Work {
    pub fn span(self, rank: &Rank) -> Span {
        match self {
            Self::Kernel(kernel) => rank.kernels.span(kernel.index()),
            Self::Collective(at) => {
                rank.communication.collectives[at as usize].span().unwrap_or(Span::new(0, 0))
            }
            Self::Copy(at) => rank.copies[at as usize].span,
        }
    }

    pub fn launch(self, rank: &Rank) -> Option<CallId> {
        match self {
            Self::Kernel(kernel) => rank.kernels.launch[kernel.index()],
            Self::Collective(at) => rank.communication.collectives[at as usize].launch,
            Self::Copy(at) => rank.copies[at as usize].launch,
        }
    }

    pub fn spec(self, rank: &Rank) -> Option<&KernelSpec> {
        let Self::Kernel(kernel) = self else { return None };
        Some(rank.spec_of(kernel))
    }

    pub fn operator(self, rank: &Rank) -> Option<&Operator> {
        Some(&rank.operators[self.spec(rank)?.operator])
    }

    /// Its turn. A collective that runs beside kernels costs time at its end, so it stands there.
    pub fn moment(self, rank: &Rank) -> Nanos {
        let span = self.span(rank);
        if matches!(self, Self::Collective(_)) {
            span.end.saturating_sub(1).max(span.start)
        } else {
            span.start
        }
    }
}

/// Hands out the selected work a step at a time, so that a long capture is never held at once.
pub(super) struct Steps<'a> {
    facts: &'a RankFacts,
    /// The stretches into which the steps' starts cut all time.
    stretches: std::vec::IntoIter<Span>,
    kernels: Peekable<Box<dyn Iterator<Item = usize> + 'a>>,
    others: Peekable<std::vec::IntoIter<(Work, Nanos)>>,
}

impl<'a> Steps<'a> {
    pub fn of(facts: &'a RankFacts) -> Self {
        let mut cuts: Vec<Nanos> =
            facts.steps.iter().filter_map(StepFacts::window).map(|step| step.start).collect();
        cuts.sort_unstable();
        let cuts: Vec<Nanos> =
            [Nanos::MIN].into_iter().chain(cuts.into_iter().skip(1)).chain([Nanos::MAX]).collect();
        let stretches: Vec<Span> = cuts.windows(2).map(|pair| Span::new(pair[0], pair[1])).collect();
        let kernels: Box<dyn Iterator<Item = usize>> = Box::new(facts.kernel_runs().flatten());
        Self {
            facts,
            stretches: stretches.into_iter(),
            kernels: kernels.peekable(),
            others: others(facts).into_iter().peekable(),
        }
    }

    pub fn next(&mut self, sites: &mut Sites) -> Option<(Span, Vec<Task>)> {
        let (facts, stretch, mut tasks) = (self.facts, self.stretches.next()?, Vec::new());
        let rank = &*facts.rank;
        let mut add = |work: Work, time| tasks.push(Task { work, time, site: sites.of(work.launch(rank)) });
        loop {
            let kernel = self.kernels.next_if(|&kernel| rank.kernels.start[kernel] < stretch.end);
            let until = kernel.map_or(stretch.end, |kernel| rank.kernels.start[kernel]);
            while let Some((work, time)) = self.others.next_if(|(work, _)| work.moment(rank) < until) {
                add(work, time);
            }
            let Some(kernel) = kernel.map(KernelId::from_index) else { break };
            let (stats, duration) = (facts.operators(), rank.kernels.duration[kernel.index()]);
            let row = stats.row_of(rank.kernels.spec[kernel.index()]);
            // Such a task lasts as long as the kernels that it drives.
            let only_drives = row.is_some_and(|row| row.kind == OpKind::Scheduler);
            add(Work::Kernel(kernel), if only_drives { stats.exposed(rank, kernel) } else { duration });
        }
        Some((stretch, tasks))
    }
}

/// The selected collectives and copies in turn, each with its exposed time.
fn others(facts: &RankFacts) -> Vec<(Work, Nanos)> {
    let (rank, activity) = (&*facts.rank, &facts.activity);
    let timed = (0..).zip(&rank.communication.collectives).filter(|(_, op)| op.start.is_some());
    let copies = (0..rank.copies.len() as u32).map(Work::Copy).filter(|_| !activity.copies.is_empty());
    let exposed_copies = activity.copies.subtract(&activity.computing).subtract(&activity.communication);
    let mut all = share_out(
        facts,
        timed.map(|(at, _)| Work::Collective(at)).collect(),
        &activity.exposed_communication,
    );
    all.extend(share_out(facts, copies.collect(), &exposed_copies));
    all.sort_by_key(|(work, _)| work.moment(rank));
    all
}

/// Gives each moment of `exposed` to the earliest of the tasks that run in it.
fn share_out(facts: &RankFacts, mut tasks: Vec<Work>, exposed: &Intervals) -> Vec<(Work, Nanos)> {
    let (rank, exposed, mut given_until) = (&*facts.rank, exposed.intersect(&facts.window), Nanos::MIN);
    tasks.sort_by_key(|work| work.span(rank));
    let share = |work: Work| {
        let span = work.span(rank);
        let time = exposed.total_within(Span::new(span.start.max(given_until).min(span.end), span.end));
        given_until = given_until.max(span.end);
        (time > 0 || facts.window.contains(span.start)).then_some((work, time))
    };
    tasks.into_iter().filter_map(share).collect()
}
