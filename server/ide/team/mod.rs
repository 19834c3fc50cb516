//! A set-up's agents as an editor lists them: failures first, each with the finding behind its state.

mod blame;

use serde::Serialize;

use super::{cards, obstacle};
use crate::analysis::Context;
use crate::codex::disk::{Disk, Place};
use crate::codex::layers::{Distrust, LayerKind};
use crate::codex::roster::{Definition, State};
use crate::codex::spawn::{Setting, Thread};
use crate::codex::{Basis, Trust};
use crate::core::overview::origin;
use crate::pricing::{dollars, rates, share};
use crate::rules::{Finding, Severity};
use crate::syntax::Span;
use crate::text::plain;
use crate::usage::ThreadKind;
use crate::workspace::View;
use blame::Blame;

/// `L` is how a place is given: the server turns each into the editor's own.
#[derive(Serialize)]
pub struct Team<L> {
    pub notices: Vec<Notice<L>>,
    pub parent: Member<L>,
    pub agents: Vec<Member<L>>,
    pub costs: Option<Costs>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Notice<L> {
    pub title: String,
    pub text: String,
    pub is_error: bool,
    pub location: Option<L>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Member<L> {
    pub name: String,
    pub model: String,
    pub origin: Origin,
    pub health: Health,
    /// For a narrow list, the most important first.
    pub summary: String,
    /// In dollars per million tokens, tier included.
    pub output_price: Option<f64>,
    /// Whether it spawns, or why it doesn't.
    pub verdict: String,
    pub details: Vec<String>,
    pub location: Option<L>,
    /// The finding behind its health.
    pub problem: Option<L>,
    pub costs: Option<Costs>,
}

/// In the order of the list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Health {
    Fails,
    Warning,
    NotLoaded,
    Unchecked,
    Sound,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Origin {
    Parent,
    Project,
    Personal,
    System,
    BuiltIn,
}

/// Over the last 30 days.
#[derive(Serialize)]
pub struct Costs {
    pub total: String,
    /// In dollars, ending with today.
    pub daily: Vec<f64>,
    /// The same in block characters, each for three days.
    pub bars: String,
}

impl Costs {
    fn of(daily: &[f64]) -> Option<Costs> {
        const BLOCKS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
        let sums: Vec<f64> = daily.chunks(3).map(|days| days.iter().sum()).collect();
        let most = sums.iter().copied().reduce(f64::max).filter(|&most| most > 0.0)?;
        let bars = sums.iter().map(|sum| BLOCKS[(sum / most * 7.0).ceil() as usize]).collect();
        Some(Costs { total: dollars(sums.iter().sum()), daily: daily.to_vec(), bars })
    }
}

pub fn of<L>(view: &View, disk: &dyn Disk, locate: impl Fn(&Place) -> Option<L>) -> Team<L> {
    let blame = Blame::of(view, disk);
    view.with_context(disk, Trust::AsCodexDoes, |cx| {
        let lister = Lister { blame: &blame, locate: &locate };
        let offered =
            cx.setup.agents().into_iter().map(|agent| lister.member(cx, agent.name, agent.definition));
        let dropped = cx.setup.roster.definitions.iter().filter(|definition| definition.is_dropped());
        let mut agents: Vec<_> = offered.collect();
        agents.extend(dropped.map(|definition| lister.member(cx, &definition.name, Some(definition))));
        view.with_context(disk, Trust::Assumed, |cx| {
            let skipped = cx.setup.roster.definitions.iter().filter(|definition| {
                cx.setup.layers[definition.layer].distrust.is_some() && definition.state != State::Replaced
            });
            agents.extend(skipped.map(|definition| lister.member(cx, &definition.name, Some(definition))));
        });
        agents.sort_by(|a, b| (a.health, a.origin, &a.name).cmp(&(b.health, b.origin, &b.name)));
        Team { notices: lister.notices(cx), parent: lister.parent(cx), costs: total_costs(cx), agents }
    })
}

/// An agent that has been deleted since still counts.
fn total_costs(cx: &Context) -> Option<Costs> {
    let mut sums: Vec<f64> = Vec::new();
    for (_, history) in cx.history.by_agent.iter().filter(|(name, _)| **name != ThreadKind::Root.name()) {
        sums.resize(sums.len().max(history.daily_costs.len()), 0.0);
        sums.iter_mut().zip(&history.daily_costs).for_each(|(sum, cost)| *sum += cost);
    }
    Costs::of(&sums)
}

struct Lister<'a, L> {
    blame: &'a Blame<'a>,
    locate: &'a dyn Fn(&Place) -> Option<L>,
}

impl<L> Lister<'_, L> {
    fn locate_finding(&self, finding: Option<&Finding>) -> Option<L> {
        finding.and_then(|finding| (self.locate)(&Place::new(&finding.file, finding.span)))
    }

    fn member(&self, cx: &Context, name: &str, definition: Option<&Definition>) -> Member<L> {
        let thread = cx.setup.spawn(definition);
        let layer = definition.map(|definition| &cx.setup.layers[definition.layer]);
        let origin = layer.map_or(Origin::BuiltIn, |layer| match layer.kind {
            _ if layer.is_shared() => Origin::Project,
            LayerKind::User | LayerKind::Profile => Origin::Personal,
            _ => Origin::System,
        });
        let obstacle = obstacle(cx, definition, &thread);
        let own = definition.and_then(|definition| self.blame.of_agent(definition));
        let error = own.filter(|finding| finding.severity == Severity::Error);
        let (health, state, finding) = match (&obstacle, own) {
            _ if layer.is_some_and(|layer| layer.distrust.is_some()) => {
                (Health::NotLoaded, Some("not loaded"), None)
            }
            _ if definition.is_some_and(Definition::is_dropped) => (Health::Fails, Some("dropped"), own),
            _ if !cx.setup.facts.are_known() && error.is_none() => (Health::Unchecked, None, None),
            (Some(_), _) => {
                (Health::Fails, Some("won't spawn"), error.or_else(|| self.blame.error_in_configs()))
            }
            (None, Some(_)) if error.is_some() => (Health::Fails, Some("error"), error),
            (None, Some(_)) => (Health::Warning, None, own),
            (None, None) => (Health::Sound, None, None),
        };
        let verdict = match (finding, health) {
            (Some(finding), _) => sentence(&finding.message),
            (None, Health::Unchecked) => unchecked(cx),
            (None, _) => obstacle.map_or("Loads and spawns.".to_owned(), |obstacle| sentence(&obstacle)),
        };
        let history = cx.history.of(name);
        let mut details = details(cx, &thread);
        let ratio = cx.prices.ratio(&thread, &cx.setup.session.parent);
        details.extend(ratio.map(|ratio| format!("That is {} the parent's price.", share(ratio))));
        details.extend(
            history.map(|history| format!("So far: {}.", cards::record(history, &thread.model.value))),
        );
        Member {
            name: plain(name),
            model: plain(&thread.model.value),
            origin,
            health,
            summary: summary(cx, &thread, state, origin),
            output_price: cx.prices.paid(&thread).map(|price| price.output),
            verdict,
            details,
            location: definition.and_then(|definition| (self.locate)(&definition.place())),
            problem: self.locate_finding(finding),
            costs: history.and_then(|history| Costs::of(&history.daily_costs)),
        }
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
        Member {
            name: "Parent".to_owned(),
            model: plain(&thread.model.value),
            origin: Origin::Parent,
            health,
            summary: summary(cx, thread, state, Origin::Parent),
            output_price: cx.prices.paid(thread).map(|price| price.output),
            verdict,
            details: details(cx, thread),
            location: thread.model.place.clone().or_else(config).and_then(|place| (self.locate)(&place)),
            problem: self.locate_finding(finding),
            costs: None,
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

fn sentence(message: &str) -> String {
    let mut letters = message.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}

/// `$2/$12 fast · personal · gpt-6-sol`. An agent that can't run has its state in place of a price.
fn summary(cx: &Context, thread: &Thread, state: Option<&str>, origin: Origin) -> String {
    let tier = thread.tier.as_ref().map(|_| format!(" {}", plain(thread.tier_name()))).unwrap_or_default();
    let price = cx.prices.paid(thread).map_or("no price".to_owned(), |price| rates(&price) + &tier);
    let whose = match origin {
        Origin::Personal => "personal · ",
        Origin::System => "system · ",
        Origin::BuiltIn => "built in · ",
        Origin::Parent | Origin::Project => "",
    };
    format!("{} · {whose}{}", state.unwrap_or(&price), plain(&thread.model.value))
}

fn details(cx: &Context, thread: &Thread) -> Vec<String> {
    let line = |title: &str, setting: &Setting| {
        format!("{title}: {}, from {}", plain(&setting.value), origin(cx.setup, thread, setting))
    };
    let lines = [
        Some(line("Model", &thread.model)),
        thread.effort.as_ref().map(|effort| line("Effort", effort)),
        thread.tier.as_ref().map(|tier| line("Tier", tier)),
        cx.prices.paid(thread).map(|price| {
            format!("Price: {} in, {} out per million tokens", dollars(price.input), dollars(price.output))
        }),
    ];
    lines.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests;
