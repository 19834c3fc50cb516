//! `--since` as a gate: random commits to a random repository, against a model that knows nothing of findings.

use std::collections::BTreeMap;
use std::fs;

use fastrand::Rng;

use super::run;
use super::since::{commit, git, repository};
use crate::support::machine::Machine;

/// With each one's price per million output tokens. Only Luna lacks the effort `ultra`.
const MODELS: [(&str, u32); 3] = [("gpt-6-luna", 1), ("gpt-6.1-terra", 5), ("gpt-6.3-astra", 40)];
const LUNA: usize = 0;

#[derive(Clone, Debug, PartialEq)]
struct Agent {
    file: u32,
    model: Option<usize>,
    has_unknown_key: bool,
}

#[derive(Clone, Debug)]
struct Project {
    folder: &'static str,
    parent: usize,
    is_ultra: bool,
    /// Its rejection is one finding, for however many agents.
    has_bad_default: bool,
    most_price: Option<u32>,
    /// More lines for `agents-lsp.toml`, which may silence findings but not mend them.
    silencing: &'static str,
    ignored: &'static str,
    line_end: &'static str,
    agents: BTreeMap<u32, Agent>,
}

impl Project {
    fn random(rng: &mut Rng) -> Project {
        let mut project = Project {
            folder: ["./", "app/"][rng.usize(..2)],
            parent: rng.usize(1..3),
            is_ultra: rng.bool(),
            has_bad_default: rng.u8(..8) == 0,
            most_price: [None, Some(10), Some(10)][rng.usize(..3)],
            silencing: "",
            ignored: "",
            line_end: "\n",
            agents: BTreeMap::new(),
        };
        (0..rng.u32(1..12)).for_each(|_| project.change_agent(rng));
        project
    }

    fn change_agent(&mut self, rng: &mut Rng) {
        let model = Some(rng.usize(..4)).filter(|&model| model < MODELS.len());
        self.agents
            .insert(rng.u32(..12), Agent { file: rng.u32(..), model, has_unknown_key: rng.u8(..6) == 0 });
    }

    fn change_for_codex(&mut self, rng: &mut Rng) {
        match rng.u8(..9) {
            0 => self.parent = rng.usize(1..3),
            1 => self.is_ultra ^= true,
            2 => self.most_price = [None, Some(50)][rng.usize(..2)],
            3 => self.has_bad_default ^= true,
            4 => {
                let silencing = [
                    "rules = { policy = 'off', unknown-key = 'off', unsupported-effort = 'off' }",
                    "prices.'gpt-6.3-astra' = { input = 0, output = 0 }",
                    "exclude = ['agents']",
                ];
                self.silencing = silencing[rng.usize(..3)];
            }
            _ => self.change_agent(rng),
        }
    }

    fn change_nothing_for_codex(&mut self, rng: &mut Rng) {
        match rng.u8(..4) {
            0 => self.line_end = "\r\n",
            1 => self.ignored = [".codex/", "app/", "*.toml"][rng.usize(..3)],
            2 if self.folder != "./" => self.folder = "moved/",
            _ => self.agents.values_mut().filter(|_| rng.bool()).for_each(|agent| agent.file ^= 1),
        }
    }

    fn is_broken(&self, agent: &Agent) -> bool {
        agent.has_unknown_key || self.has_bad_default || self.is_ultra && agent.model == Some(LUNA)
    }

    fn is_over(&self, agent: &Agent, most: Option<u32>) -> bool {
        !self.is_broken(agent) && most.is_some_and(|most| MODELS[agent.model.unwrap_or(self.parent)].1 > most)
    }

    fn write(&self, machine: &Machine) {
        [".codex", "app", "moved"].iter().for_each(|folder| _ = fs::remove_dir_all(machine.path(folder)));
        let write = |name: &str, lines: &[Option<String>]| {
            let text = String::from_iter(lines.iter().flatten().map(|line| format!("{line}\n")));
            machine.write(&format!("{}.codex/{name}", self.folder), text.replace('\n', self.line_end));
        };
        let line = |holds: bool, text: &str| holds.then(|| text.to_owned());
        let model = |index: usize| format!("model = '{}'", MODELS[index].0);
        let default = line(self.has_bad_default, "agents.default_subagent_model = 'none-such'");
        write(
            "config.toml",
            &[Some(model(self.parent)), line(self.is_ultra, "model_reasoning_effort = 'ultra'"), default],
        );
        let limit = self.most_price.map(|most| format!("policy.max_subagent_price = {most}"));
        if limit.is_some() || !self.silencing.is_empty() {
            write("agents-lsp.toml", &[limit, Some(self.silencing.to_owned())]);
        }
        for (number, agent) in &self.agents {
            let needed =
                format!("name = 'a{number}'\ndescription = 'd'\ndeveloper_instructions = '''\nOne.\nTwo.'''");
            let lines = [Some(needed), agent.model.map(model), line(agent.has_unknown_key, "port = 1")];
            write(&format!("agents/{number}-{}.toml", agent.file), &lines);
        }
        machine.write(".gitignore", self.ignored);
        git(machine, "add --all --force");
        commit(machine);
    }
}

#[test]
fn a_commit_fails_if_it_breaks_an_agent_or_either_policy_and_passes_if_it_changes_nothing() {
    let mut outcomes = [0; 2];
    let machine = repository("# ./README.md");
    for seed in 0..std::env::var("SEEDS").map_or(100, |seeds| seeds.parse().unwrap()) {
        let mut rng = Rng::with_seed(seed);
        let old = Project::random(&mut rng);
        let (mut new, is_harmless) = (old.clone(), seed % 3 == 0);
        (0..rng.u8(1..4)).for_each(|_| new.change_nothing_for_codex(&mut rng));
        (0..if is_harmless { 0 } else { rng.u8(1..5) }).for_each(|_| new.change_for_codex(&mut rng));
        [&old, &new].iter().for_each(|project| project.write(&machine));
        let must_fail = new.agents.iter().any(|(number, agent)| {
            let before = old.agents.get(number);
            // One that didn't work was not judged by this model, and may have been over the limit all along.
            let was_within = before.is_none_or(|it| !old.is_broken(it) && !old.is_over(it, old.most_price));
            new.is_broken(agent) && before.is_none_or(|before| !old.is_broken(before))
                || was_within && [old.most_price, new.most_price].iter().any(|&most| new.is_over(agent, most))
        });
        if must_fail || is_harmless {
            let outcome = run(&machine, "check --since HEAD~1");
            assert_eq!(outcome.code, i32::from(must_fail), "seed {seed}: {old:?}\n{new:?}\n {outcome:?}");
            outcomes[usize::from(must_fail)] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 15), "{outcomes:?}");
}

#[test]
fn a_limit_is_relaxed_in_a_change_by_itself() {
    let machine = repository(
        "# .codex/config.toml\nmodel = 'gpt-6.1-terra'\n# .codex/agents-lsp.toml\npolicy.max_subagent_price = 10",
    );
    fs::remove_file(machine.path(".codex/agents-lsp.toml")).unwrap();
    assert_eq!(run(&machine, "check --since HEAD").code, 0);
    machine.write(".codex/config.toml", "model = 'gpt-6.3-astra'");
    let outcome = run(&machine, "check --since HEAD");
    assert!(outcome.code == 1 && outcome.stdout.contains("in a change by itself"), "{outcome:?}");
}
