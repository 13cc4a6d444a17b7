# shellcheck shell=bash
# Finds the tools that ./dev needs, and fetches the missing ones into .tools/. Nothing else is changed,
# except that rustup gets its wasm32 target and, for root on Debian, apt installs the test browser.

tools=$PWD/.tools
wasm=wasm32-unknown-unknown
export PATH="$tools/bin:$tools/envs/rust/bin:$PATH"

have() { command -v "$1" >/dev/null 2>&1; }

give_up() {
    printf './dev: %s\n' "$@" >&2
    exit 1
}

# conda_install ENVIRONMENT PACKAGE...: an environment for each tool, so that their dependencies cannot clash.
conda_install() {
    local prefix=$tools/envs/$1
    shift
    have micromamba || give_up "missing: $*" \
        "install that with your package manager, or let ./dev fetch it by installing micromamba:" \
        "  \"\$SHELL\" <(curl -L https://micro.mamba.pm/install.sh)"
    echo "./dev: fetching $* from conda-forge" >&2
    rm -rf "$prefix"
    micromamba create --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >/dev/null ||
        give_up "conda-forge could not supply $*; install it with your package manager"
}

# expose ENVIRONMENT PROGRAM...: only these go on PATH, not the linker or the Python that came with them.
expose() {
    local environment=$1 program
    shift
    mkdir -p "$tools/bin"
    for program in "$@"; do ln -sf "../envs/$environment/bin/$program" "$tools/bin/$program"; done
    hash -r
}

# need PROGRAM..., for programs whose conda-forge package has the same name.
need() {
    local program
    for program in "$@"; do
        have "$program" && continue
        conda_install "$program" "$program"
        expose "$program" "$program"
    done
}

has_wasm_target() { have rustc && [ -d "$(rustc --print sysroot)/lib/rustlib/$wasm" ]; }

rust_is_new_enough() {
    local wanted
    wanted=$(sed -n 's/^rust-version = "1\.\([0-9]*\).*/\1/p' Cargo.toml)
    have rustc && [ "$(rustc --version | cut -d. -f2)" -ge "$wanted" ]
}

need_rust() {
    if rust_is_new_enough; then
        has_wasm_target && return
        have rustup && rustup target add "$wasm" && has_wasm_target && return
    fi
    conda_install rust "rust=1.96" "rust-std-$wasm=1.96"
    hash -r
}

# SQLite is C, and neither gcc nor Apple's clang compiles it for wasm32.
need_clang() {
    [ -z "${CC_wasm32_unknown_unknown:-}" ] || return 0
    have llvm-ar && have clang && [[ $(clang --print-targets) == *wasm32* ]] && return
    conda_install clang clang llvm-tools
    expose clang clang llvm-ar
}

# The generator must be the very version of the crate.
need_wasm_bindgen() {
    local version
    version=$(sed -n '/^name = "wasm-bindgen"$/{n;s/version = "\(.*\)"/\1/p;}' Cargo.lock)
    have wasm-bindgen && [ "$(wasm-bindgen --version)" = "wasm-bindgen $version" ] && return
    cargo install wasm-bindgen-cli --version "$version" --bin wasm-bindgen --root "$tools" \
        --no-default-features --debug --config profile.dev.debug=false
    hash -r
}

need_semver_checks() {
    have cargo-semver-checks && return
    cargo install cargo-semver-checks --version 0.51.0 --locked --root "$tools" --debug --config profile.dev.debug=false
    hash -r
}

need_node_packages() {
    if ! have npm || ! have node || [ "$(node -p 'parseInt(process.versions.node)')" -lt 20 ]; then
        conda_install node "nodejs>=20"
        expose node node npm npx
    fi
    [ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --no-audit --no-fund
}

need_web_tools() {
    need_rust
    need_clang
    need_node_packages
    if ! have trunk && ! have micromamba; then cargo install trunk --locked --root "$tools"; fi
    need trunk
    if ! have wasm-opt; then
        conda_install binaryen binaryen
        expose binaryen wasm-opt
    fi
    need_wasm_bindgen
}

find_chromium() {
    local program
    for program in "${CHROMIUM:-}" chromium chromium-browser google-chrome \
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome" \
        "$(node -p 'require("playwright-core").chromium.executablePath()')"; do
        command -v "$program" && return
    done
    return 1
}

need_chromium() {
    need_node_packages
    if ! find_chromium >/dev/null && [ "$(id -u)" -eq 0 ] && have apt-get; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium >/dev/null
    fi
    CHROMIUM=$(find_chromium) || give_up "no Chromium or Chrome found. Set CHROMIUM to its path, or run:" \
        "  npx playwright-core install chromium"
    export CHROMIUM
}

# geckodriver wants the program itself, and conda-forge's `firefox` is a script that starts it.
need_firefox() {
    need geckodriver
    [ -z "${FIREFOX:-}" ] || return 0
    need firefox
    [ ! -x "$tools/envs/firefox/bin/FirefoxApp/firefox" ] || export FIREFOX=$tools/envs/firefox/bin/FirefoxApp/firefox
}

# python_environment FOLDER PIP_ARGUMENT...: a new virtual environment. The MCP client needs Python 3.11.
python_environment() {
    local folder=$1 python=python3
    shift
    if ! python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
        python=$tools/envs/python/bin/python
        [ -x "$python" ] || conda_install python "python>=3.11"
    fi
    "$python" -m venv --clear "$folder"
    "$folder/bin/pip" install --quiet --disable-pip-version-check "$@"
}

need_maturin() {
    have maturin && return
    python_environment "$tools/envs/maturin" "maturin>=1.9,<2"
    expose maturin maturin
}

# Zig links against an old glibc, for either architecture, with no container.
need_zig() {
    export CARGO_ZIGBUILD_PYTHON_PATH=$tools/envs/zig/bin/python
    "$CARGO_ZIGBUILD_PYTHON_PATH" -c 'import ziglang' 2>/dev/null || python_environment "$tools/envs/zig" ziglang
}
