//! Choosing what to compare. The choice is in the address, so that a finding can link to one.

use slowstep::requests::Sides;

use crate::prelude::*;

/// A way to find two sides within the open input.
struct Kind {
    /// In the address.
    name: &'static str,
    title: &'static str,
    ids: Vec<u32>,
    labels: Vec<String>,
    /// The two ids to start with.
    suggested: Option<[u32; 2]>,
    sides: fn(u32, u32) -> Sides,
}

impl Kind {
    /// The places of the two that `route` names, or else of those suggested, or of the first and the last.
    fn chosen(&self, route: &Route) -> [usize; 2] {
        let place = |name, side: usize| {
            let id = route.detail(name).or(self.suggested.map(|ids| ids[side]))?;
            self.ids.iter().position(|other| *other == id)
        };
        [place("base", 0).unwrap_or(0), place("new", 1).unwrap_or(self.ids.len() - 1)]
    }
}

pub(crate) fn compare_ranks(route: Route, base: u32, new: u32) -> String {
    route.on(Tab::Compare).with("by", "rank").with("base", base).with("new", new).href()
}

fn kinds(report: &Report) -> Vec<Kind> {
    // A saved report is one view of its capture.
    if use_shell().is_saved() {
        return Vec::new();
    }
    let coverage = &report.coverage;
    let kind = |name, title, ids: Vec<u32>, label: &dyn Fn(u32) -> String, sides: fn(u32, u32) -> Sides| {
        let labels = ids.iter().copied().map(label).collect();
        (ids.len() > 1).then_some(Kind { name, title, labels, ids, sides, suggested: None })
    };
    let captures = (0..coverage.captures.len() as u32).collect();
    let capture = |index: u32| coverage.captures[index as usize].path.clone();
    let mut kinds = [
        kind("rank", t!("compare.ranks"), coverage.ranks.clone(), &rank_name, Sides::Ranks),
        kind("step", t!("compare.steps"), coverage.steps.clone(), &step_name, Sides::Steps),
        kind("capture", t!("compare.captures"), captures, &capture, Sides::Captures),
    ];
    if let Some((ranks, target)) = kinds[0].as_mut().zip(report.target.as_ref()) {
        ranks.suggested = report.typical_rank(target.rank).map(|typical| [typical, target.rank]);
    }
    kinds.into_iter().flatten().collect()
}

/// The controls, and what they come to; `None` while the other run is awaited.
pub(super) fn chooser(report: &Report) -> (AnyView, Memo<Option<Sides>>) {
    let shell = use_shell();
    let route = shell.route;
    let kinds = StoredValue::new(Arc::new(kinds(report)));
    // 0 is another run; the kinds follow.
    let tab = memo(move || {
        let by = route.read().detail::<String>("by").unwrap_or_default();
        kinds.read_value().iter().position(|kind| kind.name == by).map_or(0, |place| place + 1)
    });
    let sides = memo(move || match tab.get().checked_sub(1) {
        Some(place) => {
            let kind = &kinds.read_value()[place];
            let [base, new] = kind.chosen(&route.read());
            Some((kind.sides)(kind.ids[base], kind.ids[new]))
        }
        None if shell.other_run.get()?.is_baseline => Some(Sides::OtherThenOpen),
        None => Some(Sides::OpenThenOther),
    });
    // A link may ask for two ranks or steps of an input that has one. Then a drop must still be the other run.
    if tab.get_untracked() == 0 && !shell.route_now().details.is_empty() {
        shell.navigate(shell.route_now().on(Tab::Compare).with("by", "run"));
    }
    let mut titles = vec![t!("compare.runs")];
    titles.extend(kinds.read_value().iter().map(|kind| kind.title));
    let choose = move |index: usize| {
        let by = index.checked_sub(1).map_or("run", |place| kinds.read_value()[place].name);
        shell.go(|route| *route = route.clone().on(Tab::Compare).with("by", by));
    };
    let tabs = (titles.len() > 1).then(|| segmented(t!("compare.what"), &titles, tab.into(), choose));
    let controls = live(move || match tab.get().checked_sub(1) {
        Some(place) => pair(kinds.get_value(), place),
        None => other_run(),
    });
    (card(t!("compare.what"), vec![tabs.into_any(), controls]), sides)
}

fn pair(kinds: Arc<Vec<Kind>>, place: usize) -> AnyView {
    let shell = use_shell();
    let side = |(side, (name, label)): (usize, (&'static str, &'static str))| {
        let (known, picked) = (kinds.clone(), kinds.clone());
        let chosen = Signal::derive(move || known[place].chosen(&shell.route.read())[side]);
        let pick =
            move |index: usize| shell.go(|route| *route = route.clone().with(name, picked[place].ids[index]));
        picker(label, Signal::stored(kinds[place].labels.clone()), chosen, pick)
    };
    let sides = [("base", t!("compare.base")), ("new", t!("compare.against"))];
    row(sides.into_iter().enumerate().map(side).collect())
}

fn other_run() -> AnyView {
    let shell = use_shell();
    let name = memo(move || shell.other_run.get().map(|run| run.name));
    let role = Signal::derive(move || usize::from(shell.other_run.get().is_some_and(|run| !run.is_baseline)));
    live(move || {
        let mut tools = vec![
            button("", t!("landing.choose-folder"), move || shell.choose_folder(Purpose::Compare)),
            button("", t!("landing.choose-files"), move || shell.choose_files(Purpose::Compare)),
        ];
        let Some(name) = name.get() else {
            return block(
                "drop-zone",
                vec![paragraph("call", t!("compare.drop")), row(tools), note(t!("compare.drop-note"))],
            );
        };
        let roles = [t!("compare.is-baseline"), t!("compare.is-new")];
        let role =
            segmented(t!("compare.role"), &roles, role, move |role| shell.set_other_is_baseline(role == 0));
        tools.insert(0, note(t!("compare.replace")));
        let name = paragraph("", &t!("compare.other", name = Value::Path(name)));
        block("row apart", vec![row(vec![name, role]), row(tools)])
    })
}
