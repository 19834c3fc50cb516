//! `config`: the value that Codex will use for a key, and the layers that set it.

use std::io::{self, Write};
use std::path::PathBuf;

use anstyle::Style;
use anyhow::{Context, Result, bail};
use serde::Serialize;

use super::args::{Common, TextOrJson};
use super::terminal::{self, BOLD, DIM, YELLOW, styled, table, write_table};
use crate::codex::Setup;
use crate::codex::keys::Scope;
use crate::reports::config_values::{ConfigValues, KeyValue, LayerValue};
use crate::syntax::dotted;
use crate::text::{code, nearest, plain, printable};

/// In a table, a longer value is cut.
const WIDEST_VALUE: usize = 49;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  codex-agents-lsp config\n  codex-agents-lsp config sandbox_mode\n  \
codex-agents-lsp config mcp_servers.docs --format json")]
pub struct Args {
    /// A dotted key, or a table for all that is under it [default: every key that is set]
    key: Option<String>,
    /// The folder that Codex is started in [default: the current one]
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
    #[command(flatten)]
    common: Common,
}

#[derive(Serialize)]
struct ConfigJson {
    codex_version: String,
    starts: bool,
    #[serde(flatten)]
    values: ConfigValues,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let parse = |key: &String| {
        let keys = toml_edit::Key::parse(key).ok();
        keys.with_context(|| {
            format!("{} is not a key: write it as in TOML, like `agents.max_threads`", code(key))
        })
    };
    let keys = args.key.as_ref().map(parse).transpose()?.unwrap_or_default();
    let path: Vec<&str> = keys.iter().map(|key| key.get()).collect();
    let invocation = args.common.start_for_files_in(args.dir.as_deref())?;
    let setup = invocation.view().setup();
    let values = ConfigValues::under(setup, &path);
    ensure_known(setup, &path, &values)?;
    if !setup.starts() {
        terminal::say("note", "Codex won't start with these files: `codex-agents-lsp check` says why");
    }
    match args.format {
        TextOrJson::Json => {
            let codex_version = setup.facts.release.to_string();
            terminal::json(out, &ConfigJson { codex_version, starts: setup.starts(), values })?
        }
        TextOrJson::Text => text(out, setup, &path, &values)?,
    }
    Ok(())
}

/// Fails on a mistyped key, which would otherwise look unset, or show the value of the key above it.
fn ensure_known(setup: &Setup, path: &[&str], values: &ConfigValues) -> Result<()> {
    let typed = dotted(path);
    if values.settings.iter().chain(&values.ignored).any(|written| written.key.starts_with(&typed)) {
        return Ok(());
    }
    let keys = &setup.facts.keys;
    let Some(depth) = (0..path.len()).find(|&depth| keys.get(Scope::Config, &path[..=depth]).is_none())
    else {
        return Ok(());
    };
    let siblings = keys.children(Scope::Config, &path[..depth]);
    let near = nearest(path[depth], siblings.iter().map(|key| key.name()))
        .map(|name| [&path[..depth], &[name], &path[depth + 1..]].concat());
    let meant = near.or_else(|| Some(keys.named(path[depth]).first()?.path()));
    let hint = meant.map(|meant| format!(": did you mean {}?", code(&dotted(&meant)))).unwrap_or_default();
    bail!("Codex {} has no setting {}{hint}", setup.facts.release, code(&typed))
}

fn text(out: &mut dyn Write, setup: &Setup, path: &[&str], values: &ConfigValues) -> io::Result<()> {
    match &values.settings[..] {
        [] if path.is_empty() => writeln!(out, "No config sets anything, so Codex uses its defaults.")?,
        [] => writeln!(
            out,
            "{} is not set, so Codex uses its default{}.",
            code(&dotted(path)),
            default_of(setup, path)
        )?,
        [only] if !path.is_empty() => chain(out, setup, only)?,
        all => listing(out, setup, "Key", all)?,
    }
    if !values.ignored.is_empty() {
        writeln!(out)?;
        listing(out, setup, "Ignored", &values.ignored)?;
    }
    Ok(())
}

/// Codex's default for a key, as the end of a sentence. Empty unless this program works that default out.
fn default_of(setup: &Setup, path: &[&str]) -> String {
    let (parent, permissions) = (&setup.session.parent, &setup.permissions);
    let value = match path {
        ["model"] => Some(&*parent.model.value),
        ["model_reasoning_effort"] => parent.effort(),
        ["service_tier"] => Some(parent.tier_name()),
        ["sandbox_mode"] if permissions.profile.is_none() => Some(permissions.sandbox.value.name()),
        ["approval_policy"] => Some(&*permissions.approval.value),
        _ => None,
    };
    value.map(|value| format!(", {}", code(value))).unwrap_or_default()
}

fn chain(out: &mut dyn Write, setup: &Setup, setting: &KeyValue) -> io::Result<()> {
    writeln!(out, "{} = {}", styled(BOLD, plain(&setting.key)), printable(&setting.winner.as_toml()))?;
    let overridden = setting.overridden.iter().rev().map(|value| (" ", value));
    let step =
        |(mark, value): (&str, &LayerValue)| [mark.to_owned(), cut(value), setup.show_place(&value.place)];
    for line in &table(&["", "", ""], overridden.chain([("→", &setting.winner)]).map(step))[1..] {
        writeln!(out, "  {line}")?;
    }
    setting.note.map_or(Ok(()), |note| writeln!(out, "{}", styled(YELLOW, format!("Note: {note}."))))
}

fn listing(out: &mut dyn Write, setup: &Setup, title: &str, settings: &[KeyValue]) -> io::Result<()> {
    let (mut rows, mut styles) = (Vec::new(), Vec::new());
    let row = |key: &str, value: &LayerValue, remark: &str| {
        [plain(key), cut(value), setup.show_place(&value.place), remark.to_owned()]
    };
    for setting in settings {
        rows.push(row(&setting.key, &setting.winner, setting.note.unwrap_or_default()));
        rows.extend(setting.overridden.iter().map(|value| row("", value, "overridden")));
        styles.extend([Style::new()].into_iter().chain(setting.overridden.iter().map(|_| DIM)));
    }
    write_table(out, &table(&[title, "Value", "Set in", ""], rows), styles)
}

fn cut(value: &LayerValue) -> String {
    terminal::truncated(&value.as_toml(), WIDEST_VALUE)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Fixture;

    #[test]
    fn a_key_below_a_value_does_not_exist() {
        let fixture = Fixture::new("# .codex/config.toml\nmodel = 'm'\nfoo.bar = 1\nagents.max_threads = 2");
        let setup = fixture.workspace.views().next().unwrap().setup();
        let exists = |path: &[&str]| ensure_known(setup, path, &ConfigValues::under(setup, path)).is_ok();
        assert!(exists(&["model"]) && exists(&["foo"]) && exists(&["agents", "max_threads"]));
        assert!(!exists(&["model", "name"]));
    }
}
