//! What a session may do without asking: its sandbox, network and approvals. Every subagent gets the same.

use arcstr::Substr;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Os;
use super::config::Config;
use super::disk::Place;
use crate::syntax::{Entry, Item, Table};

pub const SANDBOX_MODE: &str = "sandbox_mode";
pub const DEFAULT_PERMISSIONS: &str = "default_permissions";
pub const APPROVAL_POLICY: &str = "approval_policy";
pub const WORKSPACE_WRITE: &str = "sandbox_workspace_write";

/// Ordered from the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SandboxMode {
    ReadOnly,
    WorkspaceWrite,
    FullAccess,
}

impl SandboxMode {
    pub const ALL: [SandboxMode; 3] = [Self::ReadOnly, Self::WorkspaceWrite, Self::FullAccess];

    /// As `sandbox_mode` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::ReadOnly => "read-only",
            Self::WorkspaceWrite => "workspace-write",
            Self::FullAccess => "danger-full-access",
        }
    }

    /// The built-in permission profile that stands for it.
    pub fn profile(self) -> &'static str {
        match self {
            Self::ReadOnly => ":read-only",
            Self::WorkspaceWrite => ":workspace",
            Self::FullAccess => ":danger-full-access",
        }
    }

    pub fn named(name: &str) -> Option<SandboxMode> {
        Self::ALL.into_iter().find(|mode| mode.name() == name)
    }

    pub fn of_profile(profile: &str) -> Option<SandboxMode> {
        Self::ALL.into_iter().find(|mode| mode.profile() == profile)
    }
}

/// A value, and where it is written. `place` is `None` for Codex's default.
#[derive(Clone, Debug)]
pub struct Sourced<T> {
    pub value: T,
    pub place: Option<Place>,
}

/// The permissions of a session in a trusted project.
#[derive(Clone, Debug)]
pub struct Permissions {
    /// For a profile of the user's own, the nearest mode: `workspace-write` if it lets commands write anywhere.
    pub sandbox: Sourced<SandboxMode>,
    /// The permission profile in force. `None` where `sandbox_mode` or Codex's default decides.
    pub profile: Option<Sourced<Substr>>,
    /// Whether commands may use the network.
    pub network: Sourced<bool>,
    /// A word of `approval_policy`, or `granular` for its table.
    pub approval: Sourced<Substr>,
    /// Where commands may write besides the working folder and the temporary ones, as written.
    pub writable_paths: Vec<Substr>,
    /// The system can't confine commands, so what was to be `workspace-write` is `read-only`.
    pub lacks_sandbox: bool,
}

impl Permissions {
    pub fn resolve(config: &Config, os: Os) -> Permissions {
        let approval =
            config.merged.get(APPROVAL_POLICY).map_or("on-request", |entry| approval_word(&entry.item));
        let mut permissions = Permissions {
            sandbox: Sourced { value: SandboxMode::WorkspaceWrite, place: None },
            profile: None,
            network: Sourced { value: false, place: None },
            approval: Sourced { value: approval.into(), place: config.place(&[APPROVAL_POLICY]) },
            writable_paths: Vec::new(),
            lacks_sandbox: false,
        };
        match chosen_profile(config) {
            Some(name) => permissions.apply_profile(config, name),
            None => permissions.apply_mode(config, os),
        }
        if permissions.sandbox.value == SandboxMode::FullAccess && !permissions.has_custom_profile() {
            permissions.network = Sourced { value: true, place: permissions.sandbox.place.clone() };
        }
        permissions
    }

    /// Whether a `[permissions.NAME]` table decides, so that `sandbox` is only the nearest mode.
    pub fn has_custom_profile(&self) -> bool {
        self.profile.as_ref().is_some_and(|profile| SandboxMode::of_profile(&profile.value).is_none())
    }

    fn apply_mode(&mut self, config: &Config, os: Os) {
        if let Some(mode) = config.merged.string(&[SANDBOX_MODE]).and_then(SandboxMode::named) {
            self.sandbox = Sourced { value: mode, place: config.place(&[SANDBOX_MODE]) };
        }
        if self.sandbox.value == SandboxMode::WorkspaceWrite
            && !os.has_sandbox(|path| config.merged.find(path))
        {
            (self.sandbox.value, self.lacks_sandbox) = (SandboxMode::ReadOnly, true);
        }
        if self.sandbox.value != SandboxMode::WorkspaceWrite {
            return;
        }
        self.set_network(config, &[WORKSPACE_WRITE, "network_access"]);
        let roots = config.merged.find(&[WORKSPACE_WRITE, "writable_roots"]);
        let roots = roots.and_then(|roots| roots.item.as_array()).unwrap_or_default();
        self.writable_paths = roots.iter().filter_map(|root| Some(root.as_str()?.into())).collect();
    }

    fn apply_profile(&mut self, config: &Config, name: &str) {
        let chain = profile_chain(&config.merged, name);
        let base = chain.last().map_or(Some(name), |(_, profile)| profile.string(&["extends"]));
        let mut mode = base.and_then(SandboxMode::of_profile).unwrap_or(SandboxMode::ReadOnly);
        let profile = flattened(&chain);
        if let Some((name, _)) = chain.iter().find(|(_, table)| table.find(&["network", "enabled"]).is_some())
        {
            self.set_network(config, &["permissions", name, "network", "enabled"]);
        }
        let writable = || profile.entries_in(&["filesystem"]).iter().filter(|entry| grants_write(entry));
        if writable().any(|entry| entry.key == ":root") {
            mode = SandboxMode::FullAccess;
        } else if writable().next().is_some() {
            mode = SandboxMode::WorkspaceWrite;
        }
        let roots = profile.entries_in(&["workspace_roots"]).iter();
        let roots = roots.filter(|root| root.item.as_bool() == Some(true) && mode != SandboxMode::ReadOnly);
        let paths = writable().filter(|entry| !entry.key.starts_with(':'));
        self.writable_paths = paths.chain(roots).map(|entry| entry.key.clone()).collect();
        let place = config.place(&[DEFAULT_PERMISSIONS]);
        self.sandbox = Sourced { value: mode, place: place.clone() };
        self.profile = Some(Sourced { value: name.into(), place });
    }

    fn set_network(&mut self, config: &Config, path: &[&str]) {
        if let Some(value) = config.flag(path) {
            self.network = Sourced { value, place: config.place(path) };
        }
    }
}

/// Today's word for an approval policy or reviewer. The only table is the granular policy.
pub fn approval_word(item: &Item) -> &str {
    match item.as_str().unwrap_or("granular") {
        "on-failure" => "on-request",
        "guardian_subagent" => "auto_review",
        word => word,
    }
}

/// The highest layer with either key chooses between a profile and `sandbox_mode`. With both, the profile wins.
fn chosen_profile(config: &Config) -> Option<&str> {
    let chooses = |table: &&Table| table.get(DEFAULT_PERMISSIONS).or(table.get(SANDBOX_MODE)).is_some();
    if !config.enforced.as_ref().is_some_and(|enforced| enforced.requires_profile) {
        config.parts.iter().rev().map(|part| &part.kept).find(chooses)?.get(DEFAULT_PERMISSIONS)?;
    }
    config.merged.string(&[DEFAULT_PERMISSIONS])
}

/// A `[permissions.NAME]` table and those that it extends, nearest first, as far as they are defined.
pub fn profile_chain<'a>(root: &'a Table, name: &'a str) -> Vec<(&'a str, &'a Table)> {
    let entries = root.entries_in(&["permissions"]).iter();
    let profiles: FxHashMap<&str, &Table> =
        entries.filter_map(|entry| Some((entry.key.as_str(), entry.item.as_table()?))).collect();
    let named = |name: &'a str| Some((name, *profiles.get(name)?));
    let mut seen = FxHashSet::default();
    std::iter::successors(named(name), |(_, profile)| named(profile.string(&["extends"])?))
        .take_while(|(name, _)| seen.insert(*name))
        .collect()
}

/// Merges a `profile_chain` into one profile. Merging by halves keeps a long chain from taking quadratic time.
pub fn flattened(chain: &[(&str, &Table)]) -> Table {
    match chain {
        [] => Table::default(),
        [(_, only)] => (*only).clone(),
        _ => {
            let (nearer, further) = chain.split_at(chain.len() / 2);
            flattened(further).merged(&flattened(nearer))
        }
    }
}

fn grants_write(entry: &Entry) -> bool {
    match entry.item.as_table() {
        Some(subpaths) => subpaths.entries.iter().any(grants_write),
        None => entry.item.as_str() == Some("write"),
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Fixture;

    /// The sandbox, the line that sets it, the network and the writable paths.
    fn resolved(user: &str, project: &str) -> String {
        let files = format!("# ~/.codex/config.toml\n{user}\n# .codex/config.toml\n{project}");
        Fixture::new(&files).with_context(".codex/config.toml", |cx| {
            let permissions = &cx.setup.permissions;
            let place = permissions.sandbox.place.as_ref().map(|place| cx.setup.show_place(place));
            let (mode, network) = (permissions.sandbox.value.name(), permissions.network.value);
            format!("{mode} {} {network} {:?}", place.unwrap_or_default(), permissions.writable_paths)
        })
    }

    #[test]
    fn the_highest_layer_chooses_between_a_mode_and_a_profile() {
        let (mode, profile) = ("sandbox_mode = 'read-only'", "default_permissions = ':workspace'");
        assert_eq!(resolved(profile, mode), "read-only .codex/config.toml:1 false []");
        assert_eq!(resolved(mode, profile), "workspace-write .codex/config.toml:1 false []");
        assert_eq!(
            resolved("", &format!("{profile}\n{mode}")),
            "workspace-write .codex/config.toml:1 false []"
        );
    }

    #[test]
    fn the_workspace_table_counts_only_without_a_profile() {
        let table = "sandbox_workspace_write = { network_access = true, writable_roots = ['/data'] }";
        assert_eq!(resolved("", table), r#"workspace-write  true ["/data"]"#);
        assert_eq!(
            resolved("default_permissions = ':workspace'", table),
            "workspace-write ~/.codex/config.toml:1 false []"
        );
    }

    #[test]
    fn a_profile_takes_from_those_that_it_extends() {
        let profiles = "permissions.base = { extends = ':read-only', network.enabled = true }
            permissions.data = { extends = 'base', filesystem.'/data' = 'write' }";
        assert_eq!(
            resolved(profiles, "default_permissions = 'base'"),
            "read-only .codex/config.toml:1 true []"
        );
        assert_eq!(
            resolved(profiles, "default_permissions = 'data'"),
            r#"workspace-write .codex/config.toml:1 true ["/data"]"#
        );
    }
}
