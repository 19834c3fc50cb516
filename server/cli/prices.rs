//! `prices update`: fetches current prices.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use super::terminal::{self, table, write_table};
use crate::host::Environment;
use crate::host::prices::{FEED, Feed, TIME_LIMIT};
use crate::pricing::rates;
use crate::text::{count, printable};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Fetch today's prices from LiteLLM's feed, and add them to your history
    Update(UpdateArgs),
}

#[derive(clap::Args)]
pub struct UpdateArgs {
    /// A mirror of the feed
    #[arg(long, default_value = FEED)]
    url: String,
    /// How long to wait for it
    #[arg(long, value_name = "SECONDS", default_value_t = TIME_LIMIT.as_secs(), value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
    /// Regenerate the built-in table instead, in a checkout of the source
    #[arg(long, value_name = "FILE")]
    table: Option<PathBuf>,
}

pub fn run(Command::Update(args): &Command, out: &mut dyn Write) -> Result<()> {
    let feed = Feed { url: &args.url, time_limit: Duration::from_secs(args.timeout) };
    let update = match &args.table {
        Some(path) => feed.update_table(&std::path::absolute(path)?)?,
        None => feed.update_history(&Environment::detect())?,
    };
    let changed = update.changes.iter().filter_map(|change| {
        let (before, now) = (rates(change.before.as_ref()?), rates(&change.now));
        let remark = if before == now { "its other rates changed" } else { "" };
        Some([change.model.clone(), before, now, remark.to_owned()])
    });
    let changed: Vec<_> = changed.collect();
    let summary = format!("{} new, {} changed", update.changes.len() - changed.len(), changed.len());
    if !changed.is_empty() {
        write_table(out, &table(&["Model", ">In/out was", ">Now", ""], changed), [])?;
        writeln!(out)?;
    }
    let (models, path) = (count(update.models, "model"), terminal::path(&update.path));
    Ok(writeln!(out, "Fetched the prices of {models} ({summary}) into {}.", printable(&path))?)
}
