//! One counter's value for each kernel.

use std::ops::Range;

const BLOCK: usize = 1024;

/// Grows by blocks, since a browser never gives back the memory that a reallocation leaves. NaN is no value.
#[derive(Clone, Debug, Default)]
pub(crate) struct CounterColumn(Vec<Box<[f32; BLOCK]>>);

impl CounterColumn {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Sets the value, unless there is a larger one.
    pub fn raise(&mut self, index: usize, value: f32) {
        self.0.resize_with(self.0.len().max(index / BLOCK + 1), || Box::new([f32::NAN; BLOCK]));
        let known = &mut self.0[index / BLOCK][index % BLOCK];
        *known = known.max(value);
    }

    pub fn get(&self, index: usize) -> Option<f32> {
        Some(self.0.get(index / BLOCK)?[index % BLOCK]).filter(|value| value.is_finite())
    }

    /// The values of neighbouring kernels, with NaN where one has none.
    pub fn values(&self, kernels: Range<usize>) -> Vec<f32> {
        kernels.map(|index| self.get(index).unwrap_or(f32::NAN)).collect()
    }

    /// Keeps the values that `order` lists, in that order. It stays recorded even if that is none.
    pub(super) fn reorder(&mut self, order: &[u32]) {
        let before = std::mem::take(self);
        self.raise(0, f32::NAN);
        for (index, &from) in order.iter().enumerate() {
            self.raise(index, before.get(from as usize).unwrap_or(f32::NAN));
        }
    }
}
