//! Draws one rank's curve.

use slowstep::report::{MemoryClock, MemoryCurve};

use super::size;
use crate::prelude::*;

pub(super) const ALLOCATED: Hue = Hue::Computing;
pub(super) const RESERVED: Hue = Hue::Communication;
const MIB: f64 = (1 << 20) as f64;
const GIB: f64 = 1024.0 * MIB;
/// The timeline opens on this many points of the curve on either side of the chosen one.
const POINTS_AROUND: usize = 3;

pub(super) struct Curve {
    pub(super) clock: MemoryClock,
    /// A time, the allocated bytes and the reserved. There are at least two.
    points: Vec<(f64, u64, u64)>,
    pub(super) peak: usize,
    failure: Option<usize>,
}

impl Curve {
    pub(super) fn of(curve: &MemoryCurve) -> Option<Self> {
        let sizes = curve.allocated_bytes.iter().zip(&curve.reserved_bytes);
        let points: Vec<_> = curve
            .at_us
            .iter()
            .zip(sizes)
            .map(|(&us, (&allocated, &reserved))| (us, allocated, reserved))
            .collect();
        let peak =
            (0..points.len()).rev().max_by_key(|&point| points[point].1).filter(|_| points.len() > 1)?;
        let failure =
            curve.failed_at_us.map(|us| points.partition_point(|point| point.0 <= us).saturating_sub(1));
        Some(Self { clock: curve.clock, points, peak, failure })
    }

    pub(super) fn around(&self, point: usize) -> (f64, f64) {
        let time = |point: usize| self.points[point.min(self.points.len() - 1)].0;
        (time(point.saturating_sub(POINTS_AROUND)), time(point + POINTS_AROUND))
    }

    fn moment(&self, us: f64) -> String {
        if self.clock == MemoryClock::Events { t!("memory.event", number = us as u64) } else { duration(us) }
    }

    pub(super) fn describe(&self, point: usize) -> Vec<String> {
        let (us, allocated, reserved) = self.points[point];
        let line = |label: &str, bytes| format!("{label} {}", size(bytes));
        vec![self.moment(us), line(t!("memory.allocated"), allocated), line(t!("memory.reserved"), reserved)]
    }

    pub(super) fn draw(&self, painter: &mut Painter, top: f64, capacity: Option<u64>, by_time: bool) {
        let plot = Area::new(62.0, 6.0, (painter.width - 66.0).max(1.0), painter.height - 28.0);
        let (last, start) = (self.points.len() - 1, self.points[0].0);
        let span = (self.points[last].0 - start).max(f64::MIN_POSITIVE);
        let x = |point: usize| {
            plot.x
                + plot.width
                    * if by_time { (self.points[point].0 - start) / span } else { point as f64 / last as f64 }
        };
        let y = |bytes: u64| plot.bottom() - bytes as f64 / top * plot.height;
        // In the unit that the labels have, so that they are round.
        if top < GIB {
            painter.value_axis(plot, top / MIB, |mebibytes| size((mebibytes * MIB) as u64));
        } else {
            painter.value_axis(plot, top / GIB, |gibibytes| size((gibibytes * GIB) as u64));
        }
        let mut lines = [Vec::new(), Vec::new()];
        painter.opacity(0.2);
        for (point, &(_, allocated, reserved)) in self.points.iter().enumerate() {
            // A level holds until the next event.
            let (from, to) = (x(point).round(), x((point + 1).min(last)).round());
            painter.fill(Area::new(from, y(allocated), to - from, plot.bottom() - y(allocated)), ALLOCATED);
            painter.spot(Area { x: from, width: (to - from).max(1.0), ..plot }, point);
            lines[0].extend([(from, y(reserved)), (to, y(reserved))]);
            lines[1].extend([(from, y(allocated)), (to, y(allocated))]);
        }
        painter.opacity(1.0);
        painter.line(&lines[0], 2.0, RESERVED);
        painter.line(&lines[1], 1.5, ALLOCATED);

        if let Some(capacity) = capacity {
            painter.fill(Area::new(plot.x, y(capacity), plot.width, 1.5), Hue::Muted);
            painter.text(t!("memory.capacity"), plot.x + 4.0, y(capacity) - 8.0, Align::Left, Hue::Muted);
        }
        if let Some(failure) = self.failure {
            painter.fill(Area { x: x(failure), width: 1.5, ..plot }, Hue::Fault);
            let (shift, align) = if x(failure) > plot.x + plot.width / 2.0 {
                (-7.0, Align::Right)
            } else {
                (7.0, Align::Left)
            };
            painter.text(t!("memory.failed"), x(failure) + shift, plot.y + 2.0, align, Hue::Fault);
        }
        painter.dot(x(self.peak), y(self.points[self.peak].1), 4.0, Hue::Ink);

        let ticks = (plot.width / 130.0).clamp(1.0, 8.0) as usize;
        for tick in 0..=ticks {
            let share = tick as f64 / ticks as f64;
            let us = if by_time { start + share * span } else { self.points[tick * last / ticks].0 };
            let align = [(0, Align::Left), (ticks, Align::Right)].into_iter().find(|edge| edge.0 == tick);
            let align = align.map_or(Align::Centre, |edge| edge.1);
            painter.text(
                &self.moment(us),
                plot.x + share * plot.width,
                plot.bottom() + 13.0,
                align,
                Hue::Muted,
            );
        }
    }
}
