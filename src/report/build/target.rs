//! Says which rank is examined, and why.

use crate::analysis::job::JobFacts;
use crate::analysis::target::{TIE_MARGIN, by_computing};
use crate::model::{Nanos, RankId};
use crate::report::Target;
use crate::text::{Value, text};

pub(super) fn target(job: &JobFacts) -> Option<Target> {
    let id = job.target()?.rank.id;
    let ranked = by_computing(job.digests, job.selection);
    let own = ranked.iter().find(|(rank, _)| *rank == id)?.1;
    let others: Vec<(RankId, Nanos)> = ranked
        .iter()
        .filter(|(rank, _)| *rank != id)
        .filter_map(|&(rank, time)| Some((rank, time?)))
        .collect();
    let is_tied = |time: Nanos| own.is_some_and(|own| own.abs_diff(time) as f64 <= own as f64 * TIE_MARGIN);
    let ranks_where = |keep: &dyn Fn(Nanos) -> bool| {
        let mut ranks: Vec<RankId> =
            others.iter().filter(|(_, time)| keep(*time)).map(|(rank, _)| *rank).collect();
        ranks.sort_unstable();
        ranks
    };
    let (tied_with, longer) = (ranks_where(&is_tied), ranks_where(&|time| Some(time) > own));
    let (rank, computing) = (Value::Rank(id), Value::from(own.map(Value::nanos)));
    let mut reasons = vec![match others.first() {
        _ if job.digests.len() == 1 => text!("target.only", rank = rank),
        _ if job.selection.rank.is_some() => text!("target.chosen", rank = rank),
        _ if !longer.is_empty() => {
            text!("target.next", rank = rank, computing = computing, longer = Value::Ranks(longer))
        }
        Some(&(second, time)) => {
            let (second, second_time) = (Value::Rank(second), Value::nanos(time));
            text!(
                "target.longest",
                rank = rank,
                computing = computing,
                second = second,
                second_time = second_time
            )
        }
        None => text!("target.untimed", rank = rank),
    }];
    if !tied_with.is_empty() {
        reasons.push(text!(
            "target.tie",
            ranks = Value::Ranks(tied_with.clone()),
            margin = Value::Ratio(TIE_MARGIN)
        ));
    }
    Some(Target { rank: id, tied_with, reasons })
}
