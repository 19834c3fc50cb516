//! Lays other text over some files, in memory, and takes it back. The editor hears of neither step.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use super::findings::once_each;
use super::{Affected, View, Workspace};
use crate::codex::disk::File;
use crate::host::Buffer;
use crate::rules::{self, Finding, Rule};

/// What `revert` needs to take an overlay off.
pub struct Overlay {
    files: Vec<Arc<File>>,
    replaced: Vec<(Arc<Path>, Option<Buffer>)>,
    affected: Affected,
}

/// The part of one set-up that an overlay affects.
pub struct Region {
    /// The id of its view.
    pub view: usize,
    /// Real paths. `None` for all of the view's files.
    pub files: Option<BTreeSet<Arc<Path>>>,
}

impl Workspace {
    pub fn overlay(&mut self, texts: Vec<(Arc<File>, String)>) -> Overlay {
        let pending = self.take_affected();
        let buffer = |(file, text): (Arc<File>, String)| {
            let buffer = Buffer { text: text.into(), is_open: self.disk.is_open(&file.real) };
            ((file.real.clone(), Some(buffer)), file)
        };
        let (buffers, files): (Vec<_>, _) = texts.into_iter().map(buffer).unzip();
        let replaced = self.set_buffers(buffers);
        Overlay { files, replaced, affected: std::mem::replace(&mut self.affected, pending) }
    }

    /// Overlays come off in the reverse of the order in which they went on.
    pub fn revert(&mut self, overlay: Overlay) {
        let pending = self.take_affected();
        overlay.files.iter().for_each(|file| self.disk.recall(file));
        self.set_buffers(overlay.replaced);
        self.affected = pending;
    }

    /// Where findings may differ under an overlay. The files in `more` are added.
    pub fn regions<'a>(
        &self,
        overlay: &'a Overlay,
        more: impl Iterator<Item = &'a Arc<Path>>,
    ) -> Vec<Region> {
        let reloaded = overlay.affected.targets.iter().filter_map(|target| self.views.find(target));
        let mut regions: BTreeMap<_, Option<BTreeSet<_>>> = reloaded.map(|view| (view, None)).collect();
        for real in BTreeSet::from_iter(overlay.affected.files.iter().chain(more)) {
            for view in self.views.reading(real.parent()) {
                if let Some(files) = regions.entry(view).or_insert(Some(BTreeSet::new())) {
                    files.insert(real.clone());
                }
            }
        }
        let active = regions.into_iter().filter(|&(view, _)| self.views[view].is_active());
        active.map(|(view, files)| Region { view, files }).collect()
    }

    pub fn view_of(&self, region: &Region) -> &View {
        &self.views[region.view]
    }

    /// The real paths of the files that a region has now, once each.
    pub fn files_in(&self, region: &Region) -> Vec<Arc<Path>> {
        let view = self.view_of(region);
        match &region.files {
            Some(files) => files.iter().filter(|real| view.has(real)).cloned().collect(),
            None => once_each(view.files()).map(|file| file.real.clone()).collect(),
        }
    }

    /// A file's findings in one set-up, once for each release, as `rules::check_unsilenced` gives them.
    pub fn unsilenced_findings(
        &self,
        region: &Region,
        real: &Path,
        also: &dyn Fn(&Rule) -> bool,
    ) -> Vec<Finding> {
        let contexts = self.view_of(region).contexts(&self.disk, real);
        contexts.flat_map(|cx| rules::check_unsilenced(&cx, also)).collect()
    }
}
