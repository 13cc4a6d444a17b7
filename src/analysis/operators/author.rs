//! Tells the user's own frames from those of the libraries and the framework, by their files.

/// Folders and files that only carry a call on.
const FRAMEWORK: [&str; 9] = [
    "torch/",
    "torch_npu/",
    "multiprocessing/",
    "concurrent/",
    "asyncio/",
    "contextlib.py",
    "threading.py",
    "runpy.py",
    "functools.py",
];
/// Where models and their training loops come from. A trace cuts a package's path down to its own folder.
const LIBRARIES: [&str; 19] = [
    "site-packages/",
    "dist-packages/",
    "accelerate/",
    "deepspeed/",
    "diffusers/",
    "flash_attn/",
    "lightning/",
    "megatron/",
    "mindspeed/",
    "numpy/",
    "peft/",
    "pytorch_lightning/",
    "sglang/",
    "timm/",
    "torchvision/",
    "transformers/",
    "triton/",
    "vllm/",
    "vllm_ascend/",
];
/// The standard library's, which a trace names without a folder.
const STANDARD: [&str; 14] = [
    "abc.py",
    "collections/",
    "copy.py",
    "dataclasses.py",
    "enum.py",
    "importlib/",
    "inspect.py",
    "json/",
    "logging/",
    "queue.py",
    "selectors.py",
    "typing.py",
    "warnings.py",
    "weakref.py",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Author {
    User,
    Library,
    Framework,
}

impl Author {
    pub fn of(frame: &str) -> Self {
        let is_in = |marks: &[&str]| {
            let starts =
                |mark: &&str| frame.match_indices(mark).any(|(at, _)| at == 0 || frame[..at].ends_with('/'));
            marks.iter().any(starts)
        };
        let is_generated =
            frame.starts_with('<') && !frame.starts_with("<ipython") && !frame.starts_with("<stdin");
        match () {
            () if is_generated || frame.starts_with("nn.Module:") || is_in(&FRAMEWORK) => Self::Framework,
            () if is_in(&LIBRARIES) || frame.contains("/lib/python") => Self::Library,
            () if STANDARD.iter().any(|start| frame.starts_with(start)) => Self::Library,
            () => Self::User,
        }
    }
}
