//! What Codex does differently on each operating system.

use std::borrow::Cow;
use std::path::Path;
use std::str::FromStr;

use crate::syntax::{Entry, Table};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(clippy::enum_variant_names, reason = "macOS is its name")]
pub enum Os {
    Linux,
    MacOs,
    Windows,
}

pub const WINDOWS_SANDBOX: [&str; 2] = ["windows", "sandbox"];
/// The Windows sandbox that needs no set-up by an administrator.
pub const UNELEVATED: &str = "unelevated";

/// Older ways to turn on the Windows sandbox, under `[features]`.
const WINDOWS_SANDBOX_FEATURES: [&str; 3] =
    ["experimental_windows_sandbox", "enable_experimental_windows_sandbox", "elevated_windows_sandbox"];

impl Default for Os {
    fn default() -> Os {
        Os::HOST
    }
}

impl FromStr for Os {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Os, Self::Err> {
        Os::ALL.into_iter().find(|os| os.name() == name).ok_or("it must be windows, macos or linux")
    }
}

impl Os {
    pub const ALL: [Os; 3] = [Os::Windows, Os::MacOs, Os::Linux];
    pub const HOST: Os = cfg_select! {
        windows => { Os::Windows }
        target_os = "macos" => { Os::MacOs }
        _ => { Os::Linux }
    };

    pub fn name(self) -> &'static str {
        match self {
            Os::Linux => "linux",
            Os::MacOs => "macos",
            Os::Windows => "windows",
        }
    }

    /// Whether this system's usual file system takes `Config.toml` and `config.toml` for one file.
    pub fn ignores_case(self) -> bool {
        self != Os::Linux
    }

    /// A path that was written for this system, with separators that the one we run on knows.
    pub fn with_host_separators(self, written: &str) -> Cow<'_, str> {
        match self == Os::Windows && Os::HOST != Os::Windows {
            true => written.replace('\\', "/").into(),
            false => written.into(),
        }
    }

    /// One spelling for all the ways to write a path, short of links. It is for comparing, not for opening.
    pub fn comparable(self, path: &Path) -> Cow<'_, Path> {
        if !self.ignores_case() {
            return path.into();
        }
        let mut text = path.to_string_lossy().to_lowercase();
        if self == Os::Windows {
            text = text.replace('\\', "/").replacen("//?/unc/", "//", 1).replacen("//?/", "", 1);
        }
        Cow::Owned(text.into())
    }

    /// Whether Codex can confine commands. Where it can't, `workspace-write` runs as `read-only`.
    pub fn has_sandbox<'a>(self, configs: impl Fn(&[&str]) -> Option<&'a Entry>) -> bool {
        let is_on = |feature: &&str| {
            configs(&["features", feature]).is_some_and(|on| on.item.as_bool() == Some(true))
        };
        self != Os::Windows
            || configs(&WINDOWS_SANDBOX).is_some()
            || WINDOWS_SANDBOX_FEATURES.iter().any(is_on)
    }

    /// The entry of `[projects]` for a folder. Windows takes any ASCII case: the key in lower case, else the first
    /// in byte order. A `\\?\` prefix is not taken off, so such a key matches no ordinary folder.
    pub fn project_entry<'a>(self, projects: &'a Table, folder: &str) -> Option<&'a Entry> {
        let decides =
            |entry: &&Entry| entry.item.as_table().is_some_and(|table| table.get("trust_level").is_some());
        if self != Os::Windows {
            return projects.get(folder).filter(decides);
        }
        let lower = folder.to_ascii_lowercase();
        let alike = projects.entries.iter().filter(|entry| entry.key.eq_ignore_ascii_case(folder));
        alike.filter(decides).min_by_key(|entry| (entry.key != *lower, entry.key.as_str()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::Document;
    use crate::testing::{Fixture, check};

    #[test]
    fn windows_matches_a_trust_entry_in_any_case_but_not_behind_a_prefix() {
        for (keys, on_windows, elsewhere) in [
            (&[r"\\?\C:\Work"][..], None, None),
            (&[r"C:\Work", r"c:\work", r"C:\WORK"], Some(r"c:\work"), Some(r"C:\Work")),
            (&[r"c:\Work", r"C:\Work", r"C:\WORK"], Some(r"C:\WORK"), Some(r"C:\Work")),
            (&["C:/Work"], None, None),
        ] {
            let text: String = keys.iter().map(|key| format!("'{key}'.trust_level = 'trusted'\n")).collect();
            let projects = Document::parse(text).root;
            let found = |os: Os| os.project_entry(&projects, r"C:\Work").map(|entry| entry.key.as_str());
            assert_eq!(Os::ALL.map(found), [on_windows, elsewhere, elsewhere], "{keys:?}");
        }
    }

    #[test]
    fn a_share_is_the_same_folder_with_or_without_its_prefix() {
        let [long, short] = [r"\\?\UNC\Server\work\app", r"\\server\Work\app"].map(Path::new);
        assert_eq!(Os::ALL.map(|os| os.comparable(long) == os.comparable(short)), [true, false, false]);
    }

    #[test]
    fn windows_without_a_sandbox_trusts_no_project_by_itself() {
        for (os, more, is_loaded) in
            [("linux", "", true), ("windows", "", false), ("windows", "windows.sandbox = 'unelevated'", true)]
        {
            let fixture = Fixture::new(&format!(
                "# codex 0.160.0\n# os {os}\n# ~/.codex/config.toml\n# no entry for {{project}}\n\
                 sandbox_mode = 'workspace-write'\n{more}\n# .codex/config.toml"
            ));
            let view = fixture.workspace.views().next().unwrap();
            assert_eq!(view.setup().skipped.is_empty(), is_loaded, "{os} {more}");
        }
    }

    #[test]
    fn a_name_in_another_case_is_the_same_file_on_windows_and_macos() {
        for (os, written) in [("windows", r"roles\Decl.toml"), ("macos", "Roles/Decl.toml")] {
            let mut fixture = Fixture::new(&format!(
                "# os {os}\n# .codex/Config.toml\n[agents.a]\ndescription = 'd'\nconfig_file = '{written}'\n\
                 # .codex/roles/decl.toml"
            ));
            let opened =
                fixture.workspace.open(&fixture.path(".codex/roles/decl.toml"), "modle = 'x'".into());
            let found = Vec::from_iter(
                fixture.findings().into_iter().filter(|found| found.rule.name == "unknown-key"),
            );
            assert_eq!(Vec::from_iter(found.iter().map(|found| &found.file.real)), [&opened], "{os}");
        }
        check(
            "# os linux\n# .codex/config.toml\n[agents.a]\ndescription = 'd'\nconfig_file = 'Decl.toml'\n              \
             ^^^^^^^^^^^ error[missing-file] Decl.toml\n# .codex/decl.toml",
        );
    }
}
