//! What real releases said when `record-release` asked them. The tables are in `data/`.

use super::{Catalog, Release};

/// Every recorded release, oldest first.
pub fn releases() -> Vec<Release> {
    catalogs().into_keys().collect()
}

pub fn newest() -> Release {
    releases().pop().expect("releases are recorded")
}

/// The catalog that a release ships. One that isn't recorded gets that of the last before it.
pub fn catalog(release: &Release) -> Catalog {
    let all = catalogs();
    let models =
        all.range(..=release).next_back().or(all.first_key_value()).expect("releases are recorded").1;
    Catalog { models: models.clone() }
}

/// The first and last recorded releases that ship a model.
pub fn shipped(slug: &str) -> Option<(Release, Release)> {
    let all = catalogs();
    let mut with = all.iter().filter(|(_, models)| models.iter().any(|model| model.slug == slug));
    let first = with.next()?.0;
    Some((first.clone(), with.next_back().map_or(first, |last| last.0).clone()))
}

/// The upgrade that the last release to ship a model named for it.
pub fn last_upgrade(slug: &str) -> Option<String> {
    Some(catalog(&shipped(slug)?.1).get(slug)?.upgrade.clone()?.model)
}

fn catalogs() -> std::collections::BTreeMap<Release, Vec<super::Model>> {
    serde_json::from_str(include_str!("data/catalogs.json")).expect("the table is valid")
}
