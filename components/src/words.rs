//! The page's own messages, from `text/*.toml`. Those inside a report arrive already worded.

use std::cell::Cell;

use slowstep::report::{PathPart, Phase, Value};
use slowstep::{Language, fill_template};

const CATALOG: &[(&str, &str, &str)] = &include!(concat!(env!("OUT_DIR"), "/catalog.rs"));

thread_local! {
    /// Not a signal: the whole page is built anew when the language changes.
    static LANGUAGE: Cell<Language> = Cell::default();
}

/// A message in the current language, with named [`Value`] arguments. An unknown key does not compile.
macro_rules! t {
    ($key:literal) => {
        $crate::words::template(const { $crate::words::index_of($key) })
    };
    ($key:literal $(, $name:ident = $value:expr)+ $(,)?) => {
        $crate::words::fill($crate::words::t!($key), vec![$((stringify!($name), $value.into())),+])
    };
}
pub(crate) use t;

pub(crate) fn set_language(language: Language) {
    LANGUAGE.set(language);
}

pub(crate) fn template(index: usize) -> &'static str {
    let (_, english, chinese) = CATALOG[index];
    if LANGUAGE.get() == Language::Zh { chinese } else { english }
}

pub(crate) fn fill(template: &str, args: Vec<(&str, Value)>) -> String {
    let named = args.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
    let filled = fill_template(template, &named, LANGUAGE.get());
    debug_assert!(filled.is_some(), "an argument of `{template}` is missing");
    filled.unwrap_or_else(|| template.to_owned())
}

/// The value as people read it.
pub(crate) fn show(value: &Value) -> String {
    value.format(LANGUAGE.get())
}

pub(crate) fn duration(us: f64) -> String {
    show(&Value::Duration(us))
}

/// A difference, with its sign.
pub(crate) fn signed(us: f64) -> String {
    with_sign(&Value::Duration(us))
}

pub(crate) fn with_sign(difference: &Value) -> String {
    match difference.as_number().unwrap_or(0.0) {
        ..-0.0005 => show(difference).replacen('-', "−", 1),
        0.0005.. => format!("+{}", show(difference)),
        _ => "0".to_owned(),
    }
}

pub(crate) fn percent(ratio: f64) -> String {
    show(&Value::Ratio(ratio))
}

pub(crate) fn rank_name(rank: u32) -> String {
    t!("rank", rank = Value::Rank(rank))
}

pub(crate) fn step_name(step: u32) -> String {
    t!("step", step = Value::Id(step.into()))
}

pub(crate) fn phase_name(phase: Phase) -> &'static str {
    match phase {
        Phase::WarmUp => t!("phase.warm-up"),
        Phase::Train => t!("phase.train"),
        Phase::Prefill => t!("phase.prefill"),
        Phase::Decode => t!("phase.decode"),
        Phase::Mixed => t!("phase.mixed"),
        _ => t!("phase.other"),
    }
}

pub(crate) fn path_part_name(part: PathPart) -> &'static str {
    match part {
        PathPart::Host => t!("path.host"),
        PathPart::Launch => t!("path.launch"),
        PathPart::Compute => t!("path.compute"),
        PathPart::Communication => t!("path.communication"),
        PathPart::Copy => t!("path.copy"),
    }
}

/// A phase, or those of its steps that are replayed from graphs or are not.
pub(crate) fn group_name(phase: Phase, graph: Option<bool>) -> String {
    match graph {
        Some(true) => t!("phase.replayed", phase = word(phase_name(phase))),
        Some(false) => t!("phase.eager", phase = word(phase_name(phase))),
        None => phase_name(phase).to_owned(),
    }
}

pub(crate) fn word(text: impl Into<String>) -> Value {
    Value::Word(text.into())
}

pub(crate) const fn index_of(key: &str) -> usize {
    let (mut low, mut high) = (0, CATALOG.len());
    while low < high {
        let middle = (low + high) / 2;
        match (precedes(CATALOG[middle].0, key), precedes(key, CATALOG[middle].0)) {
            (true, _) => low = middle + 1,
            (_, true) => high = middle,
            _ => return middle,
        }
    }
    panic!("this message is not in components/text")
}

/// `left < right`, which cannot be written in a constant.
const fn precedes(left: &str, right: &str) -> bool {
    let (left, right) = (left.as_bytes(), right.as_bytes());
    let mut index = 0;
    while index < left.len() && index < right.len() {
        if left[index] != right[index] {
            return left[index] < right[index];
        }
        index += 1;
    }
    left.len() < right.len()
}
