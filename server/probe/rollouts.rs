//! Reads the settings that only a thread's rollout shows, while Codex is still writing it.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

#[derive(Debug, Default)]
pub(super) struct Progress {
    /// The last `turn_context`: a fork's earlier ones are its parent's.
    pub context: Value,
    pub finished: bool,
}

pub(super) fn progress(codex_home: &Path, thread: &str) -> Progress {
    let mut progress = Progress::default();
    let text = find(codex_home, thread).and_then(|path| fs::read(path).ok()).unwrap_or_default();
    for line in String::from_utf8_lossy(&text).lines() {
        if line.contains(r#""turn_context""#) || line.contains(r#""task_complete""#) {
            let mut record: Value = serde_json::from_str(line).unwrap_or_default();
            progress.finished |= record["payload"]["type"] == "task_complete";
            if record["type"] == "turn_context" {
                progress.context = record["payload"].take();
            }
        }
    }
    progress
}

fn find(codex_home: &Path, thread: &str) -> Option<PathBuf> {
    let files = ignore::WalkBuilder::new(codex_home.join("sessions")).standard_filters(false).build();
    let mut files = files.flatten().map(ignore::DirEntry::into_path);
    files.find(|path| path.file_name().is_some_and(|name| name.to_string_lossy().contains(thread)))
}
