//! `hook` inside real Codex, and the fixes of the hook rules.

use std::fs;

use codex_agents_lsp::internals::probe::ModelRequest;
use serde_json::{Value, json};

use crate::conformance::case::{Case, Worst};
use crate::conformance::suites::Suite;
use crate::conformance::{assert_none, in_parallel};
use crate::hooked::{HOOK_RELEASES, LiveCodex, V1_PARENT, V2_PARENT, patch, patch_by_shell, shell};
use crate::installed::NEWEST;
use crate::support::client::{Client, uri};
use crate::support::program::command_under;

/// Everything that the hook has told this thread.
fn feedback(request: &ModelRequest) -> Vec<&str> {
    let parts = request.body["input"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|item| item["content"].as_array())
        .flatten();
    parts
        .filter_map(|part| part["text"].as_str())
        .filter(|text| text.starts_with("codex-agents-lsp found"))
        .collect()
}

/// The patch that does what the hook's last words say.
fn obey(request: &ModelRequest) -> Value {
    let told = feedback(request).pop().expect("feedback");
    let path = told.lines().nth(1).unwrap().split(':').next().unwrap();
    let edit: Vec<&str> = told.split_once("replace ").unwrap().1.split('`').collect();
    patch(
        &format!("fix_{}", feedback(request).len()),
        &format!("*** Update File: {path}\n@@\n-{}\n+{}", edit[1], edit[3]),
    )
}

#[test]
fn a_model_that_writes_a_faulty_agent_is_told_the_fix_and_the_agent_then_spawns() {
    let agent = |name: &str| {
        format!("name = '{name}'\ndescription = 'd'\ndeveloper_instructions = 'i'\nreasoning_effort = 'high'")
    };
    let added = |name: &str| {
        format!("*** Add File: .codex/agents/{name}.toml\n+{}", agent(name).replace('\n', "\n+"))
    };
    in_parallel(&HOOK_RELEASES, |release| {
        let live =
            LiveCodex::with_hook(release, V2_PARENT, &[("project/.codex/config.toml", "old_typo = 1")]);
        let written = live.converse(0, |request, step, _| match step {
            0 => Some(patch("a", &added("by_patch"))),
            2 => Some(shell(
                "b",
                &format!("cat > .codex/agents/by_shell.toml <<'END'\n{}\nEND", agent("by_shell")),
            )),
            4 => Some(patch_by_shell("c", &added("by_both"))),
            5 => Some(shell("d", "true")),
            1 | 3 | 6 => Some(obey(request)),
            _ => None,
        });
        let told = feedback(&written.parent);
        assert!(
            told.len() == 3 && told.iter().all(|text| text.contains("1 new problem")),
            "{release}: {told:?}"
        );
        let names = ["by_patch", "by_shell", "by_both"];
        let next = live.converse(names.len(), |request, step, is_parent| {
            names
                .get(step)
                .filter(|_| is_parent)
                .map(|name| request.spawn(name, &json!({"agent_type": name})))
        });
        assert_eq!(
            Vec::from_iter(next.children.iter().map(ModelRequest::effort)),
            [Some("high"); 3],
            "{release}"
        );
    });
}

#[test]
fn a_forbidden_model_never_reaches_the_server_and_an_allowed_one_does() {
    let policy = ("project/.codex/agents-lsp.toml", "[policy]\nsubagent_models = ['gpt-*-terra']");
    let runs: Vec<_> =
        HOOK_RELEASES.iter().flat_map(|release| [(release, V1_PARENT), (release, V2_PARENT)]).collect();
    in_parallel(&runs, |(release, parent)| {
        let spawns = [
            ("named", json!({"model": "gpt-5.6-sol"})),
            ("inherited", json!({})),
            ("allowed", json!({"model": "gpt-5.6-terra"})),
        ];
        let seen =
            LiveCodex::with_hook(release, parent, &[policy]).converse(1, |request, step, is_parent| {
                assert!(
                    !is_parent || request.offers_v2_spawn() == (*parent == V2_PARENT),
                    "{release}: {parent}"
                );
                spawns.get(step).filter(|_| is_parent).map(|(task, arguments)| request.spawn(task, arguments))
            });
        assert_eq!(
            Vec::from_iter(seen.children.iter().map(ModelRequest::model)),
            ["gpt-5.6-terra"],
            "{release}: {parent}"
        );
        for denied in ["named", "inherited"] {
            let reason = seen.parent.output_of(denied).unwrap();
            assert!(reason.contains("`gpt-*-terra`"), "{release}: {reason}");
        }
    });
}

#[test]
fn a_read_only_agents_patch_leaves_no_file_while_the_others_do() {
    let agent = |name| {
        format!("name = '{name}'\ndescription = 'd'\ndeveloper_instructions = 'You are MARK_{name}.'\n")
    };
    let (reader, writer) = (agent("reader") + "sandbox_mode = 'read-only'", agent("writer"));
    let files =
        [("project/.codex/agents/reader.toml", &*reader), ("project/.codex/agents/writer.toml", &writer)];
    in_parallel(&HOOK_RELEASES, |release| {
        let live = LiveCodex::with_hook(release, V2_PARENT, &files);
        live.converse(2, |request, step, is_parent| {
            let is_reader = request.body.to_string().contains("MARK_reader");
            let who = if is_parent {
                "parent"
            } else if is_reader {
                "reader"
            } else {
                "writer"
            };
            match step {
                0 => Some(patch("a", &format!("*** Add File: out/{who}-patch\n+x"))),
                1 => Some(patch_by_shell("b", &format!("*** Add File: out/{who}-shell\n+x"))),
                2 | 3 if is_parent => {
                    let name = ["reader", "writer"][step - 2];
                    Some(request.spawn(name, &json!({"agent_type": name})))
                }
                _ => None,
            }
        });
        let mut left: Vec<_> =
            fs::read_dir(live.site.cwd.join("out")).unwrap().map(|file| file.unwrap().file_name()).collect();
        left.sort();
        assert_eq!(left, ["parent-patch", "parent-shell", "writer-patch", "writer-shell"], "{release}");
        let said = live.run("check --format concise").stdout;
        assert!(said.contains("its patches are blocked, but its commands can still write"), "{said}");
    });
}

#[test]
fn a_read_only_agent_gets_no_patch_through_by_a_fork_a_wrapper_or_another_folder() {
    let reader =
        "name = 'reader'\ndescription = 'd'\ndeveloper_instructions = 'i'\nsandbox_mode = 'read-only'";
    let files = [
        ("project/.codex/agents/reader.toml", reader),
        ("project/nested/.git/HEAD", "ref: refs/heads/main\n"),
        ("project/p", "*** Begin Patch\n*** Add File: wrapped\n+x\n*** End Patch\n"),
    ];
    in_parallel(&HOOK_RELEASES, |release| {
        let (live, reader) = (LiveCodex::with_hook(release, V2_PARENT, &files), std::sync::OnceLock::new());
        let seen = live.converse(2, |request, step, is_parent| {
            let is_reader = !is_parent && *reader.get_or_init(|| request.thread.clone()) == request.thread;
            match step {
                0 if is_parent => Some(request.spawn("read", &json!({"agent_type": "reader"}))),
                0 if !is_reader => Some(patch("by_fork", "*** Add File: by-fork\n+x")),
                _ if !is_reader => None,
                0 => Some(shell("wrapped", "timeout 5 apply_patch < p")),
                1 => Some(shell("looked", "command -v apply_patch > looked")),
                2 => {
                    let cmd =
                        "apply_patch <<'E'\n*** Begin Patch\n*** Add File: inside\n+x\n*** End Patch\nE";
                    let mut call = shell("inside", "");
                    call["arguments"] =
                        json!({"cmd": cmd, "workdir": "nested", "login": false}).to_string().into();
                    Some(call)
                }
                3 => Some(request.spawn("fork", &json!({"fork_turns": "all"}))),
                _ => None,
            }
        });
        let written =
            ["by-fork", "wrapped", "nested/inside", "looked"].map(|name| live.site.cwd.join(name).exists());
        assert_eq!((seen.children.len(), written), (2, [false, false, false, true]), "{release}");
    });
}

#[test]
fn a_closed_agent_is_not_resumed_on_a_forbidden_model() {
    let files = [
        ("project/.codex/agents-lsp.toml", "[policy]\nsubagent_models = ['*-luna']"),
        ("project/.codex/config.toml", "agents.default_subagent_model = 'gpt-5.6-luna'"),
    ];
    in_parallel(&HOOK_RELEASES, |release| {
        let seen =
            LiveCodex::with_hook(release, V1_PARENT, &files).converse(1, |request, step, is_parent| {
                let child = || {
                    serde_json::from_str::<Value>(&request.output_of("a").unwrap()).unwrap()["agent_id"]
                        .take()
                };
                match step {
                    _ if !is_parent => None,
                    0 => Some(request.spawn("a", &json!({}))),
                    1 => Some(request.call("wait", "wait_agent", &json!({"targets": [child()]}))),
                    2 => Some(request.call("close", "close_agent", &json!({"target": child()}))),
                    3 => Some(request.call("resume", "resume_agent", &json!({"id": child()}))),
                    _ => None,
                }
            });
        let reason = seen.parent.output_of("resume").unwrap();
        assert!(reason.contains("so spawn a new one"), "{release}: {reason}");
    });
}

#[test]
fn a_resumed_session_is_judged_by_the_codex_that_runs_it() {
    let live = LiveCodex::with_hook(NEWEST, V2_PARENT, &[]);
    // Only a newer release has this model. The rollout is then made to say what a resumed one would.
    let agent =
        "name = 'new'\ndescription = 'd'\ndeveloper_instructions = 'i'\nmodel = 'gpt-6.1-terra'\nnote = 1";
    let age = format!("sed -i '1s/{NEWEST}/0.149.0/' \"$CODEX_HOME\"/sessions/*/*/*/*.jsonl");
    let seen = live.converse(0, |_, step, _| match step {
        0 => Some(shell("a", &age)),
        1 => Some(patch(
            "b",
            &format!("*** Add File: .codex/agents/new.toml\n+{}", agent.replace('\n', "\n+")),
        )),
        _ => None,
    });
    let told = feedback(&seen.parent).join("\n");
    assert!(told.contains("1 new problem") && told.contains("`note`"), "{told}");
}

#[test]
fn another_hook_keeps_its_trust_and_an_edit_ends_it() {
    let theirs = r#"{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "true"}]}]}}"#;
    let live = LiveCodex::new(NEWEST, Case::of(&[("home/.codex/hooks.json", theirs)]));
    let statuses = || {
        Vec::from_iter(
            live.codex.listed_hooks(&live.site).into_iter().map(|mut hook| hook["trustStatus"].take()),
        )
    };
    live.trust_hooks();
    live.run("hook install");
    assert_eq!(statuses(), ["trusted", "untrusted", "untrusted"]);
    live.run("hook uninstall");
    assert_eq!(live.run("check --deny-warnings").code, 0);
    let marker = live.site.root.join("ran");
    fs::write(
        live.site.codex_home().join("hooks.json"),
        theirs.replace("true", &format!("touch {}", marker.display())),
    )
    .unwrap();
    assert!(live.run("check --format concise").stdout.contains("it has changed since you trusted it"));
    assert_eq!((statuses(), marker.exists()), (vec![json!("modified")], false));
}

#[test]
fn the_server_asks_about_a_saved_hook_and_is_silent_on_other_json() {
    let hook = |command: &str| {
        format!(r#"{{"hooks": {{"Stop": [{{"hooks": [{{"type": "command", "command": "{command}"}}]}}]}}}}"#)
    };
    let live = LiveCodex::new(
        NEWEST,
        Case::of(&[("project/.codex/hooks.json", &hook("true")), ("project/.codex/other.json", "{,")]),
    );
    let [hooks, other] = ["hooks", "other"].map(|name| live.site.cwd.join(format!(".codex/{name}.json")));
    let command = command_under(&live.site.root, &live.site.cwd, &["--stdio"]);
    let mut client = Client::start(command, json!({"codexPath": live.codex.binary}));
    client.open(&other);
    client.open(&hooks);
    client.expect(&hooks, &["untrusted-hook"]);
    live.trust_hooks();
    client.expect(&hooks, &[]);
    client.change(&hooks, json!([{"text": hook("false")}]));
    fs::write(&hooks, hook("false")).unwrap();
    client.save(&hooks);
    client.expect(&hooks, &["untrusted-hook"]);
    assert!(client.diagnostics.get(&uri(&other)).is_none_or(Vec::is_empty));
}

#[test]
fn after_its_fix_codex_runs_the_hook() {
    // Their fix leaves a hook for an event or a tool that one turn doesn't have.
    let unseen = ["session-end", "interrupt", "permission-syntax", "bad-regex", "json-cursor"];
    let mut cases = Vec::from_iter(Suite::named("hooks").cases());
    cases.retain(|(name, case)| {
        case.expect != Some(Worst::Quiet) && !unseen.iter().any(|part| name.contains(part))
    });
    let results = in_parallel(&cases, |(name, case)| {
        // A tool call, for the hooks that wait for one.
        let live = LiveCodex::new(NEWEST, Case { shell: Some("true".into()), ..case.clone() });
        let fixes =
            (0..5).take_while(|_| crate::fixes::apply_first_fix(&live.site, &live.codex.release)).count();
        (fixes > 0).then(|| {
            live.trust_hooks();
            let seen = live.codex.session(name, &live.case, &live.site);
            let has_run = seen.session.hooks_run.iter().any(|run| run.ends_with("completed"));
            let is_clean = seen.warnings.is_empty() && live.run("check --deny-warnings").code == 0;
            (!(has_run && is_clean)).then(|| format!("{name}: {seen:?}"))
        })
    });
    assert!(results.iter().flatten().count() > 20);
    assert_none(results.into_iter().flatten());
}
