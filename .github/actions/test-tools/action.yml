name: Test tools
description: Readies an Ubuntu runner for the tests that run real Codex and real editors.

runs:
  using: composite
  steps:
    - uses: mamba-org/setup-micromamba@v3
    - shell: bash
      run: sudo apt-get update && sudo apt-get install --yes tmux
    - name: Allow the private network namespace that Codex is run in
      shell: bash
      run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
