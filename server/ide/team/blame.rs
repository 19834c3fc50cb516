//! Which finding to blame for each agent's state.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Subject;
use crate::codex::disk::Disk;
use crate::codex::roster::Definition;
use crate::rules::{self, Finding, Severity};
use crate::workspace::View;

/// The worst error or warning of each agent file, of each `[agents.NAME]` table, and of the rest of the configs.
#[derive(Default)]
pub struct Blame<'a> {
    of_agents: FxHashMap<(&'a Path, Option<&'a str>), Finding>,
    pub of_configs: Option<Finding>,
    pub of_strays: Vec<Finding>,
}

impl<'a> Blame<'a> {
    pub fn of(view: &'a View, disk: &'a dyn Disk) -> Blame<'a> {
        let mut blame = Blame::default();
        let mut seen = FxHashSet::default();
        for file in view.files().filter(|file| seen.insert(&*file.real)) {
            for cx in view.contexts(disk, &file.real) {
                let mut found = rules::check(&cx, &|_| false);
                // The list has one notice for the whole project instead.
                found.retain(|found| {
                    found.severity <= Severity::Warning && found.rule.name != "project-not-trusted"
                });
                found.into_iter().for_each(|finding| blame.add(cx.subject, finding));
            }
        }
        blame
    }

    fn add(&mut self, subject: Subject<'a>, finding: Finding) {
        let file = subject.file();
        let root = &file.document.root;
        let table = match subject {
            Subject::Stray(_) => {
                let is_new = self.of_strays.last().is_none_or(|last| last.file.real != file.real);
                return self.of_strays.extend(is_new.then_some(finding));
            }
            Subject::Agent(..) => None,
            Subject::Config(_)
                if let Some((path, _)) = root.entry_at(finding.span.start)
                    && let ["agents", name, ..] = path[..]
                    && root.table(&["agents", name]).is_some() =>
            {
                Some(name)
            }
            _ => return keep_worse(self.of_configs.get_or_insert_with(|| finding.clone()), finding),
        };
        keep_worse(self.of_agents.entry((&file.real, table)).or_insert_with(|| finding.clone()), finding);
    }

    pub fn of_agent(&self, definition: &'a Definition) -> Option<&Finding> {
        let in_file = definition.file.iter().map(|agent| (&*agent.file.real, None));
        let in_table =
            definition.declaration.iter().map(|table| (&*table.config.real, Some(table.entry.key.as_str())));
        in_file
            .chain(in_table)
            .filter_map(|key| self.of_agents.get(&key))
            .min_by_key(|finding| finding.severity)
    }

    /// An error in a config, to explain a failure that is not the agent's own.
    pub fn error_in_configs(&self) -> Option<&Finding> {
        let in_tables = self.of_agents.iter().filter(|(key, _)| key.1.is_some()).map(|(_, finding)| finding);
        self.of_configs.iter().chain(in_tables).find(|finding| finding.severity == Severity::Error)
    }
}

fn keep_worse(kept: &mut Finding, other: Finding) {
    if other.severity < kept.severity {
        *kept = other;
    }
}
