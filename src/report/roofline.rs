//! Reads the roofline off a report, in one way for the page and the HTML report. Both axes are logarithms.

use super::{Computation, OperatorRow};

/// Specks far under the rest would squeeze the operators that matter into a corner.
const LEAST_SHARE: f64 = 0.002;
/// So would an operator that does next to no arithmetic: under 10^-3 TFLOP/s.
const LEAST_POWER: f64 = -3.0;

#[doc(hidden)]
pub struct Roofline<'a> {
    /// Each operator's index, its intensity and its rate; the longest first.
    pub points: Vec<(usize, f64, f64)>,
    /// The peaks that those are held against, the highest first.
    pub roofs: Vec<Roof<'a>>,
    /// The points' share of the kernel time.
    pub share: f64,
    /// The ends of the axes, in whole powers of ten.
    pub across: (f64, f64),
    pub up: (f64, f64),
}

#[doc(hidden)]
pub struct Roof<'a> {
    pub name: &'a str,
    pub tflops: f64,
    /// The foot of its slope, its knee and its right end.
    pub corners: [(f64, f64); 3],
}

impl Computation {
    #[doc(hidden)]
    pub fn roofline(&self) -> Roofline<'_> {
        let place = |(index, row): (usize, &OperatorRow)| {
            let (x, y) = (row.intensity?.log10(), row.tflops?.log10());
            let matters = y >= LEAST_POWER && row.total_us >= self.kernel_us * LEAST_SHARE;
            (x.is_finite() && y.is_finite() && matters).then_some((index, x, y))
        };
        let points: Vec<_> = self.operators.iter().enumerate().filter_map(place).collect();
        let is_used =
            |name: &String| points.iter().any(|point| self.operators[point.0].peak.as_ref() == Some(name));
        let peaks = self.peaks.iter().filter(|peaks| peaks.gb_per_s > 0.0).flat_map(|peaks| &peaks.tflops);
        let mut peaks: Vec<_> = peaks.filter(|(name, rate)| is_used(name) && **rate > 0.0).collect();
        peaks.sort_by(|a, b| b.1.total_cmp(a.1));
        // The slope's height at an intensity of one.
        let slope = self.peaks.as_ref().map_or(0.0, |peaks| (peaks.gb_per_s / 1000.0).log10());
        let knee = |tflops: f64| (tflops.log10() - slope, tflops.log10());
        let all = points.iter().map(|point| (point.1, point.2)).chain(peaks.iter().map(|peak| knee(*peak.1)));
        let range = |of: fn((f64, f64)) -> f64| {
            let (low, high) =
                all.clone().map(of).fold((f64::MAX, f64::MIN), |(low, high), at| (low.min(at), high.max(at)));
            ((low - 0.1).floor(), (high + 0.15).ceil())
        };
        let (across, up) = (range(|point| point.0), range(|point| point.1));
        let foot = across.0.max(up.0 - slope);
        let roofs = peaks.iter().map(|&(name, &tflops)| Roof {
            name,
            tflops,
            corners: [(foot, foot + slope), knee(tflops), (across.1, tflops.log10())],
        });
        let time_us: f64 = points.iter().map(|point| self.operators[point.0].total_us).sum();
        Roofline { roofs: roofs.collect(), share: (time_us / self.kernel_us).min(1.0), points, across, up }
    }
}
