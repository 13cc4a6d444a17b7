//! How long each transfer takes, with noise and the faults of links and networks.

use super::random::Random;
use super::{FaultKind, Scenario};
use crate::collective::usual_transfer_time;
use crate::exchange::Transfer;
use crate::{Link, Ns, Span, ns};

/// The links of a healthy rank differ by up to 5% in real profiles.
const LINK_SPREAD: f64 = 0.025;
const TRANSFER_JITTER: f64 = 0.03;
/// How long a burst of foreign traffic lasts.
const BURST: Ns = 20_000_000;

pub(super) struct Fabric<'a> {
    scenario: &'a Scenario,
    noise: Random,
    has_retried: bool,
    /// The ranks that resent or relayed during the current collective.
    pub retried: Vec<u32>,
    pub relayed: Vec<u32>,
}

impl<'a> Fabric<'a> {
    pub fn new(scenario: &'a Scenario) -> Self {
        let noise = Random::of(scenario.seed, "fabric", 0);
        Self { scenario, noise, has_retried: false, retried: Vec::new(), relayed: Vec::new() }
    }

    /// `products` are the sender's matrix products so far, in time order.
    pub fn time(&mut self, transfer: &Transfer, step: u32, products: &[Span]) -> Ns {
        let (scenario, &Transfer { from, to, link, bytes, .. }) = (self.scenario, transfer);
        let pair = from.min(to) * scenario.ranks() + from.max(to);
        let mut time = usual_transfer_time(link, bytes, transfer.reduces) as f64 / scenario.link_speed
            * Random::of(scenario.seed, "link", pair).jitter(LINK_SPREAD)
            * self.noise.jitter(TRANSFER_JITTER);
        if link == Link::OnChip {
            return time as Ns;
        }
        time *= 1.0
            + scenario.severity(FaultKind::SlowLink, from).min(scenario.severity(FaultKind::SlowLink, to));
        if link != Link::Rdma {
            if bytes % 512 != 0 {
                time *= 1.0 + scenario.severity(FaultKind::Misalignment, from);
            }
            return beside(
                products,
                transfer.start,
                time,
                1.0 + scenario.severity(FaultKind::Contention, from),
            );
        }

        let burst = (transfer.start / BURST) as u32 * scenario.ranks() + from / scenario.ranks_per_host;
        let load = Random::of(scenario.seed, "foreign traffic", burst).between(0.3, 1.7);
        time *= 1.0 + load * scenario.severity(FaultKind::Congestion, from);
        for rank in [from, to] {
            let detour = scenario.severity(FaultKind::Relay, rank);
            time *= 1.0 + detour;
            self.relayed.extend((detour > 0.0).then_some(rank));
        }
        let timeout_ms = scenario.severity(FaultKind::Retry, from);
        if timeout_ms > 0.0 && step == scenario.steps / 2 && !self.has_retried {
            self.has_retried = true;
            self.retried.push(from);
            return 2 * time as Ns + ns(timeout_ms * 1000.0);
        }
        time as Ns
    }
}

/// How long `work` takes from `start` when it goes `slowdown` times slower during the `busy` spans.
fn beside(busy: &[Span], start: Ns, mut work: f64, slowdown: f64) -> Ns {
    let mut now = start as f64;
    for span in &busy[busy.partition_point(|span| span.end <= start)..] {
        for (until, pace) in [(span.start as f64, 1.0), (span.end as f64, slowdown)] {
            let done = ((until - now).max(0.0) / pace).min(work);
            now += done * pace;
            work -= done;
        }
        if work <= 0.0 {
            break;
        }
    }
    (now + work) as Ns - start
}
