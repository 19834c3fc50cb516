//! `[policy]`: limits on what agents may run on, and on what they may spend.

use std::fmt;
use std::sync::{Arc, OnceLock};

use globset::{Glob, GlobSet};

use super::faults::{SettingsFault, SettingsFaults};
use crate::codex::disk::{File, Place};
use crate::codex::permissions::SandboxMode;
use crate::codex::spawn::EFFORTS;
use crate::pricing::{Prices, dollars};
use crate::syntax::{Entry, Item};
use crate::text::{code, list, nearest};

const TABLE: &str = "policy";

/// Each key, with what it does.
pub const KEYS: [(&str, &str); 11] = [
    ("subagent_models", "The models that a subagent may run on. `*` stands for any text."),
    (
        "max_subagent_price",
        "The most that a subagent may pay, in dollars per million output tokens, tier included.",
    ),
    ("max_effort", "The highest reasoning effort that a subagent may have."),
    ("tiers", "The service tiers that the parent and its subagents may run on."),
    ("sandbox_modes", "The sandboxes that a session may have. Every subagent gets its parent's."),
    ("approval_policies", "The approval policies that a session may have. Every subagent gets its parent's."),
    ("network", "With `false`, the sandbox may not let commands use the network."),
    (
        "max_limit_used",
        "The hook holds subagents back once this percentage of a ChatGPT plan's limit is used.",
    ),
    ("max_run_cost", "The hook stops a subagent whose run has cost this many dollars, at API prices."),
    (
        "max_task_cost",
        "The hook holds subagents back once a session with all of them has cost this many dollars.",
    ),
    ("max_depth", "How deep subagents may be nested. With `1`, the hook lets no subagent delegate."),
];

/// `granular` stands for the table form of `approval_policy`.
const APPROVALS: [&str; 5] = ["untrusted", "on-request", "on-failure", "granular", "never"];

/// Cheapest first.
const TIERS: [&str; 4] = ["flex", "standard", "fast", "ultrafast"];
/// How `service_tier` spells two of the tiers.
const TIER_ALIASES: [(&str, &str); 2] = [("default", "standard"), ("priority", "fast")];

/// One key of a `[policy]`.
pub struct Limit {
    pub allowed: AllowedValues,
    /// Where its key is.
    pub place: Place,
    /// How many of the settings' prices come from this limit's file, or a lower one.
    pub prices_known: usize,
    /// The prices without higher files' overrides, if any. No file can lower a price to get under another's limit.
    pub own_prices: Option<Arc<Prices>>,
}

pub enum AllowedValues {
    Models(ModelPatterns),
    PriceUpTo(f64),
    EffortUpTo(&'static str),
    Tiers(Vec<&'static str>),
    Sandboxes(Vec<SandboxMode>),
    Approvals(Vec<&'static str>),
    Network(bool),
    UpTo(Brake, f64),
}

/// A limit on a running session. Checking files can't enforce it, so the hook does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Brake {
    LimitUsed,
    RunCost,
    TaskCost,
    Depth,
}

impl Brake {
    pub fn key(self) -> &'static str {
        match self {
            Brake::LimitUsed => "max_limit_used",
            Brake::RunCost => "max_run_cost",
            Brake::TaskCost => "max_task_cost",
            Brake::Depth => "max_depth",
        }
    }

    /// For depth, the hook needs to see only spawns.
    pub fn needs_every_call(self) -> bool {
        self != Brake::Depth
    }

    fn read(self, item: &Item, faults: &mut SettingsFaults) -> Option<AllowedValues> {
        let is_valid = |most: &f64| match self {
            Brake::LimitUsed => (0.0..=100.0).contains(most),
            Brake::RunCost | Brake::TaskCost => most.is_finite() && *most >= 0.0,
            Brake::Depth => *most >= 0.0 && most.fract() == 0.0,
        };
        let expected = match self {
            Brake::LimitUsed => "a percentage from 0 to 100",
            Brake::RunCost | Brake::TaskCost => "a number of dollars",
            Brake::Depth => "a whole number",
        };
        Some(AllowedValues::UpTo(self, faults.value(item, item.as_number().filter(is_valid), expected)?))
    }
}

impl Limit {
    pub fn brake(&self) -> Option<(Brake, f64)> {
        if let AllowedValues::UpTo(brake, most) = self.allowed { Some((brake, most)) } else { None }
    }
}

pub struct ModelPatterns {
    globs: Vec<Glob>,
    /// Compiled when it is first needed.
    matcher: OnceLock<GlobSet>,
}

impl ModelPatterns {
    pub fn matches(&self, model: &str) -> bool {
        // Patterns too large to compile match nothing, so they can't let a model pass.
        self.matcher.get_or_init(|| GlobSet::new(&self.globs).unwrap_or_default()).is_match(model)
    }
}

/// What follows "the policy allows".
impl fmt::Display for AllowedValues {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let any_of = |words: Vec<&str>| list(words.into_iter().map(code), "or");
        match self {
            AllowedValues::Models(patterns) => {
                write!(out, "subagents on {}", any_of(patterns.globs.iter().map(Glob::glob).collect()))
            }
            AllowedValues::PriceUpTo(most) => {
                write!(out, "up to {} per million output tokens", dollars(*most))
            }
            AllowedValues::EffortUpTo(most) => write!(out, "efforts up to `{most}`"),
            AllowedValues::Tiers(tiers) => write!(out, "the {} tier", any_of(tiers.clone())),
            AllowedValues::Sandboxes(modes) => {
                write!(out, "the {} sandbox", any_of(modes.iter().map(|mode| mode.name()).collect()))
            }
            AllowedValues::Approvals(policies) => {
                write!(out, "the approval policy {}", any_of(policies.clone()))
            }
            AllowedValues::Network(true) => write!(out, "the network"),
            AllowedValues::Network(false) => write!(out, "no network for commands"),
            AllowedValues::UpTo(brake, most) => write!(out, "`{} = {most}`", brake.key()),
        }
    }
}

/// The words that a key takes, where they are a fixed set.
pub fn words(key: &str) -> Vec<&'static str> {
    match key {
        "max_effort" => EFFORTS.to_vec(),
        "tiers" => TIERS.to_vec(),
        "sandbox_modes" => SandboxMode::ALL.map(SandboxMode::name).to_vec(),
        "approval_policies" => APPROVALS.to_vec(),
        _ => Vec::new(),
    }
}

/// Whether a file with unreadable parts may hold a policy.
pub fn may_be_in(file: &File) -> bool {
    let starts_with_name = |line: &str| {
        let line = line.trim_start_matches(['\u{feff}', ' ', '\t', '[', '"', '\'']);
        line.starts_with(TABLE) || KEYS.iter().any(|(key, _)| line.starts_with(key))
    };
    file.unreadable.is_some() || file.document.text.split(['\n', '\r']).any(starts_with_name)
}

/// A file's limits, and the faults in whatever was meant as a limit.
pub(super) fn read(file: &Arc<File>) -> (Vec<Limit>, Vec<SettingsFault>) {
    let mut faults = SettingsFaults::new("the policy is not enforced here");
    let mut limits = Vec::new();
    for entry in &file.document.root.entries {
        if entry.key != TABLE {
            find_misplaced(entry, &mut faults);
            continue;
        }
        for entry in faults.table(&entry.item) {
            let place = Place::new(file, entry.key_span);
            limits.extend(allowed(entry, &mut faults).map(|allowed| Limit {
                allowed,
                place,
                prices_known: 0,
                own_prices: None,
            }));
        }
    }
    (limits, faults.found)
}

/// A misspelt `[policy]`, or one of its keys outside it.
fn find_misplaced(entry: &Entry, faults: &mut SettingsFaults) {
    let is_limit = |entry: &&Entry| nearest(&entry.key, KEYS.map(|(key, _)| key)).is_some();
    let inner = entry.item.as_table().map_or(&[][..], |table| &table.entries);
    let is_unknown = !super::KEYS.contains(&entry.key.as_str());
    if is_unknown && (nearest(&entry.key, [TABLE]).is_some() || inner.iter().any(|entry| is_limit(&entry))) {
        return faults.bad_key(entry, "is not a setting of this tool", Some(TABLE));
    }
    let per_model = inner.iter().filter_map(|model| model.item.as_table()).flat_map(|table| &table.entries);
    for stray in std::iter::once(entry).chain(inner).chain(per_model).filter(is_limit) {
        faults.bad_key(stray, "belongs under `[policy]`", None);
    }
}

fn allowed(entry: &Entry, faults: &mut SettingsFaults) -> Option<AllowedValues> {
    let key = faults.key(entry, &KEYS.map(|(key, _)| key), "a key of `[policy]`")?;
    let item = &entry.item;
    Some(match key {
        "subagent_models" => {
            let globs = each_of(item, faults, |item, faults| {
                let glob = item.as_str().and_then(|pattern| Glob::new(pattern).ok());
                faults.value(item, glob, "a model's name, or a pattern such as \"gpt-*-terra\"")
            })?;
            AllowedValues::Models(ModelPatterns { globs, matcher: OnceLock::new() })
        }
        "max_subagent_price" => AllowedValues::PriceUpTo(faults.price_per_million(item)?),
        "max_limit_used" => Brake::LimitUsed.read(item, faults)?,
        "max_run_cost" => Brake::RunCost.read(item, faults)?,
        "max_task_cost" => Brake::TaskCost.read(item, faults)?,
        "max_depth" => Brake::Depth.read(item, faults)?,
        "max_effort" => AllowedValues::EffortUpTo(faults.word(item, &EFFORTS)?),
        "tiers" => AllowedValues::Tiers(each_of(item, faults, |item, faults| {
            let alias = TIER_ALIASES.iter().find(|(alias, _)| item.as_str() == Some(alias));
            alias.map(|&(_, tier)| tier).or_else(|| faults.word(item, &TIERS))
        })?),
        "approval_policies" => {
            AllowedValues::Approvals(each_of(item, faults, |item, faults| faults.word(item, &APPROVALS))?)
        }
        "network" => AllowedValues::Network(faults.value(item, item.as_bool(), "`true` or `false`")?),
        _ => AllowedValues::Sandboxes(each_of(item, faults, |item, faults| {
            SandboxMode::named(faults.word(item, &words(key))?)
        })?),
    })
}

/// `None` if any item is wrong: the rest alone would forbid what the author meant to allow.
fn each_of<T>(
    item: &Item,
    faults: &mut SettingsFaults,
    read: impl Fn(&Item, &mut SettingsFaults) -> Option<T>,
) -> Option<Vec<T>> {
    let items =
        faults.value(item, item.as_array().filter(|items| !items.is_empty()), "a list that isn't empty")?;
    let values: Vec<Option<T>> = items.iter().map(|item| read(item, faults)).collect();
    values.into_iter().collect()
}
