//! GitHub's Markdown, for a job summary or a comment on a pull request.

use std::io::{self, Write};

use rustc_hash::FxHashMap;

use super::{CheckResult, Position};
use crate::compare::Changes;
use crate::compare::summary::{self, ChangeRow};
use crate::pricing::multiple;
use crate::rules::{Finding, Severity};
use crate::text::{count, printable};

/// These limits keep the report within the 65,536 characters of a GitHub comment.
const MOST_ROWS: usize = 40;
const MOST_PLACES: usize = 5;
const MOST_HIDDEN_NAMES: usize = 500;

pub fn write(out: &mut dyn Write, result: &CheckResult) -> io::Result<()> {
    writeln!(out, "## Codex agents\n\n{}", with_code_spans(&result.summary()))?;
    result.coverage().iter().try_for_each(|sentence| writeln!(out, "\n{}", with_code_spans(sentence)))?;
    let (serious, minor): (Vec<_>, Vec<_>) =
        result.findings.iter().partition(|finding| finding.severity <= Severity::Warning);
    write_findings(out, &serious)?;
    if !minor.is_empty() {
        writeln!(out, "\n<details><summary>Info and hints ({})</summary>", minor.len())?;
        write_findings(out, &minor)?;
        writeln!(out, "\n</details>")?;
    }
    if !result.resolved.is_empty() {
        writeln!(out, "\n### No longer found")?;
        write_findings(out, &Vec::from_iter(&result.resolved))?;
    }
    result.changes.iter().try_for_each(|changes| write_changes(out, changes))
}

/// Lists findings, the most severe first, with one item for all that share a message.
fn write_findings(out: &mut dyn Write, findings: &[&Finding]) -> io::Result<()> {
    let (mut groups, mut places): (Vec<Vec<&Finding>>, FxHashMap<_, usize>) = Default::default();
    for &finding in findings {
        let place =
            *places.entry((finding.rule.name, finding.severity, &finding.message)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(finding);
    }
    groups.sort_by_key(|group| group[0].severity);
    let items = groups.iter().map(|group| {
        let Finding { severity, rule, message, notes, .. } = group[0];
        let place = |finding: &&Finding| {
            let at = Position::of(&finding.file, finding.span);
            code_span(&format!("{}:{}", at.file, at.line))
        };
        let places = Vec::from_iter(
            group.iter().take(MOST_PLACES).map(place).chain(and_more(group.len(), MOST_PLACES)),
        );
        let notes: String = notes
            .iter()
            .filter(|_| group.len() == 1)
            .map(|note| format!("\n  - {}", with_code_spans(note)))
            .collect();
        format!(
            "- **{}** `{}` in {}: {}{notes}",
            severity.name(),
            rule.name,
            places.join(", "),
            with_code_spans(message)
        )
    });
    write_list(out, items)
}

fn write_changes(out: &mut dyn Write, changes: &Changes) -> io::Result<()> {
    if !changes.fixed.is_empty() {
        writeln!(out, "\n### Fixed")?;
        let item = |(file, titles): (&String, &Vec<String>)| {
            format!("- {}: {}", code_span(file), with_code_spans(&titles.join("; ")))
        };
        write_list(out, changes.fixed.iter().map(item))?;
    }
    let (mut costlier, others): (Vec<_>, Vec<_>) = summary::of_agents(changes)
        .into_iter()
        .partition(|row| row.price_ratio.is_some_and(|ratio| ratio > 1.0));
    costlier.sort_by(|a, b| b.price_ratio.unwrap_or(1.0).total_cmp(&a.price_ratio.unwrap_or(1.0)));
    write_table(out, "Who pays more", "Agent", &costlier)?;
    write_table(
        out,
        if costlier.is_empty() { "Agents that change" } else { "Other agents that change" },
        "Agent",
        &others,
    )?;
    if !changes.agents.is_empty() {
        writeln!(out, "\nPrices are per million tokens, in/out, with the tier included.")?;
    }
    write_table(out, "Permissions, providers and programs", "Setting", &summary::of_settings(changes))?;
    write_table(out, "Policy and silenced rules", "Setting", &summary::of_checks(changes))
}

fn write_table(out: &mut dyn Write, heading: &str, subject: &str, rows: &[ChangeRow]) -> io::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let has_prices = rows.iter().any(|row| row.price_ratio.is_some());
    let (price_heading, price_rule) = if has_prices { (" Price |", " ---: |") } else { ("", "") };
    writeln!(
        out,
        "\n### {heading}\n\n| {subject} | Before | After |{price_heading}\n| --- | --- | --- |{price_rule}"
    )?;
    let mut room = MOST_HIDDEN_NAMES;
    for row in rows.iter().take(MOST_ROWS) {
        let mut subject = escaped(&row.subject);
        if !row.all_names.is_empty() && room > 0 {
            let names = row.all_names.iter().take(room).cloned().chain(and_more(row.all_names.len(), room));
            subject = format!(
                "<details><summary>{subject}</summary>{}</details>",
                escaped(&Vec::from_iter(names).join(", "))
            );
            room = room.saturating_sub(row.all_names.len());
        }
        let price = has_prices.then(|| format!(" {} |", row.price_ratio.map(multiple).unwrap_or_default()));
        writeln!(
            out,
            "| {subject} | {} | {} |{}",
            escaped(&row.before),
            escaped(&row.after),
            price.unwrap_or_default()
        )?;
    }
    write_omission(out, rows.len())
}

fn write_list(out: &mut dyn Write, items: impl ExactSizeIterator<Item = String>) -> io::Result<()> {
    let all = items.len();
    write!(out, "{}", if all > 0 { "\n" } else { "" })?;
    items.take(MOST_ROWS).try_for_each(|item| writeln!(out, "{item}"))?;
    write_omission(out, all)
}

fn write_omission(out: &mut dyn Write, rows: usize) -> io::Result<()> {
    match rows.saturating_sub(MOST_ROWS) {
        0 => Ok(()),
        left_out => writeln!(out, "\nAnd {}, which `--format json` lists.", count(left_out, "other")),
    }
}

fn and_more(all: usize, shown: usize) -> Option<String> {
    (all > shown).then(|| format!("and {} more", all - shown))
}

/// A message, with its names in backticks kept as code.
fn with_code_spans(message: &str) -> String {
    let parts = Vec::from_iter(message.split('`'));
    let inner = parts.get(1..parts.len() - 1).unwrap_or_default();
    // A backtick of the user's own could otherwise end a span early.
    if parts.len() % 2 == 0 || inner.iter().any(|part| part.is_empty()) {
        return escaped(message);
    }
    parts
        .iter()
        .enumerate()
        .map(|(place, part)| if place % 2 == 1 { code_span(part) } else { escaped(part) })
        .collect()
}

fn code_span(text: &str) -> String {
    format!("`{}`", printable(text).replace('`', "'"))
}

/// Text that makes no markup, formula, link, emoji or mention.
fn escaped(text: &str) -> String {
    let text = printable(text);
    let mut result = String::new();
    for (at, letter) in text.char_indices() {
        let is_joined =
            text[at + letter.len_utf8()..].starts_with(|next: char| next.is_alphabetic() || next == '/');
        match letter {
            '<' => result.push_str("&lt;"),
            '&' => result.push_str("&amp;"),
            // GitHub finds mentions and links after it removes backslashes, so only a word joiner stops it.
            '@' | '#' => result.extend([letter, '\u{2060}']),
            ':' if is_joined => result.push_str(":\u{2060}"),
            '.' if text.as_bytes()[at.saturating_sub(3)..at].eq_ignore_ascii_case(b"www") => {
                result.push_str("\u{2060}.")
            }
            '\\' | '`' | '*' | '_' | '~' | '[' | ']' | '|' | '$' => result.extend(['\\', letter]),
            _ => result.push(letter),
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_users_text_makes_no_markup() {
        assert_eq!(with_code_spans("`a_b` costs $2/$10"), r"`a_b` costs \$2/\$10");
        assert_eq!(with_code_spans("a`<img src=x> | [b](c)"), r"a\`&lt;img src=x> \| \[b\](c)");
        assert_eq!(with_code_spans("``<b>``"), r"\`\`&lt;b>\`\`");
        assert_eq!(escaped("a.WWW.b").replace('\u{2060}', "·"), "a.WWW·.b");
        assert_eq!(escaped("@all http://a.b\n# c").replace('\u{2060}', "·"), r"@·all http:·//a.b\\n#· c");
    }
}
