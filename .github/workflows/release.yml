# Builds every package as an artifact of the run, and publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc, suffix: .exe }
          - { os: windows-11-arm, target: aarch64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
      BINARY: target/${{ matrix.target }}/release/codex-agents-lsp${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/rust
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install the C compiler for a static binary
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install --yes musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - name: Binary and npm tarballs
        run: |
          rustup target add "$TARGET"
          node tools/packaging/npm/pack.mjs "$TARGET"
          "$BINARY" --version
          tar -czf "target/dist/codex-agents-lsp-$TARGET.tar.gz" README.md LICENSE-* \
            -C "$(dirname "$BINARY")" "$(basename "$BINARY")"
      - name: Wheel
        run: |
          python -m pip install 'maturin>=1.9,<2'
          if [ "$RUNNER_OS" = Linux ]; then
            # A static binary runs with either C library.
            set -- --compatibility manylinux_2_17 --compatibility musllinux_1_2
          fi
          tools/packaging/pack-wheel --target "$TARGET" "$@"
      - name: VS Code extension
        working-directory: editors/vscode
        run: |
          npm ci
          node package.mjs --server "../../$BINARY" --out "../../target/dist/codex-agents-lsp-$TARGET.vsix" \
            --images-url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/raw/$GITHUB_SHA/editors/vscode"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: target/dist
          if-no-files-found: error

  crate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/rust
      - run: cargo package --locked
      - uses: actions/upload-artifact@v7
        with:
          name: crate
          path: target/package/*.crate
          if-no-files-found: error
