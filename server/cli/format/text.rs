use std::io::{self, Write};
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use rustc_hash::FxHashMap;

use super::{Position, Report};
use crate::cli::terminal;
use crate::codex::disk::File;
use crate::core::fix;
use crate::core::secrets::{Prose, redacted};
use crate::fixes::{Fix, Safety};
use crate::rules::{Finding, Severity};
use crate::syntax::Span;
use crate::text::{count, printable};
use crate::workspace::Workspace;

/// A finding in fewer files than this is shown for each.
const FEWEST_TO_FOLD: usize = 3;

pub fn write(out: &mut dyn Write, report: &Report, workspace: &mut Workspace) -> io::Result<()> {
    let width = terminal::width();
    let mut safeties = Vec::new();
    let groups = folded(&report.findings);
    let offers = fix::offers(workspace, &Vec::from_iter(groups.iter().map(|group| group[0])), &report.bounds);
    // Below its last finding, a config may go on for a megabyte.
    let mut last_shown: FxHashMap<&Path, usize> = FxHashMap::default();
    for finding in groups.iter().map(|group| group[0]) {
        let last = last_shown.entry(&finding.file.real).or_default();
        *last = finding.span.start.max(*last);
    }
    let mut sources: FxHashMap<&Path, String> = FxHashMap::default();
    for (group, fixes) in groups.iter().zip(offers) {
        let File { real, document, .. } = &*group[0].file;
        let source = sources.entry(real).or_insert_with(|| {
            let end = document.lines_of(Span::at(last_shown[&**real])).end;
            redacted(&document.language.parse(&document.text[..end]), Prose::Hidden)
        });
        let finding = Finding { fixes, ..group[0].clone() };
        safeties.extend(finding.fixes.first().map(|fix| safety(&finding, fix)));
        writeln!(out, "{}\n", render(&finding, &group[1..], source, width))?;
    }
    let advice = match (safeties.contains(&Safety::Safe), safeties.contains(&Safety::Unsafe)) {
        (false, false) => return Ok(()),
        (true, false) => "`--fix` applies the fixes, and `--diff` shows them.",
        (_, true) => "`--fix --unsafe-fixes` applies the fixes. `--diff --unsafe-fixes` shows them.",
    };
    if !report.is_upgrade {
        writeln!(out, "{advice}")?;
    }
    Ok(())
}

/// Fixes for info and hints are never applied in bulk.
fn safety(finding: &Finding, fix: &Fix) -> Safety {
    if finding.severity <= Severity::Warning { fix.safety } else { Safety::Manual }
}

/// The least severe come first, so that errors end up next to the prompt.
fn folded(findings: &[Finding]) -> Vec<Vec<&Finding>> {
    let mut alike: FxHashMap<_, Vec<&Finding>> = FxHashMap::default();
    let kind = |finding: &'_ Finding| (finding.rule.name, finding.severity, finding.message.clone());
    findings.iter().for_each(|finding| alike.entry(kind(finding)).or_default().push(finding));
    let mut groups = Vec::new();
    for finding in findings {
        let all = &alike[&kind(finding)];
        if all.chunk_by(|a, b| a.file.real == b.file.real).nth(FEWEST_TO_FOLD - 1).is_none() {
            groups.push(vec![finding]);
        } else if std::ptr::eq(all[0], finding) {
            groups.push(all.clone());
        }
    }
    groups.sort_by_key(|group| std::cmp::Reverse(group[0].severity));
    groups
}

fn render(finding: &Finding, others: &[&Finding], source: &str, width: usize) -> String {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Info => Level::INFO,
        Severity::Hint => Level::HELP.with_name("hint"),
    };
    let document = &finding.file.document;
    let at = Position::of(&finding.file, finding.span);
    let path = printable(&at.file).into_owned();
    let title = level.primary_title(printable(&finding.message).into_owned()).id(finding.rule.name);
    let line = document.lines_of(Span::at(finding.span.start));
    let marked = finding.span.start - line.start..finding.span.end.min(line.end) - line.start;
    let group = match source[line.range()].trim().is_empty() {
        true => title.element(Origin::path(path)),
        false => title.element(
            Snippet::source(&source[line.range()])
                .line_start(at.line)
                .path(path)
                .annotation(AnnotationKind::Primary.span(marked)),
        ),
    };
    let message = |name: &'static str, text: &str| {
        let indent = format!("{} = {name}: ", at.line).len();
        let lines = terminal::wrapped(&printable(text), width.saturating_sub(indent).max(40));
        Level::NOTE.with_name(name).message(lines.join("\n"))
    };
    let related = finding.related.iter().filter_map(|(place, message)| {
        let at = Position::of(&place.file, place.span);
        let place = format!("{}:{}", at.file, at.line);
        finding.notes.iter().all(|note| !note.ends_with(&place)).then(|| format!("{place}: {message}"))
    });
    let fixes = finding.fixes.iter().take(2).map(|fix| match safety(finding, fix) {
        Safety::Safe => message("fix", &fix.title),
        Safety::Unsafe => message("unsafe fix", &fix.title),
        Safety::Manual => match &fix.manual_because {
            Some(reason) => message("manual fix", &format!("{} ({reason})", fix.title)),
            None => message("in an editor", &fix.title),
        },
    });
    let group = group
        .elements(finding.notes.iter().map(|note| message("note", note)))
        .elements(related.map(|place| message("see", &place)))
        .elements(fixes)
        .elements(elsewhere(others).map(|text| message("also", &text)));
    Renderer::styled().term_width(width.clamp(40, 140)).render(&[group])
}

fn elsewhere(others: &[&Finding]) -> Option<String> {
    const NAMED: usize = 3;
    let files: Vec<_> =
        others.chunk_by(|a, b| a.file.real == b.file.real).map(|of_file| &of_file[0].file.path).collect();
    let names: Vec<_> =
        files.iter().take(NAMED).map(|path| path.file_name().unwrap_or_default().to_string_lossy()).collect();
    let rest = if files.len() > NAMED { ", … (`--format concise` lists all)" } else { "" };
    (!files.is_empty()).then(|| format!("in {}: {}{rest}", count(files.len(), "more file"), names.join(", ")))
}
