//! A made-up format whose files hold several ranks needs nothing but its row.

use super::format::{Format, Read, Role};
use super::parts::{Outcome, Parts, cite};
use super::signature::Clues;
use super::{grouping, pytorch, recognise};
use crate::model::{Breakdown, Part};
use crate::source::{Damage, InputFile};

const BYTE_PER_DEVICE: Format = Format {
    read_for: &[Part::Kernels],
    sql_name: Some("bytes{}"),
    ..Format::new(&pytorch::KINETO, Role::Trace, 99, Read::Each(read))
};

fn read(file: &InputFile, parts: &mut Parts) -> Outcome {
    let computing = file.head(8)?[parts.rank.setup.device.index.unwrap() as usize].into();
    parts.rank.step_totals.insert(None, Breakdown { computing, ..Breakdown::default() });
    cite(&mut parts.rank, Part::StepTotals, file.path(), None);
    Ok(Damage::default())
}

#[test]
fn each_file_of_several_ranks_is_a_capture_and_a_copy_is_not() {
    let files = [("a", [0, 10, 11]), ("b", [0, 20, 21]), ("copy of a", [0, 10, 11])];
    let found = files.into_iter().flat_map(|(path, bytes)| {
        let clues = Clues { members: vec![(0, 1), (1, 2)], ..Clues::default() };
        recognise::by_rank(&InputFile::from_bytes(path, bytes.into()), &BYTE_PER_DEVICE, clues)
    });
    let plans = grouping::group(found.collect(), &mut Vec::new());
    let computing =
        plans.iter().map(|plan| [0, 1].map(|id| plan.open().read_full(id).0.step_totals[&None].computing));
    assert_eq!(computing.collect::<Vec<_>>(), [[10, 11], [20, 21]]);
    assert_eq!(plans[0].ranks[&1][0].sql_name(Some(1)).unwrap(), "bytes1");
}
