//! A rank's names, each stored once.

use std::ops::Index;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{RowId, row_id};

row_id! {
    /// A string in its rank's [`Strings`]. Its order is that of reading, so never sort output by it.
    StrId
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Strings {
    texts: Vec<Arc<str>>,
    ids: FxHashMap<Arc<str>, StrId>,
}

impl Strings {
    /// Text longer than any real name or call stack is cut, since reports repeat names many times.
    pub fn intern(&mut self, text: &str) -> StrId {
        const LONGEST: usize = 32 << 10;
        let text = &text[..text.floor_char_boundary(LONGEST)];
        if let Some(&id) = self.ids.get(text) {
            return id;
        }
        let id = StrId::from_index(self.texts.len());
        let text: Arc<str> = text.into();
        self.texts.push(text.clone());
        self.ids.insert(text, id);
        id
    }
}

impl Index<StrId> for Strings {
    type Output = str;

    fn index(&self, id: StrId) -> &str {
        &self.texts[id.index()]
    }
}
