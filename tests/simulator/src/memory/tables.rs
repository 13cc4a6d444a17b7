//! Writes an allocator's history as a profiler records it.

use std::collections::HashMap;
use std::fmt::Write;

use super::{Action, Allocator, Event, MIB, OPTIMIZER};

fn operator(event: &Event) -> &'static str {
    match event.stack {
        [] => "autograd::engine::evaluate_function: MmBackward0",
        stack if stack == OPTIMIZER => "Optimizer.step#AdamW.step",
        _ => "aten::linear",
    }
}

impl Allocator {
    /// A PyTorch trace of a GPU with `capacity` bytes, with an operator for each request and a kernel for each step.
    pub fn trace(&self, capacity: u64) -> Vec<u8> {
        let mut text = format!(
            r#"{{"schemaVersion":1,"deviceProperties":[{{"id":0,"totalGlobalMem":{capacity}}}],"traceEvents":["#
        );
        let mut add = |phase: &str, category: &str, name: &str, (start, duration): (u64, u64), args: &str| {
            let (pid, comma) = (u8::from(category != "kernel"), if text.ends_with('[') { "" } else { ",\n" });
            let head =
                format_args!(r#""ph":"{phase}","cat":"{category}","name":"{name}","pid":{pid},"tid":1"#);
            write!(text, r#"{comma}{{{head},"ts":{start},"dur":{duration},"args":{{{args}}}}}"#)
                .expect("a string");
        };
        let (mut step, mut step_start) = (0, self.recorded().next().map_or(0, |(time, _)| time - 5));
        for (time, event) in self.recorded() {
            let (name, bytes) = match event.action {
                Action::Allocate => ("[memory]", event.bytes as i64),
                Action::Free => ("[memory]", -(event.bytes as i64)),
                Action::Fail => ("[OutOfMemory]", event.bytes as i64),
                Action::Reserve | Action::Release => continue,
                Action::StepEnd => {
                    add(
                        "X",
                        "user_annotation",
                        &format!("ProfilerStep#{step}"),
                        (step_start, time - step_start),
                        "",
                    );
                    let link = format!(r#""correlation":{step}"#);
                    add("X", "cuda_runtime", "cudaLaunchKernel", (step_start, 1), &link);
                    add("X", "kernel", "gemm", (step_start + 2, time - step_start - 2), &link);
                    (step, step_start) = (step + 1, time);
                    continue;
                }
            };
            if bytes > 0 {
                add("X", "cpu_op", operator(event), (time - 2, 4), "");
            }
            let Event { allocated, reserved, address, .. } = event;
            let totals = format_args!(r#""Total Reserved":{reserved},"Total Allocated":{allocated}"#);
            let args = format!(r#"{totals},"Bytes":{bytes},"Device Id":0,"Device Type":1,"Addr":{address}"#);
            add("i", "cpu_instant_event", name, (time, 0), &args);
        }
        (text + "]}").into_bytes()
    }

    /// `memory_record.csv` and `operator_memory.csv` as torch_npu writes them, in `folder`.
    pub fn ascend_tables(&self, folder: &str) -> Vec<(String, Vec<u8>)> {
        let changes =
            || self.recorded().filter(|(_, event)| matches!(event.action, Action::Allocate | Action::Free));
        let frees = changes().filter(|(_, event)| event.action == Action::Free);
        let freed: HashMap<u64, u64> = frees.map(|(time, event)| (event.address, time)).collect();
        let mut record =
            "Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB),Device Type\n".to_owned();
        let mut operators = "Name,Size(KB),Allocation Time(us),Release Time(us),Device Type\n".to_owned();
        for (time, event) in changes() {
            let [allocated, reserved] =
                [event.allocated, event.reserved].map(|bytes| bytes as f64 / MIB as f64);
            for component in ["PTA", "PTA+GE"] {
                writeln!(record, "{component},{time}.000\t,{allocated},{reserved},NPU:0").expect("a string");
            }
            if event.action == Action::Allocate {
                let (size, end) = (event.bytes as f64 / 1024.0, freed.get(&event.address));
                let end = end.map(|end| format!("{end}.000\t")).unwrap_or_default();
                writeln!(operators, "aten::empty,{size},{time}.000\t,{end},NPU:0").expect("a string");
            }
        }
        let file = |(name, text): (&str, String)| {
            (format!("{folder}/ASCEND_PROFILER_OUTPUT/{name}"), text.into_bytes())
        };
        [("memory_record.csv", record), ("operator_memory.csv", operators)].map(file).into()
    }
}
