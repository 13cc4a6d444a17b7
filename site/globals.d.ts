/** Declared by the bindings that wasm-bindgen generates, for the page and for the worker. */
declare function wasm_bindgen(options: { module_or_path: BufferSource | WebAssembly.Module }): Promise<unknown>;
