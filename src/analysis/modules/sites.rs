//! Where in the user's code each host call is: its modules, ranges, frames and operator, outermost first.
//!
//! A node of the backward pass is at the site of its forward operator.

use rustc_hash::{FxHashMap, FxHashSet};

use super::label::{Label, Part};
use crate::analysis::operators::Author;
use crate::finding::ModuleKind;
use crate::model::{CallId, CallKind, HostCall, Idiom, Rank, RowId, StrId};

/// Gradients of gradients link to each other, and a damaged file could link them in a circle.
const MOST_LINKS: usize = 4;
const DEEPEST: usize = 200;
/// Decorators and dispatch, which stand between any two frames that matter.
const WRAPPERS: [&str; 6] =
    ["__call__", "wrapper", "inner", "decorate_context", "_call_impl", "_wrapped_call_impl"];

/// A place in the code, and whether the backward pass is there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Site(u32);

impl Site {
    const UNKNOWN: Self = Self(u32::MAX);

    fn new(entry: usize, is_backward: bool) -> Self {
        Self((entry as u32) << 1 | u32::from(is_backward))
    }

    fn entry(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub fn in_backward(self) -> Self {
        Self::new(self.entry(), true)
    }

    pub fn is_backward(self) -> bool {
        self.0 & 1 == 1
    }
}

#[derive(Clone, Copy, Default)]
struct Entry<'a> {
    parent: usize,
    /// `None` at the root.
    label: Option<Label<'a>>,
    depth: usize,
    in_operator: bool,
    has_frames: bool,
    /// The framework's further frames say nothing that this one does not.
    in_framework: bool,
}

pub(super) struct Sites<'a> {
    rank: &'a Rank,
    entries: Vec<Entry<'a>>,
    children: FxHashMap<(usize, Label<'a>), usize>,
    /// Calls repeat, so the work on a name is done once.
    entered: FxHashMap<(Site, CallKind, StrId, Option<StrId>), Site>,
    of_call: Vec<Site>,
    /// Where the forward pass calls each module, for its recomputation.
    homes: FxHashMap<StrId, usize>,
    /// The operators that have a backward node. Ascend records a custom one as a range.
    differentiated: FxHashSet<StrId>,
}

impl<'a> Sites<'a> {
    pub fn new(rank: &'a Rank) -> Self {
        Self {
            rank,
            entries: vec![Entry::default()],
            children: FxHashMap::default(),
            entered: FxHashMap::default(),
            of_call: vec![Site::UNKNOWN; rank.host.len()],
            homes: FxHashMap::default(),
            differentiated: rank.forward_calls.values().map(|&call| rank.host.get(call).name).collect(),
        }
    }

    pub fn of(&mut self, call: Option<CallId>) -> Site {
        call.map_or(Site::default(), |call| self.resolve(call, MOST_LINKS))
    }

    /// Outermost first.
    pub fn path(&self, site: Site) -> Vec<Label<'a>> {
        let entries = std::iter::successors(Some(site.entry()), |&entry| Some(self.entries[entry].parent));
        let mut path: Vec<Label> = entries.map_while(|entry| self.entries[entry].label).collect();
        path.reverse();
        path
    }

    pub fn is_in_operator(&self, site: Site) -> bool {
        self.entries[site.entry()].in_operator
    }

    fn resolve(&mut self, call: CallId, links: usize) -> Site {
        let (rank, mut site, mut pending) = (self.rank, Site::default(), Vec::new());
        for outer in rank.host.lineage(call) {
            match self.of_call[outer.index()] {
                Site::UNKNOWN => pending.push(outer),
                known => {
                    site = known;
                    break;
                }
            }
        }
        for id in pending.into_iter().rev() {
            if rank.host.kind[id.index()] < CallKind::Queue {
                site = match rank.forward_calls.get(&id) {
                    Some(&forward) if links > 0 => self.resolve(forward, links - 1).in_backward(),
                    _ => {
                        let outer = self.lasting_caller(id, links).unwrap_or(site);
                        self.enter(outer, rank.host.get(id))
                    }
                };
            }
            self.of_call[id.index()] = site;
        }
        site
    }

    /// A range or a step is opened inside frames of the profiler's, which return at once. `None` for other calls.
    fn lasting_caller(&mut self, call: CallId, links: usize) -> Option<Site> {
        let (host, links) = (&self.rank.host, links.checked_sub(1)?);
        let (span, thread) = (host.span(call), host.thread(call));
        let lasts = |outer: &CallId| {
            host.thread(*outer) != thread || host.span(*outer).end >= span.start.midpoint(span.end)
        };
        host.parent[call.index()].filter(|parent| !lasts(parent))?;
        Some(
            host.lineage(call)
                .skip(1)
                .find(lasts)
                .map_or(Site::default(), |outer| self.resolve(outer, links)),
        )
    }

    fn enter(&mut self, outer: Site, call: HostCall) -> Site {
        let key = (outer, call.kind, call.name, call.stack);
        if let Some(&known) = self.entered.get(&key) {
            return known;
        }
        let is_node = self.rank.is(call.name, Idiom::BackwardNode);
        let entry = match outer.entry() {
            0 if is_node => self.child(0, Part::Backward.label()),
            entry if is_node => entry,
            entry => self.inner(entry, call, outer.is_backward()),
        };
        *self.entered.entry(key).or_insert(Site::new(entry, outer.is_backward() || is_node))
    }

    fn inner(&mut self, outer: usize, call: HostCall, is_backward: bool) -> usize {
        let rank = self.rank;
        let name = &rank.strings[call.name];
        // A compiled graph is named by its hash, and a custom function holds whole layers as readily as one kernel.
        let is_noise = name.starts_with("## Call Compiled") || self.differentiated.contains(&call.name);
        match call.kind {
            CallKind::Module => match self.homes.get(&call.name).filter(|_| is_backward) {
                Some(&home) => home,
                None => {
                    let label = Label::new(ModuleKind::Module, name.trim_start_matches("nn.Module: "));
                    let entry = self.child(outer, label);
                    self.homes.entry(call.name).or_insert(entry);
                    entry
                }
            },
            CallKind::PythonFrame => self.frame(outer, name),
            _ if self.entries[outer].in_operator => outer,
            CallKind::Operator if name.contains("::") => {
                // A profile that has both spells the same frames in two ways.
                let stack = call.stack.filter(|_| !self.entries[outer].has_frames);
                let frames = stack.into_iter().flat_map(|stack| rank.strings[stack].lines().rev());
                let outer = frames.fold(outer, |outer, frame| self.frame(outer, frame.trim()));
                self.child(outer, Label::new(ModuleKind::Operator, name))
            }
            CallKind::Operator | CallKind::Step => outer,
            _ if name.contains(".py(") || name.starts_with("<built-in") => self.frame(outer, name),
            _ if is_noise => outer,
            _ => self.child(outer, Label::new(ModuleKind::Range, name)),
        }
    }

    fn frame(&mut self, outer: usize, frame: &'a str) -> usize {
        let (author, Entry { in_operator, in_framework, .. }) = (Author::of(frame), self.entries[outer]);
        let wraps = frame.rsplit_once("): ").is_some_and(|(_, function)| WRAPPERS.contains(&function));
        let is_left_out = match author {
            Author::User => false,
            Author::Library => wraps,
            // The operator that follows names a built-in better.
            Author::Framework => {
                wraps || in_operator || in_framework || frame.starts_with("<built-in method")
            }
        };
        if is_left_out || frame.is_empty() {
            return outer;
        }
        let entry = self.child(outer, Label::frame(frame));
        self.entries[entry].in_framework = author == Author::Framework;
        entry
    }

    fn child(&mut self, parent: usize, label: Label<'a>) -> usize {
        let (next, depth) = (self.entries.len(), self.entries[parent].depth + 1);
        if depth > DEEPEST {
            return parent;
        }
        let entry = *self.children.entry((parent, label)).or_insert(next);
        if entry == next {
            let (in_operator, has_frames) =
                (label.kind == ModuleKind::Operator, label.is_frame() || self.entries[parent].has_frames);
            self.entries.push(Entry {
                parent,
                label: Some(label),
                depth,
                in_operator,
                has_frames,
                in_framework: false,
            });
        }
        entry
    }
}
