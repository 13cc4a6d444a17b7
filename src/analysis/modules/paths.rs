//! Decides which of the things around a piece of work are its rows, by module and by line.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::label::{Label, Part};
use super::layers::Placement;
use super::sites::{Site, Sites};
use crate::analysis::rank_facts::RankFacts;
use crate::finding::ModuleKind;
use crate::model::{Nanos, total};

/// A range that holds this share of the kernels' time stands for the whole step, as does a frame that launches
/// the second share of them.
const WHOLE: f64 = 0.98;
const OUTERMOST: f64 = 0.995;
/// A module or a range divides the model if it holds under this share of its GEMMs, attention and convolutions.
const DIVIDING: f64 = 0.9;

type Family<'a> = (ModuleKind, Cow<'a, str>);

pub(super) struct Paths<'a> {
    whole: FxHashSet<Family<'a>>,
    undivided: FxHashSet<Family<'a>>,
    joins_passes: bool,
    /// The host's modules or ranges divide most of the model's work.
    pub names_layers: bool,
    pub has_modules: bool,
    pub has_frames: bool,
}

/// What one site launches.
#[derive(Clone, Copy, Default)]
struct Load {
    time: Nanos,
    /// On the matrix units.
    heavy: Nanos,
    /// The part of that which is launched kernel by kernel.
    eager: Nanos,
    kernels: i64,
}

/// Each module or layer counts by itself. Other ranges that differ by a number, as steps do, count together.
fn family<'a>(label: &Label<'a>) -> Family<'a> {
    let is_repeat = label.kind == ModuleKind::Range && !label.names_a_layer();
    (label.kind, if is_repeat { label.family() } else { label.name.into() })
}

fn is_named(label: &Label) -> bool {
    matches!(label.kind, ModuleKind::Module | ModuleKind::Range)
}

impl<'a> Paths<'a> {
    pub fn of(facts: &RankFacts, sites: &mut Sites<'a>) -> Self {
        let rank = &*facts.rank;
        let mut by_site: FxHashMap<Site, Load> = FxHashMap::default();
        for (id, kernel) in facts.kernels_of(|_| true) {
            let heavy = if rank.operator_of(id).kind.uses_matrix_units() { kernel.duration } else { 0 };
            let load = by_site.entry(sites.of(kernel.launch)).or_default();
            load.time = load.time.saturating_add(kernel.duration);
            load.heavy = load.heavy.saturating_add(heavy);
            load.eager = load.eager.saturating_add(if rank.spec_of(id).from_graph { 0 } else { heavy });
            load.kernels += 1;
        }
        let paths: Vec<_> = by_site.into_iter().map(|(site, load)| (site, sites.path(site), load)).collect();
        let holding = |weight: fn(&Load) -> i64, share: f64, is_counted: &dyn Fn(Site, &[Label]) -> bool| {
            let (mut sums, mut all) = (FxHashMap::<Family, f64>::default(), 0.0);
            for (_, path, load) in paths.iter().filter(|(site, path, _)| is_counted(*site, path)) {
                let families: FxHashSet<Family> = path.iter().map(family).collect();
                families
                    .into_iter()
                    .for_each(|family| *sums.entry(family).or_default() += weight(load) as f64);
                all += weight(load) as f64;
            }
            sums.into_iter()
                .filter(move |(_, sum)| *sum > 0.0 && *sum >= share * all)
                .map(|(family, _)| family)
        };
        let has_frames = |path: &[Label]| path.iter().any(Label::is_frame);
        let ranges =
            holding(|load| load.time, WHOLE, &|_, _| true).filter(|(kind, _)| *kind == ModuleKind::Range);
        let frames = holding(|load| load.kernels, OUTERMOST, &|_, path| has_frames(path))
            .filter(|(kind, _)| *kind != ModuleKind::Range);
        let mut found = Self {
            whole: ranges.chain(frames).collect(),
            // An unlinked backward pass is outside the ranges around the forward one.
            undivided: holding(|load| load.heavy, DIVIDING, &|site, _| !site.is_backward()).collect(),
            joins_passes: !rank.forward_calls.is_empty(),
            names_layers: false,
            has_modules: paths.iter().any(|(_, path, load)| {
                load.eager > 0 && path.iter().any(|label| label.kind == ModuleKind::Module)
            }),
            has_frames: paths.iter().any(|(_, path, _)| has_frames(path)),
        };
        let heavy = paths.iter().filter(|(site, ..)| found.joins_passes || !site.is_backward());
        let named = heavy.clone().filter(|(_, path, _)| path.iter().any(|label| found.divides(label)));
        found.names_layers =
            total(named.map(|(.., load)| load.eager)) > total(heavy.map(|(.., load)| load.heavy)) / 2;
        found
    }

    fn divides(&self, label: &Label<'a>) -> bool {
        is_named(label) && !label.names_a_pass() && !self.undivided.contains(&family(label))
    }

    /// A range of a pass would hold the other pass too, once they are joined.
    fn is_shown(&self, label: &Label<'a>) -> bool {
        label.kind != ModuleKind::Range
            || !(self.whole.contains(&family(label)) || self.joins_passes && label.names_a_pass())
    }

    /// The rows above a piece of work. `group` holds it where nothing else does.
    pub fn by_module(
        &self,
        path: &[Label<'a>],
        placement: Option<Placement>,
        group: Label<'a>,
    ) -> Vec<Label<'a>> {
        let shown = path.iter().copied().filter(|label| self.is_shown(label));
        let operators = path.iter().copied().filter(|label| label.kind == ModuleKind::Operator);
        let mut rows: Vec<Label> = match placement {
            Some(Placement { layer, part, .. }) => {
                let ranges = shown.filter(|label| label.kind == ModuleKind::Range && self.divides(label));
                let ranges: Vec<Label> = ranges.collect();
                let part = part.map_or(group, |part| part.label());
                let is_grouped = layer.is_some() || ranges.is_empty() || part == Part::Communication.label();
                layer.map(Label::layer).into_iter().chain(is_grouped.then_some(part)).chain(ranges).collect()
            }
            None if path.iter().any(|label| label.kind == ModuleKind::Module) => {
                return shown.filter(|label| !label.is_frame()).collect();
            }
            None => {
                // Frames say more than a range around the whole model, and a collective than its backward node.
                let has_frames = path.iter().any(Label::is_frame);
                let tells = |label: &Label<'a>| match label.kind {
                    ModuleKind::Range => !has_frames || !self.undivided.contains(&family(label)),
                    kind => kind == ModuleKind::Part && group != Part::Communication.label(),
                };
                shown.filter(tells).collect()
            }
        };
        if rows.is_empty() {
            rows = self.frames(path);
            // The loop of steps is no part of the model, unless it is all that is the user's.
            let is_loop = matches!(rows[..], [first, next, ..] if first.kind >= next.kind && self.whole.contains(&family(&first)));
            rows.drain(..usize::from(is_loop));
        }
        rows.extend(rows.is_empty().then_some(group));
        rows.extend(operators);
        rows
    }

    /// The same by frame.
    pub fn by_line(&self, path: &[Label<'a>], group: Label<'a>) -> Vec<Label<'a>> {
        let mut rows = self.frames(path);
        if rows.is_empty() {
            let node = path.first().copied().filter(|label| label.kind == ModuleKind::Part);
            rows.push(node.filter(|_| group != Part::Communication.label()).unwrap_or(group));
        }
        rows.extend(path.iter().filter(|label| label.kind == ModuleKind::Operator));
        rows
    }

    /// From the innermost that holds the whole step. Of the framework's, only one that ends the stack stays.
    fn frames(&self, path: &[Label<'a>]) -> Vec<Label<'a>> {
        let mut frames: Vec<Label> = path.iter().copied().filter(Label::is_frame).collect();
        let is_in_operator = path.last().is_some_and(|last| last.kind == ModuleKind::Operator);
        let last = frames.pop().filter(|last| !(is_in_operator && last.name.starts_with("<built-in")));
        frames.retain(|frame| !frame.is_frameworks());
        frames.extend(last);
        let outer = frames.iter().take_while(|frame| self.whole.contains(&family(frame))).count();
        frames.split_off(outer.saturating_sub(1))
    }
}
