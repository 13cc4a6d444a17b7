//! The model in SQL, in the documents, on the first screen and under redaction.

use slowstep::{Analysis, Format as Document, InputFile, Language, Options};
use slowstep_simulator::{Call, Format, Job, Kernel};

use super::{gemm, inference};
use crate::support::{in_memory, on_disk, real, real_path};

fn open(files: Vec<InputFile>, change: impl FnOnce(&mut Options)) -> Analysis {
    let mut options = Options::default();
    change(&mut options);
    Analysis::open(files, &options).unwrap()
}

#[test]
fn sql_has_the_tree_and_each_kernels_module() {
    let mut analysis = open(in_memory(inference(&[300.0, 300.0, 900.0, 300.0]).files(Format::Db)), |_| {});
    let mut rows = |query: &str| {
        let page = analysis.sql().unwrap().query(query, 0, 10).unwrap();
        Vec::from_iter(page.rows.iter().map(|row| Vec::from_iter(row.iter().flatten().cloned()).join(" ")))
    };
    let tree = "SELECT l.name, l.repeats, CAST(m.device_us AS INT) FROM modules m JOIN modules l ON l.rank = m.rank AND l.id = m.parent_id WHERE m.name = 'mlp' ORDER BY 1";
    assert_eq!(rows(tree), ["layer 3 900", "layer_2 1 900"]);
    let kernels = "SELECT module, count(*) FROM kernel_modules JOIN kernels USING (rank, id) WHERE duration_us > 700 GROUP BY 1";
    assert_eq!(rows(kernels), ["layer_2/mlp 3"]);
    assert_eq!(rows("SELECT count(*) FROM source_lines"), ["0"]);
}

#[test]
fn names_stay_text_in_the_charts_and_redaction_takes_the_frames() {
    let job = Job::single(|rank| {
        for (module, frame) in
            [("Zebra<img src=x>_0", "/srv/acme/zebra.py(3): forward"), ("Yak_0", "acme/yak.py(9): forward")]
        {
            let kernel = gemm(900.0);
            rank.within(Call::python(&format!("nn.Module: {module}")), |rank| {
                rank.within(Call::python(frame), |rank| rank.run(&kernel))
            });
        }
        rank
    });
    let rendered = |format, change: fn(&mut Options)| {
        open(in_memory(job.files(Format::Kineto)), change).render(format).unwrap()
    };
    let html = rendered(Document::Html, |_| {});
    assert!(
        html.contains("class=\"flame\"")
            && html.contains("Zebra&lt;img")
            && !html.contains("<img")
            && html.contains("yak.py")
    );
    for format in [Document::Json, Document::Html] {
        let redacted = rendered(format, |options| options.redact = true);
        assert!(redacted.contains("Yak") && !redacted.contains("acme") && !redacted.contains("yak.py"));
        assert!(!rendered(format, |options| options.redact_names = true).contains("Yak"));
    }
}

#[test]
fn the_html_report_has_the_plan_the_model_and_the_main_charts() {
    let analysis = open(on_disk(real!("gpu/measured/bert_fp32/slow.json.gz")), |_| {});
    let html = analysis.render(Document::Html).unwrap();
    let plan = &analysis.report().what_if.as_ref().unwrap().plan;
    let figures: Vec<&str> =
        html.split("<figure>").skip(1).map(|rest| rest.split_once("</figure>").unwrap().0).collect();
    for parts in [
        &["class=\"bars\"", &plan[0].rule][..],
        &["class=\"flame\"", "BertLayer ×"],
        &["class=\"columns\"", "class=\"train\""],
        &["class=\"bars\"", "critical path"],
        &["<svg", "<circle", "<polyline"],
    ] {
        assert!(figures.iter().any(|figure| parts.iter().all(|part| figure.contains(part))), "{parts:?}");
    }
}

#[test]
fn the_brief_answers_four_things_in_forty_lines() {
    for path in [
        "gpu/measured/bert_fp32/slow.json.gz",
        "gpu/measured/decode_launch_bound/slow.json.gz",
        "gpu/field/vllm-moe",
        "ascend/llm-pp2-dp2",
    ] {
        let Some(input) = real_path(path) else { continue };
        let mut analysis = open(on_disk(input), |_| {});
        for (language, columns) in
            [(Language::En, 118), (Language::En, 80), (Language::En, 60), (Language::Zh, 80)]
        {
            let mut options = Options::default();
            options.language = language;
            let report = analysis.select(&options).unwrap().clone();
            let (brief, first) =
                (analysis.render_brief(Document::Text, columns).unwrap(), &report.findings[0]);
            assert!(brief.lines().count() <= 40, "{brief}");
            let gain = slowstep::report::Value::Duration(first.gain.unwrap().us).format(language);
            for answer in [
                &report.verdict[0].text,
                &first.per_step.as_ref().unwrap().message.text,
                &gain,
                &first.experiments[0].change.text,
            ] {
                assert!(unspaced(&brief).contains(&unspaced(answer)), "{answer} is not in\n{brief}");
            }
        }
    }
}

fn unspaced(text: &str) -> String {
    text.split_whitespace().collect()
}

#[test]
fn a_healthy_jobs_brief_says_where_the_time_goes_and_how_near_the_limit_it_is() {
    let brief = open(on_disk(real!("gpu/measured/healthy_gpt/trace.json.gz")), |_| {})
        .render_brief(Document::Text, 80)
        .unwrap();
    assert!(
        brief.lines().count() <= 40
            && ["MLP", "Attention", "MFU 51%"].iter().all(|part| brief.contains(part)),
        "{brief}"
    );
    let slow = Job::single(|rank| rank.repeat(20, &Kernel::aicpu("IndexPutV2", 900.0)));
    assert!(open(in_memory(slow.files(Format::Db)), |_| {}).report().healthy_model().is_none());
}

#[test]
fn a_leak_is_on_the_first_screen_and_its_curve_in_the_html_report() {
    let analysis = open(on_disk(real!("gpu/measured/sample_memory_leak/trace")), |_| {});
    let (brief, leak) =
        (analysis.render_brief(Document::Text, 80).unwrap(), analysis.report().memory_trouble().unwrap());
    for answer in [&leak.title, &leak.experiments[0].change.text] {
        assert!(unspaced(&brief).contains(&unspaced(answer)), "{brief}");
    }
    assert_eq!(analysis.render(Document::Html).unwrap().matches("<polyline").count(), 2);
}
