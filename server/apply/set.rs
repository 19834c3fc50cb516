//! `set`: changes the model, effort or tier of agents, the parent or the default, with the same trial as a fix.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, Result, bail, ensure};
use rustc_hash::FxHashSet;

use crate::analysis::Context;
use crate::apply::{Fixed, Fixer, model_named};
use crate::codex::agent::BUILT_IN;
use crate::codex::disk::{Disk, File};
use crate::codex::kinds::CONFIG;
use crate::codex::layers::{DOT_CODEX, LayerKind, Target};
use crate::codex::roster::Definition;
use crate::codex::spawn::{TIER, Thread};
use crate::codex::{Setup, Trust, tier};
use crate::fixes::Fix;
use crate::fixes::choice::has_effort;
use crate::fixes::pin::{self, Pin};
use crate::host::paths;
use crate::rules::{Finding, Severity};
use crate::scope::Bounds;
use crate::text::{code, list, plain};
use crate::workspace::{Fixes, View, Workspace, missing_agent};

/// The parent's name on the command line, where no agent has it.
pub const PARENT: &str = "parent";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    /// The agents to move. If empty, the model and effort become the defaults for subagents.
    pub agents: Vec<String>,
    /// Moves the parent instead, with every agent that inherits from it.
    pub is_for_parent: bool,
    pub model: Option<String>,
    pub effort: Option<String>,
    /// The tier of the whole session: `standard`, `fast` or `flex`.
    pub tier: Option<String>,
    /// Whether the user has named their Codex home. The defaults and the tier are then written there.
    pub in_codex_home: bool,
}

/// Works out the change for `folder`, whose set-up must be loaded. `look` sees the workspace as it would be afterwards.
/// The workspace and the disk are left as they were.
pub fn preview<T>(
    workspace: &mut Workspace,
    folder: &Path,
    request: &Request,
    look: impl FnOnce(&Workspace) -> T,
) -> Result<(Fixed, T)> {
    let view = view_of(workspace, folder);
    let fixes = view.with_context(&workspace.disk, Trust::Assumed, |cx| match request.agents[..] {
        [] => Ok(vec![config_fix(cx, request)?]),
        _ => agent_fixes(view, cx, request),
    })?;
    ensure_within_bounds(workspace, folder, request, &fixes)?;

    let mut fixer = Fixer::new(workspace);
    fixer.apply_together(&fixes)?;
    let after = view_of(fixer.workspace, folder).setup_if_trusted();
    let took_effect = ensure_in_force(after, request).and_then(|()| ensure_spawns(after, request));
    let seen = look(fixer.workspace);
    let warnings = request.model.as_deref().map(|model| warnings_about(fixer.workspace, &fixes, model));
    let skipped = view_of(fixer.workspace, folder).setup().skipped.first().filter(|_| !request.in_codex_home);
    let untrusted = skipped.map(|layer| {
        format!("Codex doesn't load {} until you trust the project", paths::shown(&layer.folder))
    });
    let mut fixed = fixer.finish_and_revert();
    fixed.notes.extend(warnings.into_iter().flatten().chain(untrusted));
    took_effect?;
    ensure_no_other_moves(&fixed, request)?;
    Ok((fixed, seen))
}

/// The warnings about the model that the user chose, such as that it is retired.
fn warnings_about(workspace: &Workspace, fixes: &[Fix], model: &str) -> Vec<String> {
    // Every edited file would get the same warnings, so one is enough.
    let edited = fixes.iter().take(1).flat_map(|fix| &fix.changes);
    let findings = edited.flat_map(|change| workspace.findings(&change.file.real, Fixes::None));
    let is_at_model = |finding: &Finding| {
        let found = finding.file.document.root.entry_at(finding.span.start);
        found.is_some_and(|(_, entry)| entry.item.as_str().is_some_and(|value| value == model))
    };
    let warnings = findings.filter(|finding| finding.severity <= Severity::Warning && is_at_model(finding));
    warnings.map(|finding| finding.message).collect()
}

fn view_of<'a>(workspace: &'a Workspace, folder: &Path) -> &'a View {
    // A command about dotfiles or a collection loads that view first, and it stands in for the folder's.
    let in_place_of_folder = workspace
        .views()
        .next()
        .filter(|view| matches!(view.target, Target::Home { .. } | Target::Collection(_)));
    in_place_of_folder
        .or_else(|| workspace.view(&Target::Folder(folder.into())))
        .or_else(|| workspace.views().next())
        .expect("the caller has loaded the folder")
}

impl Request {
    fn pin(&self) -> Pin<'_> {
        Pin { model: self.model.as_deref(), effort: self.effort.as_deref() }
    }
}

fn agent_fixes(view: &View, cx: &Context, request: &Request) -> Result<Vec<Fix>> {
    let (mut fixes, mut edited) = (Vec::new(), FxHashSet::default());
    for name in &request.agents {
        let definition = definition_named(view, name)?;
        let cx = pin::context_of(cx, definition);
        let now = cx.setup.spawn(Some(definition));
        ensure_supported(&cx, request.pin(), &now)?;
        let fix = pin::agent(&cx, definition, request.pin()).with_context(|| match definition.settings {
            Some(_) => format!("the file of {} can't be edited: run `codex-agents-lsp check`", code(name)),
            None => format!("{} has no `config_file`, and the usual name for one is taken", code(name)),
        })?;
        // Two agents may share a file.
        if fix.changes.first().is_some_and(|change| edited.insert(change.file.real.clone())) {
            fixes.push(fix);
        }
    }
    Ok(fixes)
}

fn definition_named<'a>(view: &'a View, name: &'a str) -> Result<&'a Definition> {
    let setup = view.setup_if_trusted();
    if let Some(definition) = setup.roster.active(name) {
        return Ok(definition);
    }
    let is_defined = setup.roster.definitions.iter().any(|definition| definition.name == name);
    ensure!(
        is_defined || !BUILT_IN.contains(&name),
        "{} is built in, and a file of that name would replace Codex's own instructions for it: \
         `set --default` moves every agent that pins no model",
        code(name)
    );
    ensure!(is_defined || name != PARENT, "move the parent by itself, since agents may follow it");
    bail!(missing_agent::reason(view, name))
}

fn ensure_supported(cx: &Context, pin: Pin, now: &Thread) -> Result<()> {
    if let Some(model) = pin.model {
        model_named(cx, model)?;
    }
    let model = pin.model.unwrap_or(&now.model.value);
    if let Some(effort) = pin.effort.filter(|effort| !has_effort(cx, model, effort)) {
        let known = cx.catalog().lookup(model).into_iter().flat_map(|known| known.efforts());
        let supported = list(known.filter(|effort| has_effort(cx, model, effort)).map(code), "or");
        bail!("{} doesn't support effort {}: use {supported}", code(model), code(effort));
    }
    Ok(())
}

fn config_fix(cx: &Context, request: &Request) -> Result<Fix> {
    let (pin, parent) = (request.pin(), &cx.setup.session.parent);
    ensure_supported(cx, pin, &if request.is_for_parent { parent.clone() } else { cx.setup.spawn(None) })?;
    let mut assignments = match request.is_for_parent {
        true => {
            pin::agent_assignments(cx, &cx.setup.parent_on(pin.model.unwrap_or(&parent.model.value)), pin)
        }
        false => pin::default_assignments(cx, pin),
    };
    let word =
        |name: &String| if name == tier::name(None) { tier::STANDARD.to_owned() } else { name.clone() };
    assignments.extend(request.tier.as_ref().map(|name| (&TIER[..], word(name))));
    let config = config_to_edit(cx, request, assignments.iter().map(|(key, _)| *key))?;
    let title = format!("Set {}", pin::describe(&assignments));
    pin::assign(title, &config, &assignments).with_context(|| {
        format!("{} can't be edited: run `codex-agents-lsp check`", paths::shown(&config.path))
    })
}

/// The highest config that sets one of the keys, or else the lowest, among the project's or the Codex home's.
fn config_to_edit<'a>(
    cx: &Context,
    request: &Request,
    keys: impl Iterator<Item = &'a [&'a str]> + Clone,
) -> Result<Arc<File>> {
    let in_a_home = request.in_codex_home || matches!(cx.setup.target, Target::Home { .. });
    let kinds: &[LayerKind] =
        if in_a_home { &[LayerKind::User, LayerKind::Profile] } else { &[LayerKind::Project] };
    let mut layers = cx.setup.layers.iter().filter(|layer| kinds.contains(&layer.kind));
    let has_key = |config: &File| keys.clone().any(|key| config.document.root.find(key).is_some());
    let winner = layers.clone().rfind(|layer| layer.config.as_deref().is_some_and(has_key));
    match winner.or_else(|| layers.next()) {
        Some(layer) => pin::config_of(cx, layer),
        None if request.in_codex_home => None,
        None => cx.setup.root.as_ref().map(|root| cx.disk.blank(&root.join(DOT_CODEX).join(CONFIG))),
    }
    .context("there is no config to write it in")
}

fn ensure_within_bounds(
    workspace: &Workspace,
    folder: &Path,
    request: &Request,
    fixes: &[Fix],
) -> Result<()> {
    let codex_home = workspace.inputs().machine.codex_home.as_ref();
    let mut given =
        vec![view_of(workspace, folder).project().unwrap_or(folder).to_owned(), folder.to_owned()];
    given.extend(codex_home.filter(|_| request.in_codex_home).cloned());
    let bounds = Bounds::of(workspace, &given, Default::default());
    let Some(file) = fixes.iter().find_map(|fix| bounds.outside(fix)) else { return Ok(()) };
    if codex_home.is_some_and(|home| file.path.starts_with(home)) {
        bail!("{} is in your Codex home, which is written only with --user", paths::shown(&file.path));
    }
    bail!("{} leads outside the project, so edit it by hand", paths::shown(&workspace.disk.real(&file.path)))
}

/// A higher layer may override the file that was edited, and a model may lack a tier.
fn ensure_in_force(setup: &Setup, request: &Request) -> Result<()> {
    let session = &setup.session;
    let winners = match request.is_for_parent {
        true => [Some(&session.parent.model), session.parent.effort.as_ref()],
        false => [session.default_model.as_ref(), session.default_effort.as_ref()],
    };
    let wanted =
        [&request.model, &request.effort].into_iter().zip(winners).filter(|_| request.agents.is_empty());
    for (wanted, winner) in wanted.filter_map(|(wanted, winner)| Some((wanted.as_deref()?, winner))) {
        let place = winner.and_then(|winner| winner.place.as_ref());
        ensure!(
            winner.is_some_and(|winner| winner.value == wanted),
            "it would have no effect{}",
            place.map(|place| format!(", because {} wins", setup.show_place(place))).unwrap_or_default()
        );
    }
    if let Some(wanted) = request.tier.as_deref().filter(|wanted| *wanted != session.parent.tier_name()) {
        let winner =
            session.tiers.requested.as_ref().filter(|winner| tier::name(Some(&winner.value)) != wanted);
        match winner.and_then(|winner| winner.place.as_ref()) {
            Some(place) => bail!("it would have no effect, because {} wins", setup.show_place(place)),
            None => bail!(
                "Codex would not use the {} tier for {}",
                plain(wanted),
                code(&session.parent.model.value)
            ),
        }
    }
    Ok(())
}

/// The trial rejects only a new error, so it misses a failed spawn that replaces an older failure.
fn ensure_spawns(setup: &Setup, request: &Request) -> Result<()> {
    let named = request.agents.iter().filter_map(|name| Some((code(name), setup.agent(name)?.thread)));
    let by_default = (request.agents.is_empty() && request.tier.is_none())
        .then(|| ("subagents".to_owned(), setup.spawn(None)));
    for (who, thread) in named.chain(by_default) {
        if let Some(failure) = thread.failures.iter().find(|&&failure| Some(failure) != setup.session.blocked)
        {
            bail!("{who} would not spawn: {}", failure.reason());
        }
    }
    Ok(())
}

fn ensure_no_other_moves(fixed: &Fixed, request: &Request) -> Result<()> {
    let named: FxHashSet<&String> = request.agents.iter().collect();
    let moved = fixed.changes.agents.iter().map(|change| change.name.as_ref());
    let mut others: Vec<String> = moved
        .filter(|name| !named.is_empty() && name.is_none_or(|name| !named.contains(name)))
        .map(|name| name.map_or("the parent".to_owned(), |name| code(name)))
        .collect();
    others.sort();
    others.dedup();
    ensure!(
        others.is_empty(),
        "it would also move {}, whose settings are in the same file",
        list(others, "and")
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Fixture;

    /// Moves one agent of some dotfiles, which a command loads beside the plain folder that they are in.
    fn moved_in_dotfiles(files: &str, agent: &str) -> Result<Vec<Option<String>>> {
        let fixture = Fixture::new(files);
        let folder = fixture.path("dotfiles").to_path_buf();
        let mut workspace = fixture.workspace;
        let loaded = Vec::from_iter(workspace.views().map(|view| view.target.clone()));
        loaded.iter().for_each(|target| workspace.remove(target));
        workspace.add(Target::Home { folder: folder.clone(), profile: None });
        workspace.add(Target::Folder(folder.clone()));
        let request =
            Request { agents: vec![agent.into()], model: Some("gpt-6-luna".into()), ..Request::default() };
        let (fixed, ()) = preview(&mut workspace, &folder, &request, |_| ())?;
        Ok(fixed.changes.agents.into_iter().map(|change| change.name).collect())
    }

    #[test]
    fn a_move_in_dotfiles_is_reported_and_moves_no_other_agent() {
        let own_file =
            "# ./dotfiles/config.toml\nmodel = 'gpt-6.2-sol'\n# ./dotfiles/agents/scout.toml\nAGENT";
        assert_eq!(moved_in_dotfiles(own_file, "scout").unwrap(), [Some("scout".to_owned())]);
        let shared_file = "# ./dotfiles/config.toml\nagents.a = { description = 'd', config_file = 'both.toml' }\n\
                           agents.b = { description = 'd', config_file = 'both.toml' }\n\
                           # ./dotfiles/both.toml\ndeveloper_instructions = 'i'";
        assert_eq!(
            moved_in_dotfiles(shared_file, "a").unwrap_err().to_string(),
            "it would also move `b`, whose settings are in the same file"
        );
    }
}
