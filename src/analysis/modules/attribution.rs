//! Charges each task and each gap of the selected steps to a node of both trees.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::Explained;
use super::label::{Label, Part};
use super::layers::{self, Placement};
use super::paths::Paths;
use super::sites::{Site, Sites};
use super::tasks::{Steps, Task, Work};
use super::tree::{Figures, Tree};
use super::whereabouts::Whereabouts;
use crate::analysis::rank_facts::RankFacts;
use crate::finding::ModuleKind;
use crate::model::{CallKind, Category, KernelId, Nanos, OpKind, RowId, Span, StrId};

/// Without frames the host is in no call between two launches, so a shorter gap goes to the task that ends it.
const LONG_GAP: Nanos = 1_000_000;

/// What ran, or the host's time in a gap.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Leaf<'a> {
    /// With its short name and its operator's type.
    Kernel(StrId, StrId, Category),
    Other(Label<'a>, Part),
    Host,
}

/// A node in the tree by module, and one in the tree by line.
pub(super) type Nodes = [usize; 2];

pub(super) struct Attribution<'a> {
    facts: &'a RankFacts,
    explained: &'a [Explained],
    sites: Sites<'a>,
    paths: Paths<'a>,
    known: FxHashMap<(Site, Option<Placement>, Leaf<'a>), Nodes>,
    whereabouts: OnceCell<Whereabouts<'a>>,
    /// Counts the kernels, to tell which follow each other.
    turn: usize,
    /// The step that places are taken from is being read.
    is_example: bool,
    pub trees: [Tree<'a>; 2],
}

impl<'a> Attribution<'a> {
    /// Tells `placed` of each kernel's nodes, and whether it is of the backward pass.
    pub fn of(
        facts: &'a RankFacts,
        explained: &'a [Explained],
        placed: &mut dyn FnMut(KernelId, Nodes, bool),
    ) -> Self {
        let mut sites = Sites::new(&facts.rank);
        let paths = Paths::of(facts, &mut sites);
        let (known, whereabouts) = Default::default();
        let trees = [Tree::new(), Tree::new()];
        let mut own =
            Self { facts, explained, sites, paths, known, whereabouts, turn: 0, is_example: false, trees };
        let mut windows: Vec<Span> = facts.steps.iter().filter_map(|step| step.window()).collect();
        windows.sort_by_key(|window| window.duration());
        let (example, mut steps) = (windows.get(windows.len() / 2), Steps::of(facts));
        while let Some((stretch, mut tasks)) = steps.next(&mut own.sites) {
            own.is_example = example.is_none_or(|example| stretch.contains(example.start));
            own.add_step(stretch, &mut tasks, placed);
        }
        own.trees.iter_mut().for_each(Tree::add_up);
        own
    }

    pub fn has_frames(&self) -> bool {
        self.paths.has_frames
    }

    fn add_step(&mut self, stretch: Span, tasks: &mut [Task], placed: &mut dyn FnMut(KernelId, Nodes, bool)) {
        let (facts, rank) = (self.facts, &*self.facts.rank);
        let placements = (!self.paths.names_layers)
            .then(|| layers::find(rank, &self.sites, tasks, self.paths.has_modules))
            .flatten();
        let mut gaps = facts.idle.within(stretch).peekable();
        for (at, task) in tasks.iter().enumerate() {
            let placement = placements.as_ref().map(|placements| placements[at]);
            let nodes = self.nodes(task.site, placement, self.leaf(task.work));
            while let Some(gap) = gaps.next_if(|gap| gap.end <= task.work.moment(rank)) {
                let before = at.checked_sub(1).map(|before| tasks[before].work);
                self.add_gap(gap, before, Some((task.work, nodes)));
            }
            let operator = task.work.operator(rank);
            let is_backward = task.site.is_backward()
                || placement.is_some_and(|placement| placement.is_backward)
                || operator.is_some_and(|operator| operator.backward);
            let communicates = matches!(task.work, Work::Collective(_))
                || operator.is_some_and(|operator| operator.kind == OpKind::Communication);
            let [backward, communication] =
                [is_backward, communicates].map(|is| if is { task.time as f64 } else { 0.0 });
            let mut figures = Figures {
                device: task.time as f64,
                backward,
                communication,
                launches: 1.0,
                ..Figures::default()
            };
            let span = task.work.span(rank);
            for (finding, explained) in self.explained.iter().enumerate() {
                let is_meant = match task.work {
                    Work::Kernel(kernel) => explained.has_kernel(rank, kernel),
                    _ => explained.spans.within(span).next().is_some(),
                };
                if is_meant {
                    figures.explain(finding, task.time as f64);
                }
            }
            if let Work::Kernel(kernel) = task.work {
                self.turn += 1;
                placed(kernel, nodes, is_backward);
            }
            self.add(nodes, &figures, span);
        }
        gaps.for_each(|gap| self.add_gap(gap, None, None));
    }

    /// The time before the next task's launch is the host's, wherever that was. The rest is the task's.
    fn add_gap(&mut self, gap: Span, before: Option<Work>, next: Option<(Work, Nodes)>) {
        let rank = &*self.facts.rank;
        let launch = next.and_then(|(work, _)| work.launch(rank));
        let launched = launch.map_or(gap.end, |launch| rank.host.span(launch).end.clamp(gap.start, gap.end));
        let host = Span::new(gap.start, launched);
        let is_hosts = match launch {
            // The gaps within a replay are the graph's own.
            Some(_) if before.and_then(|work| work.launch(rank)) == launch => false,
            Some(launch)
                if self.paths.has_frames || rank.host.kind[launch.index()] == CallKind::GraphLaunch =>
            {
                true
            }
            _ => before.is_none() || host.duration() > LONG_GAP,
        };
        let cut = if is_hosts { launched } else { gap.start };
        if cut > gap.start {
            let pieces: Vec<_> =
                self.whereabouts.get_or_init(|| Whereabouts::of(rank)).during(host, launch).collect();
            for (piece, call) in pieces {
                let site = self.sites.of(call);
                let nodes = self.nodes(site, None, Leaf::Host);
                self.add_idle(nodes, piece);
            }
        }
        if let Some((_, nodes)) = next.filter(|_| cut < gap.end) {
            self.add_idle(nodes, Span::new(cut, gap.end));
        }
    }

    fn add_idle(&mut self, nodes: Nodes, span: Span) {
        let mut figures = Figures { idle: span.duration() as f64, ..Figures::default() };
        let explained = self.explained.iter().map(|explained| explained.spans.total_within(span)).enumerate();
        explained
            .filter(|&(_, time)| time > 0)
            .for_each(|(finding, time)| figures.explain(finding, time as f64));
        self.add(nodes, &figures, span);
    }

    fn add(&mut self, nodes: Nodes, figures: &Figures, span: Span) {
        for (tree, node) in self.trees.iter_mut().zip(nodes) {
            tree.nodes[node].figures.add(figures);
            // A stall that the example lacks is worth seeing wherever it is.
            let is_new = |longest: Nanos| figures.launches == 0.0 && figures.idle > 2.0 * longest as f64;
            if self.is_example || tree.nodes[node].longest.is_none_or(|run| is_new(run.time)) {
                tree.visit(node, span, figures.total() as Nanos, self.turn);
            }
        }
    }

    fn leaf(&self, work: Work) -> Leaf<'a> {
        let rank = &*self.facts.rank;
        match work {
            Work::Kernel(kernel) => {
                let spec = rank.spec_of(kernel);
                Leaf::Kernel(spec.short_name, spec.op_type, rank.operators[spec.operator].kind.category())
            }
            Work::Collective(at) => {
                let name = rank.communication.collectives[at as usize].kind.name();
                Leaf::Other(Label::new(ModuleKind::Collective, name), Part::Communication)
            }
            Work::Copy(at) => Leaf::Other(
                Label::new(ModuleKind::Copy, &rank.strings[rank.copies[at as usize].name]),
                Part::Copies,
            ),
        }
    }

    fn nodes(&mut self, site: Site, placement: Option<Placement>, leaf: Leaf<'a>) -> Nodes {
        if let Some(&known) = self.known.get(&(site, placement, leaf)) {
            return known;
        }
        let (rank, path) = (&*self.facts.rank, self.sites.path(site));
        let (last, group, op_type) = match leaf {
            Leaf::Kernel(name, op_type, category) => (
                Some(Label::new(ModuleKind::Kernel, &rank.strings[name])),
                Label::new(ModuleKind::Category, category.name()),
                Some(&rank.strings[op_type]),
            ),
            Leaf::Other(label, part) => (Some(label), part.label(), None),
            Leaf::Host => (None, Part::Host.label(), None),
        };
        let detail = |label: &Label<'a>| match label.kind {
            ModuleKind::Module => {
                let next = path.iter().skip_while(|other| *other != label).nth(1);
                next.filter(|next| next.is_frame()).map(|frame| frame.name)
            }
            _ => op_type,
        };
        let by_line = if self.paths.has_frames { self.paths.by_line(&path, group) } else { Vec::new() };
        let nodes = [
            self.trees[0]
                .reach(self.paths.by_module(&path, placement, group).into_iter().chain(last), detail),
            self.trees[1].reach(by_line.into_iter().chain(last.filter(|_| self.paths.has_frames)), detail),
        ];
        *self.known.entry((site, placement, leaf)).or_insert(nodes)
    }
}
