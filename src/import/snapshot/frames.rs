//! A snapshot's call stacks, each kept once, and what they tell of the pass and the operator.

use rustc_hash::FxHashMap;

use crate::model::{Distinct, Pass, Site, StrId, Strings, row_id};

row_id!(StackId);

/// Further frames, towards the outside, are left out.
const DEEPEST: usize = 256;
/// The text of all stacks together. Real ones take a few megabytes.
const MOST_TEXT_BYTES: usize = 64 << 20;

#[derive(Clone, Copy)]
enum Frame {
    Python(StrId),
    /// A C++ frame that names an operator.
    Operator(StrId),
    /// A C++ frame of autograd's engine.
    Engine,
    Other,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Stack {
    /// Python frames, innermost first.
    frames: Vec<StrId>,
    operator: Option<StrId>,
    in_engine: bool,
}

#[derive(Default)]
pub(super) struct Stacks {
    names: Strings,
    stacks: Distinct<StackId, Stack>,
    current: Stack,
    shared_frames: FxHashMap<u64, Frame>,
    shared_stacks: FxHashMap<u64, StackId>,
    sites: FxHashMap<StackId, Site>,
    text_bytes: usize,
    has_python: bool,
    pub names_npu: bool,
    /// Stacks whose text was left out.
    pub dropped: u64,
}

impl Stacks {
    pub fn shared(&self, id: Option<u64>) -> Option<StackId> {
        self.shared_stacks.get(&id?).copied()
    }

    /// False for a frame that has not been read yet.
    pub fn add_shared_frame(&mut self, id: Option<u64>) -> bool {
        id.and_then(|id| self.shared_frames.get(&id).copied()).map(|frame| self.push(frame)).is_some()
    }

    pub fn add_frame(&mut self, id: Option<u64>, file: &str, line: Option<u32>, name: &str) {
        self.names_npu |= file.contains("torch_npu") || name.starts_with("c10_npu::");
        let frame = if file.ends_with(".py") || file.starts_with('<') {
            // As the profiler writes it: a library's file is named from its package on.
            let file = file.rsplit_once("-packages/").map_or(file, |(_, inside)| inside);
            self.has_python = true;
            Frame::Python(
                self.names.intern(&format!("{file}({}): {name}", line.unwrap_or(0)).replace('\n', " ")),
            )
        } else if let Some((operator, _)) =
            name.strip_prefix("at::_ops::").and_then(|rest| rest.split_once("::"))
        {
            Frame::Operator(self.names.intern(&format!("aten::{operator}")))
        } else if name.contains("torch::autograd::Engine::") {
            Frame::Engine
        } else {
            Frame::Other
        };
        self.shared_frames.extend(id.map(|id| (id, frame)));
        self.push(frame);
    }

    fn push(&mut self, frame: Frame) {
        match frame {
            Frame::Python(name) if self.current.frames.len() < DEEPEST => self.current.frames.push(name),
            Frame::Operator(name) => self.current.operator = Some(name),
            Frame::Engine => self.current.in_engine = true,
            _ => {}
        }
    }

    /// Ends the stack of the frames added since the last one.
    pub fn finish(&mut self, id: Option<u64>) -> StackId {
        let stack = self.stacks.intern(std::mem::take(&mut self.current));
        self.shared_stacks.extend(id.map(|id| (id, stack)));
        stack
    }

    /// `is_traced` is false for a block from before the history, which has no frames whatever made it.
    pub fn site(&mut self, id: Option<StackId>, is_traced: bool, strings: &mut Strings) -> Site {
        let Some(id) = id.filter(|&id| is_traced || self.stacks[id] != Stack::default()) else {
            return Site::default();
        };
        if let Some(site) = self.sites.get(&id) {
            return *site;
        }
        let stack = &self.stacks[id];
        let frames: Vec<&str> = stack.frames.iter().map(|&frame| &self.names[frame]).collect();
        self.text_bytes = self.text_bytes.saturating_add(frames.iter().map(|frame| frame.len()).sum());
        let has_room = self.text_bytes <= MOST_TEXT_BYTES;
        self.dropped += u64::from(!has_room);
        // Autograd runs on threads of its own, which have no Python frames.
        let is_backward = stack.in_engine || frames.is_empty() && self.has_python;
        let site = Site {
            operator: stack.operator.map(|name| strings.intern(&self.names[name])),
            stack: (has_room && !frames.is_empty()).then(|| strings.intern(&frames.join("\n"))),
            pass: if is_backward { Some(Pass::Backward) } else { has_room.then(|| pass(&frames)).flatten() },
            call: None,
        };
        self.sites.insert(id, site);
        site
    }
}

fn pass(frames: &[&str]) -> Option<Pass> {
    const BACKWARD: [&str; 4] =
        ["): backward", "): unpack_hook", "): recompute_fn", "): _engine_run_backward"];
    // A hook that autograd's thread calls begins inside the framework.
    let is_hook = ["torch/autograd/", "torch/distributed/fsdp/", "torch/distributed/algorithms/"]
        .iter()
        .any(|folder| frames.last().is_some_and(|root| root.starts_with(folder)));
    if is_hook || frames.iter().any(|frame| BACKWARD.iter().any(|function| frame.ends_with(function))) {
        return Some(Pass::Backward);
    }
    let own = |frame: &&str| {
        let (file, function) = frame.rsplit_once("): ")?;
        match function {
            "forward" | "_call_impl" => Some(Pass::Forward),
            "step" | "_init_group" if file.contains("optim") => Some(Pass::Optimizer),
            "_apply" | "__init__" if file.starts_with("torch/nn/modules/") => Some(Pass::Setup),
            "from_pretrained"
            | "load_state_dict"
            | "load_model"
            | "init_flat_param_attributes"
            | "fully_shard" => Some(Pass::Setup),
            _ => None,
        }
    };
    frames.iter().find_map(own).or(frames.first().map(|_| Pass::Outside))
}
