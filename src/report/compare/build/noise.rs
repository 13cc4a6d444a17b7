//! How large a difference between two mean step times can be by chance.

/// Student's t at 95%, two-sided, for 1 to 10 degrees of freedom.
const T_95: [f64; 10] = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228];

/// The half-width of Welch's 95% interval for the difference of the means. One step has no spread to go by.
pub(super) fn margin(base: &[f64], new: &[f64]) -> Option<f64> {
    let sides = [squared_error(base)?, squared_error(new)?];
    let variance: f64 = sides.iter().map(|(error, _)| error).sum();
    if variance == 0.0 {
        return Some(0.0);
    }
    let freedom =
        variance.powi(2) / sides.iter().map(|(error, freedom)| error.powi(2) / freedom).sum::<f64>();
    let t = T_95.get((freedom.round() as usize).saturating_sub(1)).copied().unwrap_or(1.96 + 2.6 / freedom);
    Some(t * variance.sqrt()).filter(|margin| margin.is_finite())
}

/// The variance of the mean, and its degrees of freedom.
fn squared_error(times: &[f64]) -> Option<(f64, f64)> {
    let count = times.len() as f64;
    let mean = times.iter().sum::<f64>() / count;
    let squares: f64 = times.iter().map(|time| (time - mean).powi(2)).sum();
    (times.len() >= 2).then(|| (squares / (count - 1.0) / count, count - 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_margin_is_welchs_interval() {
        // Each side has variance 1, so the standard error is sqrt(2/3), with 4 degrees of freedom.
        let margin = margin(&[9.0, 10.0, 11.0], &[19.0, 20.0, 21.0]).unwrap();
        assert!((margin - 2.267).abs() < 0.001, "{margin}");
    }

    #[test]
    fn one_step_has_no_margin() {
        assert_eq!(margin(&[10.0], &[19.0, 20.0]), None);
    }
}
