//! One collective on every rank, with waiting and transfer apart, so that the late rank is plain to see.

use slowstep::report::{RankBar, SelectedOp};

use crate::prelude::*;

const LEFT: f64 = 72.0;
const AXIS_PIXELS: f64 = 24.0;

pub(super) fn across_ranks(op: &SelectedOp, picked: Option<u32>) -> AnyView {
    if op.bars.is_empty() {
        return ().into_any();
    }
    let pitch = (480.0 / op.bars.len() as f64).clamp(13.0, 26.0).floor();
    let height = pitch * op.bars.len() as f64 + AXIS_PIXELS;
    let (drawn, told, late) = (op.bars.clone(), op.bars.clone(), op.late_ranks.clone());
    let chart =
        Chart::new(t!("across.chart"), height, move |painter| draw(painter, &drawn, &late, picked, pitch));
    let mut key = vec![(Hue::Waiting, t!("part.waiting")), (Hue::Transfer, t!("part.transfer"))];
    key.retain(|_| op.bars.iter().any(|bar| bar.wait_us.is_some()));
    key.extend(
        op.bars.iter().any(|bar| bar.wait_us.is_none()).then(|| (Hue::Communication, t!("across.unsplit"))),
    );
    let key = legend(key.into_iter().map(|(hue, label)| (hue, label, String::new())));
    let outlines = op.bars.iter().any(|bar| bar.inferred).then(|| note(t!("across.outlines")));
    vec![chart.tip(move |index| describe(&told[index])).view(), key, outlines.into_any()].into_any()
}

fn parts(bar: &RankBar) -> Vec<Part> {
    match bar.wait_us {
        Some(wait) => vec![
            Part { label: t!("part.waiting"), hue: Hue::Waiting, us: wait },
            Part { label: t!("part.transfer"), hue: Hue::Transfer, us: bar.duration_us - wait },
        ],
        None => vec![Part { label: t!("across.unsplit"), hue: Hue::Communication, us: bar.duration_us }],
    }
}

fn describe(bar: &RankBar) -> Vec<String> {
    let mut lines = vec![rank_name(bar.rank), t!("across.starts", time = Value::Duration(bar.start_us))];
    lines.extend(parts(bar).iter().filter(|part| part.us > 0.0).map(|part| part.describe(bar.duration_us)));
    lines.extend(bar.waits_for.map(|rank| t!("across.waits-for", rank = Value::Rank(rank))));
    lines.extend(bar.inferred.then(|| t!("across.inferred-note").to_owned()));
    lines
}

fn draw(painter: &mut Painter, bars: &[RankBar], late_ranks: &[u32], picked: Option<u32>, pitch: f64) {
    let plot = Area::new(LEFT, 0.0, painter.width - LEFT - 24.0, painter.height - AXIS_PIXELS);
    let end = bars.iter().map(|bar| bar.start_us + bar.duration_us).fold(1e-3, f64::max);
    let (scale, step) = (plot.width / end, round_step(end * 90.0 / plot.width));
    for tick in (0..40).map(|index| f64::from(index) * step).take_while(|tick| *tick <= end) {
        let x = (plot.x + tick * scale).round();
        painter.fill(Area::new(x, plot.y, 1.0, plot.height + 3.0), Hue::Line);
        let label = if tick == 0.0 { "0".to_owned() } else { duration(tick) };
        painter.text(&label, x, plot.bottom() + 14.0, Align::Centre, Hue::Muted);
    }
    for (index, bar) in bars.iter().enumerate() {
        let (is_late, air) = (late_ranks.contains(&bar.rank), (pitch * 0.16).round());
        let line =
            Area::new(plot.x + bar.start_us * scale, index as f64 * pitch + air, 0.0, pitch - 2.0 * air);
        if picked == Some(bar.rank) {
            painter.outline(
                Area::new(1.0, index as f64 * pitch + 1.0, painter.width - 2.0, pitch - 2.0),
                Hue::Muted,
            );
        }
        let ink = if is_late { Hue::Fault } else { Hue::Ink };
        painter.text(&rank_name(bar.rank), plot.x - 8.0, line.y + line.height / 2.0, Align::Right, ink);
        let mut x = line.x;
        for part in parts(bar).iter().filter(|part| part.us > 0.0) {
            let area = Area { x, width: (part.us * scale).max(1.5), ..line };
            if bar.inferred {
                painter.outline(area, part.hue)
            } else {
                painter.fill(area, part.hue)
            }
            if let Some(rank) =
                bar.waits_for.filter(|_| part.hue == Hue::Waiting && !bar.inferred && pitch >= 18.0)
            {
                let label = t!("across.waits-for", rank = Value::Rank(rank));
                let inside = Area { x: x + 6.0, width: area.width - 10.0, ..area };
                painter.label(&label, inside, part.hue.lettering());
            }
            x = area.right();
        }
        if is_late {
            lateness(painter, bar, Area { x: plot.x, width: line.x - plot.x, ..line });
        }
        painter.spot(Area::new(0.0, index as f64 * pitch, painter.width, pitch), index);
    }
}

/// Writes into the gap before a late rank's bar.
fn lateness(painter: &mut Painter, bar: &RankBar, gap: Area) {
    let time = Value::Duration(bar.start_us);
    let label =
        if bar.inferred { t!("across.late-inferred", time = time) } else { t!("across.late", time = time) };
    painter.fill(Area::new(gap.x, gap.bottom() - 1.0, gap.width, 1.0), Hue::Fault);
    let inside = Area { x: gap.x + 6.0, width: gap.width - 10.0, height: gap.height - 2.0, ..gap };
    painter.label(&label, inside, Hue::Fault);
}
