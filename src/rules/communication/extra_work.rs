//! Shows what a slow rank computes that another does not.

use super::time;
use crate::analysis::communication::Excess;
use crate::model::brief_shapes;
use crate::rules::prelude::*;

const MOST_ROWS: usize = 8;
/// A row holds this share of the difference.
const WORTH_A_ROW: f64 = 0.01;

/// Adds the table, first of all, and a sentence on its largest row.
pub(super) fn show(job: &Job, (rank, peer): (RankId, RankId), draft: &mut Draft) {
    let work = |rank| Some((job.cluster.work(rank)?, job.digest(rank)?.steps.listed().len().max(1) as f64));
    let Some((own, theirs)) = work(rank).zip(work(peer)) else { return };
    let (rows, whole) = (own.0.excess(own.1, theirs), own.0.total / own.1 - theirs.0.total / theirs.1);
    let rows: Vec<Excess> =
        rows.into_iter().filter(|row| row.time() >= WORTH_A_ROW * whole).take(MOST_ROWS).collect();
    let Some(first) = rows.first().filter(|_| whole > 0.0) else { return };
    let name = |row: &Excess| row.op_type.map_or_else(|| text!("extra-work.experts").into(), Value::name);
    let calls =
        |calls: Option<f64>| Value::from(calls.map(|calls| Value::Number((calls * 10.0).round() / 10.0)));
    let cells = |row: &Excess| {
        let shapes = (!row.shapes.is_empty()).then(|| Value::word(brief_shapes(row.shapes)));
        vec![
            name(row),
            shapes.into(),
            calls(row.calls[0]),
            calls(row.calls[1]),
            time(row.times[0]),
            time(row.times[1]),
            time(row.time()),
        ]
    };
    let rest = whole - rows.iter().map(Excess::time).sum::<f64>();
    let rest = (rest.abs() >= WORTH_A_ROW * whole)
        .then(|| [vec![text!("extra-work.rest").into()], vec![Value::Unknown; 5], vec![time(rest)]].concat());
    let [rank, peer] = [rank, peer].map(Value::Rank);
    let columns = [
        "type",
        "shapes",
        "extra-work.calls",
        "extra-work.peer-calls",
        "extra-work.time",
        "extra-work.peer-time",
        "extra-work.extra",
    ];
    let table = Table::new(text!("extra-work.title", rank = rank.clone(), peer = peer.clone()), &columns);
    draft.tables.insert(0, table.with_rows(rows.iter().map(cells).chain(rest)));
    let key = match first.calls {
        [_, Some(0.0)] => "extra-work.only-here",
        [own, theirs] if own > theirs && theirs.is_some() => "extra-work.more-often",
        _ => "extra-work.longer",
    };
    let (whole, extra) = (time(whole), time(first.time()));
    draft.explanation.push(text!(
        key,
        rank = rank,
        peer = peer,
        whole = whole,
        name = name(first),
        extra = extra
    ));
}
