//! An archive gives the same answer as the folder that it was made from.

use slowstep::report::FileStatus;
use zip::CompressionMethod;

use super::*;
use crate::support::analyse;

#[test]
fn every_kind_of_archive_equals_the_folder() {
    for format in [Format::Db, Format::Text, Format::KinetoGzip] {
        let files = job(2, 1.0).files(format);
        let expected = figures(&analyse(files.clone()));
        let options = SimpleFileOptions::default();
        for (name, bytes) in [
            ("p.zip", zip(&files)),
            ("stored.zip", zip_with(&files, options.compression_method(CompressionMethod::Stored))),
            ("zip64.zip", zip_with(&files, options.large_file(true))),
            ("p.tar", tar(&files)),
            ("p.tgz", gzip(&tar(&under(&"long-".repeat(40), files.clone())))),
            ("no-extension", zip(&[("inner.tar.gz".to_owned(), gzip(&tar(&files)))])),
        ] {
            let report = analyse([(name, bytes)]);
            assert_eq!(figures(&report), expected, "{name} of {format:?}");
            assert_eq!(listed(&report.coverage.files, name).status, FileStatus::Used);
        }
    }
}

#[test]
fn each_file_may_be_gzipped_and_each_rank_may_have_its_own_archive() {
    for format in [Format::Db, Format::Text] {
        let job = job(2, 1.0);
        let expected = figures(&analyse(job.files(format)));
        let gzipped = job.files(format).into_iter().map(|(path, bytes)| (path + ".gz", gzip(&bytes)));
        assert_eq!(figures(&analyse(gzipped)), expected, "{format:?}");
        let per_rank = [
            ("a.zip", zip(&job.without(&[1]).files(format))),
            ("b.tar", tar(&job.without(&[0]).files(format))),
        ];
        assert_eq!(figures(&analyse(per_rank)), expected, "{format:?}");
    }
}

#[test]
fn clutter_and_raw_data_are_listed_and_left_alone() {
    let clean = job(1, 1.0).files(Format::Text);
    let folder = clean[0].0.split('/').next().unwrap().to_owned();
    let extras = [
        (format!("__MACOSX/{folder}/ASCEND_PROFILER_OUTPUT/kernel_details.csv"), "intake.clutter"),
        (format!("{folder}/ASCEND_PROFILER_OUTPUT/._kernel_details.csv"), "intake.clutter"),
        (format!("{folder}/PROF_000001_1_A/device_0/data/stars_soc.data.0.slice_0"), "intake.raw"),
        (format!("{folder}/PROF_000001_1_A/host/sqlite/msprof.db"), "intake.raw"),
        (format!("{folder}/FRAMEWORK/torch.op_range"), "intake.raw"),
        (format!("{folder}/notes.txt"), "intake.unknown"),
    ];
    let mut files = clean.clone();
    files.extend(extras.iter().map(|(path, _)| (path.clone(), b"\0\x05\x16\x07 junk".to_vec())));
    let report = analyse([("p.zip", zip(&files))]);
    assert_eq!(figures(&report), figures(&analyse(clean)));
    for (path, key) in extras {
        let file = listed(&report.coverage.files, &format!("p.zip/{path}"));
        assert_eq!((file.status, file.message.key.as_str()), (FileStatus::Skipped, key), "{path}");
    }
}

#[test]
fn a_database_of_many_blocks_is_read_inside_an_archive() {
    let db = one_file(Format::Db, "profiler_0.db");
    let spread = "CREATE TABLE padding AS WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 6000)
                  SELECT printf('%.1000d', i * 7919) FROM n;
                  CREATE TABLE moved AS SELECT * FROM TASK; DROP TABLE TASK; ALTER TABLE moved RENAME TO TASK";
    let files = [("rank.db".to_owned(), rewritten(&db, spread))];
    let expected = figures(&analyse([("rank.db", db)]));
    assert_eq!(figures(&analyse([("p.zip", zip(&files))])), expected);
    assert_eq!(figures(&analyse([("p.tar.gz", gzip(&tar(&files)))])), expected);
}

#[test]
fn a_download_that_broke_off_gives_the_ranks_that_arrived() {
    let files = job(4, 1.0).files(Format::Text);
    for (name, mut bytes) in
        [("p.zip", zip(&files)), ("p.tar", tar(&files)), ("p.tar.gz", gzip(&tar(&files)))]
    {
        bytes.truncate(bytes.len() * 2 / 3);
        let report = analyse([(name, bytes)]);
        assert_eq!(report.coverage.ranks[..2], [0, 1], "{name}");
        assert!(report.coverage.missing_ranks.contains(&3), "{name}");
        let archive = listed(&report.coverage.files, name);
        assert!(archive.partial && says(archive, "source.truncated"), "{archive:?}");
    }
}

#[test]
fn an_archive_cut_anywhere_is_reported_as_cut() {
    let table = |name: &str| {
        (format!("{name}/k.csv"), format!("{KERNEL_HEADER}1,2,{name},Add,AI_CORE,1,5\n").into_bytes())
    };
    let files = [table("rank0"), table("rank1")];
    let mut streamed = zip::ZipWriter::new_stream(Vec::new());
    for (path, bytes) in &files {
        streamed.start_file(path, SimpleFileOptions::default()).unwrap();
        streamed.write_all(bytes).unwrap();
    }
    let streamed = streamed.finish().unwrap().into_inner();
    let stored = zip_with(&files, SimpleFileOptions::default().compression_method(CompressionMethod::Stored));
    let packed = gzip(&tar(&files));
    let mut cuts = vec![("p.tar.gz", packed[..packed.len() - 3].to_vec(), 2)];
    // In a header, between two members, in a member's padding, and just before the end marker.
    for (length, ranks) in [(1100, 1), (1024, 1), (1000, 1), (2048, 2)] {
        cuts.push(("p.tar", tar(&files)[..length].to_vec(), ranks));
        cuts.push(("p.tar.gz", gzip(&tar(&files)[..length]), ranks));
    }
    for archive in [zip(&files), stored, streamed] {
        let second = memchr::memmem::rfind(&archive, b"PK\x03\x04").unwrap();
        cuts.push(("p.zip", archive[..second + 10].to_vec(), 1));
        cuts.push(("p.zip", archive[..archive.len() - 30].to_vec(), 2));
    }
    for (name, bytes, ranks) in cuts {
        let case = format!("{name} of {} bytes", bytes.len());
        let coverage = analyse([(name, bytes)]).coverage;
        let archive = listed(&coverage.files, name);
        assert!(archive.partial && says(archive, "source.truncated"), "{case}: {archive:?}");
        assert_eq!(coverage.ranks.len(), ranks, "{case}");
    }
}

#[test]
fn a_gzip_file_may_have_several_members_and_padding() {
    for (format, ending) in [(Format::Text, "kernel_details.csv"), (Format::Db, "profiler_0.db")] {
        let plain = one_file(format, ending);
        let (first, second) = plain.split_at(plain.len() / 2);
        for padding in [0, 1, 512] {
            let report = analyse([("p.gz", [gzip(first), gzip(second), vec![0; padding]].concat())]);
            assert_eq!(figures(&report), figures(&analyse([("p", plain.clone())])));
            assert!(!report.coverage.files[0].partial, "{ending} with {padding}");
        }
    }
    let mut packed = gzip(&one_file(Format::Text, "kernel_details.csv"));
    let checksum = packed.len() - 8;
    packed[checksum] ^= 1;
    assert!(says(&analyse([("p.gz", packed)]).coverage.files[0], "source.corrupt-compression"));
}

#[test]
fn a_hard_link_in_a_tar_is_its_target_and_a_dangling_one_is_named() {
    let whole = tar(&[("backup/._old".to_owned(), one_file(Format::Text, "kernel_details.csv"))]);
    let mut archive = tar::Builder::new(whole[..whole.len() - 1024].to_vec());
    for (path, target) in [("rank0/k.csv", "backup/._old"), ("rank1/k.csv", "elsewhere")] {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(tar::EntryType::Link);
        header.set_size(0);
        archive.append_link(&mut header, path, target).unwrap();
    }
    let files = analyse([("p.tar", archive.into_inner().unwrap())]).coverage.files;
    assert_eq!(listed(&files, "rank0/k.csv").status, FileStatus::Used);
    assert_eq!(listed(&files, "rank1/k.csv").message.key, "source.unsupported-member");
}

#[test]
fn what_cannot_be_unpacked_says_why() {
    assert_eq!(cause("p.7z", b"7z\xBC\xAF\x27\x1C\0\x04"), "source.unsupported-archive");
    let archive = zip(&[("kernel_details.csv".to_owned(), one_file(Format::Text, "kernel_details.csv"))]);
    let directory = memchr::memmem::rfind(&archive, b"PK\x01\x02").unwrap();
    // The flags, the method and the checksum, in the member's own header and in the directory.
    for (offset, value, key) in [
        (6, 1, "source.encrypted"),
        (8, 12, "source.unsupported-compression"),
        (14, !archive[14], "source.corrupt-compression"),
    ] {
        let mut changed = archive.clone();
        (changed[offset], changed[directory + offset + 2]) = (value, value);
        assert_eq!(cause("p.zip", changed), key);
    }
}
