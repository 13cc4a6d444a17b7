//! One counter's value for each kernel.

use std::ops::Range;

const BLOCK: usize = 1024;

/// Half of a kernel's counters are of the other kind of core, and zero. Values come about in the kernels' order,
/// so a block that the writing has left behind is packed without its zeros.
#[derive(Clone, Debug, Default)]
pub(crate) struct CounterColumn {
    blocks: Vec<Block>,
    /// Blocks before this were packed once. One that is opened again stays open.
    packed_until: usize,
}

/// NaN stands for no value.
#[derive(Clone, Debug)]
enum Block {
    Absent,
    Open(Box<[f32; BLOCK]>),
    /// A bit for each value that is not zero, and those values.
    Packed(Box<[u64; BLOCK / 64]>, Box<[f32]>),
}

impl CounterColumn {
    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    /// Sets the value, unless there is a larger one.
    pub fn raise(&mut self, index: usize, value: f32) {
        loop {
            if let Some(Block::Open(values)) = self.blocks.get_mut(index / BLOCK) {
                let known = &mut values[index % BLOCK];
                *known = if *known >= value { *known } else { value };
                return;
            }
            self.open(index / BLOCK);
        }
    }

    #[cold]
    fn open(&mut self, place: usize) {
        self.blocks.resize_with(self.blocks.len().max(place + 1), || Block::Absent);
        self.blocks[place] = Block::Open(Box::new(self.blocks[place].values()));
        while self.packed_until + 1 < place {
            self.blocks[self.packed_until].pack();
            self.packed_until += 1;
        }
    }

    pub fn get(&self, index: usize) -> Option<f32> {
        let (word, bit) = (index % BLOCK / 64, 1 << (index % 64));
        let value = match self.blocks.get(index / BLOCK)? {
            Block::Absent => f32::NAN,
            Block::Open(values) => values[index % BLOCK],
            Block::Packed(kept, _) if kept[word] & bit == 0 => 0.0,
            Block::Packed(kept, values) => {
                let before: u32 = kept[..word].iter().map(|bits| bits.count_ones()).sum();
                values[(before + (kept[word] & (bit - 1)).count_ones()) as usize]
            }
        };
        value.is_finite().then_some(value)
    }

    /// The values of neighbouring kernels, with NaN where one has none.
    pub fn values(&self, kernels: Range<usize>) -> Vec<f32> {
        let mut values = Vec::with_capacity(kernels.len());
        while values.len() < kernels.len() {
            let next = kernels.start + values.len();
            let block = self.blocks.get(next / BLOCK).unwrap_or(&Block::Absent).values();
            values.extend_from_slice(&block[next % BLOCK..BLOCK.min(next % BLOCK + kernels.end - next)]);
        }
        values
    }

    /// Keeps the values that `order` lists, in that order. It stays recorded even if that is none.
    pub(super) fn reorder(&mut self, kernel_count: usize, order: &[u32]) {
        let values = self.values(0..kernel_count);
        *self = Self { blocks: vec![Block::Absent], packed_until: 0 };
        order.iter().enumerate().for_each(|(index, &from)| self.raise(index, values[from as usize]));
    }
}

impl Block {
    fn values(&self) -> [f32; BLOCK] {
        match self {
            Self::Absent => [f32::NAN; BLOCK],
            Self::Open(values) => **values,
            Self::Packed(kept, packed) => {
                let (mut values, mut next) = ([0.0; BLOCK], 0);
                for (word, &(mut bits)) in kept.iter().enumerate() {
                    while bits != 0 {
                        values[word * 64 + bits.trailing_zeros() as usize] = packed[next];
                        (bits, next) = (bits & (bits - 1), next + 1);
                    }
                }
                values
            }
        }
    }

    fn pack(&mut self) {
        let Self::Open(values) = self else { return };
        let (mut kept, mut count) = (Box::new([0; BLOCK / 64]), 0);
        for index in 0..BLOCK {
            let is_kept = values[index].to_bits() != 0;
            values[count] = values[index];
            kept[index / 64] |= u64::from(is_kept) << (index % 64);
            count += usize::from(is_kept);
        }
        *self = Self::Packed(kept, values[..count].into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_written_in_order_and_then_anywhere_all_come_back() {
        let (mut column, mut expected) = (CounterColumn::default(), vec![None::<f32>; 9 * BLOCK]);
        let in_order =
            (BLOCK..7 * BLOCK).filter(|index| index % 11 != 0).map(|index| (index, (index % 3) as f32));
        for (index, value) in in_order.chain([(3, 1.5), (2 * BLOCK + 1, 0.5), (2 * BLOCK + 2, 9.0)]) {
            column.raise(index, value);
            expected[index] = Some(expected[index].map_or(value, |known| known.max(value)));
        }
        assert!(column.blocks.iter().any(|block| matches!(block, Block::Packed(..))));
        assert_eq!((0..expected.len()).map(|index| column.get(index)).collect::<Vec<_>>(), expected);
        let listed =
            column.values(5..expected.len() - 5).into_iter().map(|value| value.is_finite().then_some(value));
        assert_eq!(listed.collect::<Vec<_>>(), expected[5..expected.len() - 5]);
    }
}
