//! Lays the two runs' trees of modules over each other.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::run::Run;
use super::sort_by_difference;
use crate::report::{Model, Module, ModuleChange, ModuleKind, ModuleSource, Outline};
use crate::text::{Text, text};

/// Rows under this share of the longer step, in both runs, stay in their parents.
const SMALLEST: f64 = 0.0005;

/// The model of the steps that are compared, and what its figures are multiplied by.
pub(super) fn model<'a>(run: &Run<'a>) -> Option<(&'a Model, f64)> {
    let (model, typical) = (run.report.model.as_ref()?, run.report.typical_step.as_ref());
    let steps = match &run.step {
        Some(step) => typical.filter(|typical| typical.phase == step.phase).map(|_| 1.0)?,
        None if run.step_count == 1 => model.steps.into(),
        None => 1.0,
    };
    Some((model, steps / run.loops))
}

/// By module and by line, or else why two trees that exist cannot be compared.
pub(super) fn changes(base: &Run, new: &Run) -> Result<[Vec<ModuleChange>; 2], Text> {
    let Some((base, new)) = model(base).zip(model(new)) else { return Ok(Default::default()) };
    let is_from_stacks = |model: &Model| matches!(model.source, ModuleSource::Modules | ModuleSource::Frames);
    let (floor_us, has_lines) = (
        SMALLEST * f64::max(base.0.total_us * base.1, new.0.total_us * new.1),
        !base.0.lines.is_empty() && !new.0.lines.is_empty(),
    );
    let merge = |rows: fn(&Model) -> &[Module], is_wanted: bool| {
        let sides = [base, new].map(|(model, scale)| {
            let rows = if is_wanted { rows(model) } else { &[] };
            Side { rows, scale, outline: Outline::new(rows.iter().map(|row| row.depth as usize)) }
        });
        let mut changes = Vec::new();
        add_children(&sides, &[vec![None], vec![None]], 0, floor_us, &mut changes);
        changes
    };
    let is_alike = base.0.source == new.0.source || is_from_stacks(base.0) && is_from_stacks(new.0);
    if !is_alike && !has_lines {
        return Err(text!("model.unlike"));
    }
    Ok([merge(|model| &model.modules, is_alike), merge(|model| &model.lines, has_lines)])
}

struct Side<'a> {
    rows: &'a [Module],
    outline: Outline,
    scale: f64,
}

/// In each run, the rows that stand for one module.
type Places = [Vec<Option<usize>>; 2];

fn add_children(
    sides: &[Side; 2],
    parents: &Places,
    depth: u32,
    floor_us: f64,
    changes: &mut Vec<ModuleChange>,
) {
    /// A saved report can claim any depth.
    const DEEPEST: u32 = 256;
    let mut merged: BTreeMap<(ModuleKind, Cow<str>), (ModuleChange, Places)> = BTreeMap::new();
    for (is_new, (side, parents)) in [false, true].into_iter().zip(sides.iter().zip(parents)) {
        for (nth, &parent) in parents.iter().enumerate().filter(|_| depth < DEEPEST) {
            for place in side.outline.children(parent) {
                let row = &side.rows[place];
                let (change, places) = merged
                    .entry((row.kind, key(row)))
                    .or_insert_with(|| (blank(row, depth), Places::default()));
                let ModuleChange { base_us, new_us, idle_us, launches, repeats, .. } = change;
                let (time, idle, launches, repeats) = match is_new {
                    false => (base_us, &mut idle_us.0, &mut launches.0, &mut repeats.0),
                    true => (new_us, &mut idle_us.1, &mut launches.1, &mut repeats.1),
                };
                *time += row.total_us() * side.scale;
                *idle += row.idle_us * side.scale;
                *launches += row.launches * side.scale;
                *repeats =
                    if nth == 0 { repeats.saturating_add(row.repeats) } else { row.repeats.max(*repeats) };
                places[usize::from(is_new)].push(Some(place));
            }
        }
    }
    let mut merged: Vec<_> =
        merged.into_values().filter(|(change, _)| change.base_us.max(change.new_us) > floor_us).collect();
    sort_by_difference(&mut merged, |(change, _)| change.new_us - change.base_us);
    for (change, places) in merged {
        changes.push(change);
        add_children(sides, &places, depth + 1, floor_us, changes);
    }
}

/// A frame is known by its file and function, since an edit moves its line and a checkout its folder.
fn key(row: &Module) -> Cow<'_, str> {
    let is_frame = matches!(row.kind, ModuleKind::UserFrame | ModuleKind::LibraryFrame);
    let parts = row
        .name
        .split_once("): ")
        .filter(|_| is_frame)
        .and_then(|(place, function)| Some((place.rsplit_once('(')?.0, function)));
    match parts {
        Some((path, function)) => format!("{}: {function}", path.rsplit('/').next().unwrap_or(path)).into(),
        None => row.family.as_ref().unwrap_or(&row.name).into(),
    }
}

fn blank(row: &Module, depth: u32) -> ModuleChange {
    ModuleChange {
        name: row.family.as_ref().unwrap_or(&row.name).clone(),
        depth,
        kind: row.kind,
        label: if row.kind == ModuleKind::Layer { Some(text!("model.layer")) } else { row.label.clone() },
        base_us: 0.0,
        new_us: 0.0,
        idle_us: (0.0, 0.0),
        launches: (0.0, 0.0),
        repeats: (0, 0),
    }
}
