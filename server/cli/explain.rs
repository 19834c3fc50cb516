//! `explain`: a rule's documentation. The same text, for all rules, is `docs/rules.md`.

use std::io::Write;

use anyhow::{Result, bail};

use super::terminal::{self, table, wrapped, write_table};
use crate::rules::{self, Rule};
use crate::text::{code, nearest};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  codex-agents-lsp explain\n  codex-agents-lsp explain sandbox-not-applied"
)]
pub struct Args {
    /// The rule's name, as a finding shows it in brackets
    rule: Option<String>,
    /// Print every rule, as Markdown
    #[arg(long, conflicts_with = "rule")]
    all: bool,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    match &args.rule {
        Some(name) => match (rules::named(name), nearest(name, rules::all().map(|rule| rule.name))) {
            (Some(rule), _) => explain(rule, out)?,
            (None, Some(meant)) => bail!("there is no rule {}: did you mean `{meant}`?", code(name)),
            (None, None) => bail!("there is no rule {}: `codex-agents-lsp explain` lists them", code(name)),
        },
        None if args.all => all(out)?,
        None => list(out)?,
    }
    Ok(())
}

fn all(out: &mut dyn Write) -> std::io::Result<()> {
    writeln!(
        out,
        "# Rules\n\n<!-- Written by `codex-agents-lsp explain --all`. Change the rule's file, not this one. -->\n\n\
         An **error** is something that Codex refuses: it doesn't start, drops the agent, or fails the spawn. With a\n\
         **warning**, Codex carries on, but not as the author meant. **Info** and **hints** are about cost and tidiness.\n\
         [Settings](cli.md#agents-lsptoml) change a rule's severity or silence it. Tests run every example below.\n\n\
         | Rule | Severity | Finds |\n| --- | --- | --- |"
    )?;
    for rule in rules::all() {
        writeln!(out, "| [`{0}`](#{0}) | {1} | {2} |", rule.name, rule.severity, rule.summary())?;
    }
    rules::all().try_for_each(|rule| writeln!(out).and_then(|()| explain(rule, out)))
}

fn explain(rule: &Rule, out: &mut dyn Write) -> std::io::Result<()> {
    write!(out, "{}", rule.page(|paragraph| wrapped(paragraph, 80).join("\n")))
}

fn list(out: &mut dyn Write) -> std::io::Result<()> {
    let longest = rules::all().map(|rule| rule.name.len()).max().unwrap_or(0);
    let width = terminal::width().saturating_sub(longest + 2).max(30);
    let rows = rules::all().flat_map(|rule| {
        let names = std::iter::once(rule.name).chain(std::iter::repeat(""));
        names.zip(wrapped(rule.summary(), width)).map(|(name, line)| [name.to_owned(), line])
    });
    write_table(out, &table(&["Rule", "Finds"], rows), [])
}
