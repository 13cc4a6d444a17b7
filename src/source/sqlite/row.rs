//! The values of one database row, converted whatever type the writer stored them as.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};

use super::record::Field;
use crate::source::{encoding, number};

/// Columns are numbered as they were listed for the scan. NULL and absent columns read as `None`.
pub(crate) struct DbRow<'a> {
    pub(super) record: &'a [u8],
    pub(super) id: i64,
    pub(super) stored: &'a [Field],
    pub(super) places: &'a [usize],
}

/// Neighbouring integer columns, in a form that is quick to hash and to compare.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Integers<const N: usize>([i64; N]);

impl<const N: usize> Integers<N> {
    const NULL: i64 = i64::MIN;

    pub(crate) fn get(&self, place: usize) -> Option<i64> {
        Some(self.0[place]).filter(|&value| value != Self::NULL)
    }
}

impl<const N: usize> Hash for Integers<N> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.iter().for_each(|&value| hasher.write_u32((value ^ value >> 32) as u32));
    }
}

impl DbRow<'_> {
    pub(crate) fn integers<const N: usize>(&self, first: usize) -> Integers<N> {
        let mut values = [0; N];
        for (place, value) in values.iter_mut().enumerate() {
            *value = self.integer(first + place).unwrap_or(Integers::<N>::NULL);
        }
        Integers(values)
    }

    #[inline(always)]
    fn field(&self, column: usize) -> Option<Field> {
        self.stored.get(*self.places.get(column)?).copied()
    }

    #[inline(always)]
    pub(crate) fn integer(&self, column: usize) -> Option<i64> {
        let field = self.field(column)?;
        match field.integer(self.record, self.id) {
            None => self.converted_integer(field),
            value => value,
        }
    }

    #[inline(never)]
    fn converted_integer(&self, field: Field) -> Option<i64> {
        match field.real(self.record) {
            Some(value) => (value.abs() < i64::MAX as f64).then(|| value.round() as i64),
            None => number::integer(self.digits(field)?),
        }
    }

    pub(crate) fn float(&self, column: usize) -> Option<f64> {
        let field = self.field(column)?;
        if let Some(value) = field.real(self.record) {
            return value.is_finite().then_some(value);
        }
        match field.integer(self.record, self.id) {
            Some(value) => Some(value as f64),
            None => number::float(self.digits(field)?),
        }
    }

    /// Text as stored, `N/A` included. A number is written out.
    pub(crate) fn text(&self, column: usize) -> Option<Cow<'_, str>> {
        let field = self.field(column)?;
        if let Some(bytes) = field.bytes(self.record) {
            return Some(encoding::decode(bytes));
        }
        Some(match field.real(self.record) {
            Some(value) => value.to_string().into(),
            None => field.integer(self.record, self.id)?.to_string().into(),
        })
    }

    fn digits(&self, field: Field) -> Option<&[u8]> {
        field.bytes(self.record).filter(|_| !field.is_blob()).map(<[u8]>::trim_ascii)
    }
}
