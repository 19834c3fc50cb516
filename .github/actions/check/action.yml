name: Check Codex agents
description: Annotates what Codex refuses or ignores in a repository's agent files and configs.

inputs:
  paths:
    description: Projects, folders of agent files or single files, one a line.
    default: .
  codex-versions:
    description: The Codex releases to check for, separated by commas or spaces. By default, the newest known.
    default: ""
  confirm:
    description: With `true`, each of those releases is installed from npm, and has the last word.
    default: "true"
  upgrade-to:
    description: Report only what changes with this Codex release.
    default: ""
  since:
    description: Report only what is new since this git revision, which the checkout must have fetched.
    default: ""
  deny-warnings:
    description: With `true`, a warning fails the step too.
    default: "false"
  sarif-file:
    description: Also write the findings to this file, as SARIF.
    default: ""

runs:
  using: composite
  steps:
    - id: source
      name: Identify the checker's source
      shell: bash
      working-directory: ${{ github.action_path }}/../../..
      run: |
        hash=$(find Cargo.toml Cargo.lock server -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "hash=$hash" >>"$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/codex-agents-lsp
        key: codex-agents-lsp-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - name: Build the checker
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}/../../..
      run: |
        rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
        rustup toolchain install "$rust" --profile minimal --no-self-update
        cargo "+$rust" install --locked --force --path . --root "$RUNNER_TEMP/codex-agents-lsp"
    # Saved now, because a job that fails its check saves nothing at its end.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/codex-agents-lsp
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - name: Check
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        CODEX_VERSIONS: ${{ inputs.codex-versions }}
        CONFIRM: ${{ inputs.confirm }}
        CODEX_RELEASES: ${{ runner.temp }}/codex-releases
        UPGRADE_TO: ${{ inputs.upgrade-to }}
        SINCE: ${{ inputs.since }}
        DENY_WARNINGS: ${{ inputs.deny-warnings }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: bash "$GITHUB_ACTION_PATH/check" "$RUNNER_TEMP/codex-agents-lsp/bin/codex-agents-lsp"
