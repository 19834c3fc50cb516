//! `--diff`: a unified diff for `patch -p0`, with what may be a secret masked.

use std::io::{self, Write};
use std::ops::Range;

use anstyle::Style;

use crate::apply::FixedFile;
use crate::cli::terminal::{self, BOLD, GREEN, RED, styled};
use crate::codex::disk::File;
use crate::secrets::{self, Prose};
use crate::syntax::changed_lines;
use crate::text::printable;

const CONTEXT: usize = 3;

/// Returns whether anything is masked.
pub fn write(out: &mut dyn Write, fixed: &FixedFile) -> io::Result<bool> {
    let (old, new) = (&*fixed.original, &*fixed.result);
    write_names(out, old)?;
    let (old_lines, new_lines) = (lines(&old.document.text), lines(&new.document.text));
    let changes = changed_lines(&old_lines, &new_lines);
    let texts = secrets::before_and_after(old, &new.document.text, &changes, Prose::Shown);
    let [old_shown, new_shown] = texts.each_ref().map(|text| lines(text));
    // A masked line of context would stop `patch`, and one that starts with `::` is a command to a CI runner.
    // Comments are left out too, and so is all context under a syntax error, where a secret may pass for prose.
    let is_context = |&(old_at, new_at): &(usize, usize)| {
        let line = old_lines[old_at];
        old_shown[old_at] == line
            && new_shown[new_at] == line
            && !line.contains("::")
            && !line.contains('#')
            && new.document.errors.is_empty()
    };

    let (mut is_masked, mut printed_to) = (false, 0);
    for (place, (from, to)) in changes.iter().cloned().enumerate() {
        let next = changes.get(place + 1).map_or(old_lines.len(), |(next, _)| (from.end + next.start) / 2);
        let above = (printed_to..from.start).rev().zip((0..to.start).rev());
        let above = above.take(CONTEXT).take_while(is_context).count();
        let below = (from.end..next).zip(to.end..).take(CONTEXT).take_while(is_context).count();
        // `patch` takes uneven context to mean an end of the file.
        let (above, below) = (
            if from.end + below == old_lines.len() { above } else { above.min(below) },
            if above == from.start { below } else { above.min(below) },
        );
        let widened = |lines: &Range<usize>| numbers(lines.start - above..lines.end + below);
        writeln!(out, "@@ -{} +{} @@", widened(&from), widened(&to))?;
        printed_to = from.end + below;
        old_lines[from.start - above..from.start].iter().try_for_each(|line| write_line(out, ' ', line))?;
        for at in from.clone() {
            is_masked |= old_shown[at] != old_lines[at];
            write_line(out, '-', old_shown[at])?;
        }
        for at in to {
            is_masked |= new_shown[at] != new_lines[at];
            write_line(out, '+', new_shown[at])?;
        }
        old_lines[from.end..printed_to].iter().try_for_each(|line| write_line(out, ' ', line))?;
    }
    Ok(is_masked)
}

fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

/// The real path, since `patch` follows no link. A tab ends a name that has spaces.
fn write_names(out: &mut dyn Write, file: &File) -> io::Result<()> {
    let path = terminal::path(&file.real);
    let name = format!("{}{}", printable(&path), if path.contains(' ') { "\t" } else { "" });
    let from = if file.real.exists() { &name } else { "/dev/null" };
    writeln!(out, "{}", styled(BOLD, format!("--- {from}\n+++ {name}")))
}

fn numbers(lines: Range<usize>) -> String {
    format!("{},{}", lines.start + usize::from(!lines.is_empty()), lines.len())
}

fn write_line(out: &mut dyn Write, sign: char, line: &str) -> io::Result<()> {
    let style = match sign {
        '-' => RED,
        '+' => GREEN,
        _ => Style::new(),
    };
    match line.strip_suffix('\n') {
        Some(line) => writeln!(out, "{style}{sign}{line}{style:#}"),
        None => writeln!(out, "{style}{sign}{line}{style:#}\n\\ No newline at end of file"),
    }
}
