//! `explain`: a rule's documentation. The same text, for all rules, is `docs/rules.md`.

use std::io::Write;

use anyhow::{Result, bail};

use super::terminal::{self, table, wrapped, write_table};
use crate::rules::{self, Rule};
use crate::text::{code, nearest};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  codex-agents-lsp explain\n  codex-agents-lsp explain sandbox-not-applied\n  \
codex-agents-lsp explain 'unknown agent_type'"
)]
pub struct Args {
    /// The rule's name, as a finding shows it in brackets, or an error message of Codex's
    rule: Option<String>,
    /// Print every rule, as Markdown
    #[arg(long, conflicts_with = "rule")]
    all: bool,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    match &args.rule {
        Some(name) if let Some(rule) = rules::named(name) => explain(rule, out)?,
        Some(text) => match (&rules_quoting(text)[..], nearest(text, rules::names())) {
            ([], Some(meant)) => bail!("there is no rule {}: did you mean `{meant}`?", code(text)),
            ([], None) => {
                bail!("no rule has that name or quotes those words: `codex-agents-lsp explain` lists them")
            }
            ([only], _) => explain(only, out)?,
            (several, _) => list(several, out)?,
        },
        None if args.all => all(out)?,
        None => list(&Vec::from_iter(rules::all()), out)?,
    }
    Ok(())
}

/// The rules whose pages quote all or part of a message from Codex, the rule with most matches first.
fn rules_quoting(message: &str) -> Vec<&'static Rule> {
    let message = Vec::from_iter(message.split_whitespace()).join(" ").to_lowercase();
    let is_match = |quotation: &String| {
        quotation.split('…').all(|part| message.contains(part))
            || message.contains(' ') && quotation.contains(&message)
    };
    let matches = |rule: &Rule| rule.quotations().map(str::to_lowercase).filter(is_match).count();
    let mut rules = Vec::from_iter(rules::all().filter(|rule| matches(rule) > 0));
    rules.sort_by_key(|rule| std::cmp::Reverse(matches(rule)));
    rules
}

fn all(out: &mut dyn Write) -> std::io::Result<()> {
    writeln!(
        out,
        "# Rules\n\n<!-- Written by `codex-agents-lsp explain --all`. Change the rule's file, not this one. -->\n\n\
         An **error** is something that Codex refuses: it doesn't start, drops the agent, or fails the spawn. With a\n\
         **warning**, Codex carries on, but not as the author meant. **Info** and **hints** are about cost and tidiness.\n\
         [Settings](configuration.md#agents-lsptoml) change a rule's severity or silence it. Tests run every example below.\n\n\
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

fn list(rules: &[&Rule], out: &mut dyn Write) -> std::io::Result<()> {
    let longest = rules.iter().map(|rule| rule.name.len()).max().unwrap_or(0);
    let width = terminal::width().saturating_sub(longest + 2).max(30);
    let rows = rules.iter().flat_map(|rule| {
        let names = std::iter::once(rule.name).chain(std::iter::repeat(""));
        names.zip(wrapped(rule.summary(), width)).map(|(name, line)| [name.to_owned(), line])
    });
    write_table(out, &table(&["Rule", "Finds"], rows), [])
}
