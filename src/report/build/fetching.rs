//! Names the ranks whose full profiles would deepen a report that was made from digests.

use crate::analysis::job::JobFacts;
use crate::model::RankId;
use crate::report::{ProfilePlace, Report};
use crate::text::{Value, text};

const MOST_RANKS: usize = 3;

/// Those at fault come first, and then the others that were examined.
pub(super) fn tell(report: &mut Report, job: &JobFacts) {
    let causes = report.findings.iter().filter(|finding| finding.gain.is_some());
    let at_fault = causes.take(1).flat_map(|first| &first.ranks).filter(|rank| job.in_order.contains(rank));
    let mut ranks: Vec<RankId> = Vec::new();
    for &rank in at_fault.chain(&job.in_order) {
        let has_more = job.digest(rank).is_some_and(|digest| digest.kernel_time.is_some());
        let is_digested = report.coverage.digested_ranks.binary_search(&rank).is_ok();
        ranks.extend((is_digested && has_more && !ranks.contains(&rank)).then_some(rank));
    }
    ranks.truncate(MOST_RANKS);
    let place = |&rank: &RankId| {
        let setup = &job.digest(rank)?.setup;
        Some(ProfilePlace { rank, host: setup.host_name.clone(), path: setup.folder.clone() })
    };
    report.coverage.worth_fetching = ranks.iter().filter_map(place).collect();
    let named = |place: &ProfilePlace| {
        let (rank, path) = (Value::Rank(place.rank), Value::from(place.path.clone().map(Value::Path)));
        match (&place.host, &place.path) {
            (Some(host), Some(_)) => {
                text!("digest.place-on-host", rank = rank, path = path, host = Value::Host(host.clone()))
            }
            (_, Some(_)) => text!("digest.place", rank = rank, path = path),
            _ => text!("layout.rank", rank = rank),
        }
    };
    if !ranks.is_empty() {
        let places: Vec<_> = report.coverage.worth_fetching.iter().map(named).collect();
        report.limitations.insert(0, text!("digest.fetch", places = places));
        let key = if job.examined.is_empty() { "verdict.digests" } else { "verdict.digests-too" };
        ranks.sort_unstable();
        report.verdict.push(text!(key, ranks = Value::Ranks(ranks)));
    }
}
