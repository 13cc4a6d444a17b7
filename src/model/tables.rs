//! The storage behind the model: row indices, column tables and tables of distinct values.

use std::hash::Hash;
use std::ops::Index;
use std::sync::Arc;

use rustc_hash::FxHashMap;

/// A row's place in one table.
pub(crate) trait RowId: Copy {
    fn from_index(index: usize) -> Self;
    fn index(self) -> usize;
}

/// Declares an index type that takes four bytes, inside an `Option` too.
macro_rules! row_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        pub(crate) struct $name(std::num::NonZeroU32);

        impl $crate::model::RowId for $name {
            fn from_index(index: usize) -> Self {
                Self(std::num::NonZeroU32::MIN.saturating_add(index as u32))
            }

            fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }
    };
}
pub(crate) use row_id;

/// Declares a row type and a table that keeps each of its fields in a `Vec` of the same name.
macro_rules! column_table {
    (
        $(#[$table_doc:meta])* $table:ident[$id:ident] of
        $(#[$row_doc:meta])* $row:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)+ }
    ) => {
        $(#[$row_doc])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub(crate) struct $row { $($(#[$field_doc])* pub $field: $type,)+ }

        $(#[$table_doc])*
        #[derive(Clone, Debug, Default)]
        pub(crate) struct $table { $(pub $field: Vec<$type>,)+ }

        impl $table {
            pub fn len(&self) -> usize {
                [$(self.$field.len()),+][0]
            }

            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// Growing by steps would leave holes in a browser's memory, which is never given back.
            pub fn reserve(&mut self, rows: usize) {
                $(let _ = self.$field.try_reserve(rows);)+
            }

            pub fn push(&mut self, row: $row) -> $id {
                let id = $crate::model::RowId::from_index(self.len());
                $(self.$field.push(row.$field);)+
                id
            }

            pub fn get(&self, id: $id) -> $row {
                let index = $crate::model::RowId::index(id);
                $row { $($field: self.$field[index],)+ }
            }

            pub fn iter(&self) -> impl DoubleEndedIterator<Item = ($id, $row)> + Clone + '_ {
                (0..self.len()).map($crate::model::RowId::from_index).map(|id| (id, self.get(id)))
            }
        }
    };
}
pub(crate) use column_table;

/// Keeps the entries of `column` that `order` lists, in that order.
pub(crate) fn reorder<T: Copy>(column: &mut Vec<T>, order: &[u32]) {
    *column = order.iter().map(|&index| column[index as usize]).collect();
}

/// Distinct values, each stored once.
#[derive(Clone, Debug)]
pub(crate) struct Distinct<Id, T> {
    values: Vec<T>,
    ids: FxHashMap<T, Id>,
}

impl<Id, T> Default for Distinct<Id, T> {
    fn default() -> Self {
        Self { values: Vec::new(), ids: FxHashMap::default() }
    }
}

impl<Id: RowId> Distinct<Id, Arc<str>> {
    /// Allocates only for a text that is new.
    pub fn intern_str(&mut self, text: &str) -> Id {
        self.ids.get(text).copied().unwrap_or_else(|| self.intern(text.into()))
    }
}

impl<Id: RowId, T: Clone + Eq + Hash> Distinct<Id, T> {
    pub fn intern(&mut self, value: T) -> Id {
        *self.ids.entry(value).or_insert_with_key(|value| {
            self.values.push(value.clone());
            Id::from_index(self.values.len() - 1)
        })
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Id, &T)> + Clone {
        self.values.iter().enumerate().map(|(index, value)| (Id::from_index(index), value))
    }
}

impl<Id: RowId, T> Index<Id> for Distinct<Id, T> {
    type Output = T;

    fn index(&self, id: Id) -> &T {
        &self.values[id.index()]
    }
}
