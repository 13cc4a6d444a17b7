//! From the ranks' memory to its section and its checks.

use super::judged::Ranks;
use crate::analysis::memory::MemoryFacts;
use crate::report::build::memory::memory;
use crate::report::{Check, Memory};
use crate::rules::memory::{focus, judge};

pub(super) fn diagnose(ranks: &Ranks) -> (Option<Memory>, Vec<Check>) {
    let all = MemoryFacts::all(&ranks.digests, ranks.memory.as_deref());
    let id = focus(&all, ranks.memory.as_ref().map(|rank| rank.id), &[]);
    let focus = all.iter().find(|facts| Some(facts.digest.id) == id);
    let (findings, checks) =
        judge(&all, focus, ranks.digests.iter().find_map(|digest| digest.setup.profiler));
    (focus.map(|focus| memory(&all, focus, findings, ranks.digests.len())), checks)
}
