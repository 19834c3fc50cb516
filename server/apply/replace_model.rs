//! `--replace-model`: replaces one model with another in every file.

use std::sync::Arc;

use anyhow::{Context as _, Result, bail};

use super::{Bounds, Fixer, Rejection, batch};
use crate::analysis::{Context, FileKind};
use crate::codex::Model;
use crate::codex::disk::File;
use crate::fixes::{Fix, swap};
use crate::host::paths;
use crate::text::{code, nearest};

impl Fixer<'_> {
    /// Makes all the swaps that are within bounds, or none.
    pub fn replace_model(
        &mut self,
        files: &[Arc<File>],
        old: &str,
        new: &str,
        bounds: &Bounds,
    ) -> Result<()> {
        let notes_before = self.notes.len();
        let mut swaps = self.swaps(files, FileKind::Config, (old, new), bounds)?;
        // An agent's effort must suit what it will inherit once the configs have changed.
        let overlay = self.workspace.overlay(batch::new_texts(&batch::by_file(&swaps)).unwrap_or_default());
        let in_agents = self.swaps(files, FileKind::Agent, (old, new), bounds);
        self.workspace.revert(overlay);
        swaps.extend(in_agents?);
        if swaps.is_empty() && self.notes.len() == notes_before {
            self.notes.push(format!("no file names {}", code(old)));
        }
        self.apply_together(&swaps)
            .with_context(|| format!("nothing was changed: {} can't replace {}", code(new), code(old)))
    }

    fn swaps(
        &mut self,
        files: &[Arc<File>],
        kind: FileKind,
        (old, new): (&str, &str),
        bounds: &Bounds,
    ) -> Result<Vec<Fix>> {
        let mut swaps = Vec::new();
        for file in files.iter().filter(|_| old != new) {
            let first = self.workspace.contexts(&file.real).into_iter().next();
            let Some(cx) = first.filter(|cx| cx.subject.kind() == kind) else { continue };
            for site in cx.model_sites().filter(|site| site.name == old) {
                let fix = swap::swap(&cx, site, &model_named(&cx, new)?);
                match bounds.outside(&fix) {
                    Some(file) => self.notes.push(bounds.refusal(file)),
                    None if file.is_malformed() => {
                        let path = paths::shown(&file.path);
                        self.notes.push(format!("{path} is not changed: {}", Rejection::SyntaxError));
                    }
                    None => swaps.push(fix),
                }
            }
        }
        Ok(swaps)
    }
}

/// Looks up a model that the user typed. An unknown name is an error only where the provider is OpenAI.
pub fn model_named(cx: &Context, name: &str) -> Result<Model> {
    let slugs = cx.catalog().models.iter().map(|model| &*model.slug);
    match (cx.catalog().get(name), nearest(name, slugs)) {
        (Some(model), _) => Ok(model.clone()),
        (None, _) if !cx.uses_openai() || cx.catalog().lookup(name).is_some() => {
            Ok(Model { slug: name.to_owned(), ..Model::default() })
        }
        (None, Some(meant)) => {
            bail!("{} is not in Codex's catalog: did you mean {}?", code(name), code(meant))
        }
        (None, None) => {
            bail!("{} is not in Codex's catalog: `codex-agents-lsp models` lists those that are", code(name))
        }
    }
}
