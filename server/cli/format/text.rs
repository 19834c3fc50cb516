//! For a person at a terminal: an excerpt for each error and warning, and a line for each info and hint.

use std::io::{self, Write};
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use rustc_hash::FxHashMap;

use super::commands::FixCommand;
use super::groups::{self, FindingGroup};
use super::{CheckResult, Position, concise};
use crate::apply;
use crate::cli::terminal;
use crate::codex::disk::File;
use crate::fixes::{Fix, Safety};
use crate::rules::{Finding, Severity};
use crate::secrets::{MaskedText, Policy};
use crate::syntax::Span;
use crate::text::printable;
use crate::workspace::Workspace;

/// A group, and the fixes of its first finding.
pub type Shown<'a> = (FindingGroup<'a>, Vec<Fix>);

/// The findings grouped by cause, the least severe first, each group with its fixes.
pub fn with_fixes<'a>(result: &'a CheckResult, workspace: &mut Workspace) -> Vec<Shown<'a>> {
    let groups = groups::by_cause(&result.findings);
    let most_fixes = |finding: &Finding| if finding.severity > Severity::Warning { 1 } else { 2 };
    let bounds = result.commands.as_ref().map_or(&result.bounds, |commands| &commands.reach);
    let offers =
        apply::offers(workspace, &Vec::from_iter(groups.iter().map(|group| group.first)), bounds, most_fixes);
    groups.into_iter().zip(offers).collect()
}

/// The commands that apply the best fixes of the errors and warnings.
pub fn commands(shown: &[Shown], result: &CheckResult) -> Vec<FixCommand> {
    let best = shown.iter().filter_map(|(group, fixes)| Some((group.first, fixes.first()?)));
    result.commands.as_ref().map(|commands| commands.for_faults(best)).unwrap_or_default()
}

pub fn write(out: &mut dyn Write, result: &CheckResult, workspace: &mut Workspace) -> io::Result<()> {
    let (brief, full): (Vec<Shown>, Vec<Shown>) = with_fixes(result, workspace)
        .into_iter()
        .partition(|(group, _)| group.first.severity > Severity::Warning);
    let gap = if brief.is_empty() || full.is_empty() { "" } else { "\n" };
    write_lines(out, brief, result)?;
    write!(out, "{gap}")?;
    write_excerpts(out, &full)?;
    let commands = commands(&full, result);
    commands.iter().try_for_each(|it| writeln!(out, "`{}` {}.", printable(&it.line), it.effect))?;
    commands
        .first()
        .map_or(Ok(()), |_| writeln!(out, "With `--diff` in place of `--fix`, the changes are only shown."))
}

/// Each rule's lines are followed by the command that applies its fixes.
fn write_lines(out: &mut dyn Write, mut brief: Vec<Shown>, result: &CheckResult) -> io::Result<()> {
    brief.sort_by_key(|(group, _)| (group.first.severity != Severity::Hint, group.first.rule.name));
    for of_rule in brief.chunk_by(|(a, _), (b, _)| a.first.rule.name == b.first.rule.name) {
        for (group, _) in of_rule {
            let extent = group.extent().map(|extent| format!(" ({})", printable(&extent)));
            writeln!(out, "{}{}", concise::line(group.first), extent.unwrap_or_default())?;
        }
        let fixes =
            of_rule.iter().filter_map(|(_, fixes)| fixes.first()).filter(|fix| fix.safety < Safety::Manual);
        let rule = of_rule[0].0.first.rule.name;
        let command = result.commands.as_ref().and_then(|commands| commands.for_rules(rule, fixes.clone()));
        let mut titles = fixes.map(|fix| &fix.title);
        if let Some((title, command)) = titles.next().zip(command) {
            let more = if titles.any(|other| other != title) { ", and the like" } else { "" };
            writeln!(
                out,
                "  {}",
                terminal::styled(terminal::DIM, printable(&format!("fix: {title}{more}, with `{command}`")))
            )?;
        }
    }
    Ok(())
}

fn write_excerpts(out: &mut dyn Write, full: &[Shown]) -> io::Result<()> {
    let width = terminal::width();
    let renderer = if terminal::has_colour() { Renderer::styled() } else { Renderer::plain() };
    let renderer = renderer.term_width(width.clamp(40, 140));
    // Mask each file only up to its last finding, since a config may go on for a megabyte.
    let mut last_shown: FxHashMap<&Path, usize> = FxHashMap::default();
    for (FindingGroup { first, .. }, _) in full {
        let last = last_shown.entry(&first.file.real).or_default();
        *last = first.span.start.max(*last);
    }
    let mut sources: FxHashMap<&Path, MaskedText> = FxHashMap::default();
    for (group, fixes) in full {
        let File { real, document, .. } = &*group.first.file;
        let source = sources.entry(real).or_insert_with(|| {
            let end = document.lines_of(Span::at(last_shown[&**real])).end;
            MaskedText::of(Policy::of(&group.first.file), document.language, &document.text[..end])
        });
        writeln!(out, "{}\n", render(group, fixes, source, &renderer, width))?;
    }
    Ok(())
}

fn render(
    group: &FindingGroup,
    fixes: &[Fix],
    source: &MaskedText,
    renderer: &Renderer,
    width: usize,
) -> String {
    let finding = group.first;
    let level = if finding.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
    let at = Position::of(&finding.file, finding.span);
    let path = printable(&at.file).into_owned();
    let title = level.primary_title(printable(&finding.message).into_owned()).id(finding.rule.name);
    let line = finding.file.document.lines_of(Span::at(finding.span.start));
    let marked = finding.span.start - line.start..finding.span.end.min(line.end) - line.start;
    let source = source.excerpt(line.range(), finding.span.range());
    // A comment is masked, so a line that has nothing else would show as stars.
    let excerpt = match source.trim_matches(['\u{feff}', ' ', '\t', '#', '*']).is_empty() {
        true => title.element(Origin::path(path)),
        false => title.element(
            Snippet::source(&*source)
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
    let fixes = fixes.iter().map(|fix| match (fix.safety, &fix.manual_because) {
        (Safety::Safe, _) => message("fix", &fix.title),
        (Safety::Unsafe, _) => message("unsafe fix", &fix.title),
        (Safety::Manual, Some(reason)) => message("manual fix", &format!("{} ({reason})", fix.title)),
        (Safety::Manual, None) => message("manual fix", &fix.title),
    });
    let excerpt = excerpt
        .elements(finding.notes.iter().map(|note| message("note", note)))
        .elements(related.map(|place| message("see", &place)))
        .elements(fixes)
        .elements(group.elsewhere().map(|text| message("also", &text)));
    let rendered = renderer.render(&[excerpt]);
    // An excerpt of one line needs no empty lines around it.
    let is_padding = |line: &&str| {
        let marks = anstream::adapter::strip_str(line).flat_map(str::chars).filter(|&mark| mark != ' ');
        marks.eq(['|'])
    };
    Vec::from_iter(rendered.lines().filter(|line| !is_padding(line))).join("\n")
}
