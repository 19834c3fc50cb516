//! The hooks of a set-up, from each layer's `hooks.json` and `[hooks]`.

use std::sync::Arc;

use super::Setup;
use super::disk::{Disk, File, Kind, Place};
use super::layers::{Layer, LayerKind};
use crate::syntax::{Entry, HOOKS_JSON, Item};

/// The key of the table of events, and of a group's list of handlers.
pub const HOOKS: &str = "hooks";

/// A layer's `hooks.json`.
pub struct HooksFile {
    pub layer: usize,
    pub file: Arc<File>,
}

impl HooksFile {
    pub fn of_layers(disk: &dyn Disk, layers: &[Layer]) -> Vec<HooksFile> {
        let read = |(index, layer): (usize, &Layer)| {
            let has_own_folder =
                matches!(layer.kind, LayerKind::System | LayerKind::User | LayerKind::Project);
            let path = has_own_folder.then(|| layer.folder.join(HOOKS_JSON))?;
            let file = disk.toml(&path).filter(|_| disk.node(&path).kind == Kind::File)?;
            Some(HooksFile { layer: index, file })
        };
        layers.iter().enumerate().filter_map(read).collect()
    }
}

/// One handler, as in `[[hooks.Stop.hooks]]`.
#[derive(Clone, Copy)]
pub struct Hook<'a> {
    pub layer: usize,
    pub file: &'a Arc<File>,
    pub event: &'a Entry,
    pub group: &'a Item,
    pub handler: &'a Item,
    /// The indices of the group in its event, and of the handler in its group.
    pub position: (usize, usize),
}

impl<'a> Hook<'a> {
    /// Every handler that is nested as Codex wants, in the order of the file.
    pub fn in_file(layer: usize, file: &'a Arc<File>) -> impl Iterator<Item = Hook<'a>> {
        let listed =
            |item: Option<&'a Item>| item.and_then(Item::as_array).unwrap_or_default().iter().enumerate();
        let events = file.document.root.table(&[HOOKS]).into_iter().flat_map(|events| &events.entries);
        events.flat_map(move |event| {
            listed(Some(&event.item)).flat_map(move |(group_index, group)| {
                let handlers = listed(group.as_table().and_then(|group| Some(&group.get(HOOKS)?.item)));
                handlers.map(move |(index, handler)| Hook {
                    layer,
                    file,
                    event,
                    group,
                    handler,
                    position: (group_index, index),
                })
            })
        })
    }

    pub fn matcher(&self) -> Option<&'a str> {
        self.group.as_table()?.string(&["matcher"])
    }

    pub fn field(&self, key: &str) -> Option<&'a Entry> {
        self.handler.as_table()?.get(key)
    }

    /// It may hold a secret.
    pub fn command(&self) -> Option<&'a str> {
        self.field("command")?.item.as_str()
    }

    pub fn place(&self) -> Place {
        Place::new(self.file, self.field("command").map_or(self.handler.span, |command| command.item.span))
    }
}

impl Setup {
    /// The hooks of every layer that is loaded, trusted by the user or not.
    pub fn hooks(&self) -> impl Iterator<Item = Hook<'_>> {
        let in_json = self.hooks_files.iter().map(|hooks| (hooks.layer, &hooks.file));
        let inline = self.config.parts.iter().map(|config| (config.layer, &config.file));
        in_json.chain(inline).flat_map(|(layer, file)| Hook::in_file(layer, file))
    }
}
