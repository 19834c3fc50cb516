//! Finds the agents that a change newly breaks or puts against the policy. They count even if the finding is old, or
//! the same change has silenced it or relaxed the policy.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Subject, policy};
use crate::codex::disk::{Disk, File, Kind, Place};
use crate::codex::layers::DOT_CODEX;
use crate::codex::spawn::Failure;
use crate::codex::{Obstacle, Trust};
use crate::compare::findings::Renames;
use crate::rules::{self, Finding, Severity, suppression};
use crate::scope::CheckScope;
use crate::syntax::Span;
use crate::text::code;
use crate::workspace::{View, Workspace};

/// The findings to report besides `known`, which are already reported as new.
pub fn findings(
    then: &Workspace,
    now: &mut Workspace,
    scope: &CheckScope,
    renames: &Renames,
    known: &[Finding],
) -> Vec<Finding> {
    let earlier = Earlier::of(then, renames);
    let old_settings = settings_as_they_were(&earlier, now);
    let have_changed = !old_settings.is_empty();
    let mut found = newly_against_policy(&earlier, now);
    if have_changed {
        let overlay = now.overlay(old_settings);
        let against_old = newly_against_policy(&earlier, now).into_iter();
        let note = "the policy from before this change holds for it, so relax a limit in a change by itself";
        found.extend(against_old.map(|finding| with_note(finding, note.to_owned())));
        now.revert(overlay);
    }
    let with_errors = known.iter().filter(|finding| finding.severity == Severity::Error);
    let with_errors = FxHashSet::from_iter(with_errors.map(|finding| &*finding.file.real));
    found.extend(now.views().flat_map(|view| newly_broken(&earlier, now, view, &with_errors)));
    let identity =
        |finding: &Finding| (finding.file.real.clone(), finding.rule.name, finding.span, finding.severity);
    let mut seen = FxHashSet::from_iter(known.iter().map(identity));
    found.retain(|it| {
        scope.includes(&it.file) && (have_changed || !scope.excludes(&it.file)) && seen.insert(identity(it))
    });
    found
}

fn with_note(mut finding: Finding, note: String) -> Finding {
    finding.notes.push(note);
    finding
}

/// The revision's set-ups, by the folder that each has now.
struct Earlier<'a> {
    workspace: &'a Workspace,
    views: FxHashMap<(Option<&'a Path>, Option<&'a str>), &'a View>,
    /// The old folder of each project that has moved, by its new one.
    moved_from: FxHashMap<&'a Path, &'a Path>,
}

impl<'a> Earlier<'a> {
    fn of(workspace: &'a Workspace, renames: &'a Renames) -> Earlier<'a> {
        let moves = renames.iter().filter_map(|(old, new)| project_folder(new).zip(project_folder(old)));
        Earlier {
            workspace,
            views: workspace
                .views()
                .map(|view| ((view.target.folder(), view.target.profile()), view))
                .collect(),
            moved_from: moves.filter(|(new, _)| workspace.disk.node(new).kind == Kind::Missing).collect(),
        }
    }

    fn view_matching(&self, view: &'a View) -> Option<&'a View> {
        let folder =
            view.target.folder().map(|folder| self.moved_from.get(folder).copied().unwrap_or(folder));
        self.views.get(&(folder, view.target.profile())).copied()
    }
}

/// The folder of a file's project, or else its own.
fn project_folder(path: &Path) -> Option<&Path> {
    path.ancestors().find(|step| step.ends_with(DOT_CODEX)).unwrap_or(path).parent()
}

/// Each changed `agents-lsp.toml`, with its text at the revision, which is empty for a new file.
fn settings_as_they_were(earlier: &Earlier, now: &Workspace) -> Vec<(Arc<File>, String)> {
    let files = |workspace: &Workspace| -> Vec<Arc<File>> {
        workspace
            .views()
            .flat_map(|view| &view.settings.files)
            .map(|settings| settings.file.clone())
            .collect()
    };
    let mut texts: BTreeMap<PathBuf, String> =
        files(now).iter().map(|it| (it.real.to_path_buf(), String::new())).collect();
    let moved_to = FxHashMap::from_iter(earlier.moved_from.iter().map(|(new, old)| (*old, *new)));
    for old in files(earlier.workspace) {
        let moved = project_folder(&old.real)
            .and_then(|from| Some(moved_to.get(from)?.join(old.real.strip_prefix(from).ok()?)));
        texts.insert(moved.unwrap_or(old.real.to_path_buf()), old.document.text.to_string());
    }
    // The policy of a deleted package no longer applies.
    let has_project = |path: &Path| project_folder(path).is_some_and(|folder| now.disk.is_on_disk(folder));
    let file = |path: &Path| now.disk.file(path).unwrap_or_else(|| now.disk.blank(path));
    let all = texts.into_iter().filter(|(path, _)| has_project(path)).map(|(path, text)| (file(&path), text));
    all.filter(|(file, text)| !file.document.text.lines().eq(text.lines())).collect()
}

/// Each violation of the policy as `[who, limit, reason]`, with the place of its finding.
fn violations(workspace: &Workspace, view: &View) -> Vec<([String; 3], Place)> {
    view.with_context(&workspace.disk, Trust::Assumed, |cx| {
        let judged = if cx.settings.policy.is_empty() { Vec::new() } else { policy::judged(cx) };
        let each = judged.iter().flat_map(|(who, violations)| violations.iter().map(move |it| (who, it)));
        let described = each.map(|(who, it)| {
            (
                [who.clone(), it.limit.allowed.to_string(), it.reason.clone()],
                policy::place_to_report(cx, it).clone(),
            )
        });
        described.filter(|(_, place)| !suppression::is_allowed(policy::RULE_NAME, place)).collect()
    })
}

fn newly_against_policy(earlier: &Earlier, now: &Workspace) -> Vec<Finding> {
    let mut found = Vec::new();
    for view in now.views().filter(|view| !view.settings.policy.is_empty()) {
        let old = earlier.view_matching(view).into_iter().flat_map(|old| violations(earlier.workspace, old));
        let old = FxHashSet::from_iter(old.map(|(violation, _)| violation));
        let mut places: BTreeMap<Arc<Path>, BTreeMap<Span, String>> = BTreeMap::new();
        for ([who, ..], place) in violations(now, view).into_iter().filter(|(it, _)| !old.contains(it)) {
            places.entry(place.file.real.clone()).or_default().entry(place.span).or_insert(who);
        }
        for (real, names) in places {
            let all = view.contexts(&now.disk, &real).flat_map(|cx| rules::check(&cx, &|_| false));
            found.extend(all.filter(|finding| finding.rule.name == policy::RULE_NAME).filter_map(
                |finding| {
                    let note = format!("this is new for {}", names.get(&finding.span)?);
                    Some(with_note(finding, note))
                },
            ));
        }
    }
    found
}

/// Each broken agent, and `None` for a broken parent. The number tells apart definitions with the same name.
fn broken(view: &View) -> FxHashSet<(Option<&str>, usize)> {
    let (setup, mut counts) = (view.setup_if_trusted(), FxHashMap::<_, usize>::default());
    // Whoever switches subagents off means to, and a Codex that won't start counts once, for the parent.
    let is_excused =
        |it: &Obstacle| matches!(it, Obstacle::CodexWontStart | Obstacle::SpawnFails(Failure::NoSubagents));
    let agents = setup.dropped_agents().chain(setup.agents());
    let failing = agents.filter(|agent| !agent.obstacle.as_ref().is_none_or(is_excused));
    let all = failing.map(|agent| Some(agent.name)).chain((!setup.starts()).then_some(None));
    all.map(|name| (name, *counts.entry(name).and_modify(|count| *count += 1).or_default())).collect()
}

/// Why each newly broken agent fails, unless a new error says so: the errors in its files, or else in the configs.
fn newly_broken(
    earlier: &Earlier,
    now: &Workspace,
    view: &View,
    with_errors: &FxHashSet<&Path>,
) -> Vec<Finding> {
    let (setup, old) = (view.setup_if_trusted(), earlier.view_matching(view).map(broken).unwrap_or_default());
    let mut names = Vec::from_iter(broken(view).difference(&old).map(|(name, _)| *name));
    names.sort();
    let mut own_files: FxHashMap<&str, Vec<&Arc<File>>> = FxHashMap::default();
    for definition in setup.roster.definitions.iter().filter(|_| !names.is_empty()) {
        own_files.entry(&definition.name).or_default().extend(Subject::agent(definition).map(Subject::file));
    }
    let errors_in = |files: &[&Arc<File>], name: Option<&str>| {
        if files.iter().any(|file| with_errors.contains(&*file.real)) {
            return Some(Vec::new());
        }
        let contexts = files.iter().flat_map(|file| view.contexts(&now.disk, &file.real));
        let errors = contexts.flat_map(|cx| rules::check_unsilenced(&cx, &|_| false));
        let note = format!("with this change, {} doesn't work", name.map_or("Codex".to_owned(), code));
        let errors = errors.filter(|error| error.rule.name != policy::RULE_NAME);
        Some(Vec::from_iter(errors.map(|error| with_note(error, note.clone()))))
            .filter(|errors| !errors.is_empty())
    };
    let (mut found, mut by_configs) = (Vec::new(), None);
    for name in names {
        match name.and_then(|name| errors_in(own_files.get(name)?, Some(name))) {
            Some(errors) => found.extend(errors),
            None => by_configs = by_configs.or(Some(name)),
        }
    }
    let configs = Vec::from_iter(setup.config.files());
    found.extend(by_configs.and_then(|name| errors_in(&configs, name)).into_iter().flatten());
    found
}
