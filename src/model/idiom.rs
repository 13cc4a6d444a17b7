//! Ways of computing something that only a name gives away.

/// What a host call or a kernel stands for, beyond the kind of its operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Idiom {
    /// Writes a checkpoint.
    Saving,
    /// Moves a tensor between host and device.
    Transfer,
    /// Runs one node of the backward pass.
    BackwardNode,
    NanCheck,
    /// Times candidate kernels.
    Tuning,
    /// A stretch of Python that the compiler has turned into one graph.
    CompiledFrame,
    /// One time step of a recurrent layer, and the activation of such a step that is written out.
    RecurrentCell,
    Gate,
    /// Picks an expert's tokens, or puts its results back.
    Routing,
    /// A kernel of a library's fused expert layer, which routes the tokens in small kernels of its own.
    FusedExperts,
    /// The user's own call of the collector, or of the allocator to give its cache back.
    Collecting,
    EmptyingCache,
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
