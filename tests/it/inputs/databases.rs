//! Rank databases whose tables differ from torch_npu's usual ones.

use slowstep_simulator::Format;

use super::{Files, job, kernel_count, rewritten};
use crate::support::analyse;

/// Two ranks' databases alone, after `sql` has changed them.
fn databases(sql: &str) -> Files {
    let files = job(2, 1.0).files(Format::Db).into_iter();
    let files = files.filter(|(path, _)| path.contains("ascend_pytorch_profiler"));
    files.map(|(path, bytes)| (path, rewritten(&bytes, sql))).collect()
}

#[test]
fn without_step_time_every_rank_takes_its_steps_from_the_frameworks_marks() {
    let [whole, marked] = ["", "DROP TABLE STEP_TIME"].map(|sql| analyse(databases(sql)));
    assert!(!whole.coverage.steps.is_empty());
    assert_eq!(marked.coverage.steps, whole.coverage.steps);
    assert_eq!(format!("{:?}", marked.ranks), format!("{:?}", whole.ranks));
}

#[test]
fn a_mindspore_database_has_the_same_kernels_and_times() {
    let renamed =
        databases("DROP TABLE PYTORCH_API; DROP TABLE CONNECTION_IDS").into_iter().map(|(path, bytes)| {
            (path.replace("_ascend_pt", "_ascend_ms").replace("pytorch", "mindspore"), bytes)
        });
    let (mindspore, pytorch) = (analyse(renamed), analyse(databases("")));
    assert_eq!(mindspore.coverage.ranks, [0, 1]);
    assert_eq!(kernel_count(&mindspore), kernel_count(&pytorch));
    assert_eq!(format!("{:?}", mindspore.ranks), format!("{:?}", pytorch.ranks));
}
