//! Asks a Codex newer than the key table about keys, in a scratch home.

use std::path::Path;

use crate::codex::keys::{Learned, Question};

/// Adds the answers, and that Codex's features, to what is learned. On an error it is left as it was.
pub fn learn(_codex: &Path, _questions: &[Question], _learned: &mut Learned) -> anyhow::Result<()> {
    anyhow::bail!("asking is not built")
}
