//! The real programs that the tests run.

use std::path::{Path, PathBuf};

pub const NEWEST: &str = "0.177.4";

/// The oldest behaviour, the release that limited agent files, and the newest.
pub const RELEASES: [&str; 3] = ["0.146.0", "0.149.0", NEWEST];

/// The release that judges a random set-up.
pub fn release_for(seed: u64) -> &'static str {
    RELEASES[seed as usize % RELEASES.len()]
}

/// Where `tools/cross/windows` put it: Wine can't run the installer.
#[cfg(windows)]
pub fn codex(release: &str) -> PathBuf {
    let inside =
        format!("target/tools/codex/{release}-win32-x64/package/vendor/x86_64-pc-windows-msvc/bin/codex.exe");
    std::path::absolute(Path::new(env!("CARGO_MANIFEST_DIR")).join(inside)).unwrap()
}

#[cfg(unix)]
pub fn codex(release: &str) -> PathBuf {
    let installer = Path::new(env!("CARGO_MANIFEST_DIR")).join("tools/install-codex");
    let output = std::process::Command::new(installer).arg(release).output().unwrap();
    assert!(
        output.status.success(),
        "can't install Codex {release}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap().trim().into()
}
