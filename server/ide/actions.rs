//! The menu of actions at a place: fixes that pass their trial, rewrites, and ways to silence a rule.

use std::path::Path;
use std::sync::Arc;

use super::{agents_in, pin, silence};
use crate::analysis::{Context, Role};
use crate::apply;
use crate::codex::roster::State;
use crate::fixes::{Fix, Safety, default_model, swap};
use crate::rules::Finding;
use crate::syntax::Span;
use crate::workspace::{Fixes, Workspace};

#[derive(Clone, PartialEq, Eq)]
pub enum Purpose {
    Fix,
    Rewrite,
    /// Pins a model. `set` makes the edit once the action is chosen, and may refuse.
    Pin {
        agent: String,
        model: String,
        /// The file that defines the agent.
        file: Arc<Path>,
    },
    Silence,
}

pub struct Action {
    pub fix: Fix,
    pub purpose: Purpose,
    /// The finding that it fixes or silences. A rewrite has none.
    pub finding: Option<Finding>,
    pub is_preferred: bool,
}

impl Action {
    fn new(fix: Fix, purpose: Purpose, finding: Option<Finding>) -> Action {
        Action { fix, purpose, finding, is_preferred: false }
    }
}

/// The actions for all the lines that `place` touches.
pub fn at(workspace: &mut Workspace, real: &Path, place: Span) -> Vec<Action> {
    let Some(cx) = workspace.contexts(real).first().map(|&cx| Context { offers_bulk: true, ..cx }) else {
        return Vec::new();
    };
    let lines = cx.document().lines_of(place);
    let mut findings = workspace.findings(real, Fixes::At(lines));
    findings.retain(|finding| finding.span.touches(lines));
    findings.sort_by_key(|finding| finding.severity);
    let silencers = findings
        .iter()
        .flat_map(|finding| silence::options(&cx, finding).into_iter().map(|fix| (fix, finding.clone())));
    let parses = |fix: &Fix| fix.changes.iter().all(|change| !change.file.is_malformed());
    let silencers: Vec<_> = silencers.filter(|(fix, _)| parses(fix)).collect();
    let (rewrites, pins) = (rewrites(&cx, lines), pins(&cx, lines));

    let mut trials = apply::Trials::new(workspace);
    trials.grade(&mut findings);
    let mut actions: Vec<Action> = Vec::new();
    let is_new = |actions: &[Action], fix: &Fix| {
        actions.iter().all(|action| {
            action.fix.title != fix.title || action.fix.changes[0].edits != fix.changes[0].edits
        })
    };
    for mut finding in findings {
        let before = actions.len();
        for fix in std::mem::take(&mut finding.fixes) {
            if is_new(&actions, &fix) {
                // An editor applies the preferred action on one key press, without showing it.
                let is_preferred = actions.len() == before && fix.safety < Safety::Manual;
                actions
                    .push(Action { is_preferred, ..Action::new(fix, Purpose::Fix, Some(finding.clone())) });
            }
        }
    }
    for fix in rewrites {
        if is_new(&actions, &fix)
            && let Ok(fix) = trials.grade_one(&fix, None)
        {
            actions.push(Action::new(fix, Purpose::Rewrite, None));
        }
    }
    let result = |fix: &Fix| (fix.changes[0].file.real.clone(), fix.changes[0].result());
    for (fix, purpose) in pins {
        // A model that a fix or a swap already leads to needs no second row.
        if actions.iter().all(|action| result(&action.fix) != result(&fix)) {
            actions.push(Action::new(fix, purpose, None));
        }
    }
    for (fix, finding) in silencers {
        if is_new(&actions, &fix) {
            actions.push(Action::new(fix, Purpose::Silence, Some(finding)));
        }
    }
    actions
}

fn rewrites(cx: &Context, lines: Span) -> Vec<Fix> {
    if !cx.setup.facts.are_known() {
        return Vec::new();
    }
    let sites = cx.model_sites().filter(|site| site.entry.item.span.touches(lines));
    sites
        .flat_map(|site| swap::rewrites(cx, site))
        .chain(default_model::add(cx))
        // Pinning the parent's current model changes nothing on any release, so it needs no trial.
        .chain(default_model::pin_parent(cx).map(|fix| Fix { is_proven: true, ..fix }))
        .collect()
}

/// The "Pin this agent" actions, offered on an agent's name and on its model.
fn pins(cx: &Context, lines: Span) -> Vec<(Fix, Purpose)> {
    let on_model =
        cx.model_sites().any(|site| site.role == Role::Agent && site.entry.item.span.touches(lines));
    let here = agents_in(cx).into_iter().find(|(_, name)| on_model || name.touches(lines));
    let valid = here.filter(|(definition, _)| {
        cx.setup.facts.are_known() && !definition.is_dropped() && !cx.file().is_malformed()
    });
    let Some((definition, _)) = valid else { return Vec::new() };
    let (agent, file) = (&definition.name, definition.place().file);
    let with_purpose =
        |(model, fix)| (fix, Purpose::Pin { agent: agent.to_string(), model, file: file.path.clone() });
    pin::to_each_model(cx, definition).into_iter().map(with_purpose).collect()
}

/// The agent whose name is on this line, if Codex loads it.
pub fn agent_to_probe<'a>(cx: &Context<'a>, place: Span) -> Option<&'a str> {
    let lines = cx.document().lines_of(place);
    let (definition, _) = agents_in(cx).into_iter().find(|(_, name)| name.touches(lines))?;
    (definition.state == State::Active).then_some(&definition.name)
}

#[cfg(test)]
mod tests {
    use crate::syntax::Span;
    use crate::testing::Fixture;

    fn menu(files: &str) -> Vec<super::Action> {
        let mut fixture = Fixture::new(files);
        let (real, offset) = fixture.cursor.clone().unwrap();
        super::at(&mut fixture.workspace, &real, Span::at(offset))
    }

    fn titles(files: &str) -> Vec<String> {
        menu(files).into_iter().map(|action| action.fix.title).collect()
    }

    #[test]
    fn any_luna_can_be_swapped_for_terra_or_pinned_to_another_family() {
        assert_eq!(
            titles("# ~/.codex/agents/a.toml\nAGENT\n$0model = \"gpt-6-luna\""),
            [
                "Swap gpt-6-luna for gpt-6.1-terra (10× the price)",
                "Pin this agent to gpt-6.2-sol, $2/$10 (20× the price)",
                "Pin this agent to gpt-6.3-astra, $8/$40 (80× the price)"
            ]
        );
    }

    #[test]
    fn a_fix_that_uncovers_an_error_on_its_line_is_offered_and_not_preferred() {
        let menu =
            menu("# ~/.codex/agents/a.toml\nAGENT\nmodel = \"gpt-6-luna\"\n$0reasoning_effort = \"ultra\"");
        assert_eq!(
            (&*menu[0].fix.title, menu[0].is_preferred),
            ("Rename to `model_reasoning_effort`", false)
        );
    }

    #[test]
    fn the_default_is_offered_anywhere_in_an_agent_that_pins_no_model() {
        let offered = titles("# .codex/agents/a.toml\nAGENT$0");
        assert!(
            offered[0].starts_with("Add default_subagent_model = \"gpt-6.1-terra\" to .codex/config.toml"),
            "{offered:?}"
        );
    }

    #[test]
    fn a_manual_fix_is_never_the_preferred_one() {
        let menu = menu("# .codex/config.toml\ndefault_permissions = 'a'\n[permissions.$0a]");
        assert_eq!(menu[0].fix.title, "Extend `:workspace`");
        assert!(menu.iter().all(|action| !action.is_preferred));
    }

    #[test]
    fn brackets_in_an_agents_name_stay_out_of_a_pins_title() {
        let offered = titles(
            "# ~/.codex/agents/a.toml\nname = 'scout (fast)'\ndescription = 'd'\ndeveloper_instructions = 'i'\n$0model = 'gpt-6-luna'",
        );
        assert_eq!(offered[1], "Pin this agent to gpt-6.2-sol, $2/$10 (20× the price)");
    }
}
