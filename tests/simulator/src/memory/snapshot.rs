//! Writes a snapshot with the opcodes that Python gives PyTorch's: shared keys and frames, and a list for each stack.

use std::collections::HashMap;

use super::{Action, Allocator, Stack};

#[derive(Clone, Copy, PartialEq)]
pub enum Writer {
    Cuda,
    /// Without times, marks or settings, and with its workspace first.
    TorchNpu,
}

#[derive(Default)]
struct Pickle {
    bytes: Vec<u8>,
    /// Strings and frames by their text.
    memo: HashMap<&'static str, u32>,
    remembered: u32,
}

impl Pickle {
    fn code(&mut self, opcodes: &[u8]) -> &mut Self {
        self.bytes.extend(opcodes);
        self
    }

    /// Remembers the value on top.
    fn memoize(&mut self) -> u32 {
        self.code(b"\x94").remembered += 1;
        self.remembered - 1
    }

    fn get(&mut self, place: u32) -> &mut Self {
        match u8::try_from(place) {
            Ok(place) => self.code(&[b'h', place]),
            Err(_) => self.code(b"j").code(&place.to_le_bytes()),
        }
    }

    /// Begins a dictionary or a list, which `u` or `e` ends. Returns its place in the memo.
    fn open(&mut self, empty: u8) -> u32 {
        let place = self.code(&[empty]).memoize();
        self.code(b"(");
        place
    }

    fn text(&mut self, text: &'static str) -> &mut Self {
        if let Some(&place) = self.memo.get(text) {
            return self.get(place);
        }
        let place = self.code(&[0x8C, text.len() as u8]).code(text.as_bytes()).memoize();
        self.memo.insert(text, place);
        self
    }

    fn number(&mut self, key: &'static str, number: u64) -> &mut Self {
        match i32::try_from(number) {
            Ok(small) => self.text(key).code(b"J").code(&small.to_le_bytes()),
            Err(_) => self.text(key).code(b"\x8A\x08").code(&number.to_le_bytes()),
        }
    }

    fn frames(&mut self, stack: Stack) -> u32 {
        let list = self.text("frames").open(b']');
        for &frame in stack {
            if let Some(&place) = self.memo.get(frame) {
                self.get(place);
                continue;
            }
            let [file, line, name] = frame.splitn(3, ':').collect::<Vec<_>>()[..] else {
                panic!("a bad frame: {frame}")
            };
            let place = self.open(b'}');
            self.text("name")
                .text(name)
                .text("filename")
                .text(file)
                .number("line", line.parse().expect("a line"))
                .code(b"u");
            self.memo.insert(frame, place);
        }
        self.code(b"e");
        list
    }

    fn entry(&mut self, action: &'static str, address: u64, bytes: u64, time_us: Option<u64>) -> &mut Self {
        self.open(b'}');
        self.text("action")
            .text(action)
            .number(if action == "oom" { "device_free" } else { "addr" }, address);
        self.number("size", bytes).number("stream", 0);
        time_us.into_iter().fold(self, |pickle, time| pickle.number("time_us", time))
    }
}

impl Allocator {
    pub fn snapshot(&self, writer: Writer) -> Vec<u8> {
        let mut pickle = Pickle::default();
        pickle.code(b"\x80\x04").open(b'}');
        self.segments(&mut pickle);
        pickle.text("device_traces").open(b']');
        pickle.open(b']');
        if writer == Writer::TorchNpu {
            pickle.entry("workspace_snapshot", 0, 0, None).code(b"u");
        }
        for (time, event) in self.recorded() {
            let action = match event.action {
                Action::Allocate => "alloc",
                Action::Free => "free_requested",
                Action::Reserve => "segment_alloc",
                Action::Release => "segment_free",
                Action::Fail => "oom",
                Action::StepEnd => continue,
            };
            let time = (writer == Writer::Cuda).then_some(time);
            let frames = pickle.entry(action, event.address, event.bytes, time).frames(event.stack);
            pickle.code(b"u");
            if event.action == Action::Free {
                pickle
                    .entry("free_completed", event.address, event.bytes, time)
                    .text("frames")
                    .get(frames)
                    .code(b"u");
            }
        }
        pickle.code(b"ee");
        if writer == Writer::Cuda {
            pickle.text("allocator_settings").open(b'}');
            pickle
                .text("PYTORCH_CUDA_ALLOC_CONF")
                .text("")
                .code(b"u")
                .text("external_annotations")
                .open(b']');
            for (time, _) in self.recorded().filter(|(_, event)| event.action == Action::StepEnd) {
                pickle.open(b'}');
                pickle.text("stage").text("END").text("name").text("Optimizer.step#AdamW.step");
                pickle.number("device", 0).number("time_us", time).code(b"u");
            }
            pickle.code(b"e");
        }
        pickle.code(b"u.");
        pickle.bytes
    }

    /// All in one segment.
    fn segments(&self, pickle: &mut Pickle) {
        pickle.text("segments").open(b']');
        pickle.open(b'}');
        pickle
            .number("device", 0)
            .number("total_size", self.reserved)
            .number("allocated_size", self.allocated);
        pickle.text("blocks").open(b']');
        for (&address, &(bytes, stack)) in &self.alive {
            pickle.open(b'}');
            pickle
                .number("address", address)
                .number("size", bytes)
                .text("state")
                .text("active_allocated")
                .frames(stack);
            pickle.code(b"u");
        }
        pickle.code(b"eue");
    }
}
