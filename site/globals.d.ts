/** Declared by the bindings that wasm-bindgen generates. It resolves to the exports, of which the worker has `answer`. */
declare function wasm_bindgen(options: { module_or_path: BufferSource | WebAssembly.Module }): Promise<{ answer(): void }>;

/** JavaScript Promise Integration. */
declare namespace WebAssembly {
  const Suspending: new (imported: unknown) => () => unknown;
  function promising(exported: () => void): () => Promise<void>;
}
