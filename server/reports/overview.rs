//! A set-up's agents in plain values: what `agents` prints, and what an editor lists.

use jiff::Timestamp;
use serde::Serialize;

use crate::codex::disk::Place;
use crate::codex::spawn::{Setting, Stage, Thread};
use crate::codex::{Agent, CatalogSource, Runtime, Setup, listing};
use crate::pricing::{Price, Prices, dollars};
use crate::text::without_tokens;
use crate::workspace::View;

#[derive(Serialize)]
pub struct Overview {
    pub codex_version: String,
    pub catalog: String,
    pub starts: bool,
    /// Whether Codex was asked about these very files.
    pub confirmed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_confirmed_because: Option<String>,
    pub parent: ParentRow,
    pub agents: Vec<AgentRow>,
    pub dropped: Vec<DroppedRow>,
    /// About how many tokens the list of the user's agents adds to each of the parent's requests.
    pub listing_tokens: usize,
    /// The `.codex` folders that Codex skips.
    pub untrusted: Vec<String>,
}

#[derive(Serialize)]
pub struct ParentRow {
    #[serde(flatten)]
    pub runs_on: RunsOn,
    pub runtime: Runtime,
    /// Agents inherit the sandbox, network and approval policy. A permission profile shows as the nearest mode.
    pub sandbox: &'static str,
    pub network: bool,
    pub approval_policy: String,
}

#[derive(Serialize)]
pub struct AgentRow {
    pub name: String,
    #[serde(flatten)]
    pub runs_on: RunsOn,
    /// How many times the parent's price.
    pub price_multiple: Option<f64>,
    pub spawns: bool,
    /// Why the agent doesn't spawn.
    pub reason: Option<String>,
    pub built_in: bool,
    #[serde(flatten)]
    pub location: Option<Location>,
    pub runs: usize,
    /// The median over the runs on the agent's current model.
    pub median_cost_usd: Option<f64>,
}

#[derive(Serialize)]
pub struct DroppedRow {
    pub name: String,
    #[serde(flatten)]
    pub location: Location,
}

#[derive(Serialize)]
pub struct Location {
    pub file: String,
    pub line: usize,
}

#[derive(Serialize)]
pub struct RunsOn {
    pub model: String,
    pub effort: Option<String>,
    /// As the config or the catalog spells it. `None` is the standard tier.
    pub tier: Option<String>,
    pub multi_agent_version: Option<Runtime>,
    /// The price at this tier.
    pub price: Option<PriceRow>,
    /// Whether the model has left the catalog or is retired.
    pub retired: bool,
    /// Also true where the catalog is unknown.
    pub in_catalog: bool,
    pub model_from: String,
    pub effort_from: Option<String>,
    pub tier_from: Option<String>,
    /// Whether the tier is the default of the parent's model, which `codex exec` doesn't apply.
    pub tier_is_implicit: bool,
}

/// US dollars per million tokens.
#[derive(Clone, PartialEq, Serialize)]
pub struct PriceRow {
    pub input: f64,
    pub cached: Option<f64>,
    pub output: f64,
    pub source: String,
    pub date: Option<jiff::civil::Date>,
}

impl From<&Price> for PriceRow {
    fn from(price: &Price) -> PriceRow {
        PriceRow {
            input: price.input,
            cached: price.cached,
            output: price.output,
            source: price.source.clone(),
            date: price.seen,
        }
    }
}

impl PriceRow {
    /// The input and output rates, such as `$2/$10`, or else `no price`.
    pub fn rates(price: Option<&PriceRow>) -> String {
        price.map_or("no price".to_owned(), |it| format!("{}/{}", dollars(it.input), dollars(it.output)))
    }

    /// The price's source and date: `LiteLLM, 2027-01-01`.
    pub fn credit(&self) -> String {
        self.date.map_or_else(|| self.source.clone(), |date| format!("{}, {date}", self.source))
    }
}

impl Overview {
    pub fn of(view: &View, setup: &Setup) -> Overview {
        let (prices, starts) = (&*view.prices, setup.starts());
        let row = |agent: Agent| {
            let history = view.history.of(agent.name);
            AgentRow {
                name: agent.name.to_owned(),
                runs_on: RunsOn::of(setup, prices, &agent.thread),
                price_multiple: prices.ratio(&agent.thread, &setup.session.parent),
                spawns: agent.spawns(),
                reason: agent.obstacle.as_ref().map(|obstacle| obstacle.reason().to_owned()),
                built_in: agent.definition.is_none(),
                location: agent.definition.map(|definition| Location::of(&definition.place())),
                runs: history.map_or(0, |history| history.runs),
                median_cost_usd: history.and_then(|history| {
                    history.median_cost_by_model.get(&*agent.thread.model.value).copied()
                }),
            }
        };
        let dropped = setup.roster.definitions.iter().filter(|definition| definition.is_dropped());
        Overview {
            codex_version: setup.facts.release.to_string(),
            catalog: setup.facts.describe_catalog(Timestamp::now()),
            starts,
            confirmed: setup.confirmation.is_some(),
            not_confirmed_because: None,
            parent: ParentRow {
                runs_on: RunsOn::of(setup, prices, &setup.session.parent),
                runtime: setup.session.runtime,
                sandbox: setup.permissions.sandbox.value.name(),
                network: setup.permissions.network.value,
                approval_policy: without_tokens(&setup.permissions.approval.value),
            },
            agents: setup.agents().into_iter().map(row).collect(),
            listing_tokens: listing::tokens(setup),
            dropped: dropped
                .map(|definition| DroppedRow {
                    name: definition.name.to_string(),
                    location: Location::of(&definition.place()),
                })
                .collect(),
            untrusted: setup
                .skipped
                .iter()
                .map(|layer| layer.folder.to_string_lossy().into_owned())
                .collect(),
        }
    }
}

impl Location {
    fn of(place: &Place) -> Location {
        Location { file: place.file.path.to_string_lossy().into_owned(), line: place.line() }
    }
}

impl RunsOn {
    pub fn of(setup: &Setup, prices: &Prices, thread: &Thread) -> RunsOn {
        let name = thread.model.value.as_str();
        let known = setup.facts.catalog.lookup(name);
        let source = |setting: &Setting| origin(setup, thread, setting);
        RunsOn {
            model: without_tokens(name),
            effort: thread.effort().map(without_tokens),
            tier: thread.tier().map(without_tokens),
            multi_agent_version: known.and_then(|model| model.multi_agent_version),
            price: prices.paid(thread).as_ref().map(PriceRow::from),
            retired: prices.retirement(name).is_some_and(|retirement| retirement.confirmed),
            in_catalog: known.is_some() || setup.facts.source == CatalogSource::Unknown,
            model_from: source(&thread.model),
            effort_from: thread.effort.as_ref().map(source),
            tier_is_implicit: thread.has_implicit_tier(),
            tier_from: thread.tier.as_ref().map(source),
        }
    }
}

/// The file and line of a setting, or which of the catalog's defaults it is.
pub fn origin(setup: &Setup, thread: &Thread, setting: &Setting) -> String {
    match (&setting.place, model_with_default(setup, thread, setting)) {
        (Some(place), _) => setup.show_place(place),
        (None, Some(model)) => format!("the default of {}", without_tokens(model)),
        (None, None) => "Codex's default".to_owned(),
    }
}

/// For an effort or tier that no file sets, the model whose default it is.
pub fn model_with_default<'a>(setup: &'a Setup, thread: &'a Thread, setting: &Setting) -> Option<&'a str> {
    let model = match setting.step {
        _ if std::ptr::eq(setting, &thread.model) => return None,
        Stage::Parent => &setup.session.parent.model,
        Stage::Default => setup.session.default_model.as_ref()?,
        Stage::Agent => &thread.model,
    };
    Some(&model.value)
}
