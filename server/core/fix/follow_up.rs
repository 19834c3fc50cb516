//! Mending a line may uncover its next fault, as with `effort = hgih`. The fixes of both are then one fix.

use super::batch;
use crate::core::compare::findings::{Renames, difference};
use crate::fixes::{FileEdits, Fix};
use crate::rules::{self, Finding, Severity};
use crate::syntax;
use crate::workspace::Workspace;

/// Enough for quotes, then a key's name, then its value.
const MOST_FOLLOW_UPS: usize = 2;

/// The fix with the first fix of each error that it brings to its own file.
pub fn followed_up(workspace: &mut Workspace, fix: &Fix) -> Option<Fix> {
    let [FileEdits { file, .. }] = &fix.changes[..] else { return None };
    let errors = |workspace: &Workspace, with_fixes: bool| -> Vec<Finding> {
        let is_error = |finding: &Finding| finding.severity == Severity::Error;
        let contexts = workspace.contexts(&file.real).into_iter();
        let found =
            contexts.flat_map(|cx| rules::check_unsilenced(&cx, &|finding| with_fixes && is_error(finding)));
        found.filter(is_error).collect()
    };
    let (known, renames) = (errors(workspace, false), Renames::default());
    let mut overlays = vec![workspace.overlay(batch::new_texts(&batch::by_file([fix]))?)];
    let (mut whole, mut text) = (fix.clone(), None);
    for _ in 0..MOST_FOLLOW_UPS {
        let found = errors(workspace, true);
        let is_local = |next: &&Fix| next.changes.iter().all(|change| change.file.real == file.real);
        let new = difference(&known, &found, &renames).new;
        let Some(next) = new.first().and_then(|error| error.fixes.iter().find(is_local)) else { break };
        let Some(texts) = batch::new_texts(&batch::by_file([next])) else { break };
        let (first, rest) = next.title.split_at(next.title.ceil_char_boundary(1));
        whole.title += &format!(", then {}{rest}", first.to_lowercase());
        (whole.safety, text) = (whole.safety.max(next.safety), texts.first().map(|(_, text)| text.clone()));
        overlays.push(workspace.overlay(texts));
    }
    overlays.into_iter().rev().for_each(|overlay| workspace.revert(overlay));
    whole.changes[0].edits = syntax::difference(&file.document.text, &text?);
    Some(whole)
}
