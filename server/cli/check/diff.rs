//! `--diff`: a unified diff for `patch -p0`, with what may be a secret masked.

use std::io::{self, Write};
use std::ops::Range;

use anstyle::Style;
use rustc_hash::FxHashMap;

use crate::cli::terminal::{self, BOLD, GREEN, RED, styled};
use crate::codex::disk::File;
use crate::core::fix::FixedFile;
use crate::core::secrets::{Comments, redacted};
use crate::syntax::changed_lines;
use crate::text::printable;

const CONTEXT: usize = 3;

/// Returns whether anything is masked.
pub fn write(out: &mut dyn Write, fixed: &FixedFile) -> io::Result<bool> {
    let (old, new) = (&*fixed.original, &*fixed.result);
    write_names(out, old)?;
    let (old_lines, new_lines) = (lines(&old.document.text), lines(&new.document.text));
    let texts = [(old, Comments::Shown), (new, Comments::Shown), (old, Comments::Hidden)]
        .map(|(file, comments)| redacted(&file.document, comments));
    let [old_shown, new_shown, as_excerpt] = texts.each_ref().map(|text| lines(text));
    let changes = changed_lines(&old_lines, &new_lines);

    // A line that is only moved or commented out shows as it did before, and masked if any like it was.
    let mut shown_before = FxHashMap::default();
    for (&line, &shown) in old_lines.iter().zip(&old_shown) {
        if line != shown || !shown_before.contains_key(line) {
            shown_before.insert(line, shown);
        }
    }
    let added = |at: usize| {
        let line = new_lines[at];
        let as_before = |mark: &str| Some(format!("{mark}{}", shown_before.get(line.strip_prefix(mark)?)?));
        let most_masked = ["", "# "].into_iter().filter_map(as_before).max_by_key(|shown| shown != line);
        most_masked.unwrap_or_else(|| new_shown[at].to_owned())
    };
    // A masked line of context would stop `patch`, and one that starts with `::` is a command to a CI runner.
    let is_context = |at: &usize| as_excerpt[*at] == old_lines[*at] && !old_lines[*at].contains("::");

    let (mut is_masked, mut printed_to) = (false, 0);
    for (place, (from, to)) in changes.iter().cloned().enumerate() {
        let next = changes.get(place + 1).map_or(old_lines.len(), |(next, _)| (from.end + next.start) / 2);
        let above = (printed_to..from.start).rev().take(CONTEXT).take_while(is_context).count();
        let below = (from.end..next).take(CONTEXT).take_while(is_context).count();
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
        for (at, line) in to.map(|at| (at, added(at))) {
            is_masked |= line != new_lines[at];
            write_line(out, '+', &line)?;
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
