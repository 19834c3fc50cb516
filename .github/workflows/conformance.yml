name: Newest Codex

on:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:
    inputs:
      release:
        description: A Codex release, or an npm tag such as alpha
        default: latest

permissions:
  contents: read

jobs:
  conformance:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/rust
      - uses: ./.github/actions/test-tools
      - name: Hold every case to that Codex
        env:
          RELEASE: ${{ inputs.release || 'latest' }}
        run: |
          release=$(npm view "@openai/codex@$RELEASE" version)
          cargo run --locked --example conformance -- compare "$release"
