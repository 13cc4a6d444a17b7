//! Finds the way around a tree that is stored as rows, each followed by its descendants.

/// Rows are known by their places.
#[doc(hidden)]
#[derive(Debug)]
pub struct Outline {
    /// For each row, the place after its last descendant.
    ends: Vec<usize>,
    parents: Vec<Option<usize>>,
}

impl Outline {
    pub fn new(depths: impl ExactSizeIterator<Item = usize>) -> Self {
        let (mut ends, mut parents, mut open) = (vec![depths.len(); depths.len()], Vec::new(), Vec::new());
        for (place, depth) in depths.enumerate() {
            while let Some((closed, _)) = open.pop_if(|(_, outer): &mut (usize, usize)| *outer >= depth) {
                ends[closed] = place;
            }
            parents.push(open.last().map(|&(parent, _)| parent));
            open.push((place, depth));
        }
        Self { ends, parents }
    }

    /// The row and its descendants.
    pub fn branch(&self, row: usize) -> std::ops::Range<usize> {
        row..self.ends.get(row).copied().unwrap_or(row)
    }

    /// Without a parent, the rows at the top.
    pub fn children(&self, parent: Option<usize>) -> impl Iterator<Item = usize> + Clone + '_ {
        let (first, end) = parent.map_or((0, self.ends.len()), |row| (row + 1, self.branch(row).end));
        std::iter::successors(Some(first), |&row| self.ends.get(row).copied())
            .take_while(move |&row| row < end)
    }

    /// Its parent first.
    pub fn ancestors(&self, row: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(self.parents.get(row).copied().flatten(), |&row| self.parents[row])
    }
}
