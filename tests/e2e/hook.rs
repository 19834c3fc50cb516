//! `hook` inside real Codex, trusted as `/hooks` would trust it, and the fixes of the hook rules.

use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::io::Write;

use codex_agents_lsp::pricing::Tokens;
use codex_agents_lsp::probe::{ExecEvent, ModelRequest, message};
use serde_json::{Value, json};

use crate::conformance::case::{Case, Site, Worst};
use crate::conformance::suites::Suite;
use crate::conformance::{assert_none, in_parallel};
use crate::installed::NEWEST;
use crate::live::Codex;
use crate::support::client::{Client, uri};
use crate::support::program::{Outcome, command_under, run_under};

const HOOK_RELEASES: [&str; 3] = ["0.149.0", "0.160.0", NEWEST];
/// A parent for each runtime, on all three releases.
const V2_PARENT: &str = "model = 'gpt-5.6-sol'\n";
const V1_PARENT: &str = "model = 'gpt-5.5'\n";
/// In a sandbox, a patch to `.codex` would wait for the user's approval.
const UNATTENDED: &str = "sandbox_mode = 'danger-full-access'\napproval_policy = 'never'\n";

/// Real Codex, on a case's files.
struct LiveCodex {
    codex: Codex,
    case: Case,
    site: Site,
}

/// Each thread's last request.
struct Transcript {
    parent: ModelRequest,
    children: Vec<ModelRequest>,
}

impl LiveCodex {
    fn new(release: &str, case: Case) -> LiveCodex {
        let codex = Codex::installed(release);
        LiveCodex { site: codex.lay_out(&case), codex, case }
    }

    fn with_hook(release: &str, parent: &str, files: &[(&str, &str)]) -> LiveCodex {
        let config = format!("{parent}{UNATTENDED}");
        let live =
            LiveCodex::new(release, Case::of(&[files, &[("home/.codex/config.toml", &config)]].concat()));
        assert_eq!(live.run("hook install").code, 0);
        assert_eq!(live.run("hook status").code, 1);
        live.trust_hooks();
        let status = live.run("hook status");
        assert_eq!(status.code, 0, "{status:?}");
        live
    }

    fn run(&self, words: &str) -> Outcome {
        let words: Vec<&str> =
            words.split(' ').chain(["--codex", self.codex.binary.to_str().unwrap()]).collect();
        run_under(&self.site.root, &self.site.cwd, &words)
    }

    /// Records the hash that Codex gives for each hook, in the place of any earlier trust.
    fn trust_hooks(&self) {
        let path = self.site.codex_home().join("config.toml");
        let config = fs::read_to_string(&path).unwrap();
        let is_trust = |line: &&str| line.starts_with("[hooks.state.") || line.starts_with("trusted_hash");
        fs::write(
            &path,
            config.lines().filter(|line| !is_trust(line)).flat_map(|line| [line, "\n"]).collect::<String>(),
        )
        .unwrap();
        let mut config = OpenOptions::new().append(true).open(path).unwrap();
        for hook in self.codex.listed_hooks(&self.site) {
            writeln!(config, "[hooks.state.{}]\ntrusted_hash = {}", hook["key"], hook["currentHash"])
                .unwrap();
        }
    }

    /// One turn. `script` gives a thread's next call, from its request, its number of calls so far and whether it
    /// is the parent. The parent's turn ends only when that many children have ended theirs.
    fn converse(
        &self,
        children: usize,
        script: impl Fn(&ModelRequest, usize, bool) -> Option<Value> + Sync,
    ) -> Transcript {
        let (transcript, effects) = self.codex.scripted_session(&self.case, &self.site, |events| {
            let mut threads: BTreeMap<String, (usize, ModelRequest)> = BTreeMap::new();
            let (mut parent, mut waiting, mut ended) = (None, None, 0);
            loop {
                let exchange = match events.next().unwrap() {
                    ExecEvent::Request(exchange) => exchange,
                    ExecEvent::TurnEnded(_) => continue,
                    ExecEvent::Exited(_) => break,
                };
                let request = exchange.request.clone();
                let is_parent = *parent.get_or_insert_with(|| request.thread.clone()) == request.thread;
                let step = threads.get(&request.thread).map_or(0, |(step, _)| step + 1);
                match script(&request, step, is_parent) {
                    Some(call) => exchange.reply(&[call], Tokens::default()),
                    None if is_parent => waiting = Some(exchange),
                    None => {
                        ended += 1;
                        exchange.reply(&[message("done")], Tokens::default());
                    }
                }
                if let Some(exchange) = waiting.take_if(|_| ended >= children) {
                    exchange.reply(&[message("done")], Tokens::default());
                }
                threads.insert(request.thread.clone(), (step, request));
            }
            let parent = threads.remove(&parent.expect("a request")).unwrap().1;
            Transcript { parent, children: threads.into_values().map(|(_, request)| request).collect() }
        });
        assert!(effects.hooks_run.iter().all(|run| !run.ends_with("failed")), "{effects:?}");
        transcript
    }
}

fn patch_text(body: &str) -> String {
    format!("*** Begin Patch\n{body}\n*** End Patch")
}

fn patch(id: &str, body: &str) -> Value {
    json!({"type": "custom_tool_call", "call_id": id, "name": "apply_patch", "input": patch_text(body)})
}

fn shell(id: &str, command: &str) -> Value {
    let arguments = json!({"cmd": command, "login": false}).to_string();
    json!({"type": "function_call", "call_id": id, "name": "exec_command", "arguments": arguments})
}

fn patch_by_shell(id: &str, body: &str) -> Value {
    shell(id, &format!("apply_patch <<'END'\n{}\nEND", patch_text(body)))
}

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
