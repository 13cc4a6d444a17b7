//! The profiler's own breakdown of each step: `step_trace_time.csv`, and `StepTraceTime` in `analysis.db`.

use std::collections::BTreeMap;

use super::communication::names;
use super::hardware::main_device;
use super::specs::as_id;
use crate::import::parts::{Outcome, Parts, cite};
use crate::model::{Breakdown, Nanos, Part, Rank, StepId, total};
use crate::source::{Database, InputFile, Table};

/// Computing, exposed communication, free, all communication and preparing.
type Figures = [Option<Nanos>; 5];

#[derive(Default)]
struct Rows(BTreeMap<Option<u32>, BTreeMap<Option<StepId>, Breakdown>>);

pub(super) fn read_csv(file: &InputFile, parts: &mut Parts) -> Outcome {
    let rank = &mut parts.rank;
    let names = ["Computing", "Communication(Not Overlapped)", "Free", "Communication", "Preparing"];
    let mut table = Table::open(file, &names)?;
    let (device, step) = (table.column(&["Device_id"]), table.column(&["Step"]));
    let columns = names.map(|name| table.column(&[name]));
    let mut rows = Rows::default();
    while let Some(row) = table.next_row() {
        rows.add(rank, row.integer(device), row.text(step), columns.map(|column| row.micros_as_ns(column)));
    }
    rows.store(rank, file, "Computing, Communication(Not Overlapped), Free");
    Ok(table.finish())
}

pub(super) fn read_db(db: &Database, file: &InputFile, rank: &mut Rank) {
    let columns = [
        "computing",
        "communication_not_overlapped",
        "free",
        "communication",
        "preparing",
        "deviceId",
        "step",
    ];
    let mut rows = Rows::default();
    db.scan("StepTraceTime", &columns, |row| {
        let figures =
            std::array::from_fn(|column| row.float(column).map(|us| (us * 1000.0).round() as Nanos));
        rows.add(rank, row.integer(5), row.text(6).as_deref(), figures);
    });
    rows.store(rank, file, "StepTraceTime");
}

impl Rows {
    fn add(&mut self, rank: &mut Rank, device: Option<i64>, step: Option<&str>, figures: Figures) {
        let [Some(computing @ 0..), exposed, Some(free @ 0..), communication, preparing] = figures else {
            return rank.repairs.add("bad-step-row", 1);
        };
        let known = |time: Option<Nanos>| time.unwrap_or(0).max(0);
        let breakdown = Breakdown {
            computing,
            exposed_communication: known(exposed),
            free,
            communication: known(communication).max(known(exposed)),
            preparing: known(preparing),
            ..Breakdown::default()
        };
        let step = step.and_then(names::step);
        let steps = self.0.entry(device.and_then(as_id)).or_default();
        if let Some(earlier) = steps.insert(step, breakdown) {
            rank.repairs.add("bad-step-row", 1);
            steps.insert(step, if earlier.span() > breakdown.span() { earlier } else { breakdown });
        }
    }

    fn store(mut self, rank: &mut Rank, file: &InputFile, cited: &'static str) {
        let computing = |steps: &BTreeMap<_, Breakdown>| total(steps.values().map(|step| step.computing));
        let device = main_device(rank, &self.0.iter().map(|(id, steps)| (*id, computing(steps))).collect());
        rank.setup.device.index = device.or(rank.setup.device.index);
        rank.step_totals = self.0.remove(&device).unwrap_or_default();
        // The profiler writes a row of zeros when it captured nothing on the device.
        let rows = rank.step_totals.len();
        rank.step_totals.retain(|_, step| step.span() > 0);
        rank.repairs.add("empty-step", (rows - rank.step_totals.len()) as u64);
        cite(rank, Part::StepTotals, file.path(), cited);
    }
}
