//! Hardware counters per kernel.

use std::collections::BTreeMap;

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
    columns: BTreeMap<Counter, Vec<f32>>,
}

impl Counters {
    pub fn set(&mut self, kernel: KernelId, counter: Counter, value: f32) {
        let column = self.columns.entry(counter).or_default();
        if column.len() <= kernel.index() {
            column.resize(kernel.index() + 1, f32::NAN);
        }
        column[kernel.index()] = value;
    }

    pub fn get(&self, kernel: KernelId, counter: Counter) -> Option<f32> {
        self.columns.get(&counter)?.get(kernel.index()).copied().filter(|value| value.is_finite())
    }

    pub fn recorded(&self) -> impl Iterator<Item = Counter> + '_ {
        self.columns.keys().copied()
    }

    pub(super) fn reorder(&mut self, kernel_count: usize, order: &[u32]) {
        for column in self.columns.values_mut() {
            column.resize(kernel_count, f32::NAN);
            reorder(column, order);
        }
    }
}
