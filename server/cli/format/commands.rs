//! The commands that apply the fixes which a check shows.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::cli::terminal;
use crate::fixes::{Fix, Safety};
use crate::rules::{Finding, Severity};
use crate::scope::{Bounds, CheckScope};
use crate::workspace::Workspace;

pub struct FixCommands {
    flags: Vec<String>,
    /// The check's paths, as they were typed.
    paths: Vec<PathBuf>,
    /// Where a command with those paths writes.
    given: Bounds,
    /// The other layers that a command may name, such as the user's Codex home.
    layers: Vec<PathBuf>,
    /// Where a command writes if it also names every one of `layers`.
    pub reach: Bounds,
    home: Option<PathBuf>,
}

/// A command, and what it does.
pub struct FixCommand {
    pub line: String,
    pub effect: &'static str,
}

impl FixCommands {
    pub fn new(
        workspace: &Workspace,
        scope: &CheckScope,
        flags: Vec<String>,
        paths: &[PathBuf],
    ) -> FixCommands {
        let layers =
            workspace.views().flat_map(|view| &view.setup_if_trusted().layers).filter(|it| it.is_editable());
        let is_beyond = |folder: &&PathBuf| {
            Some(*folder) == workspace.inputs().machine.codex_home.as_ref()
                || !scope.paths.iter().any(|given| folder.starts_with(given))
        };
        let layers = BTreeSet::from_iter(layers.map(|layer| &layer.folder).filter(is_beyond));
        let layers = Vec::from_iter(layers.into_iter().cloned());
        FixCommands {
            flags,
            paths: paths.to_vec(),
            given: scope.bounds(workspace),
            reach: scope.bounds_with(workspace, &layers),
            layers,
            home: workspace.inputs().machine.home.clone(),
        }
    }

    /// The commands that apply the best fixes of errors and warnings: safe, unsafe, and then removals and moves.
    pub fn for_faults<'a>(
        &self,
        best: impl Iterator<Item = (&'a Finding, &'a Fix)> + Clone,
    ) -> Vec<FixCommand> {
        let best = best.filter(|(finding, _)| finding.severity <= Severity::Warning);
        let graded = |safety| best.clone().map(|(_, fix)| fix).filter(move |fix| fix.safety == safety);
        let selectable = best.clone().filter(|(_, fix)| fix.is_selectable);
        let rules =
            Vec::from_iter(BTreeSet::from_iter(selectable.clone().map(|(finding, _)| finding.rule.name)));
        let commands = [
            (self.line("--fix", graded(Safety::Safe)), "applies the safe fixes"),
            (
                self.line("--fix --unsafe-fixes", graded(Safety::Unsafe)),
                "applies the safe and the unsafe fixes",
            ),
            (
                self.for_rules(&rules.join(","), selectable.map(|(_, fix)| fix)),
                "makes the removals and moves",
            ),
        ];
        commands.into_iter().filter_map(|(line, effect)| Some(FixCommand { line: line?, effect })).collect()
    }

    pub fn for_rules<'a>(&self, rules: &str, fixes: impl Iterator<Item = &'a Fix>) -> Option<String> {
        self.line(&format!("--select {rules} --fix --unsafe-fixes"), fixes)
    }

    /// A `check` command line with `flags` and the paths that the fixes need. `None` where there are no fixes.
    fn line<'a>(&self, flags: &str, fixes: impl Iterator<Item = &'a Fix>) -> Option<String> {
        let (mut needed, mut is_any_inside) = (BTreeSet::new(), false);
        for file in fixes.flat_map(|fix| &fix.changes).map(|change| &change.file) {
            match self.layers.iter().rfind(|layer| file.path.starts_with(layer)) {
                Some(layer) if !self.given.contains(file) => _ = needed.insert(layer),
                _ => is_any_inside = true,
            }
        }
        let here = (is_any_inside && self.paths.is_empty() && !needed.is_empty()).then_some(".".to_owned());
        let typed = self.paths.iter().filter(|_| is_any_inside).map(|path| quoted(&path.to_string_lossy()));
        let paths = typed.chain(here).chain(needed.iter().map(|layer| self.as_typed(layer)));
        let words = [env!("CARGO_PKG_NAME"), "check", flags].map(str::to_owned).into_iter();
        let words = words.chain(self.flags.iter().map(|flag| quoted(flag))).chain(paths);
        (is_any_inside || !needed.is_empty()).then(|| Vec::from_iter(words).join(" "))
    }

    /// A path relative to the current folder, or else to `~`.
    pub fn short(&self, path: &Path) -> String {
        Some(terminal::path(path))
            .filter(|shown| Path::new(shown).is_relative())
            .unwrap_or_else(|| self.as_typed(path))
    }

    fn as_typed(&self, path: &Path) -> String {
        match self.home.as_ref().filter(|_| cfg!(unix)).and_then(|home| path.strip_prefix(home).ok()) {
            Some(rest) => format!("~/{}", quoted(&rest.to_string_lossy())),
            None => quoted(&terminal::path(path)),
        }
    }
}

fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.to_owned(), Into::into)
}
