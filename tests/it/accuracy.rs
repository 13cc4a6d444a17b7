//! A quick, seeded part of the accuracy benchmark.

use slowstep_simulator::accuracy::{Files, Score, Tally, cases, table};

use crate::support::analyse;

/// The benchmark itself has the large jobs.
const MOST_RANKS: u32 = 4;

fn diagnose(files: Files) -> serde_json::Value {
    serde_json::to_value(analyse(files)).unwrap()
}

#[test]
fn small_simulated_jobs_meet_the_accuracy_targets() {
    let small = cases(0, 1).into_iter().filter(|case| case.ranks() <= MOST_RANKS).step_by(2);
    let scores: Vec<Score> = small.flat_map(|case| case.run(&diagnose)).collect();
    let tally = Tally::of(&scores, |_| true);
    let misses: Vec<String> =
        scores.iter().filter(|score| !score.misses().is_empty()).map(Score::to_string).collect();
    assert!(tally.right.of >= 30 && tally.false_alarms.of >= 4, "{tally:?}");
    // So few reports with ranks missing are held to looser shares.
    let is_near = tally.right.share() >= 0.9 && tally.right_impact.share() >= 0.9;
    let is_sound = tally.wrong_rank.count + tally.false_alarms.count == 0;
    let whole = Tally::of(&scores, |score| score.missing.is_empty());
    assert!(whole.meets_targets() && is_near && is_sound, "{}\n{}", table(&scores), misses.join("\n"));
}

#[test]
fn the_scorer_fails_a_wrong_diagnosis() {
    let accuse_everyone = |_: Files| {
        serde_json::json!({"findings": [
            {"rule": "late-rank", "ranks": [0, 1], "priority": "high", "confidence": "likely", "impact_us": 1.0}
        ]})
    };
    let all = cases(0, 1);
    let [slow_card, healthy] = ["slow-card", "healthy"].map(|family| {
        let case = all.iter().find(|case| case.family() == family && case.ranks() <= MOST_RANKS).unwrap();
        case.run(&accuse_everyone)[0].misses()
    });
    assert_eq!(slow_card, ["wrong rank", "first finding", "impact"]);
    assert_eq!(healthy, ["wrong rank", "false alarm"]);
}
