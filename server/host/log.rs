//! The log on standard error. It names paths, releases and rules, and never a value from a config.

use std::sync::OnceLock;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;
use tracing_subscriber::{Layer, Registry, filter, fmt, reload};

/// Until a level is first set there is no subscriber, so a quiet run pays nothing for the log.
static LEVEL: OnceLock<reload::Handle<LevelFilter, Registry>> = OnceLock::new();

pub fn set_level(level: LevelFilter) {
    if level != LevelFilter::OFF || LEVEL.get().is_some() {
        let _ = LEVEL.get_or_init(subscribe).reload(level);
    }
}

fn subscribe() -> reload::Handle<LevelFilter, Registry> {
    let (level, handle) = reload::Layer::new(LevelFilter::OFF);
    // Libraries log whole messages, which hold the text of documents.
    let ours = filter::filter_fn(|event| event.target().starts_with(env!("CARGO_CRATE_NAME")));
    let lines = fmt::layer().with_writer(std::io::stderr).with_target(false).with_timer(fmt::time::uptime());
    let _ = Registry::default().with(level).with(lines.with_filter(ours)).try_init();
    handle
}
