//! Copies an inquiry's files into a scratch folder, under their full paths, and starts Codex on the copies.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use super::Inquiry;
use crate::codex::kinds::CONFIG;
use crate::codex::layers::{DOT_CODEX, LayerKind};
use crate::host::locate::is_codex_itself;
use crate::host::scratch::{Scratch, scratch_path};
use crate::syntax::{Document, Table, dotted};

pub struct Copies<'a> {
    pub scratch: &'a Scratch,
    pub inquiry: &'a Inquiry,
}

impl<'a> Copies<'a> {
    pub fn write(scratch: &'a Scratch, inquiry: &'a Inquiry) -> Result<Copies<'a>> {
        let copies = Copies { scratch, inquiry };
        for file in &inquiry.files[inquiry.layers.len()..] {
            file.copy_at.iter().try_for_each(|path| copies.write_file(path, &file.text))?;
        }
        for folder in inquiry.trusted.iter().map(|folder| folder.join(DOT_CODEX)).chain([inquiry.cwd.clone()])
        {
            fs::create_dir_all(copies.copy_path(&folder))?;
        }
        // The search for a root must end inside the scratch folder, which may itself lie in a project.
        let (root, marker) = inquiry.root.clone().unwrap_or((inquiry.cwd.clone(), ".git".to_owned()));
        let others = inquiry.trusted.iter().filter(|folder| !inquiry.cwd.starts_with(folder));
        for root in others.chain([&root]) {
            let _ = copies.write_file(&root.join(&marker).join("HEAD"), "ref: refs/heads/main\n");
        }
        copies.write_configs(|_, config| config.clone())?;
        Ok(copies)
    }

    pub fn copy_path(&self, path: &Path) -> PathBuf {
        scratch_path(&self.scratch.home().join("files"), path)
    }

    fn write_file(&self, path: &Path, text: &str) -> Result<()> {
        self.scratch.write(self.copy_path(path), text)
    }

    /// Each layer that is copied, by its index, with its config.
    pub fn configs(&self) -> impl Iterator<Item = (usize, &'a Document)> + use<'a> {
        let copied = self.inquiry.files[..self.inquiry.layers.len()].iter().enumerate();
        copied.filter_map(|(index, input)| {
            Some((index, &input.copy_at.as_ref().and(input.file.as_ref())?.document))
        })
    }

    /// Writes each layer's config as `edit` changes it.
    /// Codex takes no `--profile` here, so a profile is merged into the user's config.
    pub fn write_configs(&self, edit: impl Fn(usize, &Table) -> Table) -> Result<()> {
        let trust = |folder: &PathBuf| {
            let key = dotted(&["projects", &self.copy_path(folder).to_string_lossy(), "trust_level"]);
            format!("{key} = 'trusted'\n")
        };
        let ours = self.inquiry.user_config_stub.clone()
            + &self.inquiry.trusted.iter().map(trust).collect::<String>();
        let mut user = Document::parse(ours).root;
        for (index, config) in self.configs() {
            match self.inquiry.layers[index] {
                LayerKind::User | LayerKind::Profile => user = user.merged(&edit(index, &config.root)),
                _ => {
                    let path = self.inquiry.files[index].copy_at.as_ref().context("a config is copied")?;
                    self.write_file(path, &edit(index, &config.root).to_toml())?;
                }
            }
        }
        self.write_file(&self.inquiry.codex_home.join(CONFIG), &user.to_toml())
    }

    pub fn command(&self) -> Command {
        let (mut command, inquiry) = (self.scratch.command(), self.inquiry);
        command.current_dir(self.copy_path(&inquiry.cwd));
        command.env("CODEX_HOME", self.copy_path(&inquiry.codex_home));
        // A config's `~` is the user's home.
        command.envs(inquiry.home.iter().flat_map(|home| [("HOME", home), ("USERPROFILE", home)]));
        // A wrapper script needs `PATH` to find its interpreter, but must run nothing from the project.
        let path = env::var_os("PATH").filter(|_| !is_codex_itself(&self.scratch.codex)).unwrap_or_default();
        let project =
            inquiry.root.as_ref().map(|(root, _)| root).filter(|root| Some(*root) != inquiry.home.as_ref());
        let is_safe =
            |folder: &PathBuf| folder.is_absolute() && project.is_none_or(|root| !folder.starts_with(root));
        let folders =
            env::split_paths(&path).filter(is_safe).chain([self.scratch.home().join("no-programs")]);
        command.env("PATH", env::join_paths(folders).unwrap_or_default());
        command
    }

    pub fn refusal(&self) -> Result<Option<String>> {
        self.scratch.refusal(self.command())
    }

    /// The index of each file that a message names, with the path as the message spells it.
    pub fn named_in(&self, message: &str) -> Vec<(usize, String)> {
        let shown = self.inquiry.files.iter().enumerate().flat_map(|(index, file)| {
            let paths =
                [file.copy_at.as_ref().map(|path| self.copy_path(path)), Some(file.path.to_path_buf())];
            let paths = paths.into_iter().flatten().map(|path| path.to_string_lossy().into_owned());
            paths.map(move |path| (index, path)).find(|(_, path)| message.contains(path))
        });
        shown.collect()
    }
}
