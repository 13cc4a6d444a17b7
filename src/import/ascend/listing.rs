//! The rows of `kernel_details.csv` and `op_statistic.csv` as they stand, under the keys that msprof-mcp gives them.

use super::column_names as names;
use crate::source::{Column, Damage, InputFile, Row, SourceError, Table};
use crate::text::Holds;

#[derive(Clone, Copy)]
enum Kind {
    Text(Holds),
    Integer,
    Number,
    /// A pipe's share of the cycles, which is 0 for the pipes of a core that the kernel does not use.
    Ratio,
}

const NAME: Kind = Kind::Text(Holds::Name);
const WORD: Kind = Kind::Text(Holds::Word);

pub(crate) struct Layout {
    /// Each key, with its column's names.
    fields: &'static [(&'static str, Kind, &'static [&'static str])],
    /// The keys without which it is another table.
    needs: [&'static str; 2],
}

pub(crate) const KERNELS: Layout = Layout {
    needs: ["name", "duration"],
    fields: &[
        ("step_id", Kind::Integer, names::STEP),
        ("device_id", Kind::Integer, &["Device_id"]),
        ("model_id", Kind::Integer, &["Model ID"]),
        ("task_id", Kind::Integer, &["Task ID"]),
        ("stream_id", Kind::Integer, &["Stream ID"]),
        ("name", NAME, &["Name", "Op Name", "Operator Name"]),
        ("type", NAME, &["Type", "OP Type", "Operator Type"]),
        ("op_state", WORD, &["OP State"]),
        ("accelerator_core", WORD, names::CORE),
        ("start_time", Kind::Number, names::START),
        ("duration", Kind::Number, &["Duration(us)", "Task Duration(us)", "Duration"]),
        ("wait_time", Kind::Number, &["Wait Time(us)", "Task Wait Time(us)", "Wait Time"]),
        ("block_dim", Kind::Integer, names::BLOCKS),
        ("mix_block_dim", Kind::Integer, &["Mix Block Dim", "Mix Block Num"]),
        ("hf32_eligible", WORD, &["HF32 Eligible"]),
        ("input_shapes", WORD, &["Input Shapes"]),
        ("input_data_types", WORD, &["Input Data Types"]),
        ("input_formats", WORD, names::INPUT_FORMATS),
        ("output_shapes", WORD, &["Output Shapes"]),
        ("output_data_types", WORD, &["Output Data Types"]),
        ("output_formats", WORD, names::OUTPUT_FORMATS),
    ],
};

pub(crate) const OPERATOR_TOTALS: Layout = Layout {
    needs: ["op_type", "total_time"],
    fields: &[
        ("device_id", Kind::Integer, &["Device_id"]),
        ("model_name", NAME, &["Model Name"]),
        ("op_type", NAME, &["OP Type", "Type"]),
        ("core_type", WORD, &["Core Type"]),
        ("count", Kind::Integer, &["Count", "Call Count"]),
        ("total_time", Kind::Number, &["Total Time(us)", "Total Time"]),
        ("avg_time", Kind::Number, &["Avg Time(us)", "Avg Time"]),
        ("min_time", Kind::Number, &["Min Time(us)", "Min Time"]),
        ("max_time", Kind::Number, &["Max Time(us)", "Max Time"]),
        ("ratio", Kind::Number, &["Ratio(%)", "Ratio"]),
    ],
};

pub(crate) struct Listing {
    table: Table,
    columns: Vec<(String, Kind, Column)>,
    pub available: Vec<&'static str>,
    pub missing: Vec<&'static str>,
    /// The name of a column that it needs and lacks.
    pub lacks: Option<&'static str>,
}

impl Listing {
    pub fn open(file: &InputFile, layout: &Layout) -> Result<Self, SourceError> {
        let needed = || layout.fields.iter().filter(|(key, ..)| layout.needs.contains(key));
        let table = Table::open(file, &Vec::from_iter(needed().flat_map(|(.., names)| *names).copied()))?;
        let (present, absent): (Vec<_>, Vec<_>) =
            layout.fields.iter().partition(|(.., names)| table.column(names).is_present());
        let fields = present.iter().map(|&&(key, kind, names)| (key.to_owned(), kind, table.column(names)));
        let ratios = table.headers().filter(|(_, name)| name.ends_with("_ratio"));
        Ok(Self {
            columns: fields.chain(ratios.map(|(at, name)| (name.to_owned(), Kind::Ratio, at))).collect(),
            available: present.iter().map(|field| field.0).collect(),
            missing: absent.iter().map(|field| field.0).collect(),
            lacks: needed().find(|(.., names)| !table.column(names).is_present()).map(|(.., names)| names[0]),
            table,
        })
    }

    pub fn next_record(&mut self) -> Option<Record<'_>> {
        Some(Record { row: self.table.next_row()?, columns: &self.columns })
    }

    pub fn finish(self) -> Damage {
        self.table.finish()
    }
}

pub(crate) enum Cell<'a> {
    Text(Holds, &'a str),
    Integer(i64),
    Number(f64),
    Empty,
}

pub(crate) struct Record<'a> {
    row: Row<'a>,
    columns: &'a [(String, Kind, Column)],
}

impl<'a> Record<'a> {
    fn column(&self, key: &str) -> Column {
        self.columns.iter().find(|(own, ..)| own == key).map_or(Column::ABSENT, |(.., column)| *column)
    }

    pub fn text(&self, key: &str) -> Option<&'a str> {
        self.row.text(self.column(key)).map(unquoted)
    }

    pub fn count(&self, key: &str) -> Option<u64> {
        self.row.integer(self.column(key))?.try_into().ok()
    }

    /// In nanoseconds.
    pub fn time(&self, key: &str) -> Option<i64> {
        self.row.micros_as_ns(self.column(key)).filter(|time| *time >= 0)
    }

    /// The pipes that were busy.
    pub fn ratios(&self) -> impl Iterator<Item = (&'a str, f64)> {
        let ratios = self.columns.iter().filter(|(_, kind, _)| matches!(kind, Kind::Ratio));
        ratios.filter_map(|(key, _, at)| {
            Some((key.as_str(), self.row.float(*at).filter(|ratio| *ratio > 0.0)?))
        })
    }

    pub fn cells(&self) -> impl Iterator<Item = (&'a str, Cell<'a>)> {
        let fields = self.columns.iter().filter_map(|(key, kind, at)| {
            let cell = match *kind {
                Kind::Text(holds) => self.row.text(*at).map(|text| Cell::Text(holds, unquoted(text))),
                Kind::Integer => self.row.integer(*at).map(Cell::Integer),
                Kind::Number => self.row.float(*at).map(Cell::Number),
                Kind::Ratio => return None,
            };
            Some((key.as_str(), cell.unwrap_or(Cell::Empty)))
        });
        fields.chain(self.ratios().map(|(key, ratio)| (key, Cell::Number(ratio))))
    }
}

/// The profiler quotes shapes twice.
fn unquoted(text: &str) -> &str {
    text.trim_matches('"')
}
