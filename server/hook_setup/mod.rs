//! Installs and uninstalls this program's hook, and says whether Codex will run it.

mod edits;
mod status;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
pub use status::{HookStatus, record_failure, status};

use crate::apply::{FixedFile, write};
use crate::codex::Setup;
use crate::codex::disk::{Disk, File};
use crate::codex::hooks::HooksFile;
use crate::codex::kinds::HOOKS_JSON;
use crate::codex::layers::{DOT_CODEX, LayerKind};
use crate::host::paths;
use crate::syntax::{Document, Language};

/// What the user must do after `install`. We never do it for them.
pub const TRUST_STEP: &str =
    "Codex runs it once you have trusted it: start Codex, and review it in `/hooks`.";

/// Whose hooks to change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    User,
    Project,
}

/// The files to write. If empty, there is nothing to do.
pub struct Plan {
    pub files: Vec<FixedFile>,
}

/// `setup` should be loaded as if its project were trusted. `program` is a copy of this one, for the user's hook.
pub fn install(disk: &dyn Disk, setup: &Setup, owner: Owner, program: Option<PathBuf>) -> Result<Plan> {
    let folder = folder_of(setup, owner)?;
    let sources = sources_in(setup, &folder);
    if let Some(file) = unreadable_hooks(setup, owner) {
        let file = paths::shown(&file.path);
        bail!(
            "Codex can't read the hooks in {file}, so nothing was changed: `codex-agents-lsp check` says why"
        );
    }
    // Codex warns if a folder has hooks in both `config.toml` and `hooks.json`, so use the file that has some.
    let holder = sources.iter().find(|source| has_own_hook(source));
    let holder = holder
        .or_else(|| sources.iter().find(|source| source.groups().next().is_some()))
        .or(sources.iter().find(|source| is_json(&source.file)));
    let file = holder.map_or_else(|| disk.blank(&folder.join(HOOKS_JSON)), |source| source.file.clone());
    let result = edits::with_hook(&file.document, holder.copied(), &edits::handler(owner, program)?);
    let result = result.with_context(|| {
        format!("the hooks in {} are in a form that can't be added to", paths::shown(&file.path))
    })?;
    Ok(Plan { files: changed(&file, result).into_iter().collect() })
}

pub fn uninstall(setup: &Setup, owner: Owner) -> Result<Plan> {
    let sources = sources_in(setup, &folder_of(setup, owner)?);
    let mut files = Vec::new();
    for source in sources.into_iter().filter(|source| has_own_hook(source) || !source.file.is_fully_read()) {
        let result = edits::without_hook(source).with_context(|| {
            format!(
                "the hook can't be taken out of {} safely: remove it by hand",
                paths::shown(&source.file.path)
            )
        })?;
        // An emptied `hooks.json` that is a link, as into dotfiles, is not removed, so it must stay valid JSON.
        let is_kept = result.text.is_empty() && is_json(&source.file) && source.file.path.is_symlink();
        files.extend(changed(&source.file, if is_kept { Language::Json.parse("{}\n") } else { result }));
    }
    Ok(Plan { files })
}

impl Plan {
    /// A `hooks.json` that had only our hook is removed, and so is a `.codex` that had only that file.
    pub fn write(&self) -> Result<()> {
        write::files(&self.files)?;
        for emptied in
            self.files.iter().filter(|file| is_json(&file.result) && file.result.document.text.is_empty())
        {
            let path = &emptied.original.real;
            fs::remove_file(path).with_context(|| format!("can't remove {}", paths::shown(path)))?;
            // This fails unless the folder is empty.
            let _ = path.parent().filter(|folder| folder.ends_with(DOT_CODEX)).map(fs::remove_dir);
        }
        Ok(())
    }
}

fn has_own_hook(source: &HooksFile) -> bool {
    source.hooks().any(|hook| hook.own_program().is_some())
}

/// Whether a program's absolute path doesn't exist. A bare name passes, since Codex's `PATH` may have it.
fn is_missing(program: &str) -> bool {
    Path::new(program).is_absolute() && !Path::new(program).exists()
}

fn is_json(file: &File) -> bool {
    file.document.language == Language::Json
}

fn folder_of(setup: &Setup, owner: Owner) -> Result<PathBuf> {
    let user =
        setup.layers.iter().find(|layer| layer.kind == LayerKind::User).map(|layer| layer.folder.clone());
    if owner == Owner::User {
        return user.context("there is no Codex home");
    }
    let folder = setup.root.as_ref().context("this is not in a project")?.join(DOT_CODEX);
    ensure!(Some(&folder) != user.as_ref(), "this folder's `.codex` is your Codex home, and no project's");
    Ok(folder)
}

fn sources_in<'a>(setup: &'a Setup, folder: &Path) -> Vec<&'a HooksFile> {
    let is_there = |source: &&HooksFile| {
        let layer = &setup.layers[source.layer];
        layer.folder == folder && matches!(layer.kind, LayerKind::User | LayerKind::Project)
    };
    setup.hook_files.all().filter(is_there).collect()
}

/// A file of the owner's hooks that must be mended before ours can be added.
pub fn unreadable_hooks(setup: &Setup, owner: Owner) -> Option<&Arc<File>> {
    let mut sources = sources_in(setup, &folder_of(setup, owner).ok()?).into_iter();
    sources.find(|source| !source.is_readable() || !source.file.is_fully_read()).map(|source| &source.file)
}

fn changed(original: &Arc<File>, document: Document) -> Option<FixedFile> {
    (document.text != original.document.text).then(|| {
        let (path, real) = (original.path.clone(), original.real.clone());
        let result = Arc::new(File { path, real, document, unreadable: None, is_open: original.is_open });
        FixedFile { original: original.clone(), result, titles: Vec::new(), source: None }
    })
}
