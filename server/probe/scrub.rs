//! Writes a config or an agent file anew, with only the values that decide a spawn.
//!
//! Any other value that is needed for its type becomes a placeholder, which is no secret, program or address.

use std::path::{Component, Path};

use super::mirror::quoted_inside;
use crate::codex::Os;
use crate::codex::agent::{INSTRUCTIONS, NICKNAMES};
use crate::codex::disk::{File, relative, resolve};
use crate::codex::keys::{Keys, Scope, Shape};
use crate::codex::os::{UNELEVATED, WINDOWS_SANDBOX};
use crate::codex::paths::{NEEDED_FILES, is_path_key, matches};
use crate::codex::permissions::DEFAULT_PERMISSIONS;
use crate::host::scratch::inside;
use crate::syntax::{Item, Table, Value, dotted, quoted};

/// The placeholder for strings: a path under the scratch folder at which nothing exists.
pub const LEFT_OUT: &str = "/left-out";
pub const MARKERS: &str = "project_root_markers";

/// The keys whose values are copied. Other keys keep only numbers and the words of a fixed list.
const COPIED: [&[&str]; 23] = [
    &["name"],
    &[NICKNAMES],
    &["model"],
    &["model_reasoning_effort"],
    &["service_tier"],
    &["sandbox_mode"],
    &WINDOWS_SANDBOX,
    &["approval_policy"],
    &[DEFAULT_PERMISSIONS],
    &[MARKERS],
    &["projects", "*", "trust_level"],
    &["agents", "enabled"],
    &["agents", "default_subagent_model"],
    &["agents", "default_subagent_reasoning_effort"],
    &["agents", "*", NICKNAMES],
    &["features", "collab"],
    &["features", "fast_mode"],
    &["features", "ultrafast_mode"],
    &["features", "multi_agent"],
    &["features", "multi_agent_v2"],
    &["features", "multi_agent_v2", "enabled"],
    &["features", "multi_agent_v2", "hide_spawn_agent_metadata"],
    &["features", "multi_agent_v2", "max_concurrent_threads_per_session"],
];

/// Top-level keys whose presence and shape decide a spawn. Values not in `COPIED` become placeholders.
const ALWAYS_KEPT: [&str; 4] = ["description", INSTRUCTIONS, "agents", "approval_policy"];

pub struct Scrubber<'a> {
    pub file: &'a File,
    pub keys: &'a Keys,
    pub home: Option<&'a Path>,
    /// Picks more top-level keys to write, with placeholders, so that Codex can refuse them.
    pub is_extra: &'a dyn Fn(&str) -> bool,
}

impl<'a> Scrubber<'a> {
    /// `root` is the file's root table, perhaps merged with more settings.
    pub fn text(&self, root: &'a Table) -> String {
        match self.file.is_malformed() {
            true => "this file is not valid TOML".to_owned(),
            false => self.pairs(root, &mut Vec::new()).join("\n") + "\n",
        }
    }

    fn pairs(&self, table: &'a Table, path: &mut Vec<&'a str>) -> Vec<String> {
        let mut pairs = Vec::new();
        let is_server = matches(&["mcp_servers", "*"], path);
        if is_server && table.get("enabled").is_none() {
            pairs.push("enabled = false".to_owned());
        }
        for entry in &table.entries {
            let key = if path[..] == ["projects"] { project(&entry.key) } else { dotted(&[&entry.key]) };
            path.push(&entry.key);
            if self.is_wanted(path, &entry.item) {
                pairs.push(format!("{key} = {}", self.value(&entry.item, path)));
            }
            path.pop();
        }
        pairs
    }

    fn is_wanted(&self, path: &[&str], item: &Item) -> bool {
        let leads_to = |copied: &&[&str]| copied.get(..path.len()).is_some_and(|start| matches(start, path));
        match path[0] {
            top if (self.is_extra)(top) || ALWAYS_KEPT.contains(&top) || NEEDED_FILES.contains(&top) => true,
            // The user's own profiles can hold proxies, and the credentials for them.
            DEFAULT_PERMISSIONS => item.as_str().is_some_and(|profile| profile.starts_with(':')),
            _ => COPIED.iter().any(leads_to),
        }
    }

    fn value(&self, item: &'a Item, path: &mut Vec<&'a str>) -> String {
        let is_copied = COPIED.iter().any(|copied| matches(copied, path));
        let takes = |shape| self.keys.get(Scope::Agent, path).is_some_and(|key| key.takes(shape));
        match &item.value {
            Value::String(text) if path[..] == [MARKERS] && !stays_below(text) => quoted_inside(LEFT_OUT),
            // `unelevated` grants the same. `elevated` needs an administrator, and adds accounts to the machine.
            Value::String(text) if path.ends_with(&WINDOWS_SANDBOX) && text == "elevated" => {
                quoted(UNELEVATED)
            }
            Value::String(text) if is_copied || is_word(text) && takes(Shape::Word) => quoted(text),
            Value::String(text) if is_path_key(path) => self.path(text),
            Value::String(text) if text.trim().is_empty() => quoted(text),
            Value::String(_) | Value::Null | Value::Broken => quoted_inside(LEFT_OUT),
            Value::Boolean(flag) => (is_copied && *flag).to_string(),
            Value::Integer(number) if takes(Shape::Integer) || takes(Shape::Float) => number.to_string(),
            Value::Integer(_) => "1".to_owned(),
            Value::Float(number) => format!("{}0.5", if *number < 0.0 { "-" } else { "" }),
            Value::Datetime(date) if is_copied => date.to_string(),
            Value::Datetime(_) => "2000-01-01".to_owned(),
            Value::Array(items) => {
                format!(
                    "[{}]",
                    items.iter().map(|item| self.value(item, path)).collect::<Vec<_>>().join(", ")
                )
            }
            Value::Table(table) => format!("{{ {} }}", self.pairs(table, path).join(", ")),
        }
    }

    /// The scratch copy of a path. A relative one stays relative, but can no longer climb out of the scratch folder.
    fn path(&self, written: &str) -> String {
        let target = inside(&resolve(written, self.file.folder(), self.home));
        match Path::new(written).is_absolute() {
            true => quoted_inside(&target),
            false => {
                let rooted = |path: &str| Path::new("/").join(path);
                quoted(&format!("./{}", relative(&rooted(&target), &rooted(&inside(self.file.folder())))))
            }
        }
    }
}

/// If a config turns on the Windows sandbox in any way, the line that picks the unelevated one.
pub fn unelevated_sandbox(config: &Table) -> Option<String> {
    let is_on = Os::Windows.has_sandbox(|path| config.find(path));
    is_on.then(|| format!("{} = {}\n", dotted(&WINDOWS_SANDBOX), quoted(UNELEVATED)))
}

/// The scratch copy of a `[projects]` key. Codex compares these as text, so an odd spelling must stay odd.
fn project(key: &str) -> String {
    let path = Path::new(key);
    let is_plain = path.is_absolute()
        && dunce::simplified(path) == path
        && path.components().all(|step| step != Component::ParentDir)
        && path.components().collect::<std::path::PathBuf>().as_os_str() == key;
    match is_plain {
        true => quoted_inside(&inside(path)),
        false => quoted_inside(&format!("{LEFT_OUT}/{}", key.replace("..", "up"))),
    }
}

pub fn stays_below(name: &str) -> bool {
    !name.is_empty() && Path::new(name).components().all(|step| matches!(step, Component::Normal(_)))
}

fn is_word(text: &str) -> bool {
    text.len() <= 24 && text.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(&byte))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::probe::mirror::SCRATCH;
    use crate::syntax::Document;
    use crate::testing::Fixture;

    fn scrubbed(text: &str, everything: bool) -> String {
        Fixture::new(&format!("# .codex/config.toml\n{text}")).with_context(".codex/config.toml", |cx| {
            let scrubber =
                Scrubber { file: cx.file(), keys: cx.keys(), home: None, is_extra: &|_| everything };
            scrubber.text(cx.root()).replace(SCRATCH, "$")
        })
    }

    const CONFIG: &str = r#"
        model = "m"
        notify = ["run", "secret"]
        "mcp_\u0073ervers".a = { command = "run", env = { PIN = 1234 } }
        web_search = "live"
        features = { multi_agent_v2 = { enabled = true, message_board_remote.bearer_token = "secret" }, hooks = true }"#;

    #[test]
    fn only_what_decides_a_spawn_is_written() {
        let expected = "model = \"m\"\nfeatures = { multi_agent_v2 = { enabled = true } }\n";
        assert_eq!(scrubbed(CONFIG, false), expected);
    }

    #[test]
    fn the_rest_keeps_its_shape_and_loses_its_values() {
        let text = scrubbed(CONFIG, true);
        assert!(
            text.contains(r#"{ a = { enabled = false, command = "$/left-out", env = { PIN = 1 } } }"#),
            "{text}"
        );
        assert!(text.contains(r#"web_search = "live""#) && text.contains("hooks = false"), "{text}");
        assert!(!text.contains("secret") && !text.contains("run"), "{text}");
    }

    #[test]
    fn the_windows_sandbox_is_kept_but_never_elevated() {
        let config = "windows.sandbox = 'elevated'\nfeatures.elevated_windows_sandbox = true";
        assert!(scrubbed(config, false).contains(r#"windows = { sandbox = "unelevated" }"#));
        assert_eq!(
            scrubbed(config, true),
            "windows = { sandbox = \"unelevated\" }\nfeatures = { elevated_windows_sandbox = false }\n"
        );
        let by_feature = Document::parse("features.elevated_windows_sandbox = true").root;
        assert_eq!(unelevated_sandbox(&by_feature).unwrap(), "windows.sandbox = \"unelevated\"\n");
    }

    #[test]
    fn no_path_leads_out_of_the_scratch_folder() {
        let climbing = scrubbed(&format!("agents.a.config_file = '{}a.toml'", "../".repeat(99)), false);
        assert!(climbing.matches("../").count() < 99, "{climbing}");
        let text = scrubbed("model_catalog_json = '/../c'\nproject_root_markers = ['../x', 'y']", false);
        assert_eq!(text, "model_catalog_json = \"$/c\"\nproject_root_markers = [\"$/left-out\", \"y\"]\n");
    }
}
