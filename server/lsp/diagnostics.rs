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

/// By real path: each URI that has findings of that file, and a hash of them.
#[derive(Default)]
pub struct Published(FxHashMap<Arc<Path>, Vec<(Uri, u64)>>);

impl Server {
    /// Returns whether anything but the edited files could have changed.
    pub fn publish_affected(&self, state: &mut State) -> bool {
        let affected = state.workspace.take_affected();
        let mut files = state.workspace.files_of(&affected);
        let is_reshaped = !affected.targets.is_empty();
        if is_reshaped {
            files.extend(state.published.0.keys().cloned());
        }
        let mut files = Vec::from_iter(files);
        files.sort_by_key(|real| !state.workspace.disk.is_open(real));
        files.iter().for_each(|real| self.publish(state, real, false));
        is_reshaped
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
        let earlier = state.published.0.remove(real).unwrap_or_default();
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
        state.published.0.insert(real.clone(), addresses.into_iter().map(|(uri, _)| (uri, hash)).collect());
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
