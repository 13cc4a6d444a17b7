//! A stretch saved in the Trace Event Format.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use slowstep::{Analysis, BarKind, Options};
use slowstep_simulator::{Call, Collective, Format, Job, Kernel};

use super::{open, open_trace, over};
use crate::gpu::trace::Trace;
use crate::support::{analyse, in_memory, on_disk, real};

struct Saved(Value);

impl Saved {
    fn of(analysis: &mut Analysis, range_us: Option<(f64, f64)>) -> Self {
        Self(serde_json::from_slice(&analysis.chrome_trace(&over(range_us)).unwrap().bytes).unwrap())
    }

    fn events<'a>(&'a self, phase: &'a str) -> impl Iterator<Item = &'a Value> {
        self.0["traceEvents"].as_array().unwrap().iter().filter(move |event| event["ph"] == phase)
    }

    fn named(&self, name: &str) -> Vec<&Value> {
        self.events("X").filter(|event| event["name"] == name).collect()
    }

    /// The names that metadata gives an event's process and thread.
    fn place(&self, event: &Value) -> [&str; 2] {
        [("process_name", "pid"), ("thread_name", "tid")].map(|(what, id)| {
            let named = self.events("M").find(|it| it["name"] == what && it[id] == event[id]);
            named.unwrap()["args"]["name"].as_str().unwrap()
        })
    }

    /// The slices that each flow joins, bound as a viewer binds them: to the innermost one open on the thread.
    fn flows(&self) -> Vec<[&Value; 2]> {
        let starts = self.events("X").map(|slice| ((slice["tid"].as_u64(), span(slice).0), slice));
        let innermost: BTreeMap<_, _> = starts.collect();
        let join = |(start, end): (&Value, &Value)| {
            assert_eq!((&start["id"], &start["cat"], &end["bp"]), (&end["id"], &end["cat"], &json!("e")));
            [start, end].map(|it| innermost[&(it["tid"].as_u64(), span(it).0)])
        };
        self.events("s").zip(self.events("f")).map(join).collect()
    }

    fn assert_nests(&self) {
        let mut open: BTreeMap<Option<u64>, Vec<i64>> = BTreeMap::new();
        for slice in self.events("X") {
            let ((start, end), ends) = (span(slice), open.entry(slice["tid"].as_u64()).or_default());
            ends.retain(|&other| other > start);
            assert!(start >= 0 && ends.iter().all(|&outer| end <= outer), "{slice}");
            ends.push(end);
        }
    }
}

/// In nanoseconds.
fn span(event: &Value) -> (i64, i64) {
    let [start, duration] =
        ["ts", "dur"].map(|key| (event[key].as_f64().unwrap_or(0.0) * 1000.0).round() as i64);
    (start, start + duration)
}

#[test]
fn a_stretch_has_its_events_whole_with_their_launches_and_nothing_else() {
    let mut trace = Trace::new();
    trace.host("python_function", "train.py(5): main", 0.0, 90_000.0).launched("before", 100.0, 50.0);
    trace.launch("cudaLaunchKernel", 120.0, 5.0).kernel("inside", 1100.0, 200.5);
    trace.launched("overlapping", 1250.0, 300.0).launched("after", 5000.0, 50.0);
    let saved = Saved::of(&mut open_trace(&trace), Some((1050.0, 1300.0)));
    let times = |name| Vec::from_iter(saved.named(name).into_iter().map(span));
    assert_eq!((times("before"), times("after")), (vec![], vec![]));
    assert_eq!([times("inside"), times("overlapping")], [[(1_000_000, 1_200_500)], [(1_150_000, 1_450_000)]]);
    assert_eq!(saved.place(saved.named("overlapping")[0]), ["Rank 0", "Stream 7 (2)"]);
    let flows =
        Vec::from_iter(saved.flows().into_iter().map(|[from, to]| (span(from).0, to["name"].clone())));
    assert_eq!(flows, [(20_000, json!("inside")), (1_147_000, json!("overlapping"))]);
    assert_eq!(times("train.py(5): main"), [(20_000, 1_450_000)]);
    assert_eq!(saved.named("train.py(5): main")[0]["args"]["uncut_duration_us"], 90_000.0);
    saved.assert_nests();
}

/// Two ranks whose clocks differ by 70 ms, with something private in every kind of text.
fn job() -> Job {
    let mut job = Job::new(2).ranks_per_host(1);
    let (all, stack) = (job.group("plantedgroup", 0..2), ["/home/planteduser/model.py(12): plantedframe"]);
    job.rank(1).clock_offset_us(70_000.0);
    job.step().each(|rank| {
        rank.host_name = format!("plantedhost-{}", rank.id);
        rank.within(Call::python(stack[0]), |rank| {
            rank.host(Call::python("nn.Module: SecretBlock_0"), 50.0)
                .host(Call::op("load /data/planted.bin"), 50.0);
            rank.run(&Kernel::matmul(512, 256, 128, 900.0).name("secret_gemm").stack(&stack));
            rank.run(
                &Kernel::vector("Add", 50.0).name("copy from 10.20.30.40 on plantedhost-0 by planteduser"),
            )
        })
    });
    job.rank(1).idle(5000.0);
    job.collective(&Collective::all_reduce(&all, 1 << 22));
    job
}

#[test]
fn ascend_databases_become_one_trace_on_one_clock() {
    let saved = Saved::of(&mut open(in_memory(job().files(Format::Db))), None);
    let gemm = saved.named("secret_gemm")[1];
    assert_eq!((saved.place(gemm), &gemm["dur"]), (["Rank 1", "Stream 2"], &json!(900.0)));
    assert!(gemm["args"]["shapes"].as_str().unwrap().starts_with("[512, 256]"), "{gemm}");
    assert!(saved.flows().iter().any(|[from, to]| *to == gemm && from["pid"] == gemm["pid"]));
    let collectives: Vec<_> = saved.events("X").filter(|event| event["cat"] == "collective").collect();
    assert!(span(collectives[0]).1.abs_diff(span(collectives[1]).1) < 50_000, "{collectives:?}");
    assert_eq!((&collectives[0]["args"]["elements"], saved.named("Step 1").len()), (&json!(1 << 22), 2));
    saved.assert_nests();
}

#[test]
fn redaction_leaves_the_times_and_nothing_private() {
    for format in [Format::Db, Format::Text, Format::Kineto] {
        let [plain, redacted, renamed] = [(false, false), (true, false), (false, true)].map(|switches| {
            let mut options = Options::default();
            (options.redact, options.redact_names) = switches;
            let mut files = job().files(format);
            if format.is_gpu() {
                let mut trace: Value = serde_json::from_slice(&files[0].1).unwrap();
                trace["host_name"] = json!("plantedhost-0");
                files[0].1 = trace.to_string().into();
            }
            Saved::of(&mut Analysis::open(in_memory(files), &options).unwrap(), None)
        });
        let has = |saved: &Saved, word: &str| saved.0.to_string().to_lowercase().contains(word);
        for word in ["plantedhost", "planteduser", "plantedframe", "planted.bin", "10.20.30.40"] {
            assert_eq!([&plain, &redacted, &renamed].map(|it| has(it, word)), [true, false, false], "{word}");
        }
        assert!(has(&redacted, "secretblock") && !has(&renamed, "secret") && !has(&renamed, "planted"));
        let kernels =
            |it: &Saved| Vec::from_iter(it.events("X").filter(|it| it["cat"] == "kernel").map(span));
        assert_eq!((kernels(&renamed), kernels(&plain).len()), (kernels(&plain), 4));
    }
}

#[test]
fn an_empty_or_too_large_stretch_is_refused_and_a_shorter_one_is_not() {
    let job = Job::single(|rank| rank.repeat(7000, &Kernel::vector("Add", 10.0).name(&"x".repeat(30_000))));
    let mut analysis = open(in_memory(job.files(Format::Db)));
    let mut refusal = |range_us| analysis.chrome_trace(&over(range_us)).err().map(|error| error.message.key);
    assert_eq!(refusal(None).as_deref(), Some("timeline.export.too-large"));
    assert_eq!(refusal(Some((9e6, 1e7))).as_deref(), Some("timeline.export.empty"));
    assert_eq!(refusal(Some((0.0, 100.0))), None);
}

#[test]
fn a_saved_trace_is_told_from_a_profile_under_any_name() {
    let files = job().files(Format::Kineto);
    let bytes = open(in_memory(files.clone())).chrome_trace(&over(None)).unwrap().bytes;
    for name in ["slowstep-trace.json", "trace_view.json", "renamed"] {
        let error = Analysis::open(in_memory([(name, bytes.clone())]), &Options::default()).err().unwrap();
        assert!(error.files[0].note.contains("Chrome trace"), "{error:?}");
    }
    let beside = analyse(files.iter().cloned().chain([("slowstep-trace.json".to_owned(), bytes)]));
    assert_eq!((beside.ranks, beside.coverage.captures.len()), (analyse(files).ranks, 1));
}

#[test]
fn real_profiles_nest_and_keep_every_kernel() {
    for path in ["gpu/measured/bert_clip_loop/slow.json.gz", "ascend/alexnet/db-level1"] {
        let mut analysis = open(on_disk(real!(path)));
        let saved = Saved::of(&mut analysis, None);
        saved.assert_nests();
        let ranks = analysis.timeline_measure(&over(None)).unwrap().ranks;
        let sums = ranks.iter().flat_map(|rank| &rank.kinds).filter(|sum| sum.kind == BarKind::Kernel);
        let count = sums.map(|kernels| kernels.sum.count as usize).sum::<usize>();
        assert_eq!(saved.events("X").filter(|event| event["cat"] == "kernel").count(), count);
        let flows = saved.flows();
        let forwards = flows.iter().filter(|[from, to]| to["cat"] == "kernel" && span(from).0 <= span(to).0);
        assert_eq!(forwards.count(), count, "{path}");
    }
}
