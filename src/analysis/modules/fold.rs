//! Turns a tree into rows, with repeats added up and the odd one out listed by itself.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::Explained;
use super::label::Label;
use super::tree::{Figures, Tree};
use crate::analysis::statistics::{median, us};
use crate::finding::{Module, ModuleKind};
use crate::model::{Nanos, micros};
use crate::text::shortened;

/// Repeats are alike within this share of their median, and one is odd from the second.
const ALIKE: f64 = 0.15;
const ODD: f64 = 0.25;
/// The share of the step by which an odd one's device time differs, or its idle time, which is noisier.
const ODD_ON_DEVICE: f64 = 0.005;
const ODD_WHEN_IDLE: f64 = 0.03;
const FEWEST_FOR_AN_ODD_ONE: usize = 4;
/// Up to this many repeats that are not alike are listed one by one.
const MOST_APART: usize = 8;
/// A row names a finding that is about this share of it, or half of whose time it has.
const CONCERNED: f64 = 0.1;
const LONGEST_NAME: usize = 200;

pub(super) struct Folding<'t, 'a> {
    pub tree: &'t Tree<'a>,
    /// The user's frames then come before a library's, whatever their time.
    pub is_by_line: bool,
    pub explained: &'t [Explained],
    pub steps: f64,
    /// What places are measured from; `None` where the kernels have no times.
    pub origin: Option<Nanos>,
}

/// The nodes that make one row: the nth of a family under each of several parents, or several such.
struct Group {
    nodes: Vec<usize>,
    figures: Figures,
    repeats: usize,
    spread: Option<(f64, f64)>,
    usual: Option<f64>,
    /// Others of its family are listed beside it.
    is_apart: bool,
}

impl Folding<'_, '_> {
    pub fn rows(&self) -> Vec<Module> {
        let mut rows = Vec::new();
        self.add_children(&[0], 0, &mut rows);
        rows
    }

    fn add_children(&self, parents: &[usize], depth: u32, rows: &mut Vec<Module>) {
        let mut groups: Vec<Group> =
            self.families(parents).into_iter().flat_map(|repeats| self.fold(repeats)).collect();
        let kind = |group: &Group| self.tree.nodes[group.nodes[0]].label.kind;
        let has_own = self.is_by_line && groups.iter().any(|group| kind(group) == ModuleKind::UserFrame);
        let later = |group: &Group| has_own && kind(group) == ModuleKind::LibraryFrame;
        groups.sort_by(|one, other| {
            later(one).cmp(&later(other)).then(other.figures.total().total_cmp(&one.figures.total()))
        });
        for group in groups {
            rows.push(self.row(&group, depth));
            self.add_children(&group.nodes, depth + 1, rows);
        }
    }

    /// For each family its repeats, and for each repeat its node under each parent.
    fn families(&self, parents: &[usize]) -> Vec<Vec<Vec<usize>>> {
        let (mut places, mut families) =
            (FxHashMap::<(ModuleKind, Cow<str>), usize>::default(), Vec::<Vec<Vec<usize>>>::new());
        for &parent in parents {
            let mut seen: FxHashMap<usize, usize> = FxHashMap::default();
            for &child in &self.tree.nodes[parent].children {
                let label = self.tree.nodes[child].label;
                let family = *places.entry((label.kind, label.family())).or_insert(families.len());
                families.resize_with(places.len(), Vec::new);
                let (repeats, nth) = (&mut families[family], seen.entry(family).or_default());
                repeats.resize_with(repeats.len().max(*nth + 1), Vec::new);
                repeats[*nth].push(child);
                *nth += 1;
            }
        }
        families
    }

    fn fold(&self, repeats: Vec<Vec<usize>>) -> Vec<Group> {
        let is_apart = repeats.len() > 1;
        let alone = |nodes: Vec<usize>| {
            let mut figures = Figures::default();
            nodes.iter().for_each(|&node| figures.add(&self.tree.nodes[node].figures));
            Group { nodes, figures, repeats: 1, spread: None, usual: None, is_apart }
        };
        let all: Vec<Group> = repeats.into_iter().map(alone).collect();
        let usual =
            |time: fn(&Figures) -> f64| median(all.iter().map(|one| time(&one.figures))).unwrap_or(0.0);
        let (device, idle, whole) =
            (usual(|own| own.device), usual(|own| own.idle), self.tree.nodes[0].figures.total());
        let alike = all.iter().filter(|one| (one.figures.device - device).abs() <= ALIKE * device).count();
        let has_norm = all.len() >= FEWEST_FOR_AN_ODD_ONE && 3 * alike >= 2 * all.len();
        if !is_apart || !has_norm && alike < all.len() && all.len() <= MOST_APART {
            return all;
        }
        // The first repeat waits for whatever the host did before it.
        let first = all[0].nodes[0];
        let is_odd = |one: &Group| {
            (one.figures.device - device).abs() >= (ODD * device).max(ODD_ON_DEVICE * whole)
                || one.nodes[0] != first
                    && one.figures.idle - idle >= (ODD * (device + idle)).max(ODD_WHEN_IDLE * whole)
        };
        let (odd, like): (Vec<Group>, Vec<Group>) = all.into_iter().partition(|one| has_norm && is_odd(one));
        let join = |mut sum: Group, next: Group| {
            let (own, time) = (sum.figures.total(), next.figures.total());
            let (least, most) = sum.spread.unwrap_or((own, own));
            sum.nodes.extend(next.nodes);
            sum.figures.add(&next.figures);
            Group {
                repeats: sum.repeats + 1,
                spread: Some((least.min(time), most.max(time))),
                is_apart: false,
                ..sum
            }
        };
        let odd = odd.into_iter().map(|one| Group { usual: Some(device + idle), ..one });
        like.into_iter().reduce(join).into_iter().chain(odd).collect()
    }

    fn row(&self, group: &Group, depth: u32) -> Module {
        let nodes = || group.nodes.iter().map(|&node| &self.tree.nodes[node]);
        let (own, figures) = (self.tree.nodes[group.nodes[0]].label, &group.figures);
        let (a_step, family) = (|time: f64| us(time / self.steps), own.family());
        let keeps_name =
            group.is_apart || own.kind == ModuleKind::Range && nodes().all(|node| node.label == own);
        let name = if keeps_name { own.full_name() } else { family.clone() };
        let all = &self.tree.nodes[0].figures.explained;
        let concerns = |((_, time), all): &((&Explained, &f64), &f64)| {
            **time > 0.0 && (**time >= CONCERNED * figures.total() || **time >= *all / 2.0)
        };
        let findings = self.explained.iter().zip(&figures.explained).zip(all).filter(concerns);
        let mut runs: Vec<_> = nodes().filter_map(|node| node.longest).collect();
        runs.sort_by_key(|run| run.time);
        let detail =
            |kind| nodes().find_map(|node| node.detail).filter(|_| own.kind == kind).map(str::to_owned);
        Module {
            family: (name != family).then(|| shortened(&family, LONGEST_NAME)),
            // Redaction knows a frame by its end.
            name: if own.is_frame() { name.into_owned() } else { shortened(&name, LONGEST_NAME) },
            depth,
            kind: own.kind,
            label: Label { number: own.number.filter(|_| keeps_name), ..own }.wording(),
            repeats: group.repeats as u32,
            spread_us: group.spread.map(|(least, most)| (a_step(least), a_step(most))),
            usual_us: group.usual.map(a_step),
            device_us: a_step(figures.device),
            backward_us: a_step(figures.backward),
            communication_us: a_step(figures.communication),
            idle_us: a_step(figures.idle),
            launches: (figures.launches / self.steps * 1000.0).round() / 1000.0,
            line: detail(ModuleKind::Module),
            op_type: detail(ModuleKind::Kernel),
            findings: findings.map(|((finding, _), _)| finding.rule.to_owned()).collect(),
            place_us: runs.get(runs.len() / 2).zip(self.origin).map(|(run, origin)| {
                (micros(run.span.start.saturating_sub(origin)), micros(run.span.end.saturating_sub(origin)))
            }),
        }
    }
}
