//! Says what happened to each operator type.

use std::collections::BTreeSet;

use super::sort_by_difference;
use super::substitution::{self, Substitution};
use super::types::{self, Calls, TypePair};
use crate::report::{OperatorChange, OperatorChangeKind as Kind, json_name};
use crate::text::{Text, Value, text};

/// One kernel's time varies by a few percent between runs, and a short kernel's by more.
const SPEED_CHANGE: f64 = 0.05;
const SHARE_OF_KERNEL_TIME: f64 = 0.002;
/// A sentence names this many types of a side.
const MOST_NAMES: usize = 4;
/// Beyond the first, names are listed while they stay within this many letters in all.
const MOST_LETTERS: usize = 80;

/// Across vendors every name differs, so only the matches mean anything.
pub(super) fn changes(types: &[TypePair], across_vendors: bool) -> Vec<OperatorChange> {
    let substitutions = substitution::find(types);
    let members = substitutions.iter().flat_map(|found| found.members());
    let members: BTreeSet<usize> = members.collect();
    let floor_us = SHARE_OF_KERNEL_TIME * types.iter().map(|pair| pair.base.time_us).sum::<f64>();

    let mut changes: Vec<OperatorChange> =
        substitutions.iter().map(|found| substituted(found, types)).collect();
    let alone = types.iter().enumerate().filter(|(index, _)| !across_vendors && !members.contains(index));
    changes.extend(alone.filter_map(|(_, pair)| {
        let (kind, message) = change_of(pair, floor_us)?;
        let (base_us, new_us) = (pair.base.time_us, pair.new.time_us);
        Some(OperatorChange { kind, message, op_types: vec![Value::name(pair.name)], base_us, new_us })
    }));
    sort_by_difference(&mut changes, |change| change.new_us - change.base_us);
    changes
}

fn substituted(found: &Substitution, types: &[TypePair]) -> OperatorChange {
    let names = |members: &[usize]| -> Vec<Value> {
        members.iter().map(|&index| types[index].short_name()).collect()
    };
    let fitting = |members: &[usize]| {
        let fits = |count: &usize| {
            members.iter().take(*count).map(|&at| types[at].name.len()).sum::<usize>() <= MOST_LETTERS
        };
        (2..=MOST_NAMES).rfind(fits).unwrap_or(1)
    };
    let listed = |members: &[usize]| match members.split_at_checked(fitting(members)) {
        Some((shown, more)) if !more.is_empty() => {
            text!("compare.operator.and-more", names = names(shown), more = more.len()).into()
        }
        _ => Value::List(names(members)),
    };
    let key = match found.kind {
        Kind::Fused if found.is_super_kernel => "compare.operator.wrapped".to_owned(),
        Kind::Unfused if found.is_super_kernel => "compare.operator.unwrapped".to_owned(),
        kind => format!("compare.operator.{}", json_name(kind)),
    };
    let members: Vec<usize> = found.members().collect();
    OperatorChange {
        kind: found.kind,
        message: text!(key, base = listed(&found.removed), new = listed(&found.added)),
        op_types: members.iter().map(|&index| Value::name(types[index].name)).collect(),
        base_us: members.iter().map(|&index| types[index].base.time_us).sum(),
        new_us: members.iter().map(|&index| types[index].new.time_us).sum(),
    }
}

fn change_of(pair: &TypePair, floor_us: f64) -> Option<(Kind, Text)> {
    let (name, base, new) = (pair.short_name(), &pair.base, &pair.new);
    let count = |calls: &Calls| types::count(calls.count);
    let mean = |calls: &Calls| Value::Duration(calls.time_us / calls.count);
    if !pair.is_in_both() {
        let (kind, key, calls) = match pair.gained_calls() {
            true => (Kind::Appeared, "compare.operator.appeared", new),
            false => (Kind::Vanished, "compare.operator.vanished", base),
        };
        Some((kind, text!(key, name = name, count = count(calls))))
    } else if (pair.gained_calls() || pair.lost_calls()) && !speed_outweighs_count(pair) {
        let (base, new) = (count(base), count(new));
        Some((Kind::Count, text!("compare.operator.count", name = name, base = base, new = new)))
    } else if pair.is_reshaped() {
        let (base, new) = (longest_own_shape(base, new), longest_own_shape(new, base));
        Some((Kind::Shape, text!("compare.operator.shape", name = name, base = base, new = new)))
    } else if pair.difference_us().abs() > floor_us.max(SPEED_CHANGE * base.time_us) {
        let key =
            if pair.difference_us() < 0.0 { "compare.operator.faster" } else { "compare.operator.slower" };
        Some((Kind::Speed, text!(key, name = name, base = mean(base), new = mean(new))))
    } else {
        None
    }
}

/// One call more in twenty is not the news when each call takes a third less.
fn speed_outweighs_count(TypePair { base, new, .. }: &TypePair) -> bool {
    let calls = new.count / base.count;
    let speed = new.time_us / base.time_us / calls;
    calls.ln().abs() < SPEED_CHANGE * 2.0 && speed.ln().abs() > calls.ln().abs().max(SPEED_CHANGE)
}

/// The costliest shape that the other run lacks, or else the costliest.
fn longest_own_shape(own: &Calls, other: &Calls) -> Value {
    let is_own = |key| !other.shapes.contains_key(key);
    let longest = own.shapes.iter().max_by(|a, b| is_own(a.0).cmp(&is_own(b.0)).then(a.1.total_cmp(b.1)));
    let Some(((shapes, dtypes), _)) = longest else { return Value::Unknown };
    Value::word(format!("{shapes} {}", dtypes.split(';').next().unwrap_or_default()).trim_end())
}
