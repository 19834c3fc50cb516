//! The real programs that the tests run.

use std::path::{Path, PathBuf};
use std::process::Command;

/// The oldest behaviour, the release that limited agent files, and the newest.
pub const RELEASES: [&str; 3] = ["0.146.0", "0.149.0", "0.177.4"];

/// The release that judges a random set-up.
pub fn release_for(seed: u64) -> &'static str {
    RELEASES[seed as usize % RELEASES.len()]
}

pub fn codex(release: &str) -> PathBuf {
    let installer = Path::new(env!("CARGO_MANIFEST_DIR")).join("tools/install-codex");
    let output = Command::new(installer).arg(release).output().unwrap();
    assert!(
        output.status.success(),
        "can't install Codex {release}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap().trim().into()
}
