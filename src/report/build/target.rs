//! Says which rank is examined, and why.

use crate::analysis::job::JobFacts;
use crate::analysis::target::{Comparison, TIE_MARGIN};

use crate::report::Target;
use crate::text::{Value, text};

pub(super) fn target(job: &JobFacts) -> Option<Target> {
    let id = job.target().map(|facts| facts.rank.id).or(job.target_id())?;
    let Comparison { own, runner_up, tied_with, longer } = Comparison::of(job.digests, job.selection, id)?;
    let (rank, computing) = (Value::Rank(id), Value::from(own.map(Value::nanos)));
    let mut reasons = vec![match runner_up {
        _ if job.digests.len() == 1 => text!("target.only", rank = rank),
        _ if job.selection.rank.is_some() => text!("target.chosen", rank = rank),
        _ if job.target_id() != Some(id) => text!("digest.target", rank = rank),
        _ if !longer.is_empty() => {
            text!("target.next", rank = rank, computing = computing, longer = Value::Ranks(longer))
        }
        Some((second, time)) => {
            let (second, time) = (Value::Rank(second), Value::nanos(time));
            text!("target.longest", rank = rank, computing = computing, second = second, second_time = time)
        }
        None => text!("target.untimed", rank = rank),
    }];
    if !tied_with.is_empty() {
        let (ranks, margin) = (Value::Ranks(tied_with.clone()), Value::Ratio(TIE_MARGIN));
        reasons.push(text!("target.tie", ranks = ranks, margin = margin));
    }
    Some(Target { rank: id, tied_with, reasons })
}
