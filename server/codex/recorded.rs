//! What real releases said when `record-release` asked them. The tables are in `data/`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{Catalog, Change, Model, ReasoningLevel, Release, Runtime, Tier, Upgrade};

/// Oldest first.
const RELEASE_NAMES: &str = include_str!("data/releases.txt");
static RELEASES: LazyLock<Vec<Release>> = LazyLock::new(|| RELEASE_NAMES.lines().map(release).collect());
/// Every row names two releases, and parsing them all would slow each start.
static RELEASES_BY_NAME: LazyLock<FxHashMap<&str, &Release>> =
    LazyLock::new(|| RELEASE_NAMES.lines().zip(RELEASES.iter()).collect());
static MODELS: LazyLock<Vec<(&str, Range)>> =
    LazyLock::new(|| rows(include_str!("data/models.tsv")).collect());
static PROVIDER_MODELS: LazyLock<Vec<(&str, Range)>> =
    LazyLock::new(|| rows(include_str!("data/provider-models.tsv")).collect());

/// Every recorded release, oldest first.
pub fn releases() -> Vec<Release> {
    RELEASES.clone()
}

/// Lists sorted releases for a message. More than two that were recorded in a row read `0.160.0 to 0.177.4`.
pub fn in_words(sorted: &[Release]) -> String {
    let runs = sorted.chunk_by(|a, b| RELEASES.windows(2).any(|pair| pair[0] == *a && pair[1] == *b));
    let words = runs.flat_map(|run| match run {
        [first, _, .., last] => vec![format!("{first} to {last}")],
        few => few.iter().map(Release::to_string).collect(),
    });
    crate::text::list(words, "and")
}

pub fn newest() -> Release {
    Range::all().last.clone()
}

/// The catalog that a release ships. An unrecorded release gets the catalog of the last recorded one before it.
pub fn catalog(release: &Release) -> Catalog {
    catalog_of(MODELS.iter().copied(), release)
}

/// The built-in providers for which a release ships a list of their own.
pub fn providers_with_catalog(release: &Release) -> impl Iterator<Item = &'static str> {
    let providers = [
        ("amazon-bedrock", Change::Supported),
        ("amazon-bedrock-runtime", Change::BedrockRuntimeProvider),
        ("gcp", Change::GcpProvider),
    ];
    providers.into_iter().filter(|&(_, since)| release.has(since)).map(|(provider, _)| provider)
}

/// The catalog of one of `providers_with_catalog`.
pub fn provider_catalog(provider: &str, release: &Release) -> Catalog {
    catalog_of(provider_rows(provider), release)
}

fn catalog_of(rows: impl Iterator<Item = (&'static str, Range)>, release: &Release) -> Catalog {
    let (before, _) = neighbours(release);
    let shipped = rows.filter(|(_, range)| range.has(before));
    let mut models: Vec<Model> = shipped.map(|(row, _)| model(row)).collect();
    models.sort_by_key(|model| model.priority);
    Catalog::from_iter(models)
}

fn provider_rows(provider: &str) -> impl Iterator<Item = (&'static str, Range)> {
    PROVIDER_MODELS.iter().filter_map(move |&(row, range)| Some((after_column(row, provider)?, range)))
}

/// The rest of a row whose first column is this.
fn after_column<'a>(row: &'a str, first: &str) -> Option<&'a str> {
    row.strip_prefix(first)?.strip_prefix('\t')
}

/// The first and last recorded releases that ship a model.
pub fn shipped(slug: &str) -> Option<(Release, Release)> {
    model_rows(slug).map(|(_, range)| range).reduce(Range::hull).map(Range::ends)
}

/// The upgrade that the last release to ship a model named for it.
pub fn last_upgrade(slug: &str) -> Option<String> {
    const UPGRADE_COLUMN: usize = 8;
    let (row, _) = model_rows(slug).max_by_key(|(_, range)| range.last)?;
    row.split('\t').nth(UPGRADE_COLUMN).filter(|upgrade| !upgrade.is_empty()).map(str::to_owned)
}

fn model_rows(slug: &str) -> impl Iterator<Item = (&'static str, Range)> {
    let first = MODELS.partition_point(|(row, _)| *row < slug);
    MODELS[first..].iter().copied().take_while(move |(row, _)| after_column(row, slug).is_some())
}

fn model(row: &str) -> Model {
    let mut columns = row.split('\t');
    let mut next = || columns.next().unwrap_or_default();
    let optional = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    let runtimes = [Runtime::V1, Runtime::V2, Runtime::Disabled, Runtime::Unknown];
    let runtime = |name: &str| runtimes.into_iter().find(|runtime| runtime.name() == name);
    Model {
        slug: next().to_owned(),
        visibility: next().to_owned(),
        priority: next().parse().unwrap_or_default(),
        multi_agent_version: runtime(next()),
        default_reasoning_level: optional(next()),
        supported_reasoning_levels: next()
            .split_whitespace()
            .map(|effort| ReasoningLevel { effort: effort.into() })
            .collect(),
        service_tiers: next().split_whitespace().map(|id| Tier { id: id.into() }).collect(),
        default_service_tier: optional(next()),
        upgrade: optional(next()).map(|model| Upgrade { model }),
        context_window: next().parse().ok(),
        max_context_window: next().parse().ok(),
    }
}

fn release(text: &str) -> Release {
    text.parse().expect("`record-release` writes releases")
}

/// The nearest recorded releases on either side. Both are the same for a release that is recorded or out of range.
pub(super) fn neighbours(wanted: &Release) -> (&'static Release, &'static Release) {
    let before = RELEASES.iter().rfind(|recorded| *recorded <= wanted);
    let after = RELEASES.iter().find(|recorded| *recorded >= wanted);
    (before.unwrap_or(Range::all().first), after.unwrap_or(Range::all().last))
}

/// The releases that a row holds for, both ends included.
#[derive(Clone, Copy, Debug)]
pub(super) struct Range {
    first: &'static Release,
    last: &'static Release,
}

impl Range {
    pub fn all() -> Range {
        Range { first: &RELEASES[0], last: &RELEASES[RELEASES.len() - 1] }
    }

    pub fn has(self, release: &Release) -> bool {
        self.first <= release && release <= self.last
    }

    pub fn hull(self, other: Range) -> Range {
        Range { first: self.first.min(other.first), last: self.last.max(other.last) }
    }

    pub fn overlap(self, other: Range) -> Option<Range> {
        let (first, last) = (self.first.max(other.first), self.last.min(other.last));
        (first <= last).then_some(Range { first, last })
    }

    pub fn ends(self) -> (Release, Release) {
        (self.first.clone(), self.last.clone())
    }
}

/// The rows of a data file, each split from the range of releases in its last column.
pub(super) fn rows(table: &'static str) -> impl Iterator<Item = (&'static str, Range)> {
    table.lines().map(row)
}

pub(super) fn row(line: &str) -> (&str, Range) {
    let (row, range) = line.rsplit_once('\t').expect("a row ends in a range");
    let (first, last) = range.split_once("..").expect("a range has two dots");
    let recorded = |name| RELEASES_BY_NAME[name];
    let last = if last.is_empty() { Range::all().last } else { recorded(last) };
    (row, Range { first: recorded(first), last })
}

/// What the user must be told of an installed release that is newer than our tables.
pub fn assumption_about(release: &Release) -> Option<String> {
    let newest = newest();
    (*release > newest).then(|| {
        format!("Codex {release} is newer than {newest}, the newest known: it is asked what it loads, and assumed to spawn alike")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_that_is_not_recorded_gets_the_catalog_before_it() {
        let of = |text| catalog(&release(text));
        assert_eq!(of("0.165.0-alpha.1"), of("0.164.0"));
        assert_ne!(of("0.165.0"), of("0.164.0"));
        assert_eq!((of("0.1.0"), of("9.0.0")), (of("0.145.0"), catalog(&newest())));
    }

    #[test]
    fn a_model_is_read_with_its_facts() {
        let catalog = catalog(&release("0.177.4"));
        let luna = catalog.get("gpt-5.6-luna").unwrap();
        assert_eq!(luna.multi_agent_version, Some(Runtime::V1));
        assert_eq!(luna.default_reasoning_level.as_deref(), Some("medium"));
        assert!(luna.is_listed() && luna.has_effort("max") && !luna.has_effort("ultra"));
        assert_eq!(catalog.get("gpt-5.5").unwrap().multi_agent_version, None);
    }

    #[test]
    fn a_model_has_a_first_and_a_last_release() {
        assert_eq!(shipped("gpt-6.1-terra").unwrap().0, release("0.165.0"));
        assert!(shipped("gpt-5.4").unwrap().1 < newest());
        assert_eq!(shipped("gpt-5"), None);
        assert!(RELEASES.is_sorted() && MODELS.is_sorted_by_key(|(row, _)| row));
        assert_eq!(last_upgrade("gpt-5.6-luna").as_deref(), Some("gpt-6-luna"));
    }
}
