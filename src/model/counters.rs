//! Hardware counters per kernel.

use std::collections::BTreeMap;

use super::{CounterColumn, KernelId, RowId, StrId};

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

/// One column per recorded counter, in step with the rank's kernels.
#[derive(Clone, Debug, Default)]
pub(crate) struct Counters {
    /// A column is empty until it has a value.
    columns: Vec<CounterColumn>,
    slots: BTreeMap<Counter, CounterSlot>,
    filled: usize,
}

/// A counter's place among a rank's columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CounterSlot(usize);

impl Counters {
    /// Makes a column for `counter`, which counts as recorded once it has a value.
    pub fn slot(&mut self, counter: Counter) -> CounterSlot {
        *self.slots.entry(counter).or_insert_with(|| {
            self.columns.push(CounterColumn::default());
            CounterSlot(self.columns.len() - 1)
        })
    }

    /// Sets the kernel's value, unless it has a larger one.
    pub fn raise(&mut self, kernel: KernelId, slot: CounterSlot, value: f32) {
        // Each column takes memory for every kernel, and no metric set comes near this many.
        const MOST_COLUMNS: usize = 100;
        let column = &mut self.columns[slot.0];
        if column.is_empty() {
            if self.filled >= MOST_COLUMNS {
                return;
            }
            self.filled += 1;
        }
        column.raise(kernel.index(), value);
    }

    /// The recorded ones, in the counters' order.
    pub fn columns(&self) -> impl Iterator<Item = (Counter, &CounterColumn)> {
        let columns = self.slots.iter().map(|(counter, slot)| (*counter, &self.columns[slot.0]));
        columns.filter(|(_, column)| !column.is_empty())
    }

    pub fn get(&self, kernel: KernelId, counter: Counter) -> Option<f32> {
        self.columns[self.slots.get(&counter)?.0].get(kernel.index())
    }

    pub fn recorded(&self) -> impl Iterator<Item = Counter> + '_ {
        self.columns().map(|(counter, _)| counter)
    }

    /// Takes over the columns of the counters that are not recorded here.
    pub fn fill_from(&mut self, mut other: Self) {
        for (counter, theirs) in other.slots {
            let (column, own) = (std::mem::take(&mut other.columns[theirs.0]), self.slot(counter).0);
            if self.columns[own].is_empty() && !column.is_empty() {
                self.columns[own] = column;
                self.filled += 1;
            }
        }
    }

    pub(super) fn reorder(&mut self, order: &[u32]) {
        for column in self.columns.iter_mut().filter(|column| !column.is_empty()) {
            column.reorder(order);
        }
    }
}
