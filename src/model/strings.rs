//! A rank's names, each stored once.

use std::ops::Index;
use std::sync::Arc;

use super::{Distinct, row_id};

row_id! {
    /// A string in its rank's [`Strings`]. Its order is that of reading, so never sort output by it.
    StrId
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Strings(Distinct<StrId, Arc<str>>);

impl Strings {
    /// Text longer than any real name or call stack is cut, since reports repeat names many times.
    pub fn intern(&mut self, text: &str) -> StrId {
        const LONGEST: usize = 32 << 10;
        self.0.intern_str(&text[..text.floor_char_boundary(LONGEST)])
    }
}

impl Index<StrId> for Strings {
    type Output = str;

    fn index(&self, id: StrId) -> &str {
        &self.0[id]
    }
}
