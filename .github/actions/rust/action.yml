name: Rust
description: Makes the release of Rust that Cargo.toml names the default.

runs:
  using: composite
  steps:
    - shell: bash
      run: |
        rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
        rustup toolchain install "$rust" --profile minimal --component clippy,rustfmt --no-self-update
        rustup default "$rust"
