//! Warnings about files that could not be read in full. `check` gives these as findings instead.

use anyhow::{Result, bail};

use crate::analysis::Subject;
use crate::codex::discovery::{MOST_AGENTS, StrayKind};
use crate::codex::disk::{MOST_BYTES, Place, Unreadable};
use crate::settings::SettingsFile;
use crate::workspace::View;

/// Fails if a config is over the size limit, since any answer about the set-up would be a guess.
pub fn require_configs(view: &View) -> Result<()> {
    let setup = view.setup();
    match setup.config.parts.iter().find(|part| part.file.unreadable == Some(Unreadable::TooLarge)) {
        Some(part) => {
            bail!("can't read {}: it is over {} MiB", setup.show(&part.file.path), MOST_BYTES >> 20)
        }
        None => Ok(()),
    }
}

/// A sentence, with no capital and no full stop, for each file that was not read in full.
pub fn of(view: &View) -> Vec<String> {
    let setup = view.setup();
    let past_limit = Subject::all(setup).filter_map(|subject| {
        let reason = match subject {
            Subject::Stray(stray) if stray.kind == StrayKind::TooMany => {
                format!("holds over {MOST_AGENTS} files")
            }
            _ if subject.file().unreadable == Some(Unreadable::TooLarge) => {
                format!("is over {} MiB", MOST_BYTES >> 20)
            }
            _ => return None,
        };
        Some(format!("{} {reason}, so what it sets is left out", setup.show(&subject.file().path)))
    });
    let skipped = |SettingsFile { file, faults, .. }: &SettingsFile| match faults.first() {
        Some(fault) => {
            Some(format!("{}: {}", setup.show_place(&Place::new(file, fault.span)), fault.message))
        }
        None => (file.unreadable.is_some() || file.is_malformed()).then(|| {
            format!("{} can't be read in full, so its prices may be left out", setup.show(&file.path))
        }),
    };
    past_limit.chain(view.settings.files.iter().filter_map(skipped)).collect()
}
