//! One row of an editor's list of agents.

use serde::Serialize;

use crate::analysis::Context;
use crate::codex::disk::File;
use crate::codex::spawn::{Setting, Thread};
use crate::ide::spending;
use crate::pricing::{dollars, rates};
use crate::reports::overview::origin;
use crate::text::plain;

/// A smaller difference between what was spent and what would be may be rounding, or a change of price.
const NOTABLE_CHANGE: f64 = 0.1;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Member<L> {
    pub name: String,
    pub model: String,
    pub origin: Origin,
    pub health: Health,
    /// One line for the row, with the most important part first.
    pub summary: String,
    /// In dollars per million tokens, tier included.
    pub output_price: Option<f64>,
    /// Whether it spawns, or why it doesn't.
    pub verdict: String,
    pub details: Vec<String>,
    pub location: Option<L>,
    /// Where the finding is that explains `health`.
    pub problem: Option<L>,
    /// In points of a plan's limit, or in dollars.
    pub spent: f64,
    /// In dollars, for 30 days up to today. Empty for a subscriber, who doesn't pay them.
    pub daily_costs: Vec<f64>,
    /// Whether Codex uses this definition, and it is the user's to edit.
    pub can_change_model: bool,
}

/// The variants are in sort order.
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

impl<L> Member<L> {
    /// A row with a thread's model, price and spending. The caller fills in the name, health and places. `history_name`
    /// is the name that its runs are recorded under, and `obstacle` why it can't run.
    pub(super) fn for_thread<'a>(
        cx: &Context,
        thread: &Thread,
        origin: Origin,
        history_name: Option<&str>,
        obstacle: Option<&str>,
        mut files: impl Iterator<Item = &'a File>,
    ) -> Member<L> {
        let (price, mut details) = (cx.prices.paid(thread), details(cx, thread));
        let spent = history_name.map_or(0.0, |name| spending::spent(cx, name));
        let mut spending = (spent > 0.0).then(|| spending::amount(cx, spent));
        let would_spend = history_name.and_then(|name| spending::spent_on(cx, name, thread));
        if let Some(summary) = &mut spending {
            details.insert(0, format!("It took about {summary} {}.", spending::period(cx)));
            if let Some(now) = would_spend.filter(|now| (now - spent).abs() > spent * NOTABLE_CHANGE) {
                let now = spending::amount(cx, now);
                details.insert(1, format!("As it is set now, the same tokens would take {now}."));
                *summary += &format!(" → {now}");
            }
        }
        let is_unsaved = files.any(|file| file.is_unsaved(cx.disk));
        details.extend(is_unsaved.then(|| "It has unsaved changes, which Codex doesn't see.".to_owned()));
        let tier =
            thread.tier.as_ref().map(|_| format!(" {}", plain(thread.tier_name()))).unwrap_or_default();
        let rates = price.as_ref().map_or("no price".to_owned(), |price| rates(price) + &tier);
        let whose = match origin {
            Origin::Personal => Some("personal"),
            Origin::System => Some("system"),
            Origin::BuiltIn => Some("built in"),
            Origin::Parent | Origin::Project => None,
        };
        let (model, rates) = (plain(&thread.model.value), obstacle.is_none().then_some(&*rates));
        let (unsaved, has_total) =
            (is_unsaved.then_some("unsaved"), cx.history.by_agent.values().any(|it| it.spent > 0.0));
        // If other rows start with an amount spent, a price in that position would be misread as one.
        let parts = match has_total {
            true => [unsaved, obstacle, spending.as_deref(), whose, Some(&model), rates],
            false => [unsaved, obstacle, rates, whose, Some(&model), None],
        };
        let history =
            history_name.and_then(|name| cx.history.of(name)).filter(|_| cx.history.limit.is_none());
        Member {
            name: String::new(),
            summary: Vec::from_iter(parts.into_iter().flatten()).join(" · "),
            model,
            origin,
            health: Health::Sound,
            output_price: price.map(|price| price.output),
            verdict: String::new(),
            details,
            location: None,
            problem: None,
            spent,
            daily_costs: history.map(|history| history.daily_costs.clone()).unwrap_or_default(),
            can_change_model: true,
        }
    }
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
