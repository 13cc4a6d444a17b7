//! A range has its operator's shapes and not their type. Many a kernel's name has the type.

use rustc_hash::FxHashMap;

use crate::import::gpu::attribution::{Attribution, Owner};
use crate::import::gpu::recording::{ArgumentSets, ArgumentsId, DeviceWork, Recording};
use crate::import::keywords::{Keywords, first_match};
use crate::import::pytorch::{ArgumentText, Stated, kernel_kind};
use crate::model::{Category, OpKind, Rank, RowId};
use crate::source::Json;

const BFLOAT16: &str = "c10::BFloat16";
const HALF: &str = "c10::Half";
const FLOAT: &str = "float";
const DOUBLE: &str = "double";

/// Gives each operator call the type that the first of its kernels to state one states.
pub(super) fn infer(recording: &mut Recording, rank: &Rank) {
    if recording.arguments.is_empty() {
        return;
    }
    let (mut attribution, mut stated, mut typed) =
        (Attribution::default(), FxHashMap::default(), FxHashMap::default());
    for index in 0..recording.device.len() {
        let event = &recording.device[index];
        if event.work == DeviceWork::Kernel
            && recording.replay_of(event).is_none()
            && let Some(element) =
                *stated.entry(event.name).or_insert_with(|| of_kernel(&rank.strings[event.name]))
            && let Some(launch) = event.launch
            && let Some((call, Owner { arguments: Some(bare), .. })) =
                attribution.owner(recording, launch, rank)
        {
            let with_types = || with_types(&mut recording.arguments, bare, element);
            recording.call_arguments[call.index()] =
                Some(*typed.entry((bare, element)).or_insert_with(with_types));
        }
    }
}

fn with_types(sets: &mut ArgumentSets, id: ArgumentsId, element: &str) -> ArgumentsId {
    let ArgumentText { dims, types: "", .. } = sets.get(id) else { return id };
    let name = |shape: Json| if shape.items().next().is_some() { element } else { "" };
    let (dims, names) = (dims.to_owned(), Vec::from_iter(Json::parse(dims).items().map(name)));
    sets.intern(ArgumentText { dims: &dims, types: &format!("{names:?}"), ..Default::default() })
}

/// `None` unless all the kernel's tensors are likely to be of one type.
fn of_kernel(name: &str) -> Option<&'static str> {
    use OpKind::{Cast, Copy, Loss, Mask, MultiTensor, Quantize};
    /// The operands of cuBLAS, CUTLASS, cuDNN, FlashAttention and Tensile.
    const MATRIX: Keywords<&str> = &[
        (&["e4m3", "e5m2", "_f8"], "c10::Float8_e4m3fn"),
        (&["bf16", "bfloat16", "_tst_", "_tss_", "_bbs_", "_bss_"], BFLOAT16),
        (&["f16", "fp16", "half", "hgemm", "h884", "h1688", "h16816", "_hsh_", "_hss_", "_hhs_"], HALF),
        (&["dgemm"], DOUBLE),
    ];
    /// PyTorch's kernels that convert their operands on the way.
    const CONVERTING: [&str; 2] = ["WithCast", "gpu_kernel_impl<"];
    let kind = kernel_kind(name);
    match kind.category() {
        _ if kind.uses_matrix_units() => {
            first_match(&name.to_ascii_lowercase(), MATRIX).or(Stated::by(name).fp32.then_some(FLOAT))
        }
        _ if matches!(kind, Cast | Copy | Loss | Mask | MultiTensor | Quantize) => None,
        _ if CONVERTING.iter().any(|word| name.contains(word)) => None,
        // The tensors' type comes before the one that the kernel computes in.
        Category::Elementwise | Category::Normalisation | Category::Reduce => {
            let mut arguments = name.split(['<', '>', ',', '(', ')']).skip(1).map(str::trim);
            arguments
                .find_map(|word| [BFLOAT16, HALF, FLOAT, DOUBLE].into_iter().find(|known| *known == word))
        }
        _ => None,
    }
}
