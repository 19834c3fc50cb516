//! Permission profiles. Codex checks only the chosen profile, and the profiles that it extends.
//! Which one is in force depends on the layers, so its paths are checked in `codex::permission_paths`.

use rustc_hash::FxHashMap;

use super::Checker;
use crate::codex::keys::{Effect, FaultKind};
use crate::codex::permissions::SandboxMode;
use crate::syntax::Item;

impl Checker<'_> {
    pub(super) fn permissions(&mut self) {
        for (name, _) in self.tables(&["permissions"]).filter(|(name, _)| name.starts_with(':')) {
            self.unusable(&["permissions", name], "only a built-in profile's name starts with `:`");
        }
        if self.root.get("permissions").is_some_and(|entry| entry.item.as_table().is_none()) {
            return;
        }
        let has = |key| self.root.get(key).is_some();
        if let Some(chosen) = self.text(&["default_permissions"]) {
            self.chosen_profile(chosen);
        } else if self.tables(&["permissions"]).next().is_some()
            && !has("default_permissions")
            && !has("sandbox_mode")
        {
            self.unusable(
                &["permissions"],
                "there are permission profiles, but no `default_permissions` to choose one",
            );
        }
    }

    fn chosen_profile(&mut self, chosen: &str) {
        let depth = ["permissions", chosen, "filesystem", "glob_scan_max_depth"];
        if self.root.find(&depth).and_then(|depth| depth.item.as_integer()) == Some(0) {
            self.out_of_range(&depth, "an integer of 1 or more");
        }
        let entries = self.root.entries_in(&["permissions"]).iter();
        // A profile's value is taken out as it is visited, so that a circle shows.
        let mut profiles: FxHashMap<&str, Option<&Item>> =
            entries.map(|entry| (entry.key.as_str(), Some(&entry.item))).collect();
        let all = SandboxMode::ALL.map(SandboxMode::profile);
        let (mut name, mut named_at, mut built_in) = (chosen, vec!["default_permissions"], &all[..]);
        while !name.starts_with(':') {
            let profile = match profiles.get_mut(name).map(Option::take) {
                Some(Some(profile)) => profile.as_table(),
                Some(None) => {
                    return self.unusable(&named_at, "these profiles extend each other in a circle");
                }
                None => return self.unusable(&named_at, "no profile of this name is under `[permissions]`"),
            };
            let Some(profile) = profile else { return };
            let Some(parent) = profile.string(&["extends"]) else { return };
            // No profile may extend full access.
            (named_at, name, built_in) = (vec!["permissions", name, "extends"], parent, &all[..2]);
        }
        if !built_in.contains(&name) && self.knows_built_ins() {
            let words = built_in.iter().map(|word| (*word).to_owned()).collect();
            self.add(&named_at, FaultKind::WrongWord { words }, Effect::Unusable);
        }
    }
}
