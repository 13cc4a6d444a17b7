//! The columns of a kernel table that have gone by several names.

type Names = &'static [&'static str];

pub(super) const STEP: Names = &["Step Id", "Step"];
pub(super) const CORE: Names = &["Accelerator Core", "Task Type", "Accelerator"];
pub(super) const START: Names = &["Start Time(us)", "Task Start Time(us)", "Task Start Time", "Start Time"];
pub(super) const BLOCKS: Names = &["Block Num", "Block Dim"];
pub(super) const INPUT_FORMATS: Names = &["Input Formats", "Input Format"];
pub(super) const OUTPUT_FORMATS: Names = &["Output Formats", "Output Format"];
