//! The source-by-destination heat map, and the distribution of packet sizes.

use std::collections::BTreeSet;

use slowstep::report::{Communication, Link, Matrix, MatrixCell, PacketSizes};

use crate::prelude::*;

/// A few bytes always move at a low rate, which would make a sound link look slow.
const LEAST_RATED_BYTES: u64 = 1_000_000;

/// What a cell's colour can stand for, and how that is written.
type Measure = (fn(&MatrixCell) -> Option<f64>, fn(f64) -> String);
const MEASURES: [Measure; 3] = [
    (|cell| cell.bandwidth.filter(|_| cell.bytes >= LEAST_RATED_BYTES), |rate| show(&Value::Bandwidth(rate))),
    (|cell| Some(cell.bytes as f64), |bytes| show(&Value::Bytes(bytes as u64))),
    (|cell| Some(cell.time_us), duration),
];

fn sorted_set<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    BTreeSet::from_iter(items).into_iter().collect()
}

/// A switch between the kinds of link that occur. Their bandwidths are too unlike to share a scale.
fn link_switch(name: &'static str, occurring: impl Iterator<Item = Link>) -> (AnyView, Signal<Link>) {
    let links = sorted_set(occurring);
    let chosen = remembered(name, Lasts::Selection, 0);
    let buttons = match links.iter().map(|link| link.label()).collect::<Vec<_>>()[..] {
        [only] => row(vec![tag("medium", only)]),
        ref labels => switch(t!("links.link"), labels, chosen),
    };
    (buttons, Signal::derive(move || links[chosen.get().min(links.len() - 1)]))
}

pub(super) fn matrix(communication: &Communication, rank: Option<u32>) -> Option<AnyView> {
    let mut matrix = communication.matrix.clone();
    let size = matrix.ranks_per_cell;
    let holds =
        |first: u32| rank.is_none_or(|rank| rank.checked_sub(first).is_some_and(|place| place < size));
    matrix.cells.retain(|cell| holds(cell.source) || holds(cell.destination));
    let matrix = Arc::new(matrix);
    matrix.cells.first()?;
    let axis = |end: fn(&MatrixCell) -> [u32; 2]| sorted_set(matrix.cells.iter().flat_map(end));
    // A rank whose profile is missing is only ever a destination.
    let ranks = [axis(|cell| [cell.source, cell.destination]), axis(|cell| [cell.source; 2])];
    let height = (ranks[1].len() as f64 * 36.0).min(440.0) + HeatMap::MARGINS;
    let (links, link) = link_switch("communication.matrix-link", matrix.cells.iter().map(|cell| cell.link));
    let measure = remembered("communication.measure", Lasts::Files, 0);
    let measures =
        switch(t!("links.measure"), &[t!("links.bandwidth"), t!("links.moved"), t!("links.time")], measure);
    let (drawn, told) = (matrix.clone(), matrix.clone());
    let draw = move |painter: &mut Painter| {
        draw_matrix(painter, &drawn, &ranks, link.get(), MEASURES[measure.get()])
    };
    let tip = move |index: usize| {
        let cell = &told.cells[index];
        let title =
            t!("links.cell", source = Value::Rank(cell.source), destination = Value::Rank(cell.destination));
        let figures = MEASURES.iter().filter_map(|(of, label)| of(cell).map(label));
        vec![title, figures.collect::<Vec<_>>().join(" · ")]
    };
    let mut parts =
        vec![row(vec![links, measures]), Chart::new(t!("links.matrix"), height, draw).tip(tip).view()];
    if matrix.ranks_per_cell > 1 {
        parts.push(note(&t!("links.blocks", ranks = u64::from(matrix.ranks_per_cell))));
    }
    if matrix.unplaced_links > 0 {
        parts.push(note(&t!("links.unplaced", count = matrix.unplaced_links)));
    }
    parts.insert(0, note(t!("links.matrix-note")));
    Some(card(t!("links.matrix"), parts))
}

fn draw_matrix(
    painter: &mut Painter,
    matrix: &Matrix,
    [ranks, sources]: &[Vec<u32>; 2],
    link: Link,
    (of, label): Measure,
) {
    let place = |(id, cell): (usize, &MatrixCell)| {
        let column = ranks.binary_search(&cell.destination).ok()?;
        Some((column, sources.binary_search(&cell.source).ok()?, of(cell)?, id))
    };
    let cells =
        matrix.cells.iter().enumerate().filter(|(_, cell)| cell.link == link).filter_map(place).collect();
    let (across, down) = ((t!("links.destination"), &ranks[..]), (t!("links.source"), &sources[..]));
    let area = Area::new(0.0, 0.0, painter.width.min(ranks.len() as f64 * 90.0 + 120.0), painter.height);
    HeatMap { across, down, cells, hue: Hue::Transfer, label }.draw(painter, area);
}

pub(super) fn packets(communication: &Arc<Communication>) -> Option<AnyView> {
    communication.packets.first()?;
    let (links, link) =
        link_switch("communication.packet-link", communication.packets.iter().map(|sizes| sizes.link));
    let (drawn, told) = (communication.clone(), communication.clone());
    let tip = move |index: usize| {
        let sizes = &told.packets[index];
        let (bytes, rate) = (Value::Bytes(sizes.bytes), sizes.bandwidth.map(Value::Bandwidth));
        let time = Value::Duration(sizes.time_us);
        let transfers = t!("links.transfers", count = sizes.count, bytes = bytes, time = time, rate = rate);
        vec![t!("links.up-to", size = Value::Bytes(sizes.up_to_bytes)), transfers]
    };
    let chart = Chart::new(t!("links.packets"), 260.0, move |painter| {
        draw_packets(painter, &drawn.packets, link.get())
    });
    let key = [(Hue::Transfer, t!("links.large")), (Hue::Idle, t!("links.small"))];
    let key = legend(key.map(|(hue, label)| (hue, label, String::new())));
    Some(card(t!("links.packets"), vec![note(t!("links.packets-note")), links, chart.tip(tip).view(), key]))
}

/// A column for every power of two from the least size to the greatest, the empty ones too.
fn draw_packets(painter: &mut Painter, packets: &[PacketSizes], link: Link) {
    let shown = || packets.iter().enumerate().filter(|(_, sizes)| sizes.link == link);
    let power = |sizes: &PacketSizes| f64::from(sizes.up_to_bytes.max(1).ilog2());
    let least = shown().map(|(_, sizes)| power(sizes)).fold(f64::MAX, f64::min);
    let columns = shown().map(|(_, sizes)| power(sizes) - least + 1.0).fold(1.0, f64::max);
    let plot = Area::new(56.0, 22.0, painter.width - 72.0, painter.height - 44.0);
    let (pitch, most) =
        ((plot.width / columns).min(90.0), shown().map(|(_, sizes)| sizes.count).max().unwrap_or(0).max(6));
    painter.value_axis(plot, most as f64, |count| show(&Value::Count(count as u64)));
    let mut free_from = 0.0;
    for (index, sizes) in shown() {
        let x = plot.x + (power(sizes) - least) * pitch;
        let height = (sizes.count as f64 / most as f64 * plot.height).max(1.5);
        let hue = if sizes.small { Hue::Idle } else { Hue::Transfer };
        painter.fill(Area::new(x + pitch * 0.1, plot.bottom() - height, pitch * 0.8, height), hue);
        if x >= free_from {
            let middle = x + pitch / 2.0;
            let size = show(&Value::Bytes(sizes.up_to_bytes));
            painter.text(&size, middle, plot.bottom() + 12.0, Align::Centre, Hue::Muted);
            // Over a narrow column it would run into its neighbours. The pointer still finds it.
            let rate = sizes.bandwidth.filter(|_| pitch >= 54.0);
            let rate = rate.map(|rate| show(&Value::Bandwidth(rate))).unwrap_or_default();
            painter.text(&rate, middle, plot.bottom() - height - 8.0, Align::Centre, Hue::Ink);
            free_from = x + 54.0;
        }
        painter.spot(Area::new(x, 0.0, pitch, painter.height), index);
    }
}
