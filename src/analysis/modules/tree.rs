//! The tree in which every repeat is a node of its own, and what each node has taken.

use rustc_hash::FxHashMap;

use super::label::Label;
use crate::finding::ModuleKind;
use crate::model::{Nanos, Span};

/// Over all the steps.
#[derive(Clone, Debug, Default)]
pub(super) struct Figures {
    pub device: f64,
    pub backward: f64,
    pub communication: f64,
    pub idle: f64,
    pub launches: f64,
    /// The time that each finding is about.
    pub explained: Vec<f64>,
}

impl Figures {
    pub fn add(&mut self, other: &Self) {
        self.device += other.device;
        self.backward += other.backward;
        self.communication += other.communication;
        self.idle += other.idle;
        self.launches += other.launches;
        other.explained.iter().enumerate().for_each(|(finding, time)| self.explain(finding, *time));
    }

    pub fn explain(&mut self, finding: usize, time: f64) {
        self.explained.resize(self.explained.len().max(finding + 1), 0.0);
        self.explained[finding] += time;
    }

    pub fn total(&self) -> f64 {
        self.device + self.idle
    }
}

/// Work of one node with nothing else between.
#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    pub span: Span,
    pub time: Nanos,
    /// The turn of its last piece.
    last: usize,
}

#[derive(Debug)]
pub(super) struct Node<'a> {
    pub label: Label<'a>,
    pub parent: usize,
    /// In the order in which they first ran.
    pub children: Vec<usize>,
    /// Its own until [`Tree::add_up`].
    pub figures: Figures,
    /// A module's `forward`, or a kernel's operator type.
    pub detail: Option<&'a str>,
    pub longest: Option<Run>,
    current: Option<Run>,
}

impl<'a> Node<'a> {
    fn new(label: Label<'a>, parent: usize) -> Self {
        Self {
            label,
            parent,
            children: Vec::new(),
            figures: Figures::default(),
            detail: None,
            longest: None,
            current: None,
        }
    }
}

pub(super) struct Tree<'a> {
    /// The root comes first, and a parent before its children.
    pub nodes: Vec<Node<'a>>,
    known: FxHashMap<(usize, Label<'a>), usize>,
}

impl<'a> Tree<'a> {
    pub fn new() -> Self {
        Self { nodes: vec![Node::new(Label::new(ModuleKind::Part, ""), 0)], known: FxHashMap::default() }
    }

    /// The node at the end of `rows`.
    pub fn reach(
        &mut self,
        rows: impl IntoIterator<Item = Label<'a>>,
        detail: impl Fn(&Label<'a>) -> Option<&'a str>,
    ) -> usize {
        rows.into_iter().fold(0, |parent, label| {
            let node = *self.known.entry((parent, label)).or_insert(self.nodes.len());
            if node == self.nodes.len() {
                self.nodes.push(Node::new(label, parent));
                self.nodes[parent].children.push(node);
            }
            self.nodes[node].detail = self.nodes[node].detail.or_else(|| detail(&label));
            node
        })
    }

    /// `node` and those above it, without the root.
    pub fn lineage(&self, node: usize) -> impl Iterator<Item = &Node<'a>> {
        let places = std::iter::successors(Some(node), |&node| Some(self.nodes[node].parent));
        places.take_while(|&node| node > 0).map(|node| &self.nodes[node])
    }

    /// Notes where `node` ran. Pieces whose `turn`s follow each other are one run.
    pub fn visit(&mut self, mut node: usize, span: Span, time: Nanos, turn: usize) {
        while node > 0 {
            let Node { current, longest, parent, .. } = &mut self.nodes[node];
            let run = match current.filter(|run| run.last + 1 >= turn) {
                Some(run) => {
                    Run { span: run.span.hull(span), time: run.time.saturating_add(time), last: turn }
                }
                None => Run { span, time, last: turn },
            };
            (*current, *longest) =
                (Some(run), longest.filter(|longest| longest.time > run.time).or(Some(run)));
            node = *parent;
        }
    }

    pub fn add_up(&mut self) {
        for node in (1..self.nodes.len()).rev() {
            let (before, own) = self.nodes.split_at_mut(node);
            before[own[0].parent].figures.add(&own[0].figures);
        }
    }
}
