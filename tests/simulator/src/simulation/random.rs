//! Seeded noise that stays the same across versions and platforms (SplitMix64).

pub(crate) struct Random(u64);

impl Random {
    /// An independent stream for each purpose and index, so that one fault does not reshuffle other noise.
    pub fn of(seed: u64, purpose: &str, index: u32) -> Self {
        let parts = purpose.bytes().map(u64::from).chain([index.into()]);
        parts.fold(Self(seed), |mut random, part| Self(random.next() ^ part))
    }

    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.next() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// A factor within `spread` of 1, most often close to it.
    pub fn jitter(&mut self, spread: f64) -> f64 {
        1.0 + (self.between(-spread, spread) + self.between(-spread, spread)) / 2.0
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.between(0.0, 1.0) < probability
    }

    pub fn below(&mut self, limit: u32) -> u32 {
        (self.next() % u64::from(limit)) as u32
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }
}
