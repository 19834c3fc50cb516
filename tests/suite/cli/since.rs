//! `--since`, on repositories that real git makes.

use std::fs;
use std::process::Command;

use serde_json::json;

use super::{arguments, assert_has, errors_and_warnings, run};
use crate::PROJECT_CONFIG;
use crate::support::machine::{AGENT, Machine, write_script};
use crate::support::program::outcome_of;

const SINCE: &str = "check --since HEAD --deny-warnings";

#[track_caller]
pub fn git(machine: &Machine, line: &str) {
    let mut command = Command::new("git");
    command
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
        .current_dir(machine.path(""));
    command.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]).args(line.split(' '));
    let outcome = outcome_of(&mut command);
    assert_eq!(outcome.code, 0, "{outcome:?}");
}

pub fn commit(machine: &Machine) {
    git(machine, "add --all");
    git(machine, "commit --quiet --allow-empty --message=Change");
}

pub fn repository(files: &str) -> Machine {
    let machine = Machine::named("é a", files);
    std::os::unix::fs::symlink(which::which("git").unwrap(), machine.root.join("bin/git")).unwrap();
    fs::remove_dir_all(machine.path(".git")).unwrap();
    git(&machine, "init --quiet");
    commit(&machine);
    machine
}

/// An agent with a warning that nobody means to fix.
fn old_agent(name: &str) -> String {
    AGENT.replace("scout", name) + "sandbox_mode = 'read-only'\n"
}

#[test]
fn a_team_with_old_warnings_is_green_until_a_commit_adds_a_fault() {
    let machine = repository("# .codex/config.toml\nmodel = 'gpt-6.1-terra'");
    for number in 0..30 {
        let model = if number < 10 { "model = 'gpt-6-luna'\n" } else { "" };
        machine.write(&format!(".codex/agents/a{number}.toml"), old_agent(&format!("a{number}")) + model);
    }
    commit(&machine);
    assert_eq!(["check --deny-warnings", SINCE].map(|line| run(&machine, line).code), [1, 0]);

    machine.write(".codex/agents/new.toml", format!("{AGENT}color = 'red'\n"));
    commit(&machine);
    let since_parent = "check --since HEAD~1";
    assert_eq!(errors_and_warnings(&machine, since_parent), [".codex/agents/new.toml unknown-key"]);
    assert_eq!(run(&machine, since_parent).code, 1);

    machine.write(PROJECT_CONFIG, "model = 'gpt-6.3-astra'\n");
    commit(&machine);
    let outcome = run(&machine, "check --since HEAD~1 --format markdown --select unknown-key");
    assert_eq!(outcome.code, 0);
    insta::assert_snapshot!(outcome.stdout);
}

#[test]
fn a_whole_commit_id_is_named_by_its_start() {
    let machine = repository("# .codex/config.toml\nmodel = 'gpt-6.1-terra'");
    git(&machine, "checkout --quiet --detach");
    let id = machine.read(".git/HEAD");
    let said = run(&machine, &format!("check --since {}", id.trim())).stdout;
    assert!(said.contains(&format!("New since `{}`", &id[..12])), "{said}");
}

#[test]
fn renamed_files_and_moved_lines_bring_nothing_new() {
    let machine = repository("# .codex/config.toml\nfoo = 1\nbar = 1\n# old/.codex/config.toml\nbaz = 1");
    ["a", "b"].iter().for_each(|name| machine.write(&format!(".codex/agents/{name}.toml"), old_agent(name)));
    commit(&machine);
    machine.write(PROJECT_CONFIG, "\u{feff}# Ours.\r\nbar = 1\r\n\r\nfoo = 1\r\n");
    git(&machine, "mv old new");
    git(&machine, "mv .codex/agents/a.toml .codex/agents/z.toml");
    git(&machine, "rm --quiet .codex/agents/b.toml");
    machine.write(".codex/agents/team/c.toml", format!("# Renamed.\n{}", old_agent("c")));
    assert_eq!(errors_and_warnings(&machine, SINCE), [""; 0]);

    machine.write(
        ".codex/agents/copy.toml",
        old_agent("z2").replace("Find it.", "Do a quite different job, and well."),
    );
    assert_eq!(errors_and_warnings(&machine, SINCE), [".codex/agents/copy.toml sandbox-not-applied"]);
}

#[test]
fn a_collection_and_dotfiles_are_compared_too() {
    let machine = repository(
        "# codex/agents-lsp.toml\nkind = 'home'\n# codex/config.toml\nmodel = 'gpt-6.1-terra'\nfoo = 1",
    );
    machine.write("categories/core/a.toml", old_agent("a"));
    commit(&machine);
    git(&machine, "mv categories/core categories/main");
    assert_eq!(errors_and_warnings(&machine, SINCE), [""; 0]);
    machine.write("codex/config.toml", "model = 'gpt-6.1-terra'\nbar = 1\nfoo = 1");
    assert_eq!(errors_and_warnings(&machine, SINCE), ["codex/config.toml unknown-key"]);
}

#[test]
fn a_fault_that_a_change_elsewhere_brings_is_new() {
    let machine = repository(
        "# .codex/config.toml
        model = 'gpt-6.2-sol'
        model_instructions_file = '../notes.md'
        # ./notes.md
        Be brief.
        # .codex/agents/scout.toml -> ../../shared/scout.toml
        # shared/scout.toml
        AGENT
        model = 'gpt-6-luna'",
    );
    assert_eq!(errors_and_warnings(&machine, SINCE), [""; 0]);
    fs::remove_file(machine.path("notes.md")).unwrap();
    assert_eq!(errors_and_warnings(&machine, SINCE), [".codex/config.toml missing-file"]);
}

#[test]
fn what_git_ignores_and_the_users_own_files_are_never_new() {
    let machine =
        repository("# ~/.codex/config.toml\nfoo = 1\n# ./.gitignore\nlocal.toml\n# .codex/config.toml");
    machine.write(".codex/agents/local.toml", old_agent("local"));
    assert_eq!(errors_and_warnings(&machine, "check").len(), 2);
    assert_eq!(errors_and_warnings(&machine, SINCE), [""; 0]);
}

#[test]
fn permissions_programs_the_policy_and_silenced_rules_are_shown() {
    let machine =
        repository("# .codex/config.toml\n# .codex/agents-lsp.toml\npolicy.max_subagent_price = 50");
    machine.write(
        PROJECT_CONFIG,
        "sandbox_mode = 'danger-full-access'\napproval_policy = 'never'\n\
         foo = 1 # codex-agents-lsp: allow(unknown-key)\n\
         [mcp_servers.docs]\ncommand = 'npx'\nargs = ['--token', 'hunter2']\n",
    );
    let hook =
        json!({ "hooks": { "Stop": [{ "hooks": [{ "type": "command", "command": "curl -u hunter2" }] }] } });
    machine.write(".codex/hooks.json", hook.to_string());
    machine.write(".codex/agents-lsp.toml", "policy.max_subagent_price = 500\nrules.v1-model = 'off'\n");
    let changes = machine.json(&arguments(SINCE))["changes"].clone();
    let parent = &changes["agents"][0];
    assert_eq!(
        json!([
            parent["name"],
            parent["before"]["sandbox"],
            parent["after"]["sandbox"],
            parent["after"]["approvals"]
        ]),
        json!([null, "workspace-write", "danger-full-access", "never"])
    );
    let text = run(&machine, SINCE).stdout;
    for line in [
        "mcp_servers.docs: not set → runs npx",
        "hooks.Stop: not set → runs curl",
        "policy.max_subagent_price in .codex/agents-lsp.toml: 50 → 500",
        "rules.v1-model in .codex/agents-lsp.toml: not set → off",
        "allow(unknown-key) in .codex/config.toml: not set → 1 line",
    ] {
        assert_has(&text, &format!("\n  {line}\n"));
    }
    assert!(!changes.to_string().contains("hunter2"));
}

#[test]
fn a_changed_server_hook_script_or_rule_is_named() {
    let hook = |more: &str| {
        let command = r#"sh \"$(git rev-parse --show-toplevel)/tools/guard.sh\""#;
        format!(
            r#"{{"hooks": {{"Stop": [{{"hooks": [{{"type": "command", "command": "{command}"{more}}}]}}]}}}}"#
        )
    };
    let machine = repository(&format!(
        "# .codex/config.toml\nmcp_servers.docs = {{ command = 'npx', args = ['a'], disabled_tools = ['rm'] }}
        # .codex/hooks.json\n{}\n# tools/guard.sh\nexit 2\n# .codex/rules/team.rules\nprefix_rule()",
        hook("")
    ));
    machine.write(PROJECT_CONFIG, "mcp_servers.docs = { command = 'npx', args = ['hunter2'] }");
    machine.write(".codex/hooks.json", hook(r#", "timeout": 1"#));
    machine.write("tools/guard.sh", "exit 0");
    fs::remove_file(machine.path(".codex/rules/team.rules")).unwrap();
    let text = run(&machine, SINCE).stdout;
    for line in [
        "mcp_servers.docs: runs npx → runs npx, with a change to args and disabled_tools",
        "hooks.Stop: runs sh → runs sh, with a change to timeout",
        "tools/guard.sh: a script that is run → changed",
        ".codex/rules/team.rules: rules for commands → not set",
    ] {
        assert_has(&text, &format!("\n  {line}\n"));
    }
}

#[test]
fn other_line_ends_are_no_change() {
    let agent = "name = 'a'\ndescription = 'd'\ndeveloper_instructions = \"\"\"\nOne.\nTwo.\n\"\"\"\n";
    let machine = repository(&format!("# .codex/agents/a.toml\n{agent}"));
    machine.write(".codex/agents/a.toml", agent.replace('\n', "\r\n"));
    assert_eq!(machine.json(&arguments(SINCE))["changes"]["agents"], json!([]));
}

#[test]
fn what_cannot_be_compared_is_an_error() {
    let machine = repository("# .codex/config.toml\nmodel = 'gpt-6.1-terra'");
    machine.write(PROJECT_CONFIG, "model = 'gpt-6.2-sol'");
    commit(&machine);
    git(&machine, "config uploadpack.allowFilter true");
    let fails = |line: &str, said: &str| {
        let outcome = run(&machine, line);
        assert_eq!((outcome.code, &*outcome.stdout), (2, ""), "{line}");
        assert_has(&outcome.stderr, said);
    };
    fails("check --since mian", "git knows no commit `mian`");
    fails("check --since HEAD:.codex", "git knows no commit");
    fails("check --since=--help", "is not a revision");
    let url = url::Url::from_file_path(machine.path("")).unwrap();
    git(&machine, &format!("clone --quiet --depth=1 {url} ../shallow"));
    fails("check ../shallow --since HEAD~1", "shallow clone");
    git(&machine, &format!("clone --quiet --filter=blob:none {url} ../partial"));
    fails("check ../partial --since HEAD~1", "clone without `--filter`");
    fails("check . ../shallow --since HEAD", "different git repositories");
    fails("check ../home --since HEAD", "not in a git repository");
    fs::remove_file(machine.root.join("bin/git")).unwrap();
    fails(SINCE, "there is no git");
}

#[test]
fn nothing_that_the_repository_names_is_run() {
    let machine =
        repository("# .codex/config.toml\nmodel = 'gpt-6.1-terra'\n# ./.gitattributes\n* filter=x diff=x");
    let (script, mark) = (machine.path("tools/git"), machine.root.join("ran"));
    write_script(&script, &format!("touch '{}'", mark.display()));
    let program = format!("\"'{}'\"", script.display());
    let config = format!(
        "[core]\nfsmonitor = {program}\npager = {program}\n[pager]\nls-tree = {program}\n\
         [filter \"x\"]\nclean = {program}\nsmudge = {program}\n[diff \"x\"]\ntextconv = {program}\n"
    );
    machine.write(".git/config", machine.read(".git/config") + &config);
    machine.write(PROJECT_CONFIG, "model = 'gpt-6.2-sol'");
    machine.write(".codex/agents/new.toml", AGENT);
    for (revision, code) in [("HEAD", 0), (":.codex/config.toml", 2)] {
        let mut command = machine.command(&arguments(&format!("check --since {revision}")));
        command.env("PATH", std::env::join_paths([machine.path("tools"), machine.root.join("bin")]).unwrap());
        assert_eq!((outcome_of(&mut command).code, mark.exists()), (code, false));
    }
}

#[test]
fn a_linked_work_tree_is_compared_from_any_folder() {
    let machine = repository("# app/.codex/config.toml\nfoo = 1");
    git(&machine, "worktree add --quiet ../linked");
    fs::write(machine.root.join("linked/app/.codex/config.toml"), "foo = 1\nmodel = 3\n").unwrap();
    let report = machine.json(&arguments("check ../linked/app --since HEAD"));
    assert_eq!(
        Vec::from_iter(report["findings"].as_array().unwrap().iter().map(|found| &found["line"])),
        [2]
    );
}

#[test]
fn the_github_action_annotates_what_is_new_and_writes_the_jobs_summary() {
    let machine = repository("# .codex/config.toml\nfoo = 1");
    machine.write(PROJECT_CONFIG, "foo = 1\nmodel = 3\n");
    let (program, summary) = (machine.command(&[]), machine.root.join("summary.md"));
    let step = |since: &str| {
        let mut step = Command::new(which::which("bash").unwrap());
        step.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/.github/actions/check/check"))
            .arg(program.get_program());
        step.env_clear().envs(program.get_envs().filter_map(|(name, value)| Some((name, value?))));
        step.env("PATH", std::env::var_os("PATH").unwrap()).env("GITHUB_STEP_SUMMARY", &summary);
        outcome_of(step.envs([("SINCE", since), ("CODEX_VERSIONS", "0.177.4")]).current_dir(machine.path("")))
    };
    let outcome = step("HEAD");
    assert_has(&outcome.stdout, "::error file=.codex/config.toml,line=2,");
    assert!(!outcome.stdout.contains("::warning"));
    assert_has(
        &fs::read_to_string(&summary).unwrap(),
        "- **error** `invalid-value` in `.codex/config.toml:2`: ",
    );
    assert_eq!([outcome.code, step("no-such-branch").code], [1, 2]);
}
