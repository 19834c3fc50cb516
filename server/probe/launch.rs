//! How Codex is started so that it talks to the scripted model and to nothing else.

use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use crate::codex::kinds::CONFIG;
use crate::codex::layers::DOT_CODEX;
use crate::host::scratch::in_scratch_home;
use crate::syntax::{Document, apply, dotted, quoted};

const PROVIDER: &str = "scripted";
const OFF: &str = "false";

/// One run of `codex exec`. Codex runs whatever the configs name, so they must be the caller's own.
#[derive(Clone, Debug)]
pub struct Launch {
    pub codex: PathBuf,
    pub home: PathBuf,
    /// A scratch folder, where Codex leaves its rollouts.
    pub codex_home: PathBuf,
    pub cwd: PathBuf,
    pub profile: Option<String>,
    /// More arguments for `codex exec`.
    pub arguments: Vec<String>,
    pub variables: Vec<(OsString, OsString)>,
}

impl Launch {
    /// With the Codex home in `.codex` of a scratch home.
    pub fn new(codex: &Path, home: &Path, cwd: &Path) -> Launch {
        Launch {
            codex: codex.into(),
            home: home.into(),
            codex_home: home.join(DOT_CODEX),
            cwd: cwd.into(),
            profile: None,
            arguments: Vec::new(),
            variables: Vec::new(),
        }
    }

    /// The command, and the change to the config that must last while it runs.
    pub(super) fn command(&self, model: SocketAddr) -> io::Result<(Command, Option<ConfigEdit>)> {
        fs::create_dir_all(&self.codex_home)?;
        let mut command = in_scratch_home(&self.codex, &self.home);
        command
            .current_dir(&self.cwd)
            .envs(self.variables.iter().cloned())
            .env("CODEX_HOME", &self.codex_home);
        command.args(["exec", "--json", "--skip-git-repo-check"]);
        // The scripted model is also the proxy, and forwards nothing.
        for name in ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"] {
            command.env(name, format!("http://{model}"));
        }
        let read =
            |name: &str| Document::parse(fs::read_to_string(self.codex_home.join(name)).unwrap_or_default());
        let config = read(CONFIG);
        let profile = self.profile.as_ref().map(|name| read(&format!("{name}.{CONFIG}"))).unwrap_or_default();
        let mut settings = Vec::from(settings(model));
        // A switch of the wrong type stops Codex, so it isn't overridden: that would hide the fault.
        settings.retain(|(path, value)| {
            value != OFF || config.root.find(path).is_none_or(|entry| entry.item.as_bool().is_some())
        });
        // A profile lies above the config, and could undo what is written there.
        let is_undone = settings.iter().any(|(path, _)| profile.root.find(path).is_some());
        let config_edit =
            if is_undone { None } else { ConfigEdit::write(self.codex_home.join(CONFIG), &settings)? };
        if config_edit.is_none() {
            for (path, value) in &settings {
                command.arg("-c").arg(format!("{}={value}", dotted(path)));
            }
        }
        command.args(self.profile.iter().flat_map(|name| ["--profile", name]));
        command.args(&self.arguments).arg("probe");
        Ok((command, config_edit))
    }
}

type ConfigOverride = (&'static [&'static str], String);

fn settings(model: SocketAddr) -> [ConfigOverride; 7] {
    let provider = format!(
        "{{ name = \"{PROVIDER}\", base_url = \"http://{model}/v1\", request_max_retries = 1, stream_max_retries = 1 }}"
    );
    [
        (&["model_provider"], quoted(PROVIDER)),
        (&["model_providers", PROVIDER], provider),
        (&["analytics", "enabled"], OFF.into()),
        (&["features", "plugins"], OFF.into()),
        (&["features", "apps"], OFF.into()),
        (&["features", "hooks"], OFF.into()),
        // It starts a login shell for every agent.
        (&["features", "shell_snapshot"], OFF.into()),
    ]
}

/// Our settings in the scratch config, since `-c` is deprecated. Dropping it puts the file back.
pub(super) struct ConfigEdit {
    config: PathBuf,
    original: Option<Vec<u8>>,
}

impl ConfigEdit {
    /// `None` if the config is a link, or if an edit could change whether Codex accepts it.
    fn write(config: PathBuf, settings: &[ConfigOverride]) -> io::Result<Option<ConfigEdit>> {
        let original = match fs::symlink_metadata(&config) {
            Ok(metadata) if metadata.is_file() => Some(fs::read(&config)?),
            Ok(_) => return Ok(None),
            Err(_) => None,
        };
        let text = str::from_utf8(original.as_deref().unwrap_or_default()).ok();
        let Some(amended) = text.and_then(|text| with_settings(text, settings)) else { return Ok(None) };
        let config_edit = ConfigEdit { config, original };
        fs::write(&config_edit.config, amended)?;
        Ok(Some(config_edit))
    }
}

impl Drop for ConfigEdit {
    fn drop(&mut self) {
        let _ = match &self.original {
            Some(bytes) => fs::write(&self.config, bytes),
            None => fs::remove_file(&self.config),
        };
    }
}

fn with_settings(text: &str, settings: &[ConfigOverride]) -> Option<String> {
    let clean = |text: &str| {
        Some(Document::parse(text)).filter(|config| config.errors.is_empty() && config.first_offset() == 0)
    };
    let mut config = clean(text)?;
    for (path, value) in settings {
        match config.root.find(path) {
            Some(entry) if config.slice(entry.item.span) == value => {}
            Some(_) => return None,
            None => config = clean(&apply(&config.text, &[config.insert(path, value)?])?)?,
        }
    }
    Some(config.text.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn amended(text: &str) -> Option<String> {
        with_settings(text, &settings(([127, 0, 0, 1], 1).into()))
    }

    #[test]
    fn settings_join_the_tables_that_are_there() {
        let config = Document::parse(amended("[features]\nplugins = false\nmulti_agent = true").unwrap());
        assert_eq!(config.root.string(&["model_provider"]), Some(PROVIDER));
        assert_eq!(config.root.table(&["features"]).unwrap().entries.len(), 5);
    }

    #[test]
    fn a_config_that_an_edit_could_change_the_verdict_on_is_left_alone() {
        for text in ["model = gpt", "\u{feff}model = 'a'", "features = 1", "model_provider = 'mine'"] {
            assert_eq!(amended(text), None, "{text}");
        }
    }
}
