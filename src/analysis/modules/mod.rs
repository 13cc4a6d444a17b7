//! A typical step's device time, idle time and launches, by module and by source line.

mod attribution;
mod fold;
mod label;
mod layers;
mod paths;
mod sites;
mod tasks;
mod tree;
mod whereabouts;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::intervals::Intervals;
use super::rank_facts::RankFacts;
use super::statistics::{largest, us};
use crate::finding::{Model, Module, ModuleKind, ModuleSource, Utilisation};
use crate::model::{KernelId, Nanos, OperatorId, Rank, RowId};
use crate::text::{Text, Value, text};
use attribution::Attribution;
use fold::Folding;
use tree::Tree;

/// A larger tree loses its smallest rows, whose time stays in their parents.
const MOST_ROWS: usize = 131_072;
/// Overlapping kernels are worth a note from this share of the step.
const NOTABLE_OVERLAP: f64 = 0.02;

/// The time on one rank that a finding is about.
#[derive(Clone, Debug, Default)]
pub(crate) struct Explained {
    pub rule: &'static str,
    pub operators: FxHashSet<OperatorId>,
    pub kernels: FxHashSet<KernelId>,
    /// Idle time, collectives and copies.
    pub spans: Intervals,
}

impl Explained {
    fn has_kernel(&self, rank: &Rank, kernel: KernelId) -> bool {
        self.kernels.contains(&kernel) || self.operators.contains(&rank.spec_of(kernel).operator)
    }
}

/// `None` without kernels. `origin` is the rank's first device work.
pub(crate) fn model(
    facts: &RankFacts,
    origin: Option<Nanos>,
    explained: &[Explained],
    utilisation: Utilisation,
) -> Option<Model> {
    if facts.kernel_time() <= 0 {
        return None;
    }
    let (attribution, steps) =
        (Attribution::of(facts, explained, &mut |_, _, _| {}), facts.steps.len().max(1));
    let origin = origin.filter(|_| !facts.rank.starts_lost);
    let rows = |tree, is_by_line| Folding { tree, is_by_line, explained, steps: steps as f64, origin }.rows();
    let (mut modules, mut lines) = (rows(&attribution.trees[0], false), rows(&attribution.trees[1], true));
    let (source, total) = (source(&modules), attribution.trees[0].nodes[0].figures.total());
    let mut notes = vec![describe(source, attribution.has_frames())];
    let overlap = total - facts.wall as f64;
    if facts.wall > 0 && overlap > NOTABLE_OVERLAP * facts.wall as f64 {
        notes.push(text!("model.overlap", time = Value::Duration(us(overlap / steps as f64))));
    }
    let dropped = keep_largest(&mut modules) + keep_largest(&mut lines);
    notes.extend((dropped > 0).then(|| text!("model.cut", count = dropped)));
    let total_us = us(total / steps as f64);
    Some(Model {
        rank: facts.rank.id,
        steps: steps as u32,
        total_us,
        source,
        notes,
        utilisation,
        modules,
        lines,
    })
}

/// The kind of row at the top that has most computing. Layers and modules count for the ranges around them.
fn source(modules: &[Module]) -> ModuleSource {
    let mut times = [
        (ModuleSource::Layers, 0.0),
        (ModuleSource::Modules, 0.0),
        (ModuleSource::Ranges, 0.0),
        (ModuleSource::Frames, 0.0),
        (ModuleSource::Categories, 0.0),
    ];
    for branch in modules.chunk_by(|_, next| next.depth > 0) {
        let place = match branch[0].kind {
            ModuleKind::Layer => return ModuleSource::Layers,
            _ if branch.iter().any(|row| row.kind == ModuleKind::Module) => 1,
            ModuleKind::Range => 2,
            ModuleKind::UserFrame | ModuleKind::LibraryFrame => 3,
            _ => 4,
        };
        times[place].1 += branch[0].device_us - branch[0].communication_us;
    }
    largest(times, |&(_, time)| time).map_or(ModuleSource::Categories, |(source, _)| source)
}

fn describe(source: ModuleSource, has_frames: bool) -> Text {
    match source {
        ModuleSource::Modules => text!("model.source.modules"),
        ModuleSource::Ranges => text!("model.source.ranges"),
        ModuleSource::Layers if has_frames => text!("model.source.layers-in-graphs"),
        ModuleSource::Layers => text!("model.source.layers"),
        ModuleSource::Frames => text!("model.source.frames"),
        ModuleSource::Categories => text!("model.source.categories"),
    }
}

/// Says how many rows went. No row is larger than its parent, so what stays is still a tree.
fn keep_largest(rows: &mut Vec<Module>) -> usize {
    let (count, mut times) = (rows.len(), Vec::from_iter(rows.iter().map(Module::total_us)));
    times.sort_by(|one, other| other.total_cmp(one));
    if let Some(&floor) = times.get(MOST_ROWS) {
        let mut room = MOST_ROWS - times.partition_point(|&time| time > floor);
        rows.retain(|row| {
            let is_tied = row.total_us() == floor && room > 0;
            room -= usize::from(is_tied);
            is_tied || row.total_us() > floor
        });
    }
    count - rows.len()
}

/// Where one kernel is in the model.
#[derive(Clone, Debug, Default)]
pub(crate) struct KernelPlace {
    /// The rows above it, each repeat under its own name, joined by `/`.
    pub module: Option<Arc<str>>,
    /// The innermost frame of the user's own, or else the innermost of all.
    pub line: Option<Arc<str>>,
    pub is_backward: bool,
}

/// One for each of the rank's kernels, selected or not.
pub(crate) fn kernel_places(facts: &RankFacts) -> Vec<KernelPlace> {
    let mut found = Vec::new();
    let attribution = Attribution::of(facts, &[], &mut |kernel, nodes, is_backward| {
        found.push((kernel, nodes, is_backward))
    });
    let [by_module, by_line] = &attribution.trees;
    let (mut known, mut places) =
        (FxHashMap::default(), vec![KernelPlace::default(); facts.rank.kernels.len()]);
    for (kernel, nodes, is_backward) in found {
        let name = || (module_path(by_module, nodes[0]), innermost_frame(by_line, nodes[1]));
        let (module, line) = known.entry(nodes).or_insert_with(name).clone();
        places[kernel.index()] = KernelPlace { module, line, is_backward };
    }
    places
}

fn module_path(tree: &Tree, node: usize) -> Option<Arc<str>> {
    let rows = tree.lineage(node).filter(|node| !node.label.kind.is_work());
    let mut names: Vec<_> = rows.map(|node| node.label.full_name()).collect();
    names.reverse();
    (!names.is_empty()).then(|| names.join("/").into())
}

fn innermost_frame(tree: &Tree, node: usize) -> Option<Arc<str>> {
    let find = |kind| tree.lineage(node).find(|node| node.label.kind == kind);
    Some(find(ModuleKind::UserFrame).or_else(|| find(ModuleKind::LibraryFrame))?.label.name.into())
}
