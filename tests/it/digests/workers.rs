//! A rank that another worker reduces to a digest counts as if it had been read here.

use std::sync::{Arc, Mutex};

use slowstep::report::Report;
use slowstep::requests::{AnyRequest, Call, DigestRanks, Open};
use slowstep::{Analysis, InputFile, Observer, Options, Response, Session};
use slowstep_simulator::{Fault, FaultKind, Format, Parallel, Scenario};

use crate::support::{in_memory, on_disk, real, report_with};

fn digests(files: &[InputFile], ranks: &[u32]) -> Vec<String> {
    let call = |request: AnyRequest| Call::json(request, Options::default());
    let mut session = Session::default();
    session.answer(&call(Open {}.into()), files.to_vec()).unwrap();
    match session.answer(&call(DigestRanks { ranks: ranks.to_vec() }.into()), Vec::new()).unwrap() {
        Response::Json(json) => serde_json::from_str(&json).unwrap(),
        other => panic!("{other:?}"),
    }
}

/// Has a second session read every rank that is offered, and edits what that hands back.
struct Helper {
    files: Vec<InputFile>,
    edit: fn(String) -> String,
    offered: Mutex<Vec<u32>>,
}

impl Observer for Helper {
    fn share_ranks(&self, _: usize, ranks: &[u32], each: &mut dyn FnMut(u32, Option<String>)) {
        self.offered.lock().unwrap().extend(ranks);
        for (&rank, digest) in ranks.iter().zip(digests(&self.files, ranks)) {
            each(rank, Some((self.edit)(digest)));
        }
    }
}

fn helped(files: &[InputFile], edit: fn(String) -> String) -> Report {
    let helper = Arc::new(Helper { files: files.to_vec(), edit, offered: Mutex::default() });
    let analysis = Analysis::open_observed(files.to_vec(), &Options::default(), helper.clone()).unwrap();
    assert_eq!(*helper.offered.lock().unwrap(), Vec::from_iter(0..8));
    analysis.report().clone()
}

/// Eight ranks without summaries, so that the events of all are needed.
fn job(format: Format) -> Vec<InputFile> {
    let mut scenario = Scenario::healthy(1, Parallel { tp: 2, pp: 1, dp: 4, ep: 1 });
    (scenario.steps, scenario.workload.layers) = (8, 12);
    let mut files = scenario.with(Fault::new(FaultKind::SlowCard, &[5], 0.4)).run().job.files(format);
    files.retain(|(path, _)| !path.ends_with("analysis.db"));
    in_memory(files)
}

#[test]
fn digests_from_a_helper_give_the_same_report() {
    for format in [Format::Db, Format::Kineto] {
        let files = job(format);
        let alone = report_with(files.clone(), |_| {});
        assert_eq!(alone.findings[0].ranks, [5]);
        assert!(helped(&files, |digest| digest) == alone, "{format:?}");
    }
}

#[test]
fn a_helpers_digest_is_used_unless_it_cannot_be_read() {
    fn marked(digest: String) -> String {
        digest.replacen(r#""repairs":{}"#, r#""repairs":{"absurd-size":1}"#, 1)
    }
    let files = job(Format::Kineto);
    assert_eq!(helped(&files, marked).coverage.repairs[0].kind, "absurd-size");
    assert_eq!(helped(&files, |digest| marked(digest) + "}").coverage.repairs, []);
}

#[test]
fn a_digest_names_its_kernels_by_type_and_shapes() {
    let [digest] = &digests(&on_disk(real!("gpu/measured/healthy_mlp/trace.json.gz")), &[0])[..] else {
        panic!()
    };
    let digest: serde_json::Value = serde_json::from_str(digest).unwrap();
    let kernels = digest["communication"]["work"]["kernels"].as_object().unwrap();
    assert!(kernels.keys().any(|key| key.contains("4096")), "{:?}", kernels.keys().collect::<Vec<_>>());
}
