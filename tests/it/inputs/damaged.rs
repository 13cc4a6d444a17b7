//! A damaged file is named with its cause, and what can be read of it is.

use slowstep::report::FileStatus;

use super::*;
use crate::support::{analyse, on_disk};

const LFS_POINTER: &str = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a21\nsize 12345\n";

#[test]
fn any_file_of_a_job_can_be_ruined_and_the_rest_is_still_analysed() {
    let noise: Vec<u8> = (0..3000_u32).map(|n| (n.wrapping_mul(2_654_435_761) >> 13) as u8).collect();
    for format in [Format::Db, Format::Text, Format::KinetoGzip] {
        let files = job(2, 1.0).files(format);
        for index in files.len() / 2..files.len() {
            for (bytes, key) in [
                (&[][..], Some("source.empty")),
                (LFS_POINTER.as_bytes(), Some("source.lfs-pointer")),
                (&noise, None),
            ] {
                let mut files = files.clone();
                files[index].1 = bytes.to_vec();
                let report = analyse(files.clone());
                let file = listed(&report.coverage.files, &files[index].0);
                assert_eq!(file.status, FileStatus::Failed, "{file:?}");
                assert!(key.is_none_or(|key| file.message.key == key), "{file:?}");
                assert!(kernel_count(&report) > 0 && report.ranks[0].rank == 0, "{file:?}");
            }
        }
    }
}

#[test]
fn a_cut_file_gives_its_first_part_and_is_marked_partial() {
    let long = Job::single(|rank| rank.repeat(400, &Kernel::vector("Add", 20.0)));
    for (format, ending) in
        [(Format::Text, "kernel_details.csv"), (Format::Kineto, ".json"), (Format::KinetoGzip, ".gz")]
    {
        let mut files = long.files(format);
        let bytes = content(&mut files, ending);
        let report = analyse([(format!("cut{ending}"), &bytes[..bytes.len() * 19 / 20 - 7])]);
        let file = &report.coverage.files[0];
        assert!(file.partial && says(file, "source.truncated"), "{file:?}");
        assert!((1..400).contains(&kernel_count(&report)), "{ending}: {}", kernel_count(&report));
    }
}

#[test]
fn a_row_cut_inside_a_number_is_not_read_as_a_smaller_one() {
    let table = "Name,Type,Start Time(us),Duration(us),Wait Time(us)\nA,Add,100.0,50.5,0\nB,Add,200.0,12";
    let report = analyse([("kernel_details.csv", table)]);
    assert_eq!((report.computation.as_ref().unwrap().kernel_us, repairs(&report, "cut-row")), (50.5, 1));
}

#[test]
fn a_database_with_missing_or_corrupt_pages_gives_the_rows_before_them() {
    let mut files = Job::single(|rank| rank.repeat(400, &Kernel::vector("Add", 20.0))).files(Format::Db);
    let tasks_last =
        "CREATE TABLE moved AS SELECT * FROM TASK; DROP TABLE TASK; ALTER TABLE moved RENAME TO TASK; VACUUM";
    let db = rewritten(content(&mut files, "profiler_0.db"), tasks_last);
    let cut = db[..db.len() - 5000].to_vec();
    let mut corrupt = db.clone();
    corrupt[db.len() - 4096..].fill(0xAB);
    for (bytes, cause) in [(cut, "source.truncated"), (corrupt, "source.corrupt-database")] {
        let report = analyse([("ascend_pytorch_profiler_0.db", bytes)]);
        let file = &report.coverage.files[0];
        assert!(file.partial && says(file, cause), "{file:?}");
        assert!((100..400).contains(&kernel_count(&report)), "{}", kernel_count(&report));
    }
    assert_eq!(cause("analysis.db", &db[..1000]), "source.truncated");
    assert_eq!(cause("analysis.db", "<html>Sign in</html>"), "source.not-a-database");
}

#[test]
fn text_takes_over_from_a_broken_database() {
    let mut files = job(1, 1.0).files(Format::Text);
    let expected = figures(&analyse(files.clone()));
    let mut db = one_file(Format::Db, "profiler_0.db");
    db[200..].fill(0);
    files.push((files[0].0.rsplit_once('/').unwrap().0.to_owned() + "/ascend_pytorch_profiler_0.db", db));
    let report = analyse(files);
    assert_eq!(figures(&report), expected);
    assert_eq!(listed(&report.coverage.files, ".db").message.key, "source.corrupt-database");
}

#[test]
fn a_table_without_a_needed_column_names_it() {
    let error = refused([("kernel_details.csv", "Name,Type,Start Time(us)\nA,Add,1.0\n")]);
    assert!(error.files[0].note.contains("Duration(us)"), "{:?}", error.files);
}

#[test]
fn a_row_whose_time_is_not_a_number_is_counted_in_every_kind_of_table() {
    for table in [
        "Name,Type,Start Time(us),Duration(us)\na,Add,1,5\nb,Add,9,#VALUE!\n",
        "OP Type,Core Type,Count,Total Time(us)\nAdd,AI_CORE,1,5\nMul,AI_CORE,1,#VALUE!\n",
        "OP Type,Count,Total Time(us)\nallReduce,1,5\nallGather,1,#VALUE!\n",
        "Step,Computing,Free\n1,5,5\n2,#VALUE!,5\n",
        "name,total_direct_kernel_time_sum,Count\naten::add,5,1\naten::mul,#VALUE!,1\n",
        "type,time ms\ncomputation_time,5\nidle_time,#VALUE!\n",
    ] {
        let repairs = analyse([("table.csv", table)]).coverage.repairs;
        assert_eq!(repairs.iter().map(|repair| repair.count).sum::<u64>(), 1, "{table}");
    }
}

#[test]
fn a_file_that_changes_after_it_was_picked_says_so() {
    let folder = tempfile::tempdir().unwrap();
    job(2, 1.0).write(Format::Kineto, folder.path()).unwrap();
    let files = on_disk(folder.path());
    let changed = files[1].path().split_once('/').unwrap().1.to_owned();
    std::fs::write(folder.path().join(&changed), "{}").unwrap();
    let report = crate::support::report_with(files, |_| {});
    assert_eq!(listed(&report.coverage.files, &changed).message.key, "source.changed");
    assert_eq!(report.coverage.ranks, [0]);
}

#[test]
fn a_database_that_fails_in_the_middle_reports_the_real_cause() {
    struct Failing(Vec<u8>);
    impl slowstep::ReadAt for Failing {
        fn size(&self) -> u64 {
            self.0.size()
        }
        fn read_at(&self, offset: u64, buffer: &mut [u8]) -> std::io::Result<usize> {
            if offset > 0 {
                Err(std::io::Error::other("the network drive went away"))
            } else {
                self.0.read_at(0, buffer)
            }
        }
    }
    let mut files = Job::single(|rank| rank.repeat(400, &Kernel::vector("Add", 20.0))).files(Format::Db);
    let failing = std::sync::Arc::new(Failing(content(&mut files, "profiler_0.db").clone()));
    let files = match Analysis::open(vec![slowstep::InputFile::new("rank.db", failing)], &Options::default())
    {
        Ok(analysis) => analysis.report().coverage.files.clone(),
        Err(error) => error.files,
    };
    assert!(files[0].note.contains("the network drive went away"), "{files:?}");
}

#[test]
fn a_capture_that_was_never_exported_says_how_to_export_it() {
    let error = refused([
        ("w_ascend_pt/FRAMEWORK/torch.op_range", "\0"),
        ("w_ascend_pt/PROF_1/host/data/api.slice_0", "\0"),
    ]);
    assert!(
        error.files.iter().all(|file| file.note.contains("analyse(") && file.note.contains("--export=on"))
    );
}
