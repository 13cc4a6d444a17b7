//! Shows the normalised tables to SQLite without copying them.

use std::borrow::Cow;
use std::ffi::{CStr, CString, c_int};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use rusqlite::vtab::{
    Context, Filters, IndexConstraintOp, IndexInfo, Module, VTab, VTabConnection, VTabCursor,
};
use rusqlite::{Connection, Error, Result, ffi};

use super::tables::{Read, TABLES, Table};
use super::view::View;
use crate::engine::store::{Detail, RankStore};
use crate::model::RankId;

const DETAILS: [Detail; 3] = [Detail::Summary, Detail::Events, Detail::Counters];
/// A plan's number holds the detail in its low bits, then whether the rank is given, and whether the id is.
const DETAIL_BITS: c_int = 3;
const BY_RANK: c_int = 4;
const BY_ID: c_int = 8;

pub(super) fn register(connection: &Connection, ranks: &Arc<RankStore>) -> Result<()> {
    const MODULE: Module<VirtualTable> = Module::eponymous_only_module();
    for table in &TABLES {
        connection.create_module(table.name, &MODULE, Some((table, AssertUnwindSafe(ranks.clone()))))?;
        // Connecting looks like a change to the schema, so it must happen before changes are forbidden.
        // It fails only where the input has a view of the same name, which a query is then told.
        let _ = connection.prepare(&format!("SELECT 1 FROM main.{}", table.name));
    }
    Ok(())
}

#[repr(C)]
struct VirtualTable {
    base: ffi::sqlite3_vtab,
    table: &'static Table,
    ranks: Arc<RankStore>,
}

#[expect(unsafe_code, reason = "the pointers in `base` are SQLite's, and go where its connection goes")]
// SAFETY: as in the reason; the other fields are `Send`.
unsafe impl Send for VirtualTable {}

#[expect(unsafe_code, reason = "SQLite casts the table to its base")]
// SAFETY: the struct is `repr(C)` and `sqlite3_vtab` is its first field.
unsafe impl VTab for VirtualTable {
    type Aux = (&'static Table, AssertUnwindSafe<Arc<RankStore>>);
    type Cursor<'a> = Cursor<'a>;

    fn connect(
        _: &mut VTabConnection,
        aux: Option<&Self::Aux>,
        _module: &str,
        _schema: &str,
        _table: &str,
        _arguments: &[&str],
    ) -> Result<(Cow<'static, CStr>, Self)> {
        let (table, ranks) = aux.ok_or(Error::InvalidQuery)?;
        let columns = table.columns.iter().map(|(name, _, read)| match read {
            Read::Integer(_) => format!(", {name} INTEGER"),
            Read::Real(_) => format!(", {name} REAL"),
            Read::Text(_) => format!(", {name} TEXT"),
        });
        let declaration =
            CString::new(format!("CREATE TABLE x(rank INTEGER{})", columns.collect::<String>()))?;
        Ok((declaration.into(), Self { base: ffi::sqlite3_vtab::default(), table, ranks: ranks.0.clone() }))
    }

    fn best_index(&self, info: &mut IndexInfo) -> Result<bool> {
        let used =
            self.table.columns.iter().zip(1..).filter(|(_, column)| info.col_used() >> column & 1 == 1);
        let mut plan = used.filter_map(|(column, _)| column.1).fold(self.table.detail, Detail::max) as c_int;
        let (mut arguments, mut rows) = (0, 1e7);
        let id_column = (self.table.columns[0].0 == "id").then_some((1, BY_ID, 1e6));
        for (column, flag, saving) in [(0, BY_RANK, 10.0)].into_iter().chain(id_column) {
            let equal = info.constraints().position(|constraint| {
                let is_equal = constraint.operator() == IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_EQ;
                constraint.is_usable() && is_equal && constraint.column() == column
            });
            if let Some(index) = equal {
                (arguments, plan, rows) = (arguments + 1, plan | flag, rows / saving);
                info.constraint_usage(index).set_argv_index(arguments);
            }
        }
        info.set_idx_num(plan);
        info.set_estimated_cost(rows);
        info.set_estimated_rows(rows as i64);
        Ok(true)
    }

    fn open(&self) -> Result<Cursor<'_>> {
        Ok(Cursor {
            base: ffi::sqlite3_vtab_cursor::default(),
            owner: self,
            planned: self.ranks.planned_ids(),
            pending: Vec::new(),
            wants_further: false,
            detail: self.table.detail,
            id: None,
            view: None,
            rows: 0..0,
        })
    }
}

#[repr(C)]
struct Cursor<'a> {
    base: ffi::sqlite3_vtab_cursor,
    owner: &'a VirtualTable,
    planned: Vec<RankId>,
    /// The ranks that are still to come, the next one last.
    pending: Vec<RankId>,
    /// Further ranks follow those. Finding them reads every planned rank, so it waits until those are done.
    wants_further: bool,
    detail: Detail,
    id: Option<usize>,
    /// The current rank. It outlasts its rows, since a join comes back to it for each row of the other side.
    view: Option<View>,
    /// What is left of the current rank. Its start is the current row.
    rows: std::ops::Range<usize>,
}

impl Cursor<'_> {
    fn skip_empty_ranks(&mut self) {
        while self.rows.is_empty() {
            if self.pending.is_empty() && std::mem::take(&mut self.wants_further) {
                self.pending.extend(self.owner.ranks.further_ids().into_iter().rev());
            }
            let Some(id) = self.pending.pop() else { return };
            let current = self.view.take().filter(|view| (view.digest.id, view.detail) == (id, self.detail));
            let view = current.unwrap_or_else(|| View::of(&self.owner.ranks, id, self.detail));
            let count = (self.owner.table.rows)(&view);
            self.rows = self.id.map_or(0..count, |id| id..count.min(id.saturating_add(1)));
            self.view = Some(view);
        }
    }
}

#[expect(unsafe_code, reason = "SQLite casts the cursor to its base")]
// SAFETY: the struct is `repr(C)` and `sqlite3_vtab_cursor` is its first field.
unsafe impl VTabCursor for Cursor<'_> {
    /// A value that is not an integer narrows nothing here. SQLite checks every constraint again.
    fn filter(&mut self, plan: c_int, _name: Option<&CStr>, arguments: &Filters<'_>) -> Result<()> {
        let mut values =
            (0..).map(|index| arguments.get::<Option<i64>>(index).ok().map(|value| value.unwrap_or(-1)));
        let mut given = |flag: c_int| if plan & flag == 0 { None } else { values.next().flatten() };
        let rank = given(BY_RANK);
        let exists = |id: &RankId| {
            self.planned.binary_search(id).is_ok() || self.owner.ranks.further_ids().contains(id)
        };
        self.pending = match rank {
            Some(rank) => Vec::from_iter(RankId::try_from(rank).ok().filter(exists)),
            None => self.planned.iter().rev().copied().collect(),
        };
        self.wants_further = rank.is_none();
        self.id = given(BY_ID).map(|id| usize::try_from(id).unwrap_or(usize::MAX));
        self.detail = DETAILS[(plan & DETAIL_BITS) as usize];
        self.rows = 0..0;
        self.skip_empty_ranks();
        Ok(())
    }

    fn next(&mut self) -> Result<()> {
        self.rows.start += 1;
        self.skip_empty_ranks();
        Ok(())
    }

    fn eof(&self) -> bool {
        self.rows.is_empty()
    }

    fn column(&self, context: &mut Context, column: c_int) -> Result<()> {
        let Some(view) = &self.view else { return Ok(()) };
        match (column as usize).checked_sub(1).and_then(|index| self.owner.table.columns.get(index)) {
            None => context.set_result(view.digest.id),
            Some((_, _, Read::Integer(read))) => context.set_result(read(view, self.rows.start)),
            Some((_, _, Read::Real(read))) => context.set_result(read(view, self.rows.start)),
            Some((_, _, Read::Text(read))) => context.set_result(read(view, self.rows.start)),
        }
    }

    fn rowid(&self) -> Result<i64> {
        Ok(i64::from(self.view.as_ref().map_or(0, |view| view.digest.id)) << 32 | self.rows.start as i64)
    }
}
