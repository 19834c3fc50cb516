//! One set-up. The head of `cases.toml` and `sessions/README.md` describe the format.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use codex_agents_lsp::internals::codex::disk::normalized;
use codex_agents_lsp::internals::codex::layers::{Machine, Target};
use codex_agents_lsp::internals::codex::{Basis, Facts, Os, Release, recorded};
use codex_agents_lsp::internals::example::symlink;
use codex_agents_lsp::internals::host::Environment;
use codex_agents_lsp::internals::pricing::Prices;
use codex_agents_lsp::internals::probe::Spawn;
use codex_agents_lsp::internals::workspace::{Inputs, Workspace};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::suites::Suite;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Case {
    #[serde(skip)]
    pub os: Os,
    pub trust: String,
    pub cwd: String,
    pub codex_home: String,
    pub git: bool,
    pub args: Vec<String>,
    #[serde(default)]
    pub spawn: Value,
    pub warn_from: Option<Release>,
    pub quiet: bool,
    pub hidden_fault: bool,
    pub expect: Option<Worst>,
    pub before: BTreeMap<Release, Worst>,
    pub at: Option<String>,
    pub besides: Option<String>,
    pub asks_codex: bool,
    pub own_provider: bool,
    pub terminal: bool,
    pub daemon: Option<String>,
    pub shell: Option<String>,
    pub tokens: Option<u64>,
    pub served_models: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub catalog: BTreeMap<String, BTreeMap<String, Value>>,
    pub links: BTreeMap<String, String>,
    pub files: BTreeMap<String, String>,
}

/// The most severe finding that a case gets.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Worst {
    Error,
    Warning,
    Quiet,
}

impl Default for Case {
    fn default() -> Case {
        Case {
            os: Os::HOST,
            trust: "trusted".into(),
            cwd: "project".into(),
            codex_home: "home/.codex".into(),
            git: true,
            args: Vec::new(),
            spawn: json!({}),
            warn_from: None,
            quiet: false,
            hidden_fault: false,
            expect: None,
            before: BTreeMap::new(),
            at: None,
            besides: None,
            asks_codex: false,
            own_provider: false,
            terminal: false,
            daemon: None,
            shell: None,
            tokens: None,
            served_models: Vec::new(),
            env: BTreeMap::new(),
            catalog: BTreeMap::new(),
            links: BTreeMap::new(),
            files: BTreeMap::new(),
        }
    }
}

/// The cases for `codex exec`.
pub fn all() -> BTreeMap<String, Case> {
    Suite::exec().cases()
}

/// A case on disk, until this is dropped.
pub struct Site {
    pub root: PathBuf,
    pub cwd: PathBuf,
    pub environment: Environment,
    pub profile: Option<String>,
    pub os: Os,
    /// What `-C` names.
    named: Option<PathBuf>,
    _folder: TempDir,
}

impl Case {
    /// With these files, by their paths from the root.
    pub fn of(files: &[(&str, &str)]) -> Case {
        Case {
            files: files.iter().map(|&(name, text)| (name.into(), text.into())).collect(),
            ..Case::default()
        }
    }

    pub fn expected_on(&self, release: &Release) -> Option<Worst> {
        self.before.iter().find(|(end, _)| release < *end).map(|(_, label)| *label).or(self.expect)
    }

    /// `codex app-server` takes no profile.
    pub fn needs_terminal(&self) -> bool {
        self.terminal || self.argument("--profile").is_some()
    }

    fn argument(&self, flag: &str) -> Option<&String> {
        self.args.iter().skip_while(|word| *word != flag).nth(1)
    }

    pub fn spawns(&self) -> Vec<Spawn> {
        Vec::from_iter(self.spawn.is_object().then(|| Spawn(self.spawn.clone())))
    }

    pub fn has_system_files(&self) -> bool {
        self.files.keys().any(|name| name.starts_with("etc/"))
    }

    /// The agent that its spawn asks for.
    pub fn agent(&self) -> Option<&str> {
        Some(self.spawn.as_object()?.get("agent_type").and_then(Value::as_str).unwrap_or("default"))
    }

    /// False where the outcome depends on a spawn's argument or a flag, of which the files say nothing.
    pub fn is_decided_by_files(&self) -> bool {
        ["model", "fork_turns"].iter().all(|argument| self.spawn.get(argument).is_none())
            && !self.args.contains(&"--strict-config".into())
    }

    pub fn lay_out(&self, release: &Release) -> Site {
        self.lay_out_with(|| loadable_catalog(release))
    }

    pub fn lay_out_with(&self, catalog: impl FnOnce() -> Value) -> Site {
        // A case with no repository can't be laid out inside one.
        let mut bases = [std::env::temp_dir(), "/var/tmp".into()].into_iter();
        let base = bases.find(|base| self.git || !base.ancestors().any(|it| it.join(".git").exists()));
        let folder = TempDir::new_in(base.expect("a temporary folder outside any repository")).unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap();
        let at = |name: &str| name.split('/').fold(root.clone(), |path, step| path.join(step));
        let mut files = self.files.clone();
        if self.git {
            files.insert("project/.git/HEAD".into(), "ref: refs/heads/main\n".into());
        }
        if self.trust != "unset" {
            *files.entry(format!("{}/config.toml", self.codex_home)).or_default() +=
                &format!("\n[projects.\"{{project}}\"]\ntrust_level = \"{}\"\n", self.trust);
        }
        if cfg!(windows) {
            // Under Wine, Codex 0.177 fails to make this file.
            files.insert(
                format!("{}/installation_id", self.codex_home),
                "00000000-0000-4000-8000-000000000000".into(),
            );
        }
        if !self.catalog.is_empty() {
            files.insert(format!("{}/catalog.json", self.codex_home), self.changed(catalog()).to_string());
        }
        for (name, text) in files {
            fs::create_dir_all(at(&name).parent().unwrap()).unwrap();
            fs::write(at(&name), expanded(&text, &root)).unwrap();
            #[cfg(unix)]
            if name.ends_with(".sh") {
                fs::set_permissions(at(&name), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
            }
        }
        for (name, target) in &self.links {
            fs::create_dir_all(at(name).parent().unwrap()).unwrap();
            symlink(target, &at(name)).unwrap();
        }
        for name in ["home", &self.cwd, &self.codex_home] {
            fs::create_dir_all(at(name)).unwrap();
        }
        Site {
            cwd: dunce::canonicalize(at(&self.cwd)).unwrap(),
            environment: Environment { codex_home: Some(at(&self.codex_home)), ..Environment::under(&root) },
            profile: self.argument("--profile").cloned(),
            named: self.argument("-C").map(|path| normalized(&at(&self.cwd).join(path))),
            os: self.os,
            root,
            _folder: folder,
        }
    }

    fn changed(&self, mut catalog: Value) -> Value {
        for model in catalog["models"].as_array_mut().unwrap() {
            for (field, value) in self.catalog.get(model["slug"].as_str().unwrap()).into_iter().flatten() {
                model[field] = value.clone();
            }
        }
        catalog
    }
}

/// The recorded fields of a release's catalog, and filler for the others that Codex needs.
fn loadable_catalog(release: &Release) -> Value {
    let fill = |object: &mut Value, filler: Value| {
        object.as_object_mut().unwrap().extend(filler.as_object().unwrap().clone());
    };
    let mut catalog = json!(recorded::catalog(release));
    for model in catalog["models"].as_array_mut().unwrap() {
        let filler = json!({
            "display_name": "", "base_instructions": "", "shell_type": "default", "supported_in_api": true,
            "support_verbosity": true, "supports_parallel_tool_calls": true, "experimental_supported_tools": [],
            "truncation_policy": {"mode": "bytes", "limit": 1},
        });
        fill(model, filler);
        for list in ["supported_reasoning_levels", "service_tiers"] {
            for item in model[list].as_array_mut().unwrap() {
                fill(item, json!({"name": "", "description": ""}));
            }
        }
        if model["upgrade"].is_object() {
            model["upgrade"]["migration_markdown"] = json!("");
        }
    }
    catalog
}

/// Windows has its own separator in what follows a folder, which is doubled in a TOML string.
fn expanded(text: &str, root: &Path) -> String {
    let project = root.join("project").to_string_lossy().replace('\\', r"\\");
    let text = text
        .replace("{PROJECT}", &project.to_uppercase())
        .replace("{lower project}", &project.to_lowercase());
    let text = text.replace("{mcp-server}", include_str!("sessions/mcp-server.sh"));
    let text = text.replace("{home}", "{root}/home").replace("{project}", "{root}/project");
    let mut parts = text.split("{root}");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |done, part| {
        let (rest, after) = part.split_at(part.find(['"', '\n']).unwrap_or(part.len()));
        let path = format!("{}{}", root.display(), rest.replace('/', std::path::MAIN_SEPARATOR_STR));
        done + &path.replace('\\', r"\\") + after
    })
}

impl Site {
    pub fn codex_home(&self) -> &Path {
        self.environment.codex_home.as_ref().unwrap()
    }

    /// Whether Codex has added a trust entry. Where the sandbox may write, `codex app-server` does so on every
    /// release, while the terminal interface asks first.
    pub fn was_trusted_unasked(&self, case: &Case) -> bool {
        let entries = |text: &str| text.matches("trust_level").count();
        let written =
            case.files.get(&format!("{}/config.toml", case.codex_home)).map_or(0, |text| entries(text));
        let now = fs::read(self.codex_home().join("config.toml")).unwrap_or_default();
        entries(&String::from_utf8_lossy(&now)) > written + usize::from(case.trust != "unset")
    }

    /// The text of each `saw-NAME` that a script wrote in the root, by name.
    pub fn marker_files(&self) -> BTreeMap<String, String> {
        let marker = |file: fs::DirEntry| {
            let name = file.file_name().to_str()?.strip_prefix("saw-")?.to_owned();
            Some((name, fs::read_to_string(file.path()).ok()?.trim().to_owned()))
        };
        fs::read_dir(&self.root).unwrap().flatten().filter_map(marker).collect()
    }

    /// As `check` has it in the case's folder, with the user's own files.
    pub fn workspace(&self, facts: Facts) -> Workspace {
        let search_path = cfg!(unix).then(|| ["/usr/bin".into(), "/bin".into()].into());
        let machine = Machine {
            os: self.os,
            search_path,
            named_paths: Vec::from_iter(self.named.clone()),
            ..self.environment.machine(true, self.profile.clone())
        };
        let prices = Arc::new(Prices::built_in());
        let mut workspace = Workspace::new(Inputs { machine, facts: vec![facts], with_team: true, prices });
        workspace.add(Target::Folder(self.cwd.clone()));
        workspace
    }

    pub fn workspace_as(&self, release: &Release) -> Workspace {
        static KNOWN: Mutex<BTreeMap<Release, Facts>> = Mutex::new(BTreeMap::new());
        let recorded = || Facts::recorded(release.clone(), Basis::Named);
        let facts = KNOWN.lock().unwrap().entry(release.clone()).or_insert_with(recorded).clone();
        self.workspace(facts)
    }
}
