//! Ways of computing something that only a name gives away.

/// What a host call or a kernel stands for, beyond the kind of its operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Idiom {
    /// The framework's fused attention call, which picks a backend.
    AttentionCall,
    /// That call computes it with plain operators.
    AttentionFallback,
    /// A kernel that only such a fallback runs.
    FallbackSoftmax,
    /// A model library's written-out attention, which one of its options replaces.
    LibraryAttention,
    /// An attention layer, which is written out only where its weights are asked for.
    AttentionLayer,
    /// Makes an embedding table's gradient at the table's full size.
    DenseGradient,
    /// A GEMM kernel that a library picks for unaligned operands.
    UnalignedMatMul,
    /// Code that the framework's compiler has taken over, or a kernel that it made.
    CompiledRegion,
}
