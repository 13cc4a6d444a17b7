//! Replays a rank's fixes on its node, alone and together, so that its digest can predict gains without its events.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::change::{Fix, Size};
use super::job::JobGraph;
use super::own::{Fit, FromEvents, OwnLevel};
use super::savings::Savings;
use super::{Load, Parts, profiler_cost};
use crate::analysis::job::JobFacts;

/// What a gain and its range ask for. The expected case comes first.
pub(super) const CASES: [(Size, Load); 5] = [
    (Size::Expected, Load::Expected),
    (Size::Cautious, Load::Expected),
    (Size::Hopeful, Load::Expected),
    (Size::Expected, Load::Light),
    (Size::Expected, Load::Heavy),
];
/// Every choice of this many fixes is replayed, those that gain most.
const MOST_COMBINED: usize = 6;

/// The numbers of some parts of fixes.
pub(crate) type Choice = BTreeSet<u16>;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Rehearsal {
    pub(super) fit: Fit,
    pub(super) recorded_path: Parts,
    /// By load, without any fix: the steps' time as a share of the recorded one, and what the rank saves.
    pub(super) lengths: [f64; 3],
    pub(super) unprofiled: [f64; 3],
    pub(super) unprofiled_stretches: Stretches,
    pub(super) unprofiled_path: Parts,
    pub(super) trials: Vec<Trial>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(super) struct Trial {
    pub parts: Choice,
    /// In step with [`CASES`]. A combination has only the first.
    pub effects: Vec<Effect>,
    pub path: Parts,
    /// Empty for a combination.
    pub stretches: Stretches,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(super) struct Effect {
    /// In the rank's own graph, as a share of the recorded steps.
    pub gain: f64,
    /// As a share of its work in the job's graph.
    pub saved: f64,
}

/// Microseconds saved in each of the rank's stretches of work, in the expected case.
pub(super) type Stretches = Vec<i64>;

impl Rehearsal {
    /// `job` has one rank. `fixes` choose from `parts`, and `others` are further choices that need a range.
    pub fn of(job: &JobFacts, parts: &[Fix], fixes: &[Choice], others: &[Choice]) -> Option<Self> {
        let (graph, chain) = (job.target()?.graph()?, JobGraph::of(&job.cluster, job.selection));
        let own = FromEvents::new(graph.clone(), chain.as_ref(), profiler_cost::loads(graph.fit().doubt));
        let lengths = Load::ALL.map(|load| own.length(&[], Size::Expected, load));
        let trial = |choice: &Choice, cases: &[(Size, Load)], is_alone: bool| {
            let made: Vec<&Fix> = choice.iter().map(|&part| &parts[usize::from(part)]).collect();
            let mut trial = Trial {
                parts: choice.clone(),
                effects: Vec::new(),
                path: Parts::default(),
                stretches: Vec::new(),
            };
            for &(size, load) in cases {
                let run = own.run(&made, size, load);
                let savings = chain.as_ref().map(|chain| own.saved_by(chain, &run, load)).unwrap_or_default();
                if trial.effects.is_empty() {
                    trial.path = graph.path_parts(&run);
                    trial.stretches = if is_alone { stretches(&savings) } else { Vec::new() };
                }
                let gain = lengths[load as usize] - graph.length(&run.weights.work, &run.ends);
                trial.effects.push(Effect { gain, saved: savings.share });
            }
            trial
        };
        let mut trials: Vec<Trial> = fixes.iter().map(|fix| trial(fix, &CASES, true)).collect();
        trials.sort_by(|a, b| b.effects[0].gain.total_cmp(&a.effects[0].gain));
        let best: Vec<Choice> = trials.iter().take(MOST_COMBINED).map(|it| it.parts.clone()).collect();
        let combination = |bits: usize| {
            let chosen = best.iter().enumerate().filter(|(place, _)| bits >> place & 1 == 1);
            (chosen.flat_map(|(_, fix)| fix).copied().collect(), &CASES[..1])
        };
        let ranged = others.iter().map(|choice| (choice.clone(), &CASES[..]));
        for (choice, cases) in ranged.chain((1..1 << best.len()).map(combination)) {
            if !choice.is_empty() && trials.iter().all(|known| known.parts != choice) {
                trials.push(trial(&choice, cases, false));
            }
        }
        let unprofiled =
            Load::ALL.map(|load| chain.as_ref().map(|chain| own.unprofiled(chain, load)).unwrap_or_default());
        Some(Self {
            fit: graph.fit(),
            recorded_path: own.recorded_path(),
            lengths,
            unprofiled_stretches: stretches(&unprofiled[Load::Expected as usize]),
            unprofiled: unprofiled.map(|savings| savings.share),
            unprofiled_path: own.path(&[]),
            trials,
        })
    }
}

/// The running total is what gets rounded, so that errors do not add up.
fn stretches(savings: &Savings) -> Stretches {
    let round = |(exact, rounded): &mut (f64, i64), saved: &f64| {
        *exact += saved / 1000.0;
        Some(exact.round() as i64 - std::mem::replace(rounded, exact.round() as i64))
    };
    savings.by_stretch.iter().scan((0.0, 0), round).collect()
}
