//! The tables of a measured stretch: one rank's events by kind, and those of one kind by name.

use slowstep::{BarKind, KindSum, Measurement, RankMeasurement};

use super::event::jump;
use super::kinds;
use super::state::State;
use crate::prelude::*;

pub(super) fn sums(state: State, measurement: Arc<Measurement>) -> AnyView {
    let rank = remembered("timeline.summed-rank", Lasts::Selection, None);
    let kind = remembered("timeline.summed-kind", Lasts::Files, BarKind::Kernel);
    let ids: Vec<u32> = measurement.ranks.iter().map(|rank| rank.rank).collect();
    let names: Vec<String> = ids.iter().copied().map(rank_name).collect();
    let all = ids.clone();
    let chosen = memo(move || all.iter().position(|id| Some(*id) == rank.get()).unwrap_or(0));
    let choice = (ids.len() > 1).then(|| {
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        segmented(t!("timeline.summed-rank"), &names, chosen.into(), move |at| rank.set(Some(ids[at])))
    });
    let tables = live(move || measurement.ranks.get(chosen.get()).map(|rank| tables(state, rank, kind)));
    vec![choice.into_any(), tables].into_any()
}

fn tables(state: State, rank: &RankMeasurement, kind: RwSignal<BarKind>) -> AnyView {
    if rank.kinds.is_empty() {
        return note(t!("timeline.nothing"));
    }
    let sums = Arc::new(rank.kinds.clone());
    let (known, picked) = (sums.clone(), sums.clone());
    let chosen = memo(move || known.iter().position(|sum| sum.kind == kind.get()).unwrap_or(0));
    let by_kind = DataTable::new(t!("timeline.by-kind"), &rank.kinds)
        .column(t!("timeline.kind"), |row| word(kinds::name(row.kind)))
        .column(t!("column.count"), |row| Value::Count(row.sum.count))
        .column(t!("column.total"), |row| Value::Duration(row.sum.total_us))
        .column(t!("column.share"), |row| Value::Ratio(row.sum.share))
        .on_pick(Signal::derive(move || Some(chosen.get())), move |row| kind.set(picked[row].kind));
    let by_name = live(move || by_name(state, &sums[chosen.get()]));
    vec![block("sums", vec![by_kind.view(), by_name]), note(t!("timeline.sums-note"))].into_any()
}

fn by_name(state: State, of: &KindSum) -> AnyView {
    let places: Vec<_> = of.names.iter().map(|(_, sum)| sum.longest).collect();
    let table = DataTable::new(t!("timeline.by-name"), &of.names)
        .column(t!("column.name"), |(name, _)| Value::Name(name.clone()))
        .column(t!("column.count"), |(_, sum)| Value::Count(sum.count))
        .column(t!("column.total"), |(_, sum)| Value::Duration(sum.total_us))
        .column(t!("column.share"), |(_, sum)| {
            Cell::meter(Value::Ratio(sum.share), sum.share, kinds::hue(of.kind))
        })
        .on_pick(Signal::stored(None), move |row| {
            places[row].into_iter().for_each(|place| jump(state, place))
        });
    let omitted = (of.names_omitted > 0).then(|| note(&t!("timeline.omitted", count = of.names_omitted)));
    block("stack tight", vec![table.view(), omitted.into_any()])
}
