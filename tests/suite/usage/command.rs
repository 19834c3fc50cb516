//! The `usage` command.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::rollout::{Rollout, id};
use crate::support::program::{Outcome, run_under};

/// Two tasks in a project, and one elsewhere.
struct Team {
    root: TempDir,
    project: PathBuf,
}

impl Team {
    fn new() -> Team {
        let root = TempDir::new().unwrap();
        let project = dunce::canonicalize(root.path()).unwrap().join("shop");
        fs::create_dir_all(project.join(".git")).unwrap();
        fs::write(project.join(".git/HEAD"), "ref: refs/heads/main").unwrap();
        fs::create_dir_all(project.join(".codex")).unwrap();
        let refused = "Unknown model `gpt-9` for spawn_agent.";
        let rollouts = [
            Rollout::root(1, &project)
                .turn("gpt-6.2-sol")
                .tier("priority")
                .request(200_000, 20_000)
                .spawn("scout", "go", refused),
            Rollout::child(2, &project, 1, "scout").turn("gpt-6.1-terra").request(100_000, 0),
            Rollout::child(3, &project, 2, "scout").turn("gpt-6.2-sol").request(100_000, 0),
            Rollout::root(4, &project.join("sub")).on("2026-12-25").turn("gpt-6.2-sol").request(250_000, 0),
            Rollout::child(5, &project, 4, "local").on("2026-12-25").turn("my-model").request(50_000, 0),
            Rollout::root(6, &root.path().join("other")).turn("gpt-6.2-sol").request(1, 0),
        ];
        rollouts.iter().for_each(|rollout| drop(rollout.save(root.path())));
        Team { root, project }
    }

    fn run(&self, arguments: &[&str]) -> Outcome {
        run_under(
            self.root.path(),
            &self.project,
            &[&["usage", "--codex-version", "0.177.4"], arguments].concat(),
        )
    }

    fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.run(&[arguments, &["--format", "json"]].concat()).stdout).unwrap()
    }

    /// Without the lines that name the folder and the prices' date.
    fn tables(&self, arguments: &[&str]) -> String {
        let text = self.run(arguments).stdout;
        let (tables, last) = text.split_once("\n\n").unwrap().1.trim_end().rsplit_once('\n').unwrap();
        assert!(last.starts_with("Costs are estimates at reported API prices"), "{last}");
        tables.to_owned()
    }
}

fn agent<'a>(report: &'a Value, name: &str) -> &'a Value {
    report["agents"].as_array().unwrap().iter().find(|agent| agent["name"] == name).unwrap()
}

#[test]
fn json_has_each_agents_runs_tokens_and_costs() {
    let report = Team::new().json(&[]);
    let expected = json!({
        "runs": 2, "models": {"gpt-6.1-terra": 1, "gpt-6.2-sol": 1}, "input_tokens": 200_000, "output_tokens": 0,
        "cost_usd": 0.3, "share": 0.15, "median_cost_usd": 0.15, "p90_cost_usd": 0.2,
        "refused_spawns": {"`gpt-9` is not a model that can be spawned": 1},
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&agent(&report, "scout")[field], value, "{field}");
    }
    let local = agent(&report, "local");
    assert_eq!(
        json!([local["cost_usd"], local["unpriced_tokens"], report["total"]["cost_usd"]]),
        json!([null, 50_000, 2.0])
    );
}

#[test]
fn text_and_csv_by_agent_and_by_task() {
    let team = Team::new();
    let csv = |by| team.run(&["--by", by, "--format", "csv"]).stdout;
    let all = [team.tables(&[]), team.tables(&["--by", "task"]), csv("agent"), csv("task")];
    insta::assert_snapshot!(all.join("\n\n"));
    assert_eq!(
        team.run(&["--format", "csv", "--no-header"]).stdout,
        csv("agent").split_once('\n').unwrap().1
    );
}

#[test]
fn all_and_since_choose_the_runs() {
    let team = Team::new();
    let input = |arguments| team.json(arguments)["total"]["input_tokens"].as_u64().unwrap();
    assert_eq!(
        [input(&[]), input(&["--all"]), input(&["--since", "2026-12-25"])],
        [700_000, 700_001, 300_000]
    );
    assert_eq!(input(&["--since", "36500d"]), 700_000);
    assert!(team.run(&["--since", "2999-01-01"]).stdout.starts_with("No runs in "));
    let refused = team.run(&["--since", "yesterday"]);
    assert!(refused.code == 2 && refused.stderr.contains("write a day like"), "{refused:?}");
}

#[test]
fn the_period_is_named_and_until_ends_it() {
    let team = Team::new();
    let heading = |arguments| team.run(arguments).stdout.lines().next().unwrap().to_owned();
    assert!(heading(&[]).ends_with("shop, from 2026-12-20 to 2026-12-25 (6 days)"));
    assert!(heading(&["--until", "2026-12-24"]).ends_with("shop, on 2026-12-20"));
    assert!(heading(&["--until", "2026-12-19"]).contains("shop until 2026-12-19. `--all`"));
    assert_eq!(team.json(&["--until", "2026-12-20"])["total"]["input_tokens"], 400_000);
    let refused = team.run(&["--since", "2026-12-21", "--until", "2026-12-20"]);
    assert!(refused.code == 2 && refused.stderr.contains("is after --until"), "{refused:?}");
}

#[test]
fn days_are_in_order_and_tasks_are_most_expensive_first() {
    let team = Team::new();
    Rollout::root(7, &team.project)
        .on("2026-12-26")
        .turn("gpt-6.3-astra")
        .request(250_000, 0)
        .save(team.root.path());
    let column = |by: &str, field: &str| -> Value {
        let rows = team.json(&["--by", by])[format!("{by}s")].take();
        rows.as_array().unwrap().iter().map(|row| row[field].clone()).collect()
    };
    assert_eq!(column("task", "id"), json!([id(7), id(1), id(4)]));
    assert_eq!(column("day", "day"), json!(["2026-12-20", "2026-12-25", "2026-12-26"]));
    assert_eq!(
        column("day", "agents"),
        json!([{"(root)": 1.2, "scout": 0.3}, {"(root)": 0.5}, {"(root)": 2.0}])
    );
    let csv = team.run(&["--by", "day", "--format", "csv"]).stdout;
    assert_eq!(csv.lines().nth(1), Some("2026-12-20,3,3,400000,0,0,20000,0,1.5,0.375"));
}

#[test]
fn the_users_prices_count_and_keep_the_fast_tiers_multiple() {
    let team = Team::new();
    let settings =
        "[prices]\nmy-model = { input = 4, output = 4 }\n'gpt-6.2-sol' = { input = 1, output = 0 }";
    fs::write(team.project.join(".codex/agents-lsp.toml"), settings).unwrap();
    let report = team.json(&[]);
    assert_eq!([&agent(&report, "local")["cost_usd"], &agent(&report, "(root)")["cost_usd"]], [0.2, 0.65]);
}

#[test]
fn a_task_whose_root_is_lost_keeps_its_children() {
    let team = Team::new();
    fs::remove_file(Rollout::root(1, &team.project).save(team.root.path())).unwrap();
    let task = &team.json(&["--by", "task"])["tasks"][1];
    assert_eq!(
        json!([task["id"], task["agents"], task["children_share"]]),
        json!([id(1), {"scout": 2}, 1.0])
    );
}

#[test]
fn names_stay_text_and_skipped_lines_are_told() {
    let team = Team::new();
    let mut odd = Rollout::child(7, &team.project, 1, "=cmd(\"a\",\n\u{1b}[2J)").turn("m").request(1, 0);
    odd.lines.push("{".into());
    odd.save(team.root.path());
    assert!(team.run(&["--format", "csv"]).stdout.contains(r#","'=cmd(""a"",\n\u{1b}[2J)","#));
    let text = team.run(&[]);
    assert!(text.stdout.contains(r#"=cmd("a",\n\u{1b}[2J)"#));
    assert_eq!(text.stderr, "note: skipped 1 line: cut off, corrupt or too long\n");
    assert_eq!(team.json(&[])["skipped_lines"], 1);
}
