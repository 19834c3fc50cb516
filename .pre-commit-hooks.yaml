- id: codex-agents-lsp
  name: Check Codex agents
  description: Builds codex-agents-lsp with Cargo, and checks Codex's agent files and configs.
  language: script
  entry: tools/packaging/pre-commit-hook check --no-user-config --ignore-unknown
  files: &files (^|/)(\.|dot-|\w*dot_)?codex/(.*\.toml|\w*hooks\.json)$
  # A link is not a `file` to pre-commit, and a linked agent is one of the faults.
  types: []
  # One run sees all the files, so it reports a finding once.
  require_serial: true

- id: codex-agents-lsp-installed
  name: Check Codex agents
  description: Checks Codex's agent files and configs with the codex-agents-lsp on the PATH.
  language: system
  entry: codex-agents-lsp check --no-user-config --ignore-unknown
  files: *files
  types: []
  require_serial: true
