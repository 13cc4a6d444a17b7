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
    /// A column is empty until it has a value.
    columns: Vec<Vec<f32>>,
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
            self.columns.push(Vec::new());
            CounterSlot(self.columns.len() - 1)
        })
    }

    /// Sets the kernel's value, unless it has a larger one. `room` is how many kernels there will be, if known.
    #[inline(always)]
    pub fn raise(&mut self, kernel: KernelId, slot: CounterSlot, value: f32, room: usize) {
        match self.columns[slot.0].get_mut(kernel.index()) {
            Some(known) if *known >= value => {}
            Some(known) => *known = value,
            None => self.extend(kernel, slot, value, room),
        }
    }

    #[inline(never)]
    fn extend(&mut self, kernel: KernelId, slot: CounterSlot, value: f32, room: usize) {
        // Each column takes memory for every kernel, and no metric set comes near this many.
        const MOST_COLUMNS: usize = 100;
        const STRIDE: usize = 1024;
        let column = &mut self.columns[slot.0];
        if column.is_empty() {
            if self.filled >= MOST_COLUMNS {
                return;
            }
            self.filled += 1;
            column.reserve_exact(room + STRIDE);
        }
        column.resize(kernel.index() + STRIDE, f32::NAN);
        column[kernel.index()] = value;
    }

    /// One counter's values by kernel. It can end before the kernels do.
    pub fn values(&self, counter: Counter) -> &[f32] {
        self.slots.get(&counter).map_or(&[], |slot| &self.columns[slot.0])
    }

    /// One counter's value for any kernel. The column is looked up once.
    pub fn column(&self, counter: Counter) -> impl Fn(KernelId) -> Option<f32> + '_ {
        let column = self.values(counter);
        |kernel| column.get(kernel.index()).copied().filter(|value| value.is_finite())
    }

    pub fn get(&self, kernel: KernelId, counter: Counter) -> Option<f32> {
        self.column(counter)(kernel)
    }

    pub fn recorded(&self) -> impl Iterator<Item = Counter> + '_ {
        self.slots.iter().filter(|(_, slot)| !self.columns[slot.0].is_empty()).map(|(counter, _)| *counter)
    }

    pub(super) fn reorder(&mut self, kernel_count: usize, order: &[u32]) {
        for column in self.columns.iter_mut().filter(|column| !column.is_empty()) {
            column.resize(kernel_count, f32::NAN);
            reorder(column, order);
            // It stays recorded, even with no kernel left.
            column.resize(column.len().max(1), f32::NAN);
        }
    }
}
