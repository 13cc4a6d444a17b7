#!/usr/bin/env bash
# Installs the command line outside the checkout, from git and from the packaged crate, and runs the main job.
# Git supplies what is committed. `./dev test install` makes the package first.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cd "$root"
cargo run --quiet --package slowstep-simulator -- sample late-rank --out "$scratch/profile"
tar -xzf "${CARGO_TARGET_DIR:-target}"/package/slowstep-*.crate -C "$scratch"

cd "$scratch"
# None of the page's tools may be needed.
PATH=${PATH//"$root/.tools/bin:"/}
export CARGO_TARGET_DIR=$scratch/target

installs() {
    local prefix=$scratch/$1
    shift
    cargo install --locked --debug --root "$prefix" "$@"
    "$prefix/bin/slowstep" analyze profile --format json >report.json
    node -e 'require("assert").equal(require("./report.json").findings[0].rule, "data-loading")'
}

installs from-git --git "file://$root" --rev "$(git -C "$root" rev-parse HEAD)" slowstep
installs from-package --path slowstep-*/
