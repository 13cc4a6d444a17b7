//! What is on screen, kept in the address's hash so that links and Back work.

use std::str::FromStr;

use web_sys::UrlSearchParams;

use crate::selection::{Selection, parse_milliseconds, parse_time};
use crate::words::t;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Tab {
    #[default]
    Verdict,
    Model,
    Ranks,
    Operators,
    Communication,
    Memory,
    Timeline,
    Sql,
    Compare,
    Coverage,
}

impl Tab {
    pub(crate) const ALL: [Self; 10] = [
        Self::Verdict,
        Self::Model,
        Self::Ranks,
        Self::Operators,
        Self::Communication,
        Self::Memory,
        Self::Timeline,
        Self::Sql,
        Self::Compare,
        Self::Coverage,
    ];

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|tab| tab.name() == name)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Verdict => "verdict",
            Self::Model => "model",
            Self::Ranks => "ranks",
            Self::Operators => "operators",
            Self::Communication => "communication",
            Self::Memory => "memory",
            Self::Timeline => "timeline",
            Self::Sql => "sql",
            Self::Compare => "compare",
            Self::Coverage => "coverage",
        }
    }

    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::Verdict => t!("tab.verdict"),
            Self::Model => t!("tab.model"),
            Self::Ranks => t!("tab.ranks"),
            Self::Operators => t!("tab.operators"),
            Self::Communication => t!("tab.communication"),
            Self::Memory => t!("tab.memory"),
            Self::Timeline => t!("tab.timeline"),
            Self::Sql => t!("tab.sql"),
            Self::Compare => t!("tab.compare"),
            Self::Coverage => t!("tab.coverage"),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Route {
    pub(crate) tab: Tab,
    pub(crate) capture: Option<usize>,
    pub(crate) rank: Option<u32>,
    pub(crate) selection: Selection,
    /// The selected steps' time without the profiler. Whole, so that it comes back from the address unchanged.
    pub(crate) step_time_us: Option<f64>,
    /// Parameters that belong to the tab, such as the timeline's range.
    pub(crate) details: Vec<(&'static str, String)>,
}

/// The names of all tabs' parameters.
const DETAILS: [&str; 7] = ["on", "from", "to", "by", "base", "new", "find"];

impl Route {
    pub(crate) fn from_hash(hash: &str) -> Self {
        let parameters = UrlSearchParams::new_with_str(hash.trim_start_matches('#')).ok();
        let get = |name: &str| parameters.as_ref()?.get(name);
        let number = |name: &str| get(name)?.parse::<u32>().ok();
        Self {
            tab: get("view").and_then(|name| Tab::named(&name)).unwrap_or_default(),
            capture: number("capture").map(|index| index as usize),
            rank: number("rank"),
            selection: Selection {
                step: number("step"),
                steps: get("steps"),
                phase: get("phase"),
                range: get("range"),
                time_us: get("time").and_then(|time| parse_time(&time)),
            },
            step_time_us: get("step-time").and_then(|time| parse_milliseconds(&time)).map(f64::round),
            details: DETAILS.into_iter().filter_map(|name| Some((name, get(name)?))).collect(),
        }
    }

    pub(crate) fn href(&self) -> String {
        let mut href = format!("#view={}", self.tab.name());
        let capture = self.capture.map(|index| index as u32);
        for (name, number) in [("capture", capture), ("rank", self.rank)] {
            href.extend(number.map(|number| format!("&{name}={number}")));
        }
        let step_time = self.step_time_us.map(|us| ("step-time", (us / 1000.0).to_string()));
        for (name, value) in
            self.selection.parameters().into_iter().chain(step_time).chain(self.details.clone())
        {
            let value = String::from(js_sys::encode_uri_component(&value));
            href.push_str(&format!("&{name}={}", value.replace("%2C", ",").replace("%3A", ":")));
        }
        href
    }

    /// The same selection on another tab.
    pub(crate) fn on(self, tab: Tab) -> Self {
        Self { tab, details: Vec::new(), ..self }
    }

    /// The same tab on another selection. A marked stretch goes, or the timeline would open on that, and so does
    /// the step time, which was of other steps.
    pub(crate) fn selecting(mut self, selection: Selection) -> Self {
        self.details.retain(|(name, _)| !["from", "to"].contains(name));
        Self { step_time_us: self.step_time_us.filter(|_| selection == self.selection), selection, ..self }
    }

    pub(crate) fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.details.retain(|(other, _)| *other != name);
        self.details.push((name, value.to_string()));
        self.details.sort_by_key(|(name, _)| DETAILS.iter().position(|known| known == name));
        self
    }

    pub(crate) fn detail<T: FromStr>(&self, name: &str) -> Option<T> {
        self.details.iter().find(|(other, _)| *other == name)?.1.parse().ok()
    }
}
