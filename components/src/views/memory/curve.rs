//! Allocated and reserved memory over the recording, for one rank at a time.

use slowstep::report::{Memory, MemoryClock, RankMemory};

use super::plot::{ALLOCATED, Curve, RESERVED};
use crate::prelude::*;
use crate::views::timeline::show_on_timeline;

/// The capacity is drawn once the allocator has taken this share of it. Further up it would flatten the curve.
const NEAR_CAPACITY: f64 = 0.4;

pub(super) fn curves(report: &Report, memory: &Arc<Memory>) -> AnyView {
    let first = memory.ranks.iter().position(|row| row.rank == memory.rank);
    let shown = remembered("memory.rank", Lasts::Selection, first);
    let ranks = (memory.ranks.len() > 1).then(|| {
        let fullest =
            memory.ranks.iter().map(|row| row.capacity_bytes.unwrap_or(row.peak_reserved_bytes)).max();
        let meter = |bytes: u64, hue| {
            Cell::meter(Value::Memory(bytes), bytes as f64 / fullest.unwrap_or(1) as f64, hue)
        };
        let table = DataTable::new(t!("memory.ranks"), &memory.ranks)
            .column(t!("column.rank"), |row| Value::Rank(row.rank))
            .column(t!("memory.peak-allocated"), |row| meter(row.peak_allocated_bytes, ALLOCATED))
            .column(t!("memory.peak-reserved"), |row| meter(row.peak_reserved_bytes, RESERVED))
            .column(t!("memory.capacity"), |row| row.capacity_bytes.map(Value::Memory))
            .on_pick(shown.into(), move |row| shown.set(Some(row)));
        block("stack tight", vec![note(t!("memory.ranks-note")), table.view()])
    });
    let (memory, names_rank) = (memory.clone(), report.coverage.ranks.len() > 1);
    let curve = live(move || {
        shown.get().and_then(|row| memory.ranks.get(row)).map(|rank| of_rank(&memory, rank, names_rank))
    });
    card(t!("memory.over-time"), vec![curve, ranks.into_any()])
}

fn of_rank(memory: &Memory, rank: &RankMemory, names_rank: bool) -> AnyView {
    let (shell, id, is_examined) = (use_shell(), rank.rank, rank.rank == memory.rank);
    let bytes = |bytes: Option<u64>| bytes.map(Value::Memory);
    let figures = figures(
        "figures",
        vec![
            (t!("column.rank"), names_rank.then_some(Value::Rank(id))),
            (t!("memory.peak-allocated"), bytes(Some(rank.peak_allocated_bytes))),
            (t!("memory.peak-reserved"), bytes(Some(rank.peak_reserved_bytes))),
            (t!("memory.capacity"), bytes(rank.capacity_bytes)),
            (t!("memory.headroom"), bytes(memory.headroom_bytes.filter(|_| is_examined))),
            (t!("memory.growth"), bytes(memory.growth_bytes_per_step.filter(|_| is_examined))),
        ],
    );
    let examine = (!is_examined)
        .then(|| button("", t!("memory.examine"), move || shell.go(|route| route.rank = Some(id))));
    let head = block("row apart", vec![figures, examine.into_any()]);
    let Some(curve) = rank.curve.as_ref().and_then(Curve::of).map(Arc::new) else {
        return block("stack tight", vec![head, note(t!("memory.no-curve"))]);
    };

    let clock = curve.clock;
    // Without a timeline to hold it against, time mostly shows how long the set-up took.
    let axis = remembered("memory.axis", Lasts::Files, usize::from(clock != MemoryClock::Timeline));
    let axes = (clock != MemoryClock::Events)
        .then(|| switch(t!("memory.axis"), &[t!("memory.by-time"), t!("memory.by-event")], axis));
    let capacity =
        rank.capacity_bytes.filter(|&all| rank.peak_reserved_bytes as f64 >= all as f64 * NEAR_CAPACITY);
    let top = capacity.unwrap_or(rank.peak_reserved_bytes).max(1) as f64 * 1.08;
    let (drawn, described, picked) = (curve.clone(), curve.clone(), curve.clone());
    let label = t!(
        "memory.curve-label",
        allocated = Value::Memory(rank.peak_allocated_bytes),
        reserved = Value::Memory(rank.peak_reserved_bytes)
    );
    let by_time = move || axis.get() == 0 && clock != MemoryClock::Events;
    let mut chart = Chart::new(&label, 260.0, move |painter| drawn.draw(painter, top, capacity, by_time()))
        .tip(move |point| described.describe(point));
    let mut foot = vec![legend([
        (ALLOCATED, t!("memory.allocated"), String::new()),
        (RESERVED, t!("memory.reserved"), String::new()),
    ])];
    if clock == MemoryClock::Timeline && shell.has_events(id) {
        let address =
            move |curve: &Curve, point| show_on_timeline(shell.route_now(), id, curve.around(point), &[]);
        chart = chart.on_pick(move |point| shell.navigate(Route::from_hash(&address(&picked, point))));
        foot.push(row(vec![
            note(t!("memory.click")),
            link("button", t!("memory.peak-on-timeline"), address(&curve, curve.peak)),
        ]));
    }
    foot.extend(axes);
    block("stack tight", vec![head, chart.view(), block("row apart", foot)])
}
