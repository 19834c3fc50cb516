use super::*;
use crate::testing::Fixture;

/// Each row's name, health, the start of its summary, and the line of its problem.
fn rows(files: &str) -> (Vec<String>, Vec<String>) {
    let fixture = Fixture::new(files);
    let view = fixture.workspace.views().next().unwrap();
    let team = of(view, &fixture.workspace.disk, |place| Some(view.setup().show_place(place)));
    let row = |Member { name, health, summary, problem, .. }: Member<String>| {
        format!("{name} {health:?} {summary} {}", problem.unwrap_or_default()).trim_end().to_owned()
    };
    let notices = team.notices.into_iter().map(|notice| notice.title).collect();
    (notices, std::iter::once(team.parent).chain(team.agents).map(row).collect())
}

fn agent(file: &str, name: &str, rest: &str) -> String {
    format!("# {file}\nname = '{name}'\ndescription = 'd'\ndeveloper_instructions = 'i'\n{rest}\n")
}

#[test]
fn failures_come_first_then_warnings_and_each_leads_to_its_finding() {
    let files = [
        "# .codex/config.toml\nmodel = 'gpt-6.1-terra'\n[agents.table]\ndescription = 'd'\nconfig_file = 'gone.toml'\n",
        &agent(".codex/agents/a.toml", "sound", "model = 'gpt-6-luna'"),
        &agent(".codex/agents/b.toml", "typo", "model = 'gpt-6-lunna'"),
        &agent(".codex/agents/c.toml", "wrong", "model = 'gpt-6-luna'\nmodel_reasoning_effort = 'ultra'"),
        &agent("~/.codex/agents/d.toml", "mine", ""),
        &agent(".codex/agents/e.toml.txt", "stray", ""),
    ];
    let (notices, rows) = rows(&files.concat());
    assert_eq!(notices, ["Not loaded: e.toml.txt"]);
    assert_eq!(
        rows[..7],
        [
            "Parent Sound $1/$5 · gpt-6.1-terra",
            "table Fails dropped · gpt-6.1-terra .codex/config.toml:4",
            "wrong Fails won't spawn · gpt-6-luna .codex/agents/c.toml:5",
            "typo Warning no price · gpt-6-lunna .codex/agents/b.toml:4",
            "sound Sound $0.10/$0.50 · gpt-6-luna",
            "mine Sound $1/$5 · personal · gpt-6.1-terra",
            "default Sound $1/$5 · built in · gpt-6.1-terra",
        ]
    );
}

#[test]
fn a_fault_in_the_config_is_blamed_for_the_agents_that_it_stops() {
    let (_, rows) = rows("# .codex/config.toml\nmodel = 'gpt-6.1-terra'\nsandbox_mode = 7");
    assert_eq!(
        rows[..2],
        [
            "Parent Fails won't start · gpt-6.1-terra .codex/config.toml:2",
            "default Fails won't spawn · built in · gpt-6.1-terra .codex/config.toml:2"
        ]
    );
}

#[test]
fn an_untrusted_projects_agents_are_listed_as_not_loaded() {
    let user =
        "# ~/.codex/config.toml\nmodel = 'gpt-6.1-terra'\nprojects.'{project}'.trust_level = 'untrusted'\n";
    let (notices, rows) = rows(&format!("{user}# .codex/agents/a.toml\nAGENT"));
    assert_eq!(
        (&*notices[0], &*rows[1]),
        ("Not loaded: not trusted", "scout NotLoaded not loaded · gpt-6.1-terra")
    );
}
