//! A job's environment, command line and output stay in its profile.

use slowstep::requests::{AnyRequest, Call, DigestRanks, Open};
use slowstep::{Analysis, Response, Session};
use slowstep_simulator::Sample;

use super::*;

const SECRET: &str = "hf_plantedSECRET";

fn planted() -> Files {
    let sql = format!(
        "INSERT INTO TARGET_INFO_SYSTEM_ENV (name, value) VALUES ('DeviceEnvironment', 'TOKEN={SECRET};RANK={SECRET}');
         INSERT INTO META_DATA_CAPTURE VALUES ('PROCESS_0:ARGUMENT_1', '--token={SECRET}'), ('PROCESS_0:ENVIRONMENT_VARIABLE', 'A={SECRET}');
         INSERT INTO StringIds VALUES (1, 'stdout'), (2, 'logged in with {SECRET}'), (3, 'unreferenced {SECRET}');
         INSERT INTO ProcessStreams VALUES (0, 1, 2);
         CREATE INDEX by_value ON StringIds (value);
         CREATE TABLE PROCESSES AS SELECT 'python --token={SECRET}' name;
         CREATE TABLE OF_A_LATER_RELEASE AS SELECT '{SECRET}' value"
    );
    exported(&Sample::LateRank.scenario().run().job, &sql)
}

#[test]
fn no_report_digest_export_or_error_has_the_secret() {
    let files = planted();
    let analysis = Analysis::open(in_memory(files.clone()), &Options::default()).unwrap();
    let mut written: Vec<Vec<u8>> =
        analysis.artifacts().unwrap().into_iter().map(|artifact| artifact.bytes).collect();
    written.push(serde_json::to_vec(analysis.report()).unwrap());
    let (mut session, call) =
        (Session::default(), |request: AnyRequest| Call::json(request, Options::default()));
    session.answer(&call(Open {}.into()), in_memory(files.clone())).unwrap();
    let Ok(Response::Json(digests)) =
        session.answer(&call(DigestRanks { ranks: vec![0] }.into()), Vec::new())
    else {
        panic!()
    };
    written.push(digests.into_bytes());
    let error = refused([("a.sqlite", rewritten(&files[0].1, "DROP TABLE StringIds"))]);
    written.push(format!("{error:?}").into_bytes());
    assert!(
        written.iter().all(|bytes| !bytes.is_empty() && !String::from_utf8_lossy(bytes).contains(SECRET))
    );
}

#[test]
fn no_query_reads_the_secret_and_the_events_keep_their_names() {
    let mut files = planted();
    // Another capture's database, and rocprofv3's, can be queried too.
    files.push(("older/run.sqlite".into(), rewritten(&files[0].1, "DROP TABLE CUPTI_ACTIVITY_KIND_KERNEL; DROP TABLE CUPTI_ACTIVITY_KIND_MEMCPY; UPDATE TARGET_INFO_SESSION_START_TIME SET utcEpochNs = 5")));
    files.push((
        "results.db".into(),
        rewritten(&[], &format!("CREATE TABLE rocpd_info_process_0a AS SELECT '{SECRET}' environment")),
    ));
    let console = SqlConsole::open(in_memory(files.clone()), &Options::default()).unwrap();
    for query in [
        "SELECT * FROM TARGET_INFO_SYSTEM_ENV",
        "SELECT * FROM meta_data_capture",
        "SELECT * FROM PROCESSES",
        "SELECT * FROM OF_A_LATER_RELEASE",
        "SELECT * FROM main.StringIds",
        "SELECT value FROM rank0.StringIds INDEXED BY by_value WHERE value > ''",
        "SELECT * FROM db1.StringIds",
        "SELECT * FROM rocpd_info_process_0a",
        "SELECT value FROM (SELECT 1 value) RIGHT JOIN META_DATA_CAPTURE USING (value)",
    ] {
        assert_eq!(console.query(query, 0, 10).expect_err(query).message.key, "source.withheld", "{query}");
    }
    assert!(console.query("SELECT data FROM sqlite_dbpage", 0, 10).is_err());
    for table in ["StringIds", "db1_StringIds"] {
        let names = answer(&files, &format!("SELECT value FROM {table}"));
        assert!(names.contains("cudaLaunchKernel_v7000") && !names.contains(SECRET), "{names}");
    }
    let schema = console.schema();
    for table in &schema.databases[0].tables {
        assert!(!answer(&files, &format!("SELECT * FROM {}", table.name)).contains(SECRET));
    }
    let example = schema.examples.iter().find(|example| example.query.contains("StringIds")).unwrap();
    assert!(answer(&files, &example.query).contains("gemm"));
}
