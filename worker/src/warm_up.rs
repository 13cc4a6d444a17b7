//! Diagnoses two simulated kernels while the user looks for files. A browser compiles each function when it is
//! first called, which would otherwise add a fifth of a second to the first report.

use slowstep::{Analysis, InputFile, Options};

const TRACE: &str = r#"{"schemaVersion":1,"deviceProperties":[{"id":0,"name":"NVIDIA H100"}],"traceEvents":[
{"ph":"X","cat":"user_annotation","name":"ProfilerStep#1","pid":1,"tid":1,"ts":1,"dur":900},
{"ph":"X","cat":"cpu_op","name":"aten::mm","pid":1,"tid":1,"ts":2,"dur":9,
 "args":{"External id":1,"Input Dims":[[8,8],[8,8]],"Input type":["float","float"]}},
{"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":1,"tid":1,"ts":3,"dur":2,"args":{"correlation":1}},
{"ph":"X","cat":"kernel","name":"gemm","pid":0,"tid":7,"ts":9,"dur":50,"args":{"correlation":1}},
{"ph":"X","cat":"kernel","name":"ncclDevKernel_AllReduce","pid":0,"tid":8,"ts":500,"dur":300}]}"#;

const TABLE: &str = "\
Step Id,Name,Type,Accelerator Core,Start Time(us),Duration(us),Input Shapes,Input Data Types,aic_mac_ratio
1,MatMul1,MatMul,AI_CORE,9,50,\"8,8;8,8\",FLOAT;FLOAT,0.1
1,hcom_allReduce__000_0_1,hcom_allReduce_,HCCL,500,300,,,
";

pub(crate) fn run() {
    for (path, text) in [("trace.json", TRACE), ("kernel_details.csv", TABLE)] {
        if let Ok(analysis) =
            Analysis::open(vec![InputFile::from_bytes(path, text.into())], &Options::default())
        {
            std::hint::black_box(serde_json::to_string(&analysis.report().summary()).ok());
        }
    }
}
