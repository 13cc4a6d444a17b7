//! Who holds a set of allocations: their roles, code, modules and operators.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::analysis::operators::{LaunchSite, is_users};
use crate::finding::MemoryRole;
use crate::model::{Allocation, Nanos, Part, Rank, Site, total_bytes};

const MODULE: &str = "nn.Module: ";

/// The code behind a site.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Code<'a> {
    /// Innermost first.
    pub frames: Vec<&'a str>,
    pub operator: Option<&'a str>,
}

#[derive(Debug)]
pub(crate) struct Holder<'a> {
    pub role: MemoryRole,
    pub code: Code<'a>,
    pub bytes: u64,
    /// 0 for what the totals show and no allocation does.
    pub count: u64,
}

impl<'a> Code<'a> {
    pub fn of(rank: &'a Rank, site: Site) -> Self {
        let frames = match (site.stack, site.call) {
            (Some(stack), _) => rank.strings[stack].lines().collect(),
            (None, Some(call)) => LaunchSite::of_call(rank, call).frames,
            (None, None) => Vec::new(),
        };
        Self { frames, operator: site.operator.map(|name| &rank.strings[name]) }
    }

    /// The innermost frame outside the framework.
    pub fn line(&self) -> Option<&'a str> {
        let mut lines = self.frames.iter().copied().filter(|frame| module_name(frame).is_none());
        lines.clone().find(is_users).or_else(|| lines.next())
    }

    /// The innermost module. A snapshot does not name modules, so there it is the innermost `forward`.
    pub fn module(&self) -> Option<&'a str> {
        let named = self.frames.iter().find(|frame| module_name(frame).is_some());
        named.or_else(|| self.frames.iter().find(|frame| is_forward(frame))).copied()
    }

    /// The frames that a reader knows their way by, outermost first.
    pub fn outline(&self) -> Vec<&'a str> {
        let module = self.module();
        let is_shown =
            |frame: &&str| is_users(frame) || module_name(frame).is_some() || Some(*frame) == module;
        let shown: Vec<&str> = self.frames.iter().rev().copied().filter(is_shown).collect();
        if shown.is_empty() { Vec::from_iter(self.line()) } else { shown }
    }

    /// Whether the module that runs [`Self::line`] has hooks. PyTorch calls only such a one through `inner`.
    pub fn is_hooked(&self) -> bool {
        let outer = self.frames.iter().skip_while(|frame| Some(**frame) != self.line()).nth(1);
        outer.is_some_and(|frame| frame.contains("modules/module.py") && frame.ends_with("): inner"))
    }
}

pub(crate) fn module_name(frame: &str) -> Option<&str> {
    frame.strip_prefix(MODULE)
}

fn is_forward(frame: &str) -> bool {
    frame.ends_with("): forward")
}

/// Largest first.
pub(crate) fn holders<'a>(
    rank: &'a Rank,
    allocations: impl Iterator<Item = &'a Allocation>,
) -> Vec<Holder<'a>> {
    let add =
        |sum: &mut (u64, u64), bytes: u64, count: u64| *sum = (sum.0.saturating_add(bytes), sum.1 + count);
    let mut by_site: FxHashMap<(MemoryRole, Site), (u64, u64)> = FxHashMap::default();
    allocations.for_each(|it| add(by_site.entry((it.role, it.site)).or_default(), it.bytes, 1));
    let mut by_code: BTreeMap<(MemoryRole, Code), (u64, u64)> = BTreeMap::new();
    for ((role, site), (bytes, count)) in by_site {
        add(by_code.entry((role, Code::of(rank, site))).or_default(), bytes, count);
    }
    let mut holders: Vec<Holder> = by_code
        .into_iter()
        .map(|((role, code), (bytes, count))| Holder { role, code, bytes, count })
        .collect();
    holders.sort_by_key(|holder| Reverse(holder.bytes));
    holders
}

/// All that is allocated at `time`.
pub(crate) fn alive_at(rank: &Rank, time: Nanos) -> Vec<Holder<'_>> {
    let memory = &rank.memory;
    let mut holders = holders(rank, memory.allocations.iter().filter(|allocation| allocation.is_alive(time)));
    let bytes =
        memory.at(time).allocated.saturating_sub(total_bytes(holders.iter().map(|holder| holder.bytes)));
    let is_listed =
        [Part::Allocations, Part::MemorySnapshot].iter().any(|part| rank.origins.contains_key(part));
    let role = if is_listed { MemoryRole::Earlier } else { MemoryRole::Unknown };
    holders.extend((bytes > 0).then(|| Holder { role, code: Code::default(), bytes, count: 0 }));
    holders
}

/// The bytes and the count under each key, largest first.
pub(crate) fn summed<'a, K: Ord>(
    holders: &[Holder<'a>],
    key: impl Fn(&Holder<'a>) -> Option<K>,
) -> Vec<(K, u64, u64)> {
    let mut sums: BTreeMap<K, (u64, u64)> = BTreeMap::new();
    for (key, holder) in holders.iter().filter_map(|holder| Some((key(holder)?, holder))) {
        let sum = sums.entry(key).or_default();
        *sum = (sum.0.saturating_add(holder.bytes), sum.1 + holder.count);
    }
    let mut sums: Vec<_> = sums.into_iter().map(|(key, (bytes, count))| (key, bytes, count)).collect();
    sums.sort_by_key(|sum| Reverse(sum.1));
    sums
}
