//! Hardware counters per kernel.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{KernelId, RowId, StrId, reorder};

/// A counter that the analysis understands. Pipe ratios are shares of a core's cycles, 0 to 1; pipes run side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Counter {
    MatrixCompute,
    MatrixScalar,
    /// From the matrix core's buffer into its registers.
    MatrixFeed,
    /// From memory into the matrix core.
    MatrixLoad,
    MatrixStore,
    VectorCompute,
    VectorScalar,
    VectorLoad,
    VectorStore,
    /// Cycles summed over the matrix cores.
    MatrixCycles,
    /// Cycles summed over the vector cores.
    VectorCycles,
    /// Share of the matrix cores that were occupied, 0 to 1.
    MatrixOccupancy,
    /// A counter of another metric set, under the profile's own name. It is shown and not interpreted.
    Other(StrId),
}

impl Counter {
    /// The pipes, with their names in JSON.
    pub const PIPES: [(Self, &str); 9] = [
        (Self::MatrixCompute, "matrix_compute"),
        (Self::MatrixScalar, "matrix_scalar"),
        (Self::MatrixFeed, "matrix_feed"),
        (Self::MatrixLoad, "matrix_load"),
        (Self::MatrixStore, "matrix_store"),
        (Self::VectorCompute, "vector_compute"),
        (Self::VectorScalar, "vector_scalar"),
        (Self::VectorLoad, "vector_load"),
        (Self::VectorStore, "vector_store"),
    ];
}

/// One column per recorded counter, in step with the rank's kernels; NaN where a kernel has none.
#[derive(Debug, Default)]
pub(crate) struct Counters {
    columns: FxHashMap<Counter, Vec<f32>>,
}

impl Counters {
    /// Sets the kernel's value, unless it has a larger one.
    #[inline]
    pub fn raise(&mut self, kernel: KernelId, counter: Counter, value: f32) {
        // Each column takes memory for every kernel, and no metric set comes near this many.
        const MOST_COLUMNS: usize = 100;
        if self.columns.len() >= MOST_COLUMNS && !self.columns.contains_key(&counter) {
            return;
        }
        let column = self.columns.entry(counter).or_default();
        match column.get_mut(kernel.index()) {
            Some(known) => *known = known.max(value),
            None => {
                column.resize(kernel.index(), f32::NAN);
                column.push(value);
            }
        }
    }

    /// One counter's value for any kernel. The column is looked up once.
    pub fn column(&self, counter: Counter) -> impl Fn(KernelId) -> Option<f32> + '_ {
        let column = self.columns.get(&counter).map_or(&[][..], Vec::as_slice);
        |kernel| column.get(kernel.index()).copied().filter(|value| value.is_finite())
    }

    pub fn get(&self, kernel: KernelId, counter: Counter) -> Option<f32> {
        self.column(counter)(kernel)
    }

    pub fn recorded(&self) -> impl Iterator<Item = Counter> + '_ {
        self.columns.keys().copied().collect::<BTreeSet<_>>().into_iter()
    }

    pub(super) fn reorder(&mut self, kernel_count: usize, order: &[u32]) {
        for column in self.columns.values_mut() {
            column.resize(kernel_count, f32::NAN);
            reorder(column, order);
        }
    }
}
