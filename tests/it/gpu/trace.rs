//! Writes small traces event by event, for conditions that a well-behaved job never produces.

use serde_json::{Value, json};
use slowstep::report::Report;

use crate::support::analyse;

/// Times are microseconds after this, so that none is zero by accident.
const ORIGIN: f64 = 5e9;
pub const BF16: &str = "c10::BFloat16";

pub struct Trace {
    pub header: Value,
    pub events: Vec<Value>,
    correlation: u64,
}

impl Trace {
    pub fn new() -> Self {
        let header = json!({"deviceProperties": [{"id": 0, "name": "AMD Instinct MI300X", "numSms": 304}]});
        Self { header, events: Vec::new(), correlation: 100 }
    }

    pub fn of_rank(rank: u32, world_size: u32) -> Self {
        let mut trace = Self::new();
        trace.header["distributedInfo"] = json!({"rank": rank, "world_size": world_size});
        trace
    }

    fn event(
        &mut self,
        (pid, tid): (u32, u32),
        category: &str,
        name: &str,
        (start, dur): (f64, f64),
        args: Value,
    ) -> &mut Self {
        self.events.push(json!({"ph": "X", "cat": category, "name": name, "pid": pid, "tid": tid, "ts": ORIGIN + start, "dur": dur, "args": args}));
        self
    }

    pub fn host(&mut self, category: &str, name: &str, start: f64, duration: f64) -> &mut Self {
        self.event((9, 9), category, name, (start, duration), json!({}))
    }

    pub fn step(&mut self, step: u32, start: f64, duration: f64) -> &mut Self {
        self.host("user_annotation", &format!("ProfilerStep#{step}"), start, duration)
    }

    /// A runtime call, which owns the kernels that are added after it.
    pub fn launch(&mut self, name: &str, start: f64, duration: f64) -> &mut Self {
        self.correlation += 1;
        self.event((9, 9), "cuda_runtime", name, (start, duration), json!({"correlation": self.correlation}))
    }

    pub fn kernel(&mut self, name: &str, start: f64, duration: f64) -> &mut Self {
        self.event((0, 7), "kernel", name, (start, duration), json!({"correlation": self.correlation}))
    }

    pub fn launched(&mut self, name: &str, start: f64, duration: f64) -> &mut Self {
        self.launch("cudaLaunchKernel", start - 3.0, 2.0).kernel(name, start, duration)
    }

    /// An operator with one kernel. A list of numbers is a tensor's shape, a string a scalar, null is absent.
    pub fn op(&mut self, name: &str, arguments: Value, start: f64, duration: f64) -> &mut Self {
        self.call(name, arguments, start - 4.0).launched("some_kernel", start, duration)
    }

    pub fn call(&mut self, name: &str, arguments: Value, start: f64) -> &mut Self {
        let each =
            |entry: fn(&Value) -> Value| arguments.as_array().unwrap().iter().map(entry).collect::<Value>();
        let args = json!({
            "Input Dims": each(|argument| if argument.is_array() { argument.clone() } else { json!([]) }),
            "Input type": each(|argument| json!(if argument.is_array() { BF16 } else if argument.is_null() { "" } else { "Scalar" })),
            "Concrete Inputs": each(|argument| json!(argument.as_str().unwrap_or(""))),
        });
        self.event((9, 9), "cpu_op", name, (start, 3.5), args)
    }

    /// Sets a member of the last event's `args`.
    pub fn arg(&mut self, key: &str, value: impl Into<Value>) -> &mut Self {
        self.events.last_mut().unwrap()["args"][key] = value.into();
        self
    }

    /// Moves the last event to another thread or stream.
    pub fn on(&mut self, tid: u32) -> &mut Self {
        self.events.last_mut().unwrap()["tid"] = tid.into();
        self
    }

    pub fn json(&self) -> String {
        let mut trace = self.header.clone();
        trace["traceEvents"] = json!(self.events);
        format!("{trace:#}")
    }

    pub fn report(&self) -> Report {
        analyse([("trace.json", self.json())])
    }
}

/// A GEMM, a convolution, an attention and an elementwise operator, each far under its roof.
pub fn four_operators() -> Trace {
    let mut trace = Trace::new();
    trace
        .op("aten::mm", json!([[256, 512], [512, 128]]), 10.0, 900.0)
        .op(
            "aten::convolution",
            json!([
                [2, 16, 32, 32],
                [8, 16, 3, 3],
                null,
                "[2, 2]",
                "[1, 1]",
                "[1, 1]",
                "False",
                "[0, 0]",
                "1"
            ]),
            1000.0,
            800.0,
        )
        .op(
            "aten::_scaled_dot_product_flash_attention",
            json!([[1, 2, 1024, 64], [1, 2, 1024, 64], [1, 2, 1024, 64], "0.", "True", "False", "0.125"]),
            2000.0,
            700.0,
        )
        .op("aten::add", json!([[64, 1024], [1024], "1"]), 3000.0, 100.0);
    let gemm = trace.events.iter_mut().find(|event| event["name"] == "aten::mm").unwrap();
    gemm["args"]["Input Strides"] = json!([[512, 1], [1, 512]]);
    trace
}
