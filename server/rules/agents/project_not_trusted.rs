use std::path::Path;
use std::sync::Arc;

use crate::analysis::{Context, FileKind, Subject};
use crate::codex::disk::{File, Place};
use crate::codex::layers::Distrust;
use crate::fixes::Fix;
use crate::rules::{Report, Rule, Severity};
use crate::syntax::Entry;
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "project-not-trusted",
    severity: "warning",
    worst: Severity::Warning,
    explanation: "Your Codex config doesn't trust this project, so Codex loads none of its config or agents.

Trust comes from a `[projects.\"PATH\"]` entry for the folder or for its repository's root. An entry for a \
folder above the root does nothing. Nor does another spelling of the path: a trailing slash, on macOS another \
case, or on Windows forward slashes or `\\\\?\\` before a drive. An entry by way of a symlink, a mapped drive or a \
network share counts only for a Codex that is given that path, so check the project by the same path. The \
project's files are still checked, as if it were trusted. With no user config at all, as in CI, trust is assumed.

Trust is your decision, and Codex asks for it when it starts in the folder. So the only fix corrects the spelling \
of an entry that you already have, and it is never applied in bulk.

> unknown agent_type",
    bad: r#"# ~/.codex/config.toml
[projects."{project}/"]
trust_level = "trusted"
# .codex/config.toml
model = "gpt-6.2-sol""#,
    good: r#"# ~/.codex/config.toml
[projects."{project}"]
trust_level = "trusted"
# .codex/config.toml
model = "gpt-6.2-sol""#,
    files: &[FileKind::Config, FileKind::Agent, FileKind::Hooks, FileKind::Stray],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    let Some(distrust) = cx.layer().and_then(|layer| layer.distrust) else { return };
    // The project gets one finding, in its first file. An open file gets one too, as an editor may show no other file.
    let is_distrusted =
        |subject: &Subject| subject.layer().is_some_and(|layer| cx.setup.layers[layer].distrust.is_some());
    let is_first_file = || {
        Subject::all(cx.setup).find(is_distrusted).is_some_and(|first| first.file().is_at(&cx.file().real))
    };
    if cx.file().is_open || is_first_file() {
        let message = format!("Codex loads nothing from this project: {}", distrust.reason());
        let draft = report.add(Severity::Warning, cx.document().first_line(), message);
        if distrust == Distrust::NoEntry {
            let misspelt = MisspeltEntry::find(cx);
            let above = entry_above(cx).filter(|_| misspelt.is_none());
            let not_inherited = |place| {
                format!(
                    "the entry at {} is for a folder above, and trust isn't inherited",
                    cx.setup.show_place(place)
                )
            };
            draft
                .notes(above.as_ref().map(not_inherited))
                .related(above, "this trusts only that folder")
                .note("Codex asks whether to trust a folder when you start it there")
                .notes(misspelt.as_ref().map(|entry| entry.cause(cx)).or_else(|| note_on_linked_entry(cx)))
                .fixes(|| misspelt.map(|entry| entry.fix()));
        }
    }
}

/// The user's `[projects]` entries that say `trusted`.
fn trusting_entries<'a>(cx: &Context<'a>) -> impl Iterator<Item = (&'a Arc<File>, &'a Entry)> {
    let own = cx.setup.layers.iter().filter(|layer| layer.is_editable() && !layer.is_shared());
    let trusts =
        |entry: &&Entry| entry.item.as_table().and_then(|it| it.string(&["trust_level"])) == Some("trusted");
    own.filter_map(|layer| layer.config.as_ref()).flat_map(move |config| {
        let entries = config.document.root.table(&["projects"]).into_iter().flat_map(|table| &table.entries);
        entries.filter(trusts).map(move |entry| (config, entry))
    })
}

/// The trusting entry for the nearest folder above the project's root.
fn entry_above(cx: &Context) -> Option<Place> {
    let above = cx.setup.root.as_deref()?.parent()?;
    let entries =
        trusting_entries(cx).filter(|(_, entry)| !entry.key.is_empty() && above.starts_with(&*entry.key));
    entries.max_by_key(|(_, entry)| entry.key.len()).map(|(config, entry)| Place::new(config, entry.key_span))
}

/// A `[projects]` entry that names this project in another spelling. Codex compares paths as text, so the entry doesn't
/// count.
struct MisspeltEntry<'a> {
    config: &'a Arc<File>,
    entry: &'a Entry,
    folder: &'a str,
}

impl<'a> MisspeltEntry<'a> {
    fn find(cx: &Context<'a>) -> Option<MisspeltEntry<'a>> {
        let folders = [cx.layer()?.folder.parent()?, cx.setup.root.as_deref()?];
        trusting_entries(cx).find_map(|(config, entry)| {
            let meant = cx.setup.os.comparable(Path::new(entry.key.as_str()));
            let folder = folders.into_iter().find(|folder| cx.setup.os.comparable(folder) == meant)?;
            Some(MisspeltEntry { config, entry, folder: folder.to_str()? })
        })
    }

    fn cause(&self, cx: &Context) -> String {
        let written = self.entry.key.as_str();
        let why = match [written, self.folder].map(|path| path.starts_with(r"\\?\")) {
            _ if written.ends_with(['/', '\\']) => "it ends in a slash".to_owned(),
            [true, false] => r"Codex doesn't take off the `\\?\`".to_owned(),
            _ => format!("Codex looks for {}", code(self.folder)),
        };
        let place = cx.setup.show_place(&Place::new(self.config, self.entry.key_span));
        format!("the entry for {} at {place} doesn't count: {why}", code(written))
    }

    fn fix(&self) -> Fix {
        let edits = self.config.document.rename(&["projects", &self.entry.key], self.entry, self.folder);
        Fix::new(format!("Rename the entry to {}", code(self.folder)), self.config, edits)
    }
}

fn note_on_linked_entry(cx: &Context) -> Option<String> {
    let (projects, root) = (cx.setup.config.merged.table(&["projects"])?, cx.setup.root.as_deref()?);
    let is_link = |path: &&Path| path.is_absolute() && *path != root && *cx.disk.real(path) == *root;
    let link = projects.entries.iter().map(|entry| Path::new(entry.key.as_str())).find(is_link)?;
    let link = code(&link.to_string_lossy());
    Some(format!("the entry for {link} counts only where Codex is given that path, as by `codex -C`"))
}

#[cfg(test)]
mod tests {
    use crate::testing::Fixture;

    #[test]
    fn an_entry_for_a_folder_above_is_pointed_at() {
        let above = std::path::absolute("/machine").unwrap();
        crate::testing::check(&format!(
            "# ~/.codex/config.toml\nprojects.'{}'.trust_level = 'trusted' # above {{project}}\n# .codex/config.toml\nmodel = 'gpt-6.2-sol'\n\
             ^^^^^^^^^^^^^^^^^^^^^ warning[project-not-trusted] loads nothing\n#  note: ~/.codex/config.toml:1 is for a folder above",
            above.display()
        ));
    }

    #[test]
    fn a_misspelt_entry_is_named_and_its_fix_brings_trust() {
        for (os, key, cause) in [
            ("windows", r"\\\\?\\{project}", r"doesn't take off the `\\?\`"),
            ("linux", "{project}/", "it ends in a slash"),
            ("macos", "{project}/.", "Codex looks for"),
        ] {
            let mut fixture = Fixture::new(&format!(
                "# os {os}\n# ~/.codex/config.toml\n[projects.\"{key}\"]\ntrust_level = 'trusted'\n\
                 # .codex/config.toml"
            ));
            let found = fixture.findings().into_iter().find(|found| found.rule.name == super::RULE.name);
            let found = found.expect("the project is not trusted");
            assert!(found.notes.iter().any(|note| note.contains(cause)), "{:?}", found.notes);
            assert_eq!(found.fixes.len(), 1);
            fixture.assert_fixes_keep_their_promises(&found);
        }
    }
}
