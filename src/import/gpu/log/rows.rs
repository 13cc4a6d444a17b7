//! Events as varints, most of them differences from the event before: about 8 bytes each.

use std::iter;

use integer_encoding::VarInt;

use crate::model::{Nanos, Span};

/// A browser cannot give back a list that has doubled, so the bytes lie in blocks.
const BLOCK_BYTES: usize = 1 << 15;
/// Four varints of the longest kind.
const MOST_ROW_BYTES: usize = 40;

#[derive(Clone, Copy)]
pub(super) struct Row {
    pub span: Span,
    /// An index into the owner's table of what its rows share.
    pub site: usize,
    pub number: Option<i64>,
}

/// What the next row counts from.
#[derive(Default)]
struct Latest {
    end: Nanos,
    number: i64,
}

#[derive(Default)]
pub(super) struct Rows {
    blocks: Vec<Vec<u8>>,
    latest: Latest,
    len: usize,
}

impl Rows {
    pub fn push(&mut self, span: Span, site: usize, number: Option<i64>) {
        let (mut bytes, mut used) = ([0; MOST_ROW_BYTES], 0);
        used += span.start.wrapping_sub(self.latest.end).encode_var(&mut bytes);
        used += span.end.abs_diff(span.start).encode_var(&mut bytes[used..]);
        // The lowest bit says whether a number follows.
        used += (site << 1 | usize::from(number.is_some())).encode_var(&mut bytes[used..]);
        if let Some(number) = number {
            used += number.wrapping_sub(self.latest.number).encode_var(&mut bytes[used..]);
        }
        self.latest = Latest { end: span.end, number: number.unwrap_or(self.latest.number) };
        self.len += 1;
        if self.blocks.last().is_none_or(|block| block.len() + used > BLOCK_BYTES) {
            // Most processes and devices of a file have next to no events.
            self.blocks.push(Vec::with_capacity(if self.blocks.is_empty() { 0 } else { BLOCK_BYTES }));
        }
        self.blocks.last_mut().into_iter().for_each(|block| block.extend_from_slice(&bytes[..used]));
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// In the order of their adding.
    pub fn iter(&self) -> impl Iterator<Item = Row> + '_ {
        let (mut blocks, mut rest, mut latest) = (self.blocks.iter(), &[][..], Latest::default());
        iter::from_fn(move || {
            if rest.is_empty() {
                rest = blocks.next()?;
            }
            let start = latest.end.wrapping_add(take(&mut rest)?);
            latest.end = start.wrapping_add_unsigned(take(&mut rest)?);
            let site: usize = take(&mut rest)?;
            let has_number = site & 1 == 1;
            if has_number {
                latest.number = latest.number.wrapping_add(take(&mut rest)?);
            }
            Some(Row {
                span: Span::new(start, latest.end),
                site: site >> 1,
                number: has_number.then_some(latest.number),
            })
        })
    }
}

fn take<T: VarInt>(bytes: &mut &[u8]) -> Option<T> {
    let (value, used) = T::decode_var(bytes)?;
    *bytes = &bytes[used..];
    Some(value)
}

#[test]
fn rows_keep_any_time_and_number() {
    let starts = [0, -5, 3_000_000_000, 7, Nanos::MIN, Nanos::MAX - 10_000_000_000];
    let numbers = [None, Some(0), Some(i64::MIN), Some(i64::MAX), Some(-1), Some(1 << 40)];
    let mut given = Vec::new();
    for (start, duration) in starts.into_iter().flat_map(|start| [(start, 1), (start, 5_000_000_000)]) {
        given.extend(numbers.map(|number| (Span::lasting(start, duration), number)));
    }
    let (given, mut rows) = (given.repeat(100), Rows::default());
    given.iter().enumerate().for_each(|(site, &(span, number))| rows.push(span, site, number));
    assert!(rows.blocks.len() > 1);
    assert_eq!((rows.len(), rows.iter().count()), (given.len(), given.len()));
    assert!(
        rows.iter().zip(0..).all(|(row, site)| (row.site, (row.span, row.number)) == (site, given[site]))
    );
}
