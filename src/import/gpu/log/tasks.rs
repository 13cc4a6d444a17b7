//! Device work, under the names that PyTorch's profiler gives it, so that profiles of one job compare.

use super::Log;
use crate::import::gpu::recording::DeviceWork;
use crate::import::pytorch::WHOLE_GRAPH;
use crate::model::StrId;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::import) struct Task {
    pub name: StrId,
    pub work: DeviceWork,
    pub bytes: Option<u64>,
    /// The collective that a communication kernel carries out, where the profile names it.
    pub collective: Option<StrId>,
}

impl Task {
    pub fn with_bytes(self, bytes: Option<i64>) -> Self {
        Self { bytes: bytes.and_then(|bytes| bytes.try_into().ok()), ..self }
    }
}

impl Log {
    fn task(&mut self, name: &str, work: DeviceWork) -> Task {
        Task { name: self.strings.intern(name), work, bytes: None, collective: None }
    }

    /// A name that is lost is counted.
    pub fn kernel(&mut self, name: Option<&str>) -> Task {
        let name = name.filter(|name| !name.is_empty());
        self.repairs.add("unnamed-kernel", name.is_none().into());
        // Nsight's demangler writes a namespace without a name as if it were a template's argument.
        let name = name.unwrap_or("unknown").replace("<unnamed>", "(anonymous namespace)");
        self.task(&name, DeviceWork::of_kernel(&name))
    }

    pub fn fill(&mut self) -> Task {
        self.task("Memset (Device)", DeviceWork::Kernel)
    }

    /// `direction` is `HtoD` or the like, and `ends` are kinds of memory, such as `Pageable` and `Device`.
    pub fn copy(&mut self, direction: &str, ends: Option<(&str, &str)>) -> Task {
        let ends = ends.map(|(from, to)| format!(" ({from} -> {to})")).unwrap_or_default();
        self.task(&format!("Memcpy {direction}{ends}"), DeviceWork::Copy)
    }

    /// A copy that ROCm calls `CopyHostToDevice`, `MEMORY_COPY_HOST_TO_DEVICE` or the like.
    pub fn rocm_copy(&mut self, kind: &str) -> Task {
        const DIRECTIONS: [(&str, &str); 4] = [
            ("hosttodevice", "HtoD"),
            ("devicetohost", "DtoH"),
            ("devicetodevice", "DtoD"),
            ("hosttohost", "HtoH"),
        ];
        let letters = kind.to_ascii_lowercase().replace('_', "");
        self.copy(DIRECTIONS.iter().find(|row| letters.contains(row.0)).map_or(kind, |row| row.1), None)
    }

    /// One replay of a graph whose kernels were not traced.
    pub fn whole_graph(&mut self, id: u32) -> Task {
        self.repairs.add("whole-graph", 1);
        self.task(&format!("{WHOLE_GRAPH} {id}"), DeviceWork::Kernel)
    }
}
