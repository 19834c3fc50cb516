//! Tells a `.codex` that is kept to become someone's Codex home from a project's own.

use std::path::Path;

use super::disk::{Disk, Kind};
use super::layers::{CONFIG, Target};

/// Tables and keys that Codex ignores in a project, or writes only to its home.
const PERSONAL_KEYS: [&str; 8] =
    ["projects", "notify", "model_provider", "model_providers", "profiles", "otel", "notice", "tui"];

/// What else a copy of a home folder holds.
const HOME_FILES: [&str; 6] = [".bashrc", ".zshrc", ".zshenv", ".gitconfig", ".vimrc", ".tmux.conf"];

/// The set-up that a `.codex` belongs to. It is not the user's real Codex home.
pub fn target_of(disk: &dyn Disk, dot_codex: &Path) -> Target {
    let holder = disk.real(dot_codex.parent().unwrap_or(dot_codex));
    match is_home(disk, dot_codex, &holder) {
        true => {
            Target::Home { folder: holder.join(dot_codex.file_name().unwrap_or_default()), profile: None }
        }
        false => Target::Folder(holder.to_path_buf()),
    }
}

fn is_home(disk: &dyn Disk, dot_codex: &Path, holder: &Path) -> bool {
    let name = |folder: &Path| folder.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let has = |folder: &Path, entry: &str| disk.node(&folder.join(entry)).kind != Kind::Missing;
    // As GNU Stow wants it: a package with nothing but dotfiles.
    if name(holder) == "codex" && disk.list(holder).iter().all(|(path, _)| name(path).starts_with('.')) {
        return !has(holder, ".git");
    }
    let Some(config) = disk.toml(&dot_codex.join(CONFIG)) else { return false };
    let root = &config.document.root;
    if PERSONAL_KEYS.iter().all(|key| root.get(key).is_none()) {
        return false;
    }
    let repository = holder.ancestors().find(|step| has(step, ".git")).unwrap_or(holder);
    let mut inside = holder.ancestors().take_while(|step| step.starts_with(repository));
    let is_in_dotfiles = inside.any(|step| name(step).contains("dotfiles"));
    // A project that tries to trust itself has one entry.
    let trusted = root.table(&["projects"]).map_or(0, |projects| projects.entries.len());
    let is_home_below_root =
        holder != repository && (trusted > 1 || ["codex", "home"].contains(&&*name(holder)));
    is_in_dotfiles || is_home_below_root || HOME_FILES.iter().any(|file| has(holder, file))
}
