//! What cannot be read is named, with the way to something that can.

use slowstep_simulator::Sample;

use super::*;
use crate::support::analyse;

fn binary(start: &[u8]) -> Vec<u8> {
    [start, &[0, 1, 2, 3].repeat(100)].concat()
}

#[test]
fn each_is_named_with_its_command() {
    let database = |tables: [&str; 2]| {
        rewritten(&[], &tables.map(|table| format!("CREATE TABLE {table} (id);")).concat())
    };
    let xplane = b"\x0a\xcc\x3a\x12\x0e/host:metadata";
    for (name, bytes, command) in [
        ("report.nsys-rep", binary(b"NVIDIA Tegra Profiler Report 2026@2"), "nsys export --type sqlite"),
        ("renamed.sqlite", binary(b"NVIDIA Tegra Profiler Report 2026@2"), "nsys export --type sqlite"),
        ("report.nsys-rep.gz", gzip(&binary(b"cut")), "nsys export --type sqlite"),
        ("raw.qdstrm", binary(b""), "nsys import"),
        ("kernel.ncu-rep", binary(b"NVR\0"), "nsys profile"),
        ("908_results.db", database(["rocpd_kernel_dispatch_0a1b", "rocpd_string_0a1b"]), "rocpd convert"),
        ("old.nvvp", database(["StringTable", "CUPTI_ACTIVITY_KIND_RUNTIME"]), "nsys profile"),
        ("vm.xplane.pb", binary(xplane), "xspace_to_tool_data"),
        ("renamed.bin", binary(xplane), "xspace_to_tool_data"),
        ("908_results.pftrace", binary(b"\x0a\x05"), "traceconv json"),
        ("perfetto-trace-0.proto", binary(b"\x0a\x05"), "traceconv json"),
    ] {
        let file = refused([(name, bytes)]).files.remove(0);
        assert!(file.message.key.starts_with("unread.") && file.note.contains(command), "{file:?}");
    }
}

#[test]
fn a_report_beside_its_export_is_no_loss() {
    let mut files = Sample::HostBoundGpu.scenario().run().job.files(Format::Nsight);
    files.push(("report.nsys-rep".into(), binary(b"NVIDIA Tegra Profiler Report ")));
    assert_eq!(analyse(files).coverage.lost_files().count(), 0);
}
