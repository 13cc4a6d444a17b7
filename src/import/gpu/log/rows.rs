//! Events in blocks, whose times count from each block's first. A browser cannot give back a list that has doubled.

use crate::model::{Nanos, Span};

const BLOCK_ROWS: usize = 4096;
const NO_NUMBER: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) struct Row {
    pub span: Span,
    /// An index into the owner's table of what its rows share.
    pub site: usize,
    pub number: Option<i64>,
}

struct Packed {
    offset: i32,
    duration: u32,
    site: u32,
    number: u32,
}

#[derive(Default)]
pub(super) struct Rows {
    blocks: Vec<(Nanos, Vec<Packed>)>,
    /// Those that last seconds, or have a larger number than CUPTI gives.
    wide: Vec<Row>,
}

impl Rows {
    pub fn push(&mut self, span: Span, site: usize, number: Option<i64>) {
        let narrow = number.map_or(Some(NO_NUMBER), |it| it.try_into().ok().filter(|&it| it != NO_NUMBER));
        let (Ok(duration), Some(number)) = (u32::try_from(span.duration()), narrow) else {
            return self.wide.push(Row { span, site, number });
        };
        let packed = |offset| Packed { offset, duration, site: site as u32, number };
        let open = self.blocks.last_mut().filter(|(_, rows)| rows.len() < BLOCK_ROWS);
        match open.and_then(|(base, rows)| Some((span.start.checked_sub(*base)?.try_into().ok()?, rows))) {
            Some((offset, rows)) => rows.push(packed(offset)),
            None => self.blocks.push((span.start, vec![packed(0)])),
        }
    }

    pub fn len(&self) -> usize {
        self.blocks.iter().map(|(_, rows)| rows.len()).sum::<usize>() + self.wide.len()
    }

    /// The wide ones first, since they enclose others.
    pub fn iter(&self) -> impl Iterator<Item = Row> + '_ {
        let narrow = self.blocks.iter().flat_map(|(base, rows)| {
            rows.iter().map(move |row| Row {
                span: Span::lasting(base + Nanos::from(row.offset), row.duration.into()),
                site: row.site as usize,
                number: (row.number != NO_NUMBER).then_some(row.number.into()),
            })
        });
        self.wide.iter().copied().chain(narrow)
    }
}

#[test]
fn rows_keep_any_time_and_number() {
    let starts = [0, -5, 3_000_000_000, 7, Nanos::MIN, Nanos::MAX - 10_000_000_000];
    let numbers = [None, Some(0), Some(NO_NUMBER.into()), Some(-1), Some(1 << 40)];
    let mut given = Vec::new();
    for (start, duration) in starts.into_iter().flat_map(|start| [(start, 1), (start, 5_000_000_000)]) {
        given.extend(numbers.map(|number| (Span::lasting(start, duration), number)));
    }
    let mut rows = Rows::default();
    given.iter().enumerate().for_each(|(site, &(span, number))| rows.push(span, site, number));
    assert_eq!((rows.len(), rows.iter().count()), (given.len(), given.len()));
    assert!(rows.iter().all(|row| (row.span, row.number) == given[row.site]));
}
