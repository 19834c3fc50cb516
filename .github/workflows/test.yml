name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  suite:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/rust
      - run: cargo test --locked --no-fail-fast

  everything:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/rust
      - uses: ./.github/actions/test-tools
      - run: .ci/run

  packages:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/rust
      - run: tools/try-packages
      - name: Write an agent for the action to check
        run: |
          mkdir -p sample/.codex/agents
          printf 'name = "a"\ndescription = "b"\ndeveloper_instructions = "c"\n' >sample/.codex/agents/a.toml
      - uses: ./.github/actions/check
        with:
          paths: sample
          deny-warnings: "true"
