//! `usage` on rollouts that real Codex writes, against the tokens that the scripted model reported.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use codex_agents_lsp::internals::host::Environment;
use codex_agents_lsp::internals::host::scratch::in_scratch_home;
use codex_agents_lsp::internals::pricing::{Prices, Tokens};
use codex_agents_lsp::internals::probe::{Exchange, Exec, ExecEvent, Launch, message};
use codex_agents_lsp::internals::usage::{self, AgentUsage, RecordedThread, ScanOptions, Sum};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::installed::{self, NEWEST, RELEASES};
use crate::judge::{home_with_agents, judge, launch, raise_tokens};
use crate::support::machine::Machine;

const ROOT: &str = "(root)";
const TIME_LIMIT: Duration = Duration::from_secs(60);

/// A Codex home, and what the model has told each agent there.
struct ScriptedHome {
    root: TempDir,
    launch: Launch,
    reported: BTreeMap<String, Tokens>,
    replies: u64,
}

impl ScriptedHome {
    fn new(release: &str, config: &str) -> ScriptedHome {
        let root = home_with_agents(config, 3);
        let launch = launch(release, root.path(), Path::new("project"));
        ScriptedHome { root, launch, reported: BTreeMap::new(), replies: 0 }
    }

    /// Every reply has other figures, so that one counted twice can't hide one that was missed.
    fn reply(&mut self, agent: &str, exchange: Exchange, items: &[Value]) {
        self.replies += 1;
        let step = self.replies * self.replies;
        let tokens = Tokens {
            input: 1000 + 37 * step,
            cached: 300 + step,
            cache_write: 50 + step,
            output: 10 + 3 * step,
        };
        *self.reported.entry(agent.to_owned()).or_default() += tokens;
        exchange.reply(items, tokens);
    }

    /// Runs Codex to its end. Each of the root's first replies is a call to a tool that doesn't exist.
    fn chat(&mut self, arguments: &[&str], calls: usize) {
        let arguments = arguments.iter().map(ToString::to_string).collect();
        let codex = Exec::start(&Launch { arguments, ..self.launch.clone() }).unwrap();
        let before = self.replies;
        loop {
            match codex.events.next().unwrap() {
                ExecEvent::Request(exchange) => {
                    let call = exchange.request.call(&format!("idle_{}", self.replies), "idle", &json!({}));
                    let is_call = self.replies - before < calls as u64;
                    self.reply(ROOT, exchange, &[message("said"), call][..1 + usize::from(is_call)]);
                }
                ExecEvent::TurnEnded(_) => {}
                ExecEvent::Exited(ending) => return assert!(self.replies > before, "{ending:?}"),
            }
        }
    }

    /// The root makes three calls and retries twice, then spawns `a0`, a full fork, `a2` and an agent that
    /// doesn't exist. `a2` spawns `a1`. Each child retries once and makes a call.
    fn delegate(&mut self) {
        let codex = Exec::start(&self.launch).unwrap();
        let mut threads: HashMap<String, (&str, usize)> = HashMap::new();
        let mut held_root = None;
        let deadline = Instant::now() + TIME_LIMIT;
        loop {
            assert!(Instant::now() < deadline, "stuck at {threads:?}");
            // Codex exits with its root, so that is held until the four children are done.
            if let Some(root) = held_root.take_if(|_| self.finished_rollouts() >= 4) {
                self.reply(ROOT, root, &[message("done")]);
            }
            let exchange = match codex.events.next_within(Duration::from_millis(20)) {
                Some(ExecEvent::Request(exchange)) => exchange,
                Some(ExecEvent::Exited(_)) => return,
                Some(ExecEvent::TurnEnded(_)) | None => continue,
            };
            let request = exchange.request.clone();
            let input = request.body["input"].to_string();
            let given = ["a0", "default", "a1", "a2"]
                .into_iter()
                .filter_map(|agent| Some((input.rfind(&format!("job_{agent}"))?, agent)));
            let (agent, step) = threads
                .entry(request.thread.clone())
                .or_insert((given.max().map_or(ROOT, |(_, agent)| agent), 0));
            *step += 1;
            let spawn = |agent: &str| request.spawn(&format!("job_{agent}"), &json!({"agent_type": agent}));
            let fork = if request.offers_v2_spawn() {
                json!({"fork_turns": "all"})
            } else {
                json!({"fork_context": true})
            };
            match (*agent, *step) {
                (ROOT, 2) => exchange.fail(500),
                (ROOT, 4) | ("a0" | "a1" | "a2" | "default", 1) => exchange.fail(200),
                (ROOT, 1 | 3 | 5) | ("a0" | "a1" | "default", 2) => {
                    self.reply(
                        agent,
                        exchange,
                        &[request.call(&format!("idle_{}", self.replies), "idle", &json!({}))],
                    );
                }
                (ROOT, 6) => self.reply(ROOT, exchange, &[request.spawn("job_default", &fork)]),
                (ROOT, 7) => self.reply(ROOT, exchange, &[spawn("a0"), spawn("a2"), spawn("missing")]),
                ("a2", 2) => self.reply(agent, exchange, &[spawn("a1")]),
                (ROOT, _) => held_root = Some(exchange),
                _ => self.reply(agent, exchange, &[message("done")]),
            }
        }
    }

    fn rollouts(&self) -> Vec<PathBuf> {
        let files =
            ignore::WalkBuilder::new(&self.launch.codex_home).standard_filters(false).build().flatten();
        let is_rollout = |name: &str| name.starts_with("rollout-2") && name.contains(".jsonl");
        files
            .filter(|file| is_rollout(&file.file_name().to_string_lossy()))
            .map(ignore::DirEntry::into_path)
            .collect()
    }

    fn finished_rollouts(&self) -> usize {
        let is_finished = |path: &&PathBuf| {
            String::from_utf8_lossy(&fs::read(path).unwrap()).contains(r#""type":"task_complete""#)
        };
        self.rollouts().iter().filter(is_finished).count()
    }

    /// One of Codex's commands that needs no model.
    fn run(&self, release: &str, arguments: &[&str]) {
        let mut command = in_scratch_home(&installed::codex(release), &self.launch.home);
        let output = command.args(arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    fn threads(&self) -> Vec<RecordedThread> {
        let scope = ScanOptions { project: Some(&self.launch.cwd), ..ScanOptions::default() };
        let scan = usage::scan(&Environment::under(self.root.path()), scope, &|_| {});
        assert_eq!((scan.skipped_lines, scan.unreadable), (0, 0));
        scan.threads
    }

    /// Every agent's tokens are those that it was told of.
    #[track_caller]
    fn check(&self, when: &str) -> BTreeMap<String, AgentUsage> {
        let agents = usage::by_agent(&self.threads(), &Sum::default(), &Prices::built_in(), &[]);
        let tokens = |sum: Sum| Tokens {
            input: sum.input_tokens,
            cached: sum.cached_input_tokens,
            cache_write: sum.cache_write_tokens,
            output: sum.output_tokens,
        };
        let counted =
            agents.iter().filter(|agent| agent.runs > 0).map(|agent| (agent.name.clone(), tokens(agent.sum)));
        assert_eq!(
            counted.collect::<BTreeMap<_, _>>(),
            self.reported,
            "{when}: {}",
            self.launch.codex.display()
        );
        agents.into_iter().map(|agent| (agent.name.clone(), agent)).collect()
    }
}

fn delegated(release: &str, parent: &str) -> ScriptedHome {
    let offline = "analytics.enabled = false\nfeatures.plugins = false\nfeatures.apps = false";
    let config = format!(
        "model = '{parent}'\nservice_tier = 'fast'\nagents.max_threads = 8\nagents.max_depth = 2\n{offline}"
    );
    let mut home = ScriptedHome::new(release, &config);
    home.delegate();
    home
}

#[test]
fn forks_retries_and_nested_children_are_counted_exactly() {
    for release in RELEASES {
        for (parent, runtime) in [("gpt-5.6-sol", "v2"), ("gpt-5.6-luna", "v1")] {
            let home = delegated(release, parent);
            let agents = home.check(runtime);
            let ran_on = [
                (ROOT, parent),
                ("default", parent),
                ("a0", "gpt-5.6-luna"),
                ("a1", "gpt-5.6-terra"),
                ("a2", "gpt-5.6-sol"),
            ];
            for (name, model) in ran_on {
                let agent = &agents[name];
                assert_eq!(
                    json!([agent.runs, agent.models, agent.runtimes]),
                    json!([1, {model: 1}, {runtime: 1}])
                );
            }
            assert_eq!(
                json!(agents["missing"].refused_spawns),
                json!({"no agent of that name was loaded": 1})
            );
            if release == "0.177.4" {
                assert_eq!(json!(agents["a0"].tiers), json!({"priority": 1}));
            }
            let tasks = usage::by_task(&home.threads(), &Sum::default(), &Prices::built_in());
            assert_eq!((tasks.len(), tasks[0].agents.len()), (1, 4));
            assert_eq!(tasks[0].parent, agents[ROOT].sum);
        }
    }
}

#[test]
fn archived_and_compressed_rollouts_are_counted_once() {
    for release in RELEASES {
        let mut home = delegated(release, "gpt-5.6-sol");
        home.check("as written");
        let root = usage::roots(&home.threads())[0].to_owned();
        home.run(release, &["archive", &root]);
        assert!(home.rollouts().iter().any(|path| path.parent().unwrap().ends_with("archived_sessions")));
        home.check("archived");

        // Codex compresses week-old rollouts in the background, when it starts.
        let old = home.rollouts();
        for path in &old {
            let month_ago = SystemTime::now() - Duration::from_secs(30 * 86_400);
            File::options().write(true).open(path).unwrap().set_modified(month_ago).unwrap();
        }
        home.launch.arguments = ["--enable", "local_thread_store_compression"].map(String::from).into();
        let codex = Exec::start(&home.launch).unwrap();
        let deadline = Instant::now() + TIME_LIMIT;
        while old.iter().any(|path| path.exists()) {
            assert!(Instant::now() < deadline, "{release} did not compress {:?}", home.rollouts());
            std::thread::sleep(Duration::from_millis(20));
        }
        drop(codex);
        home.check("compressed");
    }
}

#[test]
fn resumed_forked_and_compacted_sessions_are_counted_exactly() {
    for release in RELEASES {
        let mut home =
            ScriptedHome::new(release, "model = 'gpt-5.6-sol'\nmodel_auto_compact_token_limit = 1300");
        home.chat(&[], 4);
        assert!(fs::read_to_string(&home.rollouts()[0]).unwrap().contains(r#""type":"compacted""#));
        home.check("compacted");
        home.chat(&["resume", "--last"], 1);
        assert_eq!(home.check("resumed")[ROOT].runs, 1);
        if release != "0.146.0" {
            let id = home.threads()[0].id.clone();
            home.chat(&["fork", &id], 1);
            assert_eq!(home.check("forked")[ROOT].runs, 2);
        }
    }
}

#[test]
fn rollouts_that_a_newer_codex_migrates_are_counted_as_before() {
    let home = delegated("0.146.0", "gpt-5.6-sol");
    home.check("as written");
    home.run("0.177.4", &["migrate-rollouts", "--apply"]);
    assert!(home.rollouts().iter().all(|path| fs::read_to_string(path).unwrap().contains(r#""ordinal":"#)));
    home.check("migrated");
}

#[test]
fn an_agents_saving_is_applied_by_its_command_and_then_shown_to_pay() {
    let machine = Machine::new(
        "# ~/.codex/config.toml
        model = 'gpt-6.3-astra'
        # .codex/agents/scout.toml
        AGENT
        # .codex/agents/writer.toml
        name = 'writer'
        description = 'd'
        developer_instructions = 'i'
        model = 'gpt-6.2-sol'",
    );
    let release = NEWEST;
    machine.link_codex(&installed::codex(release));
    judge(release, &machine.root, "project", &["scout", "scout", "writer"]);
    raise_tokens(&machine.root);
    let untouched = || ["~/.codex/config.toml", ".codex/agents/writer.toml"].map(|name| machine.read(name));
    let (files, before) = (untouched(), machine.json(&["usage"]));

    let best = before["savings"].as_array().unwrap().iter().find(|step| step["kind"] == "agent").unwrap();
    assert_eq!(best["command"], "codex-agents-lsp set scout --model gpt-6.1-terra", "{before}");
    let words = shlex::split(best["command"].as_str().unwrap()).unwrap();
    assert_eq!(machine.run(&Vec::from_iter(words[1..].iter().map(String::as_str))).code, 0);
    assert_eq!(untouched(), files);

    let probed = machine.json(&["probe"]);
    let agents = probed["agents"].as_array().unwrap().iter();
    let models: Value =
        agents.map(|agent| (agent["name"].as_str().unwrap(), agent["model"].clone())).collect();
    let astra = "gpt-6.3-astra";
    assert_eq!(
        models,
        json!({"scout": "gpt-6.1-terra", "writer": "gpt-6.2-sol", "default": astra, "explorer": astra, "worker": astra})
    );

    let after = machine.json(&["usage"]);
    let scout = after["agents"].as_array().unwrap().iter().find(|agent| agent["name"] == "scout").unwrap();
    assert_eq!(
        json!([scout["cost_usd"], scout["projected_cost_usd"], best["saving_usd"]]),
        json!([1.6, 0.2, 1.4])
    );
}
