name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          # The public API is held against the last release's commit.
          fetch-depth: 0
          persist-credentials: false
      # ./dev fetches its other tools with it.
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - run: .ci/run

  site:
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the tag names the version
        run: grep --fixed-strings --line-regexp "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: ./dev build
      - uses: actions/upload-artifact@v4
        with:
          name: site
          path: |
            dist/slowstep.html
            dist/slowstep-site.zip
          if-no-files-found: error

  wheel:
    needs: site
    strategy:
      matrix:
        include:
          - { arch: x86_64, runner: ubuntu-24.04 }
          - { arch: aarch64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/download-artifact@v4
        with:
          name: site
          path: dist
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: PAGE=dist/slowstep.html ./dev wheel
      - name: Install and run it on glibc 2.17, without Rust
        env:
          IMAGE: quay.io/pypa/manylinux2014_${{ matrix.arch }}
        run: |
          docker run --rm --interactive --network none --volume "$PWD:/work:ro" "$IMAGE" bash -eu <<'EOF'
          oldest=$(ls -dv /opt/python/cp3* | head -n 1)
          "$oldest/bin/python" -m venv /tmp/env
          /tmp/env/bin/pip install --no-index /work/target/wheels/*.whl
          /tmp/env/bin/slowstep page --out - | cmp - /work/dist/slowstep.html
          /tmp/env/bin/python -c 'import slowstep, sys; assert slowstep.analyze(sys.argv[1]).findings[0].rule == "tensor-cores-unused"' \
            /work/tests/fixtures/measured/bert_fp32/slow.json.gz
          EOF
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.arch }}
          path: target/wheels/*.whl
          if-no-files-found: error

  release:
    needs: [test, wheel]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: release
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes release/*
