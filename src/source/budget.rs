//! Enforces a row limit.

use super::SourceError;

/// Counts the rows that a reader hands out.
pub(super) struct RowBudget {
    pub(super) limit: u64,
    admitted: u64,
}

impl RowBudget {
    pub(super) fn new(limit: u64) -> Self {
        Self { limit, admitted: 0 }
    }

    /// Refuses at the limit, or long before it if the rows so far, which fill `share_read` of the file,
    /// promise half as many again.
    pub(super) fn admit(&mut self, share_read: impl FnOnce() -> f64) -> Result<(), SourceError> {
        const ROWS_PER_FORECAST: u64 = 1 << 18;
        self.admitted += 1;
        let is_hopeless = || self.admitted as f64 > 1.5 * self.limit as f64 * share_read();
        if self.admitted > self.limit || (self.admitted.is_multiple_of(ROWS_PER_FORECAST) && is_hopeless()) {
            return Err(SourceError::TooManyRows { limit: self.limit });
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_far_past_the_limit_is_refused_near_its_start() {
        let admitted = |in_file: u64| {
            let mut rows = RowBudget::new(2_000_000);
            (1..=in_file).take_while(|&row| rows.admit(|| row as f64 / in_file as f64).is_ok()).count()
        };
        assert_eq!(admitted(2_000_000), 2_000_000);
        assert_eq!(admitted(2_500_000), 2_000_000);
        assert!(admitted(3_100_000) < 300_000);
    }
}
