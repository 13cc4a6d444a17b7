//! What is on screen, kept in the address's hash so that links and Back work.

use std::str::FromStr;

use leptos::ev;
use leptos::prelude::*;
use web_sys::UrlSearchParams;

use crate::reactive::{effect, memo};
use crate::shell::Shell;
use crate::words::t;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Tab {
    #[default]
    Verdict,
    Ranks,
    Operators,
    Communication,
    Timeline,
    Sql,
    Compare,
    Coverage,
}

impl Tab {
    pub(crate) const ALL: [Self; 8] = [
        Self::Verdict,
        Self::Ranks,
        Self::Operators,
        Self::Communication,
        Self::Timeline,
        Self::Sql,
        Self::Compare,
        Self::Coverage,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Verdict => "verdict",
            Self::Ranks => "ranks",
            Self::Operators => "operators",
            Self::Communication => "communication",
            Self::Timeline => "timeline",
            Self::Sql => "sql",
            Self::Compare => "compare",
            Self::Coverage => "coverage",
        }
    }

    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::Verdict => t!("tab.verdict"),
            Self::Ranks => t!("tab.ranks"),
            Self::Operators => t!("tab.operators"),
            Self::Communication => t!("tab.communication"),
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
    pub(crate) step: Option<u32>,
    /// Parameters that belong to the tab, such as the timeline's range.
    details: Vec<(&'static str, String)>,
}

/// The names of all tabs' parameters.
const DETAILS: [&str; 6] = ["on", "from", "to", "by", "base", "new"];

impl Route {
    fn from_address() -> Self {
        let hash = window().location().hash().unwrap_or_default();
        let parameters = UrlSearchParams::new_with_str(hash.trim_start_matches('#')).ok();
        let get = |name: &str| parameters.as_ref()?.get(name);
        let number = |name: &str| get(name)?.parse::<u32>().ok();
        let view = get("view").unwrap_or_default();
        Self {
            tab: Tab::ALL.into_iter().find(|tab| tab.name() == view).unwrap_or_default(),
            capture: number("capture").map(|index| index as usize),
            rank: number("rank"),
            step: number("step"),
            details: DETAILS.into_iter().filter_map(|name| Some((name, get(name)?))).collect(),
        }
    }

    pub(crate) fn href(&self) -> String {
        let mut href = format!("#view={}", self.tab.name());
        let capture = self.capture.map(|index| index as u32);
        for (name, number) in [("capture", capture), ("rank", self.rank), ("step", self.step)] {
            href.extend(number.map(|number| format!("&{name}={number}")));
        }
        href.extend(self.details.iter().map(|(name, value)| format!("&{name}={value}")));
        href
    }

    /// The same selection on another tab.
    pub(crate) fn on(self, tab: Tab) -> Self {
        Self { tab, details: Vec::new(), ..self }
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

#[derive(Clone, Copy)]
pub(crate) struct Router {
    pub(crate) route: Memo<Route>,
}

impl Router {
    /// The route of this moment, without subscribing to it.
    pub(crate) fn now(self) -> Route {
        Route::from_address()
    }

    /// Goes to a changed route, leaving the present one for Back.
    pub(crate) fn go(self, change: impl FnOnce(&mut Route)) {
        let mut route = self.now();
        change(&mut route);
        let _ = window().location().set_hash(&route.href());
    }

    /// Rewrites the present entry of the history.
    pub(crate) fn replace(self, route: &Route) {
        if *route != self.now() {
            let _ = window().location().replace(&route.href());
        }
    }
}

/// Ties the address to the shell's options, both ways: the shell drops a rank or step that the files lack.
pub(crate) fn provide_router(shell: Shell) {
    let changed = Trigger::new();
    window_event_listener(ev::hashchange, move |_| changed.notify());
    let route = memo(move || {
        changed.track();
        Route::from_address()
    });
    let router = Router { route };
    provide_context(router);
    let select = move |Route { capture, rank, step, .. }| {
        shell.select(|options| (options.capture, options.rank, options.step) = (capture, rank, step));
    };
    select(router.now());
    effect(move || select(route.get()));
    let selection = memo(move || shell.options.with(|options| (options.capture, options.rank, options.step)));
    effect(move || {
        let (capture, rank, step) = selection.get();
        router.replace(&Route { capture, rank, step, ..router.now() });
    });
    // Other files open on their verdict. The first keep the view that a link asked for.
    let had_report = StoredValue::new(false);
    effect(move || {
        let has_report = shell.report.read().is_some();
        if had_report.get_value() && !has_report {
            router.replace(&router.now().on(Tab::Verdict));
        }
        had_report.set_value(has_report);
    });
}

pub(crate) fn use_router() -> Router {
    expect_context()
}
