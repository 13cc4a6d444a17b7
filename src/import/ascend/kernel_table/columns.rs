//! Finds a kernel table's columns.

use crate::import::ascend::column_names::{BLOCKS, CORE, INPUT_FORMATS, OUTPUT_FORMATS, START, STEP};
use crate::import::ascend::counter_names::Metric;
use crate::model::{KernelId, Rank};
use crate::source::{Column, InputFile, Row, SourceError, Table};

const NAME: &[&str] = &["Name", "Op Name"];
const DURATION: &[&str] = &["Duration(us)", "Task Duration(us)"];

pub(super) struct Columns {
    pub step: Column,
    pub device: Column,
    pub model: Column,
    pub stream: Column,
    pub start: Column,
    pub duration: Column,
    /// Name, type, core and state; shapes, types and formats in and out; blocks; and HF32.
    pub spec: [Column; 12],
    pub metrics: Vec<(Column, Metric)>,
    pub unified: bool,
}

impl Columns {
    pub fn open(file: &InputFile, rank: &mut Rank) -> Result<(Table, Self), SourceError> {
        let table = Table::open(file, &[NAME, START, DURATION].concat())?;
        let spec: [&[&str]; 12] = [
            NAME,
            &["Type", "OP Type"],
            CORE,
            &["OP State"],
            &["Input Shapes"],
            &["Input Data Types"],
            INPUT_FORMATS,
            &["Output Shapes"],
            &["Output Data Types"],
            OUTPUT_FORMATS,
            BLOCKS,
            &["HF32 Eligible"],
        ];
        let metric = |(at, name): (Column, &str)| {
            Some((at, Metric::named(&name.to_lowercase().replace(' ', "_"), rank)?))
        };
        let columns = Self {
            step: table.column(STEP),
            device: table.column(&["Device_id"]),
            model: table.column(&["Model ID"]),
            stream: table.column(&["Stream ID"]),
            start: table.column(START),
            duration: table.column(DURATION),
            spec: spec.map(|names| table.column(names)),
            metrics: table.headers().filter_map(metric).collect(),
            unified: table.column(&["total_cycles", "vec_ratio"]).is_present(),
        };
        Ok((table, columns))
    }

    pub fn record_metrics(&self, row: &Row, rank: &mut Rank, kernel: KernelId) {
        for (column, metric) in &self.metrics {
            if let Some(value) = row.float(*column) {
                metric.record(rank, kernel, value);
            }
        }
    }
}
