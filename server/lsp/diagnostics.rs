//! Pushes findings to the editor, and only those that it doesn't have yet.

use std::hash::BuildHasher;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tower_lsp_server::gen_lsp_types::{
    Code, Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, Message,
    PublishDiagnosticsParams, Uri,
};

use super::convert::{Encoding, Ruler};
use super::state::{Server, State};
use crate::codex::disk::Place;
use crate::rules::{Finding, Severity};
use crate::workspace::Fixes;

/// So many files take about a quarter of a millisecond.
const FILES_AT_A_TIME: usize = 32;

#[derive(Default)]
pub struct Published {
    /// By real path: each URI that has findings of that file, and a hash of them.
    sent: FxHashMap<Arc<Path>, Vec<(Uri, u64)>>,
    /// The files whose findings may have changed since, open ones last.
    owed: Vec<Arc<Path>>,
}

impl State {
    /// Returns whether anything but the edited files could have changed.
    pub fn owe_affected(&mut self) -> bool {
        let affected = self.workspace.take_affected();
        let mut files = self.workspace.files_of(&affected);
        let is_reshaped = !affected.targets.is_empty();
        if is_reshaped {
            files.extend(self.published.sent.keys().cloned());
        }
        self.published.owed.extend(files);
        self.published.owed.sort_by_cached_key(|real| self.workspace.disk.is_open(real));
        is_reshaped
    }
}

impl Server {
    /// A few files at a time, so that a keystroke never waits for them all.
    pub async fn publish_owed(&self) {
        let publish_some = |state: &mut State| {
            let owed = &mut state.published.owed;
            let next = owed.split_off(owed.len().saturating_sub(FILES_AT_A_TIME));
            next.iter().rev().for_each(|real| self.publish(state, real, false));
            next.is_empty()
        };
        while self.with(publish_some).is_none_or(|is_done| !is_done) {
            tokio::task::yield_now().await;
        }
    }

    /// With `always`, an open document of Codex's gets an answer even where nothing changed.
    pub fn publish(&self, state: &mut State, real: &Arc<Path>, always: bool) {
        let is_open = state.workspace.disk.is_open(real);
        let mut findings = state.workspace.findings(real, Fixes::None);
        findings.retain(|finding| is_open || finding.severity <= Severity::Warning);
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
            return;
        }
        let diagnostics = self.diagnostics(&findings, state.abilities.encoding);
        let hash = rustc_hash::FxBuildHasher.hash_one(&diagnostics);
        for (uri, version) in &addresses {
            if always || !earlier.iter().any(|known| (&known.0, known.1) == (uri, hash)) {
                send(uri, *version, diagnostics.clone());
            }
        }
        state
            .published
            .sent
            .insert(real.clone(), addresses.into_iter().map(|(uri, _)| (uri, hash)).collect());
    }

    pub fn diagnostics(&self, findings: &[Finding], encoding: Encoding) -> Vec<Diagnostic> {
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
            related_information: (!finding.related.is_empty())
                .then(|| finding.related.iter().filter_map(related).collect()),
            code_description: None,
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
