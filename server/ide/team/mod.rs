//! A set-up's agents as an editor lists them: failures first, then the dearest, each with the finding behind its state.

mod blame;
mod member;

use jiff::Timestamp;
use serde::Serialize;

use super::{cards, spending};
use crate::analysis::Context;
use crate::codex::disk::{Disk, Place};
use crate::codex::layers::{Distrust, LayerKind};
use crate::codex::roster::State;
use crate::codex::{Agent, Basis, Obstacle, Trust};
use crate::pricing::share;
use crate::rules::{Finding, Severity};
use crate::syntax::Span;
use crate::text::{plain, sentence};
use crate::usage::{ThreadKind, time_until};
use crate::workspace::View;
use blame::Blame;
use member::{Health, Member, Origin};

/// `L` is the type of a location, so that this module needs no LSP types.
#[derive(Serialize)]
pub struct Team<L> {
    pub notices: Vec<Notice<L>>,
    pub parent: Member<L>,
    pub agents: Vec<Member<L>>,
    pub total: Option<Total>,
}

/// What the parent and its agents spent together, including agents that have since been deleted.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Total {
    pub title: String,
    pub summary: String,
    pub details: Vec<String>,
    pub daily_costs: Vec<f64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Notice<L> {
    pub title: String,
    pub text: String,
    pub is_error: bool,
    pub location: Option<L>,
}

pub fn of<L>(view: &View, disk: &dyn Disk, locate: impl Fn(&Place) -> Option<L>) -> Team<L> {
    let blame = Blame::of(view, disk);
    view.with_context(disk, Trust::AsCodexDoes, |cx| {
        let lister = Lister { blame: &blame, locate: &locate };
        let loaded = cx.setup.agents().into_iter().chain(cx.setup.dropped_agents());
        let mut agents = Vec::from_iter(loaded.map(|agent| lister.member(cx, &agent)));
        view.with_context(disk, Trust::Assumed, |cx| {
            let skipped = cx.setup.roster.definitions.iter().filter(|definition| {
                cx.setup.layers[definition.layer].distrust.is_some() && definition.state != State::Replaced
            });
            agents.extend(skipped.map(|definition| lister.member(cx, &cx.setup.agent_of(definition))));
        });
        agents.sort_by(|a, b| {
            let by_failure = (b.health == Health::Fails).cmp(&(a.health == Health::Fails));
            let by_rest = || (a.health, a.origin, &a.name).cmp(&(b.health, b.origin, &b.name));
            by_failure.then(b.spent.total_cmp(&a.spent)).then_with(by_rest)
        });
        Team { notices: lister.notices(cx), parent: lister.parent(cx), total: total(cx), agents }
    })
}

fn total(cx: &Context) -> Option<Total> {
    let spent = cx.history.by_agent.values().map(|history| history.spent).sum();
    let amount = spending::amount(cx, spent);
    if let Some(limit) = &cx.history.limit {
        let reset = time_until(limit.resets_at, Timestamp::now());
        return Some(Total {
            title: format!("Your {}: {:.0}%", limit.name, limit.used_percent),
            summary: format!("resets {reset}"),
            details: vec![
                format!("The agents here and their parent took about {amount}. The limit resets {reset}."),
                "A point is one percent of the limit. The split among agents is an estimate, by cost."
                    .to_owned(),
            ],
            daily_costs: Vec::new(),
        });
    }
    let mut daily_costs: Vec<f64> = Vec::new();
    for history in cx.history.by_agent.values() {
        daily_costs.resize(daily_costs.len().max(history.daily_costs.len()), 0.0);
        daily_costs.iter_mut().zip(&history.daily_costs).for_each(|(sum, cost)| *sum += cost);
    }
    (spent > 0.0).then(|| Total {
        title: format!("{amount} {}", spending::period(cx)),
        summary: String::new(),
        details: vec![
            "The agents here and their parent, from Codex's rollouts at reported prices.".to_owned(),
        ],
        daily_costs,
    })
}

struct Lister<'a, L> {
    blame: &'a Blame<'a>,
    locate: &'a dyn Fn(&Place) -> Option<L>,
}

impl<L> Lister<'_, L> {
    fn locate_finding(&self, finding: Option<&Finding>) -> Option<L> {
        finding.and_then(|finding| (self.locate)(&Place::new(&finding.file, finding.span)))
    }

    fn member(&self, cx: &Context, agent: &Agent) -> Member<L> {
        let Agent { name, definition, thread, obstacle, .. } = agent;
        let layer = definition.map(|definition| &cx.setup.layers[definition.layer]);
        let origin = layer.map_or(Origin::BuiltIn, |layer| match layer.kind {
            _ if layer.is_shared() => Origin::Project,
            LayerKind::User | LayerKind::Profile => Origin::Personal,
            _ => Origin::System,
        });
        let own = definition.and_then(|definition| self.blame.of_agent(definition));
        let error = own.filter(|finding| finding.severity == Severity::Error);
        let (health, state, finding) = match (obstacle, own) {
            _ if agent.distrust.is_some() => (Health::NotLoaded, Some("not loaded"), None),
            (Some(dropped @ Obstacle::Dropped(_)), _) => (Health::Fails, Some(dropped.label()), own),
            _ if !cx.setup.facts.are_known() && error.is_none() => (Health::Unchecked, None, None),
            (Some(obstacle), _) => {
                (Health::Fails, Some(obstacle.label()), error.or_else(|| self.blame.error_in_configs()))
            }
            (None, Some(_)) if error.is_some() => (Health::Fails, Some("error"), error),
            (None, Some(_)) => (Health::Warning, None, own),
            (None, None) => (Health::Sound, None, None),
        };
        let verdict = match (finding, health) {
            (Some(finding), _) => sentence(&finding.message),
            (None, Health::Unchecked) => unchecked(cx),
            (None, _) => sentence(agent.trouble().as_deref().unwrap_or("loads and spawns")),
        };
        let is_active = definition.is_none_or(|definition| definition.state == State::Active);
        // Runs are recorded by name, so they belong to the definition that Codex uses.
        let has_runs = is_active && agent.distrust.is_none() || cx.setup.agent(name).is_none();
        let files = definition.iter().flat_map(|definition| {
            let config = definition.declaration.iter().map(|table| &*table.config);
            definition.file.iter().map(|agent| &*agent.file).chain(config)
        });
        let mut member = Member {
            name: plain(name),
            health,
            verdict,
            location: definition.and_then(|definition| (self.locate)(&definition.place())),
            problem: self.locate_finding(finding),
            can_change_model: is_active && origin != Origin::System,
            ..Member::for_thread(cx, thread, origin, has_runs.then_some(name), state, files)
        };
        let ratio = cx.prices.ratio(thread, &cx.setup.session.parent);
        member.details.extend(ratio.map(|ratio| format!("It has {} the parent's price.", share(ratio))));
        let record = cx.history.of(name).map(|history| cards::run_summary(history, &thread.model.value));
        member.details.extend(record.filter(|_| has_runs).map(|record| format!("So far: {record}.")));
        member
    }

    fn parent(&self, cx: &Context) -> Member<L> {
        let thread = &cx.setup.session.parent;
        let finding =
            self.blame.error_in_configs().filter(|_| !cx.setup.starts()).or(self.blame.of_configs.as_ref());
        let (health, verdict) = match finding {
            Some(finding) if finding.severity == Severity::Error => {
                (Health::Fails, sentence(&finding.message))
            }
            Some(finding) => (Health::Warning, sentence(&finding.message)),
            None if !cx.setup.facts.are_known() => (Health::Unchecked, unchecked(cx)),
            None if !cx.setup.starts() => (Health::Fails, "Codex won't start.".to_owned()),
            None => (Health::Sound, "The session that you talk to, which spawns the others.".to_owned()),
        };
        let mut editable = cx.setup.layers.iter().rev().filter(|layer| layer.is_editable());
        let config = || editable.find_map(|layer| Some(Place::new(layer.config.as_ref()?, Span::at(0))));
        let state = (health == Health::Fails).then_some(if cx.setup.starts() {
            "config error"
        } else {
            "won't start"
        });
        let (root, configs) = (ThreadKind::Root.name(), cx.setup.config.files().map(|file| &**file));
        Member {
            name: "Parent".to_owned(),
            health,
            verdict,
            location: thread.model.place.clone().or_else(config).and_then(|place| (self.locate)(&place)),
            problem: self.locate_finding(finding),
            ..Member::for_thread(cx, thread, Origin::Parent, Some(&root), state, configs)
        }
    }

    fn notices(&self, cx: &Context) -> Vec<Notice<L>> {
        let untrusted = cx.setup.skipped.first().map(|layer| Notice {
            title: "Not loaded: not trusted".to_owned(),
            text: match layer.distrust {
                Some(Distrust::Refused) => "Your Codex config marks this project as untrusted, so Codex loads none of its config or agents.",
                _ => "Codex loads none of this project's config or agents until you trust it. Start Codex in this folder, and it will ask.",
            }
            .to_owned(),
            is_error: false,
            location: None,
        });
        let strays = self.blame.of_strays.iter().map(|finding| Notice {
            title: format!(
                "Not loaded: {}",
                plain(&finding.file.path.file_name().unwrap_or_default().to_string_lossy())
            ),
            text: sentence(&finding.message),
            is_error: finding.severity == Severity::Error,
            location: self.locate_finding(Some(finding)),
        });
        untrusted.into_iter().chain(strays).collect()
    }
}

fn unchecked(cx: &Context) -> String {
    let facts = &cx.setup.facts;
    facts
        .too_old()
        .filter(|_| facts.basis != Basis::Pending)
        .unwrap_or("Not checked yet: waiting for Codex.".to_owned())
}

#[cfg(test)]
mod tests;
