//! Each rank's digest at the depth that the current selection calls for.

use std::collections::BTreeMap;

use crate::analysis::digest::Digest;
use crate::import::Depth;
use crate::model::RankId;

/// Digests of other depths are set aside, not lost. So a new selection starts from the summaries, as a fresh
/// opening would, and gives the same report without reading anything twice.
pub(super) struct Digests {
    /// By rank.
    current: Vec<Digest>,
    deepened: BTreeMap<RankId, Depth>,
    set_aside: BTreeMap<(RankId, Depth), Digest>,
}

impl Digests {
    pub fn new(summaries: Vec<Digest>) -> Self {
        Self { current: summaries, deepened: BTreeMap::new(), set_aside: BTreeMap::new() }
    }

    pub fn all(&self) -> &[Digest] {
        &self.current
    }

    pub fn get(&self, rank: RankId) -> Option<&Digest> {
        Some(&self.current[self.place(rank)?])
    }

    pub fn get_mut(&mut self, rank: RankId) -> Option<&mut Digest> {
        self.place(rank).map(|place| &mut self.current[place])
    }

    pub fn depth(&self, rank: RankId) -> Depth {
        self.deepened.get(&rank).copied().unwrap_or(Depth::Summary)
    }

    pub fn deepened(&self) -> impl Iterator<Item = RankId> + '_ {
        self.deepened.iter().filter(|(_, depth)| **depth > Depth::Summary).map(|(rank, _)| *rank)
    }

    pub fn back_to_summaries(&mut self) {
        for rank in self.deepened().collect::<Vec<_>>() {
            self.recall(rank, Depth::Summary);
        }
    }

    /// Brings back the digest that was read at `depth`, if there was one.
    pub fn recall(&mut self, rank: RankId, depth: Depth) -> bool {
        self.set_aside.remove(&(rank, depth)).map(|digest| self.set(digest, depth)).is_some()
    }

    pub fn set(&mut self, digest: Digest, depth: Depth) {
        let rank = digest.id;
        let Some(place) = self.place(rank) else { return };
        let before = (self.depth(rank), std::mem::replace(&mut self.current[place], digest));
        self.deepened.insert(rank, depth);
        if before.0 != depth {
            self.set_aside.insert((rank, before.0), before.1);
        }
    }

    fn place(&self, rank: RankId) -> Option<usize> {
        self.current.binary_search_by_key(&rank, |digest| digest.id).ok()
    }
}
