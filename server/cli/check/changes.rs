//! What a fix or an upgrade does to each agent.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use crate::cli::terminal::{self, BOLD, styled};
use crate::codex::layers::Target;
use crate::core::overview::{Overview, RunsOn};
use crate::pricing::dollars;
use crate::text::{count, plain, printable};
use crate::workspace::Workspace;

#[derive(Clone, Default, PartialEq, Serialize)]
pub struct State {
    pub model: Option<String>,
    effort: Option<String>,
    /// Dollars per million tokens, in and out.
    price: Option<[f64; 2]>,
    /// The parent's alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    runtime: Option<&'static str>,
    /// `starts`, `won't start`, `spawns`, `won't spawn`, `dropped` or `absent`.
    pub state: &'static str,
}

/// By set-up and agent. The parent has no name.
pub type States = BTreeMap<(String, Option<String>), State>;

#[derive(Serialize)]
pub struct AgentChange {
    /// The folder that Codex is started in, where there are several.
    folder: Option<String>,
    /// `None` for the parent.
    pub name: Option<String>,
    pub before: State,
    pub after: State,
}

#[derive(Default, Serialize)]
pub struct Changes {
    /// The files that were written, each with the titles of its fixes.
    pub fixed: BTreeMap<String, Vec<String>>,
    pub agents: Vec<AgentChange>,
}

pub fn states(workspace: &Workspace) -> States {
    let mut states = States::new();
    for view in workspace.views() {
        let folder = match &view.target {
            Target::Folder(folder) | Target::Home(folder) => terminal::path(folder),
            Target::Collection(files) => files[0].parent().map(terminal::path).unwrap_or_default(),
            Target::User { .. } => "~".to_owned(),
        };
        let overview = Overview::of(view, view.setup_if_trusted());
        let mut add = |name: Option<&String>, runs_on: Option<&RunsOn>, state| {
            let price =
                runs_on.and_then(|thread| thread.price.as_ref()).map(|price| [price.input, price.output]);
            let (model, effort) = (
                runs_on.map(|thread| thread.model.clone()),
                runs_on.and_then(|thread| thread.effort.clone()),
            );
            let runtime = name.is_none().then(|| overview.parent.runtime.name());
            states.insert((folder.clone(), name.cloned()), State { model, effort, price, runtime, state });
        };
        add(None, Some(&overview.parent.runs_on), if overview.starts { "starts" } else { "won't start" });
        overview.dropped.iter().for_each(|agent| add(Some(&agent.name), None, "dropped"));
        for agent in &overview.agents {
            add(Some(&agent.name), Some(&agent.runs_on), if agent.spawns { "spawns" } else { "won't spawn" });
        }
    }
    states
}

pub fn between(before: &States, after: &States) -> Vec<AgentChange> {
    let mut keys: Vec<_> = before.keys().chain(after.keys()).collect();
    keys.sort();
    keys.dedup();
    let has_many_folders = keys.first().map(|key| &key.0) != keys.last().map(|key| &key.0);
    let state = |states: &States, key| {
        states.get(key).cloned().unwrap_or(State { state: "absent", ..State::default() })
    };
    let changes = keys.into_iter().map(|key| AgentChange {
        folder: has_many_folders.then(|| key.0.clone()),
        name: key.1.clone(),
        before: state(before, key),
        after: state(after, key),
    });
    changes.filter(|change| change.before != change.after).collect()
}

impl State {
    fn describe(&self) -> String {
        let price = match self.price {
            Some([input, output]) => Some(format!("{}/{}", dollars(input), dollars(output))),
            None => self.model.as_ref().map(|_| "no price".to_owned()),
        };
        let parts = [
            self.model.as_deref().map(plain),
            self.effort.as_deref().map(plain),
            price,
            self.runtime.map(|runtime| format!("subagents {runtime}")),
            Some(self.state.to_owned()),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

impl Changes {
    /// Agents that change in the same way share their lines.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        for (file, titles) in &self.fixed {
            writeln!(out, "{} {}", styled(BOLD, "Fixed"), printable(file))?;
            titles.iter().try_for_each(|title| write_indented(out, &printable(title)))?;
        }
        let mut groups: Vec<(&AgentChange, Vec<String>)> = Vec::new();
        for change in &self.agents {
            let name = change.name.as_deref().map_or("the parent".to_owned(), plain);
            // Changes come sorted by folder.
            let mut in_folder =
                groups.iter_mut().rev().take_while(|(first, _)| first.folder == change.folder);
            match in_folder
                .find(|(first, _)| (&first.before, &first.after) == (&change.before, &change.after))
            {
                Some((_, names)) => names.push(name),
                None => groups.push((change, vec![name])),
            }
        }
        if !groups.is_empty() {
            let gap = if self.fixed.is_empty() { "" } else { "\n" };
            writeln!(
                out,
                "{gap}{} (model, effort, price in/out per million tokens):",
                styled(BOLD, count(self.agents.len(), "change"))
            )?;
        }
        for (change, names) in groups {
            let folder =
                change.folder.as_ref().map(|folder| format!(" in {}", printable(folder))).unwrap_or_default();
            write_indented(out, &(names.join(", ") + &folder))?;
            writeln!(
                out,
                "    before: {}\n    after:  {}",
                change.before.describe(),
                change.after.describe()
            )?;
        }
        Ok(())
    }
}

fn write_indented(out: &mut dyn Write, text: &str) -> io::Result<()> {
    terminal::wrapped(text, terminal::width().saturating_sub(2))
        .iter()
        .try_for_each(|line| writeln!(out, "  {line}"))
}
