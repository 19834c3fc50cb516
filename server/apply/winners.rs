//! Which definition of each agent Codex uses. No bulk fix may change that.

use std::path::Path;
use std::sync::Arc;

use crate::codex::Setup;
use crate::codex::roster::Definition;
use crate::text::code;

/// The winning definition, after a fix, of each agent that the affected files define.
pub struct Winners(Vec<Winner>);

struct Winner {
    name: String,
    /// The real path of the file that defines it.
    file: Arc<Path>,
    /// Its layer has another definition of that name, such as an archived copy.
    is_contested: bool,
    spawns: bool,
}

impl Winners {
    pub fn of(setup: &Setup, files: &[Arc<Path>]) -> Winners {
        let defined = files.iter().flat_map(|real| setup.roster.in_file(real));
        let winner = |active: &Definition| Winner {
            name: active.name.to_string(),
            file: active.place().file.real.clone(),
            is_contested: setup
                .roster
                .namesakes(&active.name)
                .filter(|it| it.layer == active.layer)
                .nth(1)
                .is_some(),
            spawns: setup.agent_of(active).spawns(),
        };
        Winners(defined.filter_map(|definition| setup.roster.active(&definition.name)).map(winner).collect())
    }

    /// Why only a person may make the fix: another definition wins, or an agent stops spawning.
    pub fn change_from(&self, before: &Setup) -> Option<String> {
        self.0.iter().find_map(|winner| {
            let takes_over = match before.roster.active(&winner.name) {
                Some(active) => active.place().file.real != winner.file,
                None => winner.is_contested,
            };
            let spawned = || before.agent(&winner.name).is_some_and(|agent| agent.spawns());
            if takes_over {
                Some(format!("it changes which definition of {} Codex uses", code(&winner.name)))
            } else {
                (!winner.spawns && spawned()).then(|| format!("{} would no longer spawn", code(&winner.name)))
            }
        })
    }
}
