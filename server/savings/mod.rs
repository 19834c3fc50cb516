//! Finds the few changes that would have saved most on the recorded tokens. Each is tried in memory, as `set` would
//! make it, so its amount is what `usage` shows afterwards.

mod unused;
mod workload;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::analysis::{Context, Role};
use crate::apply::set::{self, Request};
use crate::codex::layers::{LayerKind, Target};
use crate::codex::spawn::{Stage, Thread};
use crate::codex::{Setup, Trust, tier};
use crate::fixes::{choice, pin};
use crate::pricing::Prices;
use crate::usage::{Sum, ThreadKind};
use crate::workspace::Workspace;
pub use unused::UnusedAgents;
use workload::ThreadGroup;
pub use workload::{Projection, WindowWorkload, Workload};

const MOST_AGENT_MOVES: usize = 3;
/// Each try reloads set-ups, so tries are limited, with some to spare for moves that `set` refuses.
const MOST_TRIES: usize = 3 * MOST_AGENT_MOVES;

/// A `set` that would save money.
pub struct SavingStep {
    /// The folder to run `set` in.
    pub folder: PathBuf,
    pub request: Request,
    /// What the agent, the default or the session has now: a model, or a tier.
    pub from: String,
    /// In dollars, if this alone is done.
    pub saving: f64,
    /// The percentage points saved in the current window of a plan's limit, with that limit's name.
    pub points: Option<(f64, String)>,
}

impl SavingStep {
    fn new(folder: &Path, request: Request, from: &str) -> SavingStep {
        SavingStep { folder: folder.into(), request, from: from.to_owned(), saving: 0.0, points: None }
    }
}

/// The best moves of agents, the parent, the default and the tier, unsorted. `now` is the workload's projection.
pub fn steps(
    workspace: &mut Workspace,
    workload: &Workload,
    now: &Projection,
    window: Option<&WindowWorkload>,
    prices: &Prices,
) -> Vec<SavingStep> {
    let (moves, session_moves) = candidates(workspace, workload, prices);
    let mut tried = |step: SavingStep| {
        let projection = |workspace: &Workspace| {
            (workload.projection(workspace, prices), window.and_then(|window| window.saving(workspace)))
        };
        let (_, (after, points)) = set::preview(workspace, &step.folder, &step.request, projection)
            .inspect_err(
                |_| tracing::debug!(folder = ?step.folder, "a saving is not offered: `set` would refuse it"),
            )
            .ok()?;
        Some(SavingStep { saving: now.saving(&after).filter(|&saving| saving > 0.0)?, points, ..step })
    };
    let mut steps: Vec<SavingStep> =
        moves.into_iter().take(MOST_TRIES).filter_map(&mut tried).take(MOST_AGENT_MOVES).collect();
    for step in session_moves.into_iter().filter_map(tried) {
        // A default that helps just one agent would move the others for nothing.
        let is_one_move = |other: &SavingStep| {
            other.request.model == step.request.model && (other.saving - step.saving).abs() < 1e-9
        };
        if !steps.iter().any(is_one_move) {
            steps.push(step);
        }
    }
    steps
}

/// The agents' moves, best estimate first, and the moves of the costliest set-up's parent, default and tier.
fn candidates(
    workspace: &Workspace,
    workload: &Workload,
    prices: &Prices,
) -> (Vec<SavingStep>, Vec<SavingStep>) {
    let (mut moves, mut costliest) = (BTreeMap::new(), (0.0, Vec::new()));
    for groups in workload.groups.chunk_by(|a, b| a.folder == b.folder) {
        let Some(folder) = &groups[0].folder else { continue };
        let Some(view) = workspace.view(&Target::Folder(folder.clone())) else { continue };
        view.with_context(&workspace.disk, Trust::AsCodexDoes, |cx| {
            for group in groups {
                let Some((file, step)) = agent_move(cx, folder, group, prices) else { continue };
                // An agent in the Codex home runs in many projects, so its savings add up.
                let saving = step.saving;
                moves
                    .entry((file, step.request.agents.clone()))
                    .or_insert(SavingStep { saving: 0.0, ..step })
                    .saving += saving;
            }
            let cost: f64 =
                groups.iter().filter_map(|group| cost_on(group, &group.thread_in(cx.setup)?, prices)).sum();
            if cost > costliest.0 {
                costliest = (
                    cost,
                    [parent_move(cx, folder), default_move(cx, folder), tier_move(cx.setup, folder)]
                        .into_iter()
                        .flatten()
                        .collect(),
                );
            }
        });
    }
    let mut moves: Vec<SavingStep> = moves.into_values().collect();
    moves.sort_by(|a, b| b.saving.total_cmp(&a.saving));
    (moves, costliest.1)
}

fn cost_on(group: &ThreadGroup, thread: &Thread, prices: &Prices) -> Option<f64> {
    Sum::of(&group.spends_on(Some(thread)), prices).whole_cost()
}

/// The move of the group's agent to the next cheaper model, with the real path of the agent's file.
fn agent_move(
    cx: &Context,
    folder: &Path,
    group: &ThreadGroup,
    prices: &Prices,
) -> Option<(PathBuf, SavingStep)> {
    let ThreadKind::Agent(name) = &group.kind else { return None };
    let definition = cx.setup.roster.active(name)?;
    let now = group.thread_in(cx.setup)?;
    let then = next_cheaper(&pin::context_of(cx, definition), Role::Agent, &now)?;
    let file =
        definition.settings.as_ref().map_or_else(|| definition.place().file, |agent| agent.file.clone());
    // Take the highest layer that holds the file, since Codex keeps worktrees inside its home.
    let layer = cx.setup.layers.iter().rfind(|layer| file.path.starts_with(&layer.folder));
    let request = Request {
        agents: vec![name.clone()],
        model: Some(then.model.value.to_string()),
        in_codex_home: layer.is_some_and(|layer| matches!(layer.kind, LayerKind::User | LayerKind::Profile)),
        ..Request::default()
    };
    let saving = cost_on(group, &now, prices)? - cost_on(group, &then, prices)?;
    Some((
        file.real.to_path_buf(),
        SavingStep { saving, ..SavingStep::new(folder, request, &now.model.value) },
    ))
}

fn default_move(cx: &Context, folder: &Path) -> Option<SavingStep> {
    let now = cx.setup.spawn(None);
    let model = Some(next_cheaper(cx, Role::Default, &now)?.model.value.to_string());
    let request = Request { model, ..config_request(cx.setup) };
    Some(SavingStep::new(folder, request, &now.model.value))
}

/// The parent leads the work, so it goes one step down: to the dearest current model that costs less, and
/// brings no tier of its own.
fn parent_move(cx: &Context, folder: &Path) -> Option<SavingStep> {
    // If an agent is named `parent`, `set parent` would move that agent instead.
    let is_name_free = cx.setup.roster.definitions.iter().all(|agent| agent.name != set::PARENT);
    let now = Some(&cx.setup.session.parent).filter(|_| is_name_free)?;
    let is_step_down = |choice: &pin::Choice| {
        choice.model.upgrade.is_none()
            && !choice::is_luna(&choice.model.slug)
            && (choice.thread.tier.is_none() || choice.thread.tier() == now.tier())
            && cx.prices.ratio(&choice.thread, now).is_some_and(|ratio| ratio < 1.0)
    };
    let cheaper = pin::choices(cx, Role::Parent).into_iter().filter(is_step_down);
    let price = |choice: &pin::Choice| choice.price.as_ref().map_or(0.0, |price| price.output);
    let model = cheaper.min_by(|a, b| price(b).total_cmp(&price(a)))?.model.slug.clone();
    let request = Request { model: Some(model), is_for_parent: true, ..config_request(cx.setup) };
    Some(SavingStep::new(folder, request, &now.model.value))
}

fn tier_move(setup: &Setup, folder: &Path) -> Option<SavingStep> {
    let parent = &setup.session.parent;
    parent.tier.as_ref().filter(|own| own.step == Stage::Parent && own.value != tier::FLEX)?;
    let request = Request { tier: Some(tier::name(None).to_owned()), ..config_request(setup) };
    Some(SavingStep::new(folder, request, parent.tier_name()))
}

/// An empty request that writes in the project's config, or in the user's if Codex loads no project layer.
fn config_request(setup: &Setup) -> Request {
    Request {
        in_codex_home: setup.layers.iter().all(|layer| layer.kind != LayerKind::Project),
        ..Request::default()
    }
}

/// One step down: to the newest Terra from anything more expensive, and from there to the cheapest model.
fn next_cheaper(cx: &Context, role: Role, now: &Thread) -> Option<Thread> {
    let terra = choice::newest_terra(cx, role);
    let mut cheaper = pin::choices(cx, role);
    cheaper.retain(|choice| cx.prices.ratio(&choice.thread, now).is_some_and(|ratio| ratio < 1.0));
    let index = cheaper.iter().position(|choice| Some(choice.model) == terra).unwrap_or(0);
    cheaper.into_iter().nth(index).map(|choice| choice.thread)
}
