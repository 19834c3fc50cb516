//! A file's findings, gathered from every set-up and release that has the file.

use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Workspace;
use crate::analysis::Context;
use crate::codex::disk::File;
use crate::codex::layers::Target;
use crate::codex::recorded;
use crate::rules::{self, Finding, Severity, WantsFixes};
use crate::syntax::Span;

/// Which fixes to work out along with the findings.
#[derive(Clone, Copy)]
pub enum Fixes {
    None,
    /// For a menu at this place, which also has the fixes that change every file.
    At(Span),
}

impl Workspace {
    /// A file in each set-up that reads it. Hovers use the first.
    pub fn contexts(&self, real: &Path) -> Vec<Context<'_>> {
        let near = self.views.reading(real.parent()).into_iter().map(|index| &self.views[index]);
        let mut contexts: Vec<_> =
            near.filter(|view| view.is_active()).flat_map(|view| view.contexts(&self.disk, real)).collect();
        // The set-up whose highest layer holds the file comes first.
        contexts.sort_by_key(|cx| cx.setup.layers.len());
        contexts
    }

    /// Every file that has findings to give, once each.
    pub fn files(&self) -> Vec<Arc<File>> {
        once_each(self.views().flat_map(|view| view.files())).cloned().collect()
    }

    /// A file's findings, sorted, and cut to the most that a file shows.
    pub fn findings(&self, real: &Path, fixes: Fixes) -> Vec<Finding> {
        let counts: [Cell<usize>; Severity::ALL.len()] = Default::default();
        let wanted = |finding: &Finding| {
            let is_asked_for = match fixes {
                Fixes::None => false,
                Fixes::At(place) => place.touches(finding.span),
            };
            let count = &counts[finding.severity as usize];
            is_asked_for && count.replace(count.get() + 1) < rules::MOST_FINDINGS
        };
        let mut findings = self.gather(real, &wanted, matches!(fixes, Fixes::At(_)));
        rules::finish(&mut findings);
        findings
    }

    /// All of a file's findings, in the order of the rules. Their fixes have had no trial: `apply` gives them one.
    pub fn findings_with(&self, real: &Path, wanted: WantsFixes) -> Vec<Finding> {
        self.gather(real, wanted, false)
    }

    fn gather(&self, real: &Path, wanted: WantsFixes, offers_bulk: bool) -> Vec<Finding> {
        let contexts = self.contexts(real);
        let mut findings: Vec<Finding> = Vec::new();
        let mut earlier: FxHashMap<_, usize> = FxHashMap::default();
        for (index, cx) in contexts.iter().enumerate() {
            let known = findings.len();
            let is_elsewhere = index > 0 && cx.setup.target != contexts[0].setup.target;
            let known_place =
                |found: &Finding| earlier.get(&(found.rule.name, found.span, found.severity)).copied();
            let is_wanted = |finding: &Finding| known_place(finding).is_none() && wanted(finding);
            for mut finding in rules::check(&Context { offers_bulk, ..*cx }, &is_wanted) {
                let place = known_place(&finding).unwrap_or_else(|| {
                    finding.notes.extend(is_elsewhere.then(|| only_from(cx)).flatten());
                    findings.push(finding);
                    findings.len() - 1
                });
                if cx.on_each_release.len() > 1 {
                    findings[place].releases.push(cx.release().clone());
                }
            }
            if index + 1 < contexts.len() {
                let added = findings.iter().enumerate().skip(known);
                earlier
                    .extend(added.map(|(place, finding)| {
                        ((finding.rule.name, finding.span, finding.severity), place)
                    }));
            }
        }
        for finding in findings.iter_mut().filter(|finding| !finding.releases.is_empty()) {
            finding.releases.sort();
            finding.releases.dedup();
            finding.message += &format!(" (on Codex {})", recorded::in_words(&finding.releases));
        }
        findings
    }
}

pub(super) fn once_each<'a>(
    files: impl Iterator<Item = &'a Arc<File>>,
) -> impl Iterator<Item = &'a Arc<File>> {
    let mut seen = FxHashSet::default();
    files.filter(move |file| seen.insert(file.real.as_os_str()))
}

fn only_from(cx: &Context) -> Option<String> {
    let Target::Folder(folder) = &cx.setup.target else { return None };
    Some(format!("this holds when Codex starts in {}", crate::text::code(&folder.to_string_lossy())))
}
