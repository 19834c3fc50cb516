//! What Codex said, as the cache keeps it: files by their index in the inquiry, and no value from any file.

use serde::{Deserialize, Serialize};

use super::Inquiry;
use crate::codex::confirmation::{Complaint, Confirmation, DeployedHook, Outcome};
use crate::codex::disk::Disk;
use crate::secrets::Policy;
use crate::syntax::Span;
use crate::text::plain;

/// A placeholder in a remark's words for the value that the remark is about, which must not be cached.
pub(super) const OWN_VALUE: &str = "\u{fffc}";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Answer {
    pub(super) loads: bool,
    pub(super) remarks: Vec<Remark>,
    pub(super) hook_hashes: Vec<(usize, String, String)>,
    pub(super) deployed_hooks: Vec<DeployedHook>,
    /// An administrator's settings ruled out running `codex app-server`, so Codex has only loaded the configs.
    pub is_partial: bool,
    #[serde(skip)]
    pub(super) may_be_cached: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Remark {
    pub file: usize,
    pub span: Option<[usize; 2]>,
    pub words: String,
    pub outcome: Outcome,
}

impl Answer {
    pub fn to_confirmation(&self, inquiry: &Inquiry, disk: &dyn Disk) -> Confirmation {
        let file_at = |index: usize| {
            let input = inquiry.files.get(index)?;
            input.file.clone().or_else(|| disk.file(&input.path))
        };
        let complaint = |remark: &Remark| {
            let file = file_at(remark.file)?;
            let span = remark.span.map(|[start, end]| Span::new(start, end));
            let span = span.filter(|span| file.document.text.get(span.range()).is_some());
            let entry = span.and_then(|span| file.document.root.entry_at(span.start));
            let own = entry
                .and_then(|(path, entry)| Some(Policy::of(&file).masked(&path, entry.item.as_str()?, true)));
            let words = remark.words.replace(OWN_VALUE, &plain(&own.unwrap_or_default()));
            Some(Complaint { file, span, words, outcome: remark.outcome })
        };
        let mut unparsed = Vec::from_iter(self.remarks.iter().map(|remark| remark.file));
        unparsed.retain(|&index| inquiry.files.get(index).is_some_and(|input| input.file.is_none()));
        unparsed.dedup();
        let configs = inquiry.files[..inquiry.config_count].iter().filter_map(|input| input.file.clone());
        let hash = |(file, position, hash): &(usize, String, String)| {
            Some((file_at(*file)?, position.clone(), hash.clone()))
        };
        Confirmation {
            release: inquiry.release.clone(),
            digest: inquiry.digest,
            loaded: self.loads.then(|| configs.collect()),
            complaints: self.remarks.iter().filter_map(complaint).collect(),
            unparsed: unparsed.into_iter().filter_map(file_at).collect(),
            hook_hashes: self.hook_hashes.iter().filter_map(hash).collect(),
            deployed_hooks: self.deployed_hooks.clone(),
        }
    }
}
