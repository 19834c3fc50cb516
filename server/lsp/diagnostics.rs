//! Pushes findings to the editor, and only those that it doesn't have yet.

use std::hash::BuildHasher;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tower_lsp_server::gen_lsp_types::{
    Code, CodeDescription, Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, Message,
    PublishDiagnosticsParams, Uri,
};

use super::convert::{Encoding, Ruler};
use super::state::{Server, ServerState};
use crate::codex::disk::Place;
use crate::codex::layers::Target;
use crate::rules::{Finding, Severity};
use crate::workspace::Fixes;

#[derive(Default)]
pub struct Published {
    /// By real path: each URI that was sent the file's findings, and their hash. With no hash, they are sent again.
    sent: FxHashMap<Arc<Path>, Vec<(Uri, Option<u64>)>>,
    /// The counts of errors and warnings, for the files that have any.
    faults: FxHashMap<Arc<Path>, [usize; 2]>,
    /// Each set-up's files when it was last queued, so that a file that leaves it has its findings cleared.
    files: FxHashMap<Target, Vec<Arc<Path>>>,
    /// The files whose findings may have changed, open ones last.
    queue: Vec<Arc<Path>>,
}

impl Published {
    fn note_faults(&mut self, real: &Arc<Path>, findings: &[Finding]) {
        let count = |severity| findings.iter().filter(|finding| finding.severity == severity).count();
        match [Severity::Error, Severity::Warning].map(count) {
            [0, 0] => self.faults.remove(real),
            counts => self.faults.insert(real.clone(), counts),
        };
    }

    /// The errors and warnings of some files, each file counted once.
    pub fn count_faults<'a>(&self, reals: impl Iterator<Item = &'a Path>) -> [usize; 2] {
        let counts: FxHashMap<_, _> = reals.filter_map(|real| self.faults.get_key_value(real)).collect();
        counts.values().fold([0, 0], |sum, counts| [sum[0] + counts[0], sum[1] + counts[1]])
    }
}

/// Whether set-ups were loaded or unloaded since the last `queue_diagnostics`.
#[derive(Clone, Copy, Default)]
pub struct SetupChanges {
    pub any_loaded: bool,
    pub any_unloaded: bool,
}

impl ServerState {
    pub fn queue_diagnostics(&mut self) -> SetupChanges {
        let affected = self.workspace.take_affected();
        let mut queued = self.workspace.files_of(&affected);
        let (published, mut changes) = (&mut self.published, SetupChanges::default());
        for target in affected.targets {
            // A loaded set-up may be inactive and give no findings, but its files must still be watched.
            let is_loaded = self.workspace.is_loaded(&target);
            changes.any_loaded |= is_loaded;
            changes.any_unloaded |= !is_loaded;
            let earlier = match self.workspace.view(&target) {
                Some(view) => {
                    published.files.insert(target, view.files().map(|file| file.real.clone()).collect())
                }
                None => published.files.remove(&target),
            };
            queued.extend(earlier.into_iter().flatten().filter(|real| published.sent.contains_key(real)));
        }
        published.queue.extend(queued);
        published.queue.sort_by_cached_key(|real| self.workspace.disk.is_open(real));
        changes
    }
}

impl Server {
    /// Returns false if the queue was empty.
    pub fn publish_next(&self, state: &mut ServerState) -> bool {
        state.published.queue.pop().map(|real| self.publish(state, &real, false)).is_some()
    }

    /// Sends a file's findings if they have changed, or with `always` in any case. Returns false if they must wait for
    /// the file to be fully checked.
    pub fn publish(&self, state: &mut ServerState, real: &Arc<Path>, always: bool) -> bool {
        let is_open = state.workspace.disk.is_open(real);
        let mut findings = state.workspace.findings(real, Fixes::None);
        findings.retain(|finding| is_open || finding.severity <= Severity::Warning);
        if findings.first().is_some_and(|finding| state.projects.excludes(&finding.file.path)) {
            findings.clear();
        }
        // An early answer may name faults, but must never say that there are none.
        let has_fault = findings.iter().any(|finding| finding.severity <= Severity::Warning);
        if !has_fault && !state.workspace.is_fully_checked(real) {
            let sent = state.published.sent.get_mut(real).filter(|_| always);
            sent.into_iter().flatten().for_each(|(_, hash)| *hash = None);
            return false;
        }
        let addresses: Vec<(Uri, Option<i32>)> = match findings.first() {
            _ if is_open && state.workspace.contexts(real).is_empty() => Vec::new(),
            _ if is_open => self
                .documents
                .showing(real)
                .into_iter()
                .map(|document| (document.uri, Some(document.version)))
                .collect(),
            first => first.and_then(|finding| self.documents.address(&finding.file)).into_iter().collect(),
        };
        state.published.note_faults(real, &findings);
        let earlier = state.published.sent.remove(real).unwrap_or_default();
        let send = |uri: &Uri, version, diagnostics| {
            self.outbox.notify(
                "textDocument/publishDiagnostics",
                PublishDiagnosticsParams { uri: uri.clone(), version, diagnostics },
            );
        };
        for (uri, _) in earlier.iter().filter(|(uri, _)| addresses.iter().all(|(address, _)| address != uri))
        {
            send(uri, None, Vec::new());
        }
        if addresses.is_empty() {
            return true;
        }
        let diagnostics = self.diagnostics(state, &findings);
        let hash = Some(rustc_hash::FxBuildHasher.hash_one(&diagnostics));
        for (uri, version) in &addresses {
            if always || !earlier.iter().any(|known| (&known.0, known.1) == (uri, hash)) {
                send(uri, *version, diagnostics.clone());
            }
        }
        state
            .published
            .sent
            .insert(real.clone(), addresses.into_iter().map(|(uri, _)| (uri, hash)).collect());
        true
    }

    pub fn diagnostics(&self, state: &ServerState, findings: &[Finding]) -> Vec<Diagnostic> {
        let (abilities, encoding) = (state.abilities, state.abilities.encoding);
        let link = |finding: &Finding| state.rule_pages.link(&self.environment, finding.rule);
        let related = |(place, message): &(Place, String)| {
            Some(DiagnosticRelatedInformation {
                location: self.location(place, encoding)?,
                message: message.clone(),
            })
        };
        let diagnostic = |finding: &Finding| Diagnostic {
            range: Ruler::new(&finding.file, encoding).range(finding.span),
            severity: Some(match finding.severity {
                Severity::Error => DiagnosticSeverity::Error,
                Severity::Warning => DiagnosticSeverity::Warning,
                Severity::Info => DiagnosticSeverity::Information,
                Severity::Hint => DiagnosticSeverity::Hint,
            }),
            code: Some(Code::String(finding.rule.name.to_owned())),
            source: Some("codex-agents".to_owned()),
            message: Message::String(
                finding.notes.iter().fold(finding.message.clone(), |text, note| text + "\nnote: " + note),
            ),
            related_information: (abilities.shows_related_places && !finding.related.is_empty())
                .then(|| finding.related.iter().filter_map(related).collect()),
            code_description: abilities
                .links_rules
                .then(|| link(finding))
                .flatten()
                .map(|href| CodeDescription { href }),
            tags: None,
            data: None,
        };
        findings.iter().map(diagnostic).collect()
    }

    pub fn location(&self, place: &Place, encoding: Encoding) -> Option<Location> {
        let range = Ruler::new(&place.file, encoding).range(place.span);
        Some(Location { uri: self.documents.address(&place.file)?.0, range })
    }
}
