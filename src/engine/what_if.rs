//! Answers what the step would take with the user's own choice of changes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Analysis;
use crate::analysis::operators::modules_of;
use crate::analysis::replay::{Change, Edit, Fix, RankGraph};
use crate::api::Error;
use crate::api::what_if::{Prediction, Scalable, Scaled, Scenario};
use crate::model::{KernelId, Nanos, RowId, micros};
use crate::report::rewrite::translated;
use crate::rules::Planner;
use crate::text::{Value, text};

/// Of kernels, and of modules.
const MOST_LISTED: usize = 40;
const LARGEST_FACTOR: f64 = 100.0;

impl Analysis {
    fn planner(&self) -> Result<&Planner, Error> {
        let why = || text!(if self.profile.is_none() { "saved.fixed" } else { "what-if.no-events" });
        let planner = self.profile.as_ref().and_then(|profile| profile.planner.as_deref());
        planner.ok_or_else(|| translated(why().into(), self.options.language))
    }

    /// What a [`Scenario`] can scale: the costliest kernels and modules, then the groups and the ranks.
    #[doc(hidden)]
    pub fn scalable(&self) -> Result<Vec<Scalable>, Error> {
        let planner = self.planner()?;
        let mut listed = Vec::new();
        if let Some(graph) = planner.replay.rank(planner.rank) {
            let mut times: [BTreeMap<&str, Nanos>; 2] = Default::default();
            for kernel in graph.kernels() {
                let names = [vec![op_type(graph, kernel)], modules_of(&graph.rank, kernel)];
                for (times, names) in times.iter_mut().zip(names) {
                    for name in names {
                        let time = times.entry(name).or_default();
                        *time = time.saturating_add(graph.rank.kernels.duration[kernel.index()]);
                    }
                }
            }
            for (times, kind) in times.into_iter().zip([Scaled::Kernel, Scaled::Module]) {
                let mut times = Vec::from_iter(times);
                times.sort_by_key(|&(_, time)| Reverse(time));
                listed.extend(times.into_iter().take(MOST_LISTED).map(|(name, time)| Scalable {
                    what: kind(name.to_owned()),
                    label: Value::name(name),
                    us: Some(micros(time) / planner.steps / graph.coverage()),
                }));
            }
        }
        let ranks = planner.replay.members().0;
        for (group, label) in &planner.groups {
            let label = translated(label.clone(), self.options.language).into();
            listed.push(Scalable { what: Scaled::Link(*group), label, us: None });
        }
        let rank = |&rank: &u32| Scalable { what: Scaled::Rank(rank), label: Value::Rank(rank), us: None };
        listed.extend(ranks.iter().filter(|_| ranks.len() > 1).map(rank));
        Ok(listed)
    }

    /// Replays the typical step with the scenario's changes.
    #[doc(hidden)]
    pub fn predict(&self, scenario: &Scenario) -> Result<Prediction, Error> {
        let planner = self.planner()?;
        let is_sound = |(_, factor): &(Scaled, f64)| (0.0..=LARGEST_FACTOR).contains(factor);
        if !scenario.scales.iter().all(is_sound) {
            let why = text!("what-if.bad-factor", most = Value::Number(LARGEST_FACTOR));
            return Err(translated(why.into(), self.options.language));
        }
        let scale = |(what, factor): &(Scaled, f64)| {
            let change = Change {
                edits: edits(planner, what, 1.0 - *factor as f32),
                cautious: 1.0,
                hopeful: 1.0,
                per_sample: false,
            };
            Fix { change, rank: planner.rank, reach: None }
        };
        let scales: Vec<Fix> = scenario.scales.iter().map(scale).collect();
        let ticked = planner.fixes.iter().filter(|(rule, ..)| scenario.fixes.iter().any(|name| name == rule));
        let fixes: Vec<&Fix> = ticked.map(|(_, fix, _)| fix).chain(&scales).collect();
        let [shortest_us, step_us, longest_us] = planner.steps_us(&fixes);
        Ok(Prediction { step_us, shortest_us, longest_us, critical_path: planner.path(&fixes, step_us) })
    }
}

fn op_type(graph: &RankGraph, kernel: KernelId) -> &str {
    &graph.rank.strings[graph.rank.spec_of(kernel).op_type]
}

/// The report lists a kernel that no operator launched under its whole name.
fn is_of_type(graph: &RankGraph, kernel: KernelId, name: &str) -> bool {
    let rank = &graph.rank;
    op_type(graph, kernel) == name
        || rank.kernels.operator_call[kernel.index()].is_none()
            && &rank.strings[rank.spec_of(kernel).name] == name
}

fn edits(planner: &Planner, what: &Scaled, share: f32) -> Vec<Edit> {
    let kernels = |is_in: &dyn Fn(&RankGraph, KernelId) -> bool| -> Vec<KernelId> {
        let graph = planner.replay.rank(planner.rank);
        graph
            .into_iter()
            .flat_map(|graph| graph.kernels().filter(move |&kernel| is_in(graph, kernel)))
            .collect()
    };
    let scaled =
        |kernels: &[KernelId]| Edit::Kernels(kernels.iter().map(|&kernel| (kernel, share)).collect());
    match what {
        Scaled::Kernel(name) => vec![scaled(&kernels(&|graph, kernel| is_of_type(graph, kernel, name)))],
        Scaled::Module(name) => {
            let kernels = kernels(&|graph, kernel| modules_of(&graph.rank, kernel).contains(&name.as_str()));
            vec![scaled(&kernels), Edit::Launches(kernels, share)]
        }
        Scaled::Link(group) => vec![Edit::Links(Some(*group), share)],
        Scaled::Rank(rank) => vec![Edit::Ranks(vec![(*rank, share)])],
    }
}
