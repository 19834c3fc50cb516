use crate::analysis::section::Section;
use crate::analysis::{Context, FileKind};
use crate::codex::Os;
use crate::codex::disk::{Kind, resolve};
use crate::codex::layers::Layer;
use crate::codex::permissions::{
    DEFAULT_PERMISSIONS, SANDBOX_MODE, SandboxMode, WORKSPACE_WRITE, profile_chain,
};
use crate::fixes::{Fix, keys};
use crate::rules::{Report, Rule, Severity};
use crate::syntax::{Entry, Pair, quoted};
use crate::text::{code, list};

pub const RULE: Rule = Rule {
    name: "ignored-permission",
    severity: "warning; info where a higher layer decides",
    worst: Severity::Warning,
    explanation: "The session's sandbox is not the one that this setting describes.

Codex has two ways to set a sandbox, and uses one. The highest layer with `sandbox_mode` or `default_permissions` \
chooses, and where one file has both, `default_permissions` wins. `[sandbox_workspace_write]` counts only under \
`sandbox_mode = \"workspace-write\"`, or with neither key. A profile's `network.domains` limit nothing unless \
`features.network_proxy` is on, and a profile that extends no other lets no command run if it lists no path, or on \
Linux none that holds the shell. Codex's own binary must be readable too.

A note or a manual fix says the same thing in the way that is in force.

> does not define any recognized filesystem entries",
    bad: r#"# .codex/config.toml
sandbox_mode = "read-only"
default_permissions = ":workspace""#,
    good: r#"# .codex/config.toml
default_permissions = ":read-only""#,
    files: &[FileKind::Config],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    let root = Section::root(cx);
    if let Some(profile) = &cx.setup.permissions.profile {
        check_mode(cx, report, &root, &profile.value);
        check_profile(cx, report, &root, &profile.value);
    }
    check_workspace_table(cx, report, &root);
    check_relative_roots(cx, report, &root);
}

fn check_mode(cx: &Context, report: &mut Report, root: &Section, profile: &str) {
    let Some((entry, word)) = root.string(SANDBOX_MODE) else { return };
    let (permissions, own_choice) = (&cx.setup.permissions, root.get(DEFAULT_PERMISSIONS));
    let actual = permissions.sandbox.value;
    let Some(asked) = SandboxMode::named(word).filter(|asked| *asked != actual) else { return };
    // An undefined profile is an error of its own, and a stricter profile in a higher layer is no surprise.
    let is_defined =
        !permissions.has_custom_profile() || root.merged.find(&["permissions", profile]).is_some();
    if !is_defined || own_choice.is_none() && actual < asked {
        return;
    }
    let message = format!(
        "the sandbox is {}, not {}: the profile {} wins over `{SANDBOX_MODE}`",
        actual.name(),
        asked.name(),
        code(profile)
    );
    report
        .add(if own_choice.is_some() { Severity::Warning } else { Severity::Info }, entry.item.span, message)
        .related(permissions.sandbox.place.clone(), "the profile is chosen here")
        .fixes(|| {
            let Some(choice) = own_choice else { return Vec::new() };
            let edit = cx.document().set_string(&choice.item, asked.profile());
            let apply = Fix::new(format!("Choose the profile `{}`", asked.profile()), cx.file(), [edit]);
            vec![apply, keys::remove(cx, entry).manual()]
        });
}

fn check_profile<'a>(cx: &Context<'a>, report: &mut Report, root: &Section, name: &'a str) {
    let chain = profile_chain(root.merged, name);
    let own = |name: &str| root.section("permissions")?.section(name);
    let paths = || chain.iter().filter_map(|(_, it)| it.table(&["filesystem"])).flat_map(|it| &it.entries);
    let may_hold_shell =
        |path: &Entry| matches!(&*path.key, ":minimal" | ":root") || path.key.starts_with('/');
    let reason = match paths().next() {
        None => Some("gives access to no file"),
        Some(_) if cx.setup.os == Os::Linux && !paths().any(may_hold_shell) => {
            Some("doesn't let the shell be read, as `\":minimal\" = \"read\"` would")
        }
        Some(_) => None,
    };
    if let Some(last) = chain.last().filter(|(_, last)| last.get("extends").is_none())
        && let Some(reason) = reason
        && let Some(profile) =
            own(last.0).filter(|_| cx.setup.config.is_in_force(cx.file(), &["permissions", last.0]))
    {
        let message = format!("no command can run: this profile {reason}");
        report.add(Severity::Warning, profile.key_span, message).fixes(|| {
            let minimal =
                cx.document().insert(&["permissions", last.0, "filesystem", ":minimal"], &quoted("read"));
            let minimal = minimal.filter(|_| paths().next().is_some());
            let extensions =
                [SandboxMode::WorkspaceWrite, SandboxMode::ReadOnly].into_iter().filter_map(|mode| {
                    let edit = cx.document().insert(&profile.path_to("extends"), &quoted(mode.profile()))?;
                    Some(Fix::new(format!("Extend `{}`", mode.profile()), cx.file(), [edit]))
                });
            minimal
                .map(|edit| Fix::new("Let it read `:minimal`", cx.file(), [edit]))
                .into_iter()
                .chain(extensions)
        });
    }
    let domains = chain.iter().find_map(|(name, _)| own(name)?.section("network")?.section("domains"));
    if let Some(domains) = domains.filter(|domains| !domains.own.entries.is_empty()) {
        check_domains(cx, report, &domains, name);
    }
}

fn check_domains<'a>(cx: &Context<'a>, report: &mut Report, domains: &Section, profile: &'a str) {
    const PROXY: [&str; 2] = ["features", "network_proxy"];
    let config = &cx.setup.config;
    let has_proxy = config.flag(&PROXY).or(config.flag(&[PROXY[0], PROXY[1], "enabled"])) == Some(true);
    let allows = |word: &str| domains.own.entries.iter().any(|entry| entry.item.as_str() == Some(word));
    let is_unlimited = domains.own.string(&["*"]) == Some("allow") && !allows("deny");
    let network = &cx.setup.permissions.network;
    let (message, switch) = match (network.value, has_proxy) {
        (true, false) if !is_unlimited => {
            ("commands can reach any host: `domains` needs `features.network_proxy`", PROXY.to_vec())
        }
        (false, _) if network.place.is_none() && allows("allow") => (
            "commands can't reach these hosts: the network is off without `enabled = true`",
            vec!["permissions", profile, "network", "enabled"],
        ),
        _ => return,
    };
    report.add(Severity::Warning, domains.key_span, message).fixes(|| {
        let mut switches = vec![switch];
        switches.extend((!network.value && !has_proxy).then(|| PROXY.to_vec()));
        let title =
            if network.value { "Turn on `network_proxy`" } else { "Turn on the network for these hosts" };
        let pair = |path: &Vec<&'a str>| {
            let enabled = config.merged.table(path).map(|_| "enabled");
            Pair::new(&[&path[..], enabled.as_slice()].concat(), "true")
        };
        let pairs = Vec::from_iter(switches.iter().map(pair));
        let replaced = Vec::from_iter(pairs.iter().filter_map(|pair| cx.root().find(&pair.path)));
        Some(Fix::new(title, cx.file(), cx.document().replace_entries(&replaced, pairs)?))
    });
}

fn check_workspace_table(cx: &Context, report: &mut Report, root: &Section) {
    let permissions = &cx.setup.permissions;
    let Some(table) = root.section(WORKSPACE_WRITE) else { return };
    let mode = permissions.sandbox.value;
    let (chooser, cause) = match &permissions.profile {
        Some(profile) => (DEFAULT_PERMISSIONS, format!("the profile {}", code(&profile.value))),
        None if mode == SandboxMode::WorkspaceWrite || permissions.lacks_sandbox => return,
        None => (SANDBOX_MODE, format!("`{SANDBOX_MODE} = \"{}\"`", mode.name())),
    };
    // A higher layer chose another sandbox on purpose, or `check_mode` reports the overridden `sandbox_mode`.
    let is_mode_overridden = root.string(SANDBOX_MODE).is_some_and(|(_, word)| word != mode.name());
    if cx.is_set_above(&[chooser]) || is_mode_overridden {
        return;
    }
    let unmet: Vec<&Entry> = table
        .own
        .entries
        .iter()
        .filter(|entry| is_unmet(cx, entry) && table.get(&entry.key).is_some())
        .collect();
    let Some(first) = unmet.first() else { return };
    let names = list(unmet.iter().map(|entry| code(&entry.key)), "and");
    let verb = if unmet.len() == 1 { "does" } else { "do" };
    let network = table.get("network_access").filter(|entry| is_unmet(cx, entry));
    let state = if permissions.network.value { "on" } else { "off" };
    report
        .add(Severity::Warning, first.key_span, format!("{names} {verb} nothing under {cause}"))
        .notes(network.map(|_| format!("the network stays {state}")))
        .related(permissions.sandbox.place.clone(), "the sandbox is chosen here")
        .note(match &permissions.profile {
            None if mode == SandboxMode::ReadOnly => {
                "only a profile adds to what read-only allows: set `default_permissions` to one that extends `:read-only`"
            }
            None => "this table counts only under `sandbox_mode = \"workspace-write\"`",
            Some(_) => "a profile of your own sets these in `network.enabled`, `workspace_roots` and `filesystem`",
        })
        .fixes(|| {
            let (chosen, wanted) = (root.get(SANDBOX_MODE)?, SandboxMode::WorkspaceWrite.name());
            let edit = cx.document().set_string(&chosen.item, wanted);
            let fix = Fix::new(format!("Use `{SANDBOX_MODE} = \"{wanted}\"`"), cx.file(), [edit]);
            (mode == SandboxMode::FullAccess).then_some(fix)
        });
}

/// Finds a writable root that is written relative to the project's folder, though Codex resolves it from `.codex`.
fn check_relative_roots(cx: &Context, report: &mut Report, root: &Section) {
    let roots = root.section(WORKSPACE_WRITE).and_then(|table| table.get("writable_roots")?.item.as_array());
    let in_force =
        roots.filter(|_| cx.setup.permissions.profile.is_none() && cx.layer().is_some_and(Layer::is_shared));
    for item in in_force.unwrap_or_default() {
        // A root inside the project is writable anyway.
        let Some(written) = item.as_str().filter(|path| path.starts_with("../")) else { continue };
        let meant = format!("../{written}");
        let [actual, intended] = [written, &meant].map(|path| resolve(path, cx.file().folder(), None));
        let is_folder = |path| cx.disk.node(path).kind == Kind::Folder;
        if cx.setup.is_on_users_machine && !is_folder(&actual) && is_folder(&intended) {
            let message = format!("commands can't write to {}: this path starts at `.codex`", code(written));
            report.add(Severity::Warning, item.span, message).fixes(|| [keys::change_to(cx, item, &meant)]);
        }
    }
}

/// Whether the session differs from what a key of `[sandbox_workspace_write]` asks for.
fn is_unmet(cx: &Context, entry: &Entry) -> bool {
    let permissions = &cx.setup.permissions;
    let mode = permissions.sandbox.value;
    match entry.key.as_str() {
        "network_access" => entry.item.as_bool().is_some_and(|asked| asked != permissions.network.value),
        "writable_roots" if mode != SandboxMode::FullAccess => {
            let is_writable = |root| permissions.writable_paths.iter().any(|path| path.as_str() == root);
            entry
                .item
                .as_array()
                .unwrap_or_default()
                .iter()
                .any(|root| !root.as_str().is_none_or(is_writable))
        }
        key if mode == SandboxMode::WorkspaceWrite && entry.item.as_bool() == Some(true) => {
            excluded_path(key).zip(permissions.profile.as_ref()).is_some_and(|(path, profile)| {
                let chain = profile_chain(&cx.setup.config.merged, &profile.value);
                chain.iter().all(|(_, profile)| profile.find(&["filesystem", path]).is_none())
            })
        }
        _ => false,
    }
}

/// The special path that a key of `[sandbox_workspace_write]` makes read-only.
fn excluded_path(key: &str) -> Option<&'static str> {
    match key {
        "exclude_slash_tmp" => Some(":slash_tmp"),
        "exclude_tmpdir_env_var" => Some(":tmpdir"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn another_layers_choice_is_no_warning() {
        let (mode, profile) = ("sandbox_mode = 'read-only'", "default_permissions = ':workspace'");
        check(&format!(
            "# ~/.codex/config.toml\n{profile}\n# .codex/config.toml\n{mode}\n# only ignored-permission"
        ));
        check(&format!(
            "# ~/.codex/config.toml\n{mode}\n               ^^^^^^^^^^^ info[ignored-permission] is workspace-write\n\
             # .codex/config.toml\n{profile}"
        ));
    }

    #[test]
    fn domains_need_the_proxy() {
        check(
            r#"
            # .codex/config.toml
            default_permissions = "a"
            [permissions.a]
            extends = ":workspace"
            network = { enabled = true, domains = { "example.com" = "allow" } }
                                        ^^^^^^^ warning[ignored-permission] commands can reach any host
            #  fix: Turn on `network_proxy`
            "#,
        );
    }
}
