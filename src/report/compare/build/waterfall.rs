//! Splits each run's step into the same parts, so that their differences add up to the whole difference.

use std::collections::BTreeMap;

use super::run::{Run, differ_in_vendor};
use super::sort_by_difference;
use super::tables::Tables;
use super::types::{self, TypePair};
use crate::report::{Times, WaterfallPart};
use crate::text::{Text, Value, text};

/// A category lists this many operators, and sums up the rest.
const MOST_OPERATORS: usize = 5;
/// Less than the reports' own resolution.
const NOTHING_US: f64 = 0.0005;

pub(super) fn waterfall(base: &Run, new: &Run) -> Vec<WaterfallPart> {
    // Copies are no computation, but the first release counted them in their operator's type. Both runs then do.
    let mixes_in_copies =
        |run: &Run| run.computation().is_some_and(|own| own.copy_us > 0.0 && own.copies.is_empty());
    let types = types::pair(base, new, mixes_in_copies(base) || mixes_in_copies(new));
    let mut categories = categories(&types, !differ_in_vendor(base, new));
    let Some((base_times, new_times)) = base.times.zip(new.times) else {
        let computing = WaterfallPart { parts: categories.clone(), ..named("computing", sum(&categories)) };
        return if categories.is_empty() { Vec::new() } else { vec![computing] };
    };
    let top = |id: &str, time: fn(&Times) -> f64| named(id, [time(&base_times), time(&new_times)]);
    let in_kernels = named("in-kernels", [-base.in_kernels_us(), -new.in_kernels_us()]);
    if !categories.is_empty() && has_time(&in_kernels) {
        categories.push(in_kernels);
    }
    // Only exact tables tell the idle time before a step's first kernel from the rest.
    let tells_lead_in = base.tables == Tables::Exact && new.tables == Tables::Exact;
    let sides = [(base, base_times), (new, new_times)];
    let lead_in = |times: Times| if tells_lead_in { times.lead_in_us } else { 0.0 };
    let free = sides.map(|(run, times)| times.free_us + times.lead_in_us - lead_in(times) - run.one_off_us);
    let mut communication = top("communication", |times| times.exposed_communication_us);
    let waiting = |run: &Run, exposed_us: f64| if exposed_us == 0.0 { Some(0.0) } else { run.waiting_us() };
    if let Some(times) = waiting(base, communication.base_us).zip(waiting(new, communication.new_us)) {
        communication = split(communication, vec![named("waiting", times.into())], "transfer");
    }
    let mut computing = split(top("computing", |times| times.computing_us), categories, "overlap");
    // Overlap only takes time away. Time that is left over is that of kernels cut from the file.
    let is_left_over = |rest: &&mut WaterfallPart| rest.id == "overlap" && rest.base_us + rest.new_us > 0.0;
    if let Some(rest) = computing.parts.last_mut().filter(is_left_over) {
        rest.label = text!("compare.part.unlisted");
    }
    let parts = [
        computing,
        communication,
        top("copies", |times| times.exposed_copy_us),
        named("free", free),
        named("lead-in", sides.map(|(_, times)| lead_in(times))),
        named("one-off", sides.map(|(run, _)| run.one_off_us)),
    ];
    parts.into_iter().filter(has_time).collect()
}

fn categories(types: &[TypePair], by_operator: bool) -> Vec<WaterfallPart> {
    let mut members: BTreeMap<&str, Vec<WaterfallPart>> = BTreeMap::new();
    for pair in types {
        let label = || text!("compare.part.operator", name = pair.short_name());
        let mut add =
            |category, times| members.entry(category).or_default().push(part("operator", label(), times));
        let known = [pair.base.category, pair.new.category].into_iter().find(|category| *category != "other");
        if pair.is_in_both() && [pair.base.category, pair.new.category].contains(&"other") {
            // A saved report may not know the type yet, which moves no time.
            add(known.unwrap_or("other"), [pair.base.time_us, pair.new.time_us]);
        } else if pair.is_in_both() && pair.base.category != pair.new.category {
            add(pair.base.category, [pair.base.time_us, 0.0]);
            add(pair.new.category, [0.0, pair.new.time_us]);
        } else {
            add(pair.category(), [pair.base.time_us, pair.new.time_us]);
        }
    }
    let category = |(id, mut operators): (&str, Vec<WaterfallPart>)| {
        let whole = part(id, category_label(id), sum(&operators));
        sort_by_difference(&mut operators, difference_us);
        operators.truncate(if by_operator { MOST_OPERATORS } else { 0 });
        split(whole, operators, "rest")
    };
    let mut categories: Vec<WaterfallPart> = members.into_iter().map(category).collect();
    sort_by_difference(&mut categories, difference_us);
    categories
}

fn category_label(name: &str) -> Text {
    let known = Text::known(format!("computation.category.{name}"));
    known.unwrap_or_else(|| text!("compare.part.operator", name = Value::name(name)))
}

/// Gives `whole` its parts, and one more for whatever they leave over.
fn split(whole: WaterfallPart, mut parts: Vec<WaterfallPart>, rest_id: &str) -> WaterfallPart {
    let [base_us, new_us] = sum(&parts);
    let rest = named(rest_id, [whole.base_us - base_us, whole.new_us - new_us]);
    if !parts.is_empty() && has_time(&rest) {
        parts.push(rest);
    }
    WaterfallPart { parts, ..whole }
}

fn part(id: &str, label: Text, [base_us, new_us]: [f64; 2]) -> WaterfallPart {
    WaterfallPart { id: id.to_owned(), label, base_us, new_us, parts: Vec::new() }
}

fn named(id: &str, times: [f64; 2]) -> WaterfallPart {
    part(id, text!(format!("compare.part.{id}")), times)
}

fn sum(parts: &[WaterfallPart]) -> [f64; 2] {
    parts.iter().fold([0.0; 2], |[base, new], part| [base + part.base_us, new + part.new_us])
}

fn has_time(part: &WaterfallPart) -> bool {
    part.base_us.abs() > NOTHING_US || part.new_us.abs() > NOTHING_US
}

pub(super) fn difference_us(part: &WaterfallPart) -> f64 {
    part.new_us - part.base_us
}
