//! Writing to a terminal, or to whatever stands in for one.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::sync::LazyLock;

use anstyle::{AnsiColor, Style};
use comfy_table::{CellAlignment, Table, presets};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub use crate::host::paths::shown as path;
use crate::text::{RUNNER_MARKS, printable};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();

/// Standard output. It drops colours where they aren't wanted, and a closed pipe only ends the output.
pub struct Output {
    stdout: BufWriter<io::Stdout>,
    has_colour: bool,
}

impl Output {
    pub fn new() -> Output {
        Output { stdout: BufWriter::with_capacity(64 << 10, io::stdout()), has_colour: has_colour() }
    }
}

pub fn has_colour() -> bool {
    // `anstream::stdout()` also switches on escape codes in a Windows console.
    anstream::stdout().current_choice() == anstream::ColorChoice::AlwaysAnsi
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // Stripping is slow, and most of a long report has no escapes. No escape is split across two writes.
        ignore_closed_pipe(if self.has_colour || memchr::memchr(0x1b, bytes).is_none() {
            self.stdout.write_all(bytes)
        } else {
            anstream::adapter::strip_bytes(bytes).try_for_each(|plain| self.stdout.write_all(plain))
        })?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        ignore_closed_pipe(self.stdout.flush())
    }
}

fn ignore_closed_pipe(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

/// One line on standard error: `note: …`.
pub fn say(kind: &str, message: &str) {
    let style = if kind == "error" { RED.bold() } else { BOLD };
    let _ = writeln!(anstream::stderr(), "{}: {}", styled(style, kind), printable(message));
}

pub fn say_notes(notes: &mut Vec<String>) {
    notes.drain(..).for_each(|note| say("note", &note));
}

/// Shows a bar on a terminal's standard error. The work calls its argument after each step, with the number of steps.
pub fn with_progress<T>(title: &'static str, work: impl FnOnce(&(dyn Fn(usize) + Sync)) -> T) -> T {
    let bar = LazyLock::new(|| {
        let style =
            ProgressStyle::with_template("{prefix} {bar} {pos}/{len}").expect("the template is valid");
        ProgressBar::no_length().with_style(style).with_prefix(title).with_finish(ProgressFinish::AndClear)
    });
    work(&|steps| {
        bar.set_length(steps as u64);
        bar.inc(1);
    })
}

pub fn styled(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

pub fn json(out: &mut dyn Write, value: &impl serde::Serialize) -> io::Result<()> {
    // JSON may hold the C1 and direction controls as they are, and a terminal would obey them.
    let mut text = serde_json::to_string_pretty(value)?;
    for mark in RUNNER_MARKS {
        text = text.replace(mark, &mark.replace('[', "\\u005b"));
    }
    let mut rest = text.as_str();
    while let Some((at, letter)) =
        rest.char_indices().find(|&(_, letter)| letter > '~' && crate::text::is_unprintable(letter))
    {
        write!(out, "{}\\u{:04x}", &rest[..at], u32::from(letter))?;
        rest = &rest[at + letter.len_utf8()..];
    }
    writeln!(out, "{rest}")
}

/// The terminal's width in columns, or `usize::MAX` where the output is no terminal.
pub fn width() -> usize {
    let asked = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    asked
        .filter(|&columns| columns > 0)
        .or_else(|| Some(usize::from(terminal_size::terminal_size_of(io::stdout())?.0.0)))
        .unwrap_or(usize::MAX)
}

/// At most `width` characters of the text, ending in `…` if it is cut.
pub fn truncated(text: &str, width: usize) -> String {
    match text.chars().count() > width {
        true => text.chars().take(width - 1).chain(['…']).collect(),
        false => text.to_owned(),
    }
}

/// Breaks at spaces, but never before `::`, which would make the line a command to a CI runner.
pub fn wrapped(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let mut used = 0;
    for word in text.split(' ') {
        let length = word.chars().count();
        let may_start = !word.trim().is_empty() && !word.trim_start().starts_with("::");
        match lines.last_mut().filter(|_| used + length < width || !may_start) {
            Some(line) => {
                line.extend([" ", word]);
                used += 1 + length;
            }
            None => {
                lines.push(word.to_owned());
                used = length;
            }
        }
    }
    lines
}

/// The lines of a table, its header first. A header that starts with `>` is right-aligned.
pub fn table<R: IntoIterator<Item = String>>(
    header: &[&str],
    rows: impl IntoIterator<Item = R>,
) -> Vec<String> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header.iter().map(|name| name.trim_start_matches('>')));
    table.add_rows(
        rows.into_iter()
            .map(|row| row.into_iter().map(|cell| printable(&cell).into_owned()).collect::<Vec<_>>()),
    );
    for (column, name) in table.column_iter_mut().zip(header) {
        column.set_padding((0, 2));
        if name.starts_with('>') {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.lines().map(|line| line.trim_end().to_owned()).collect()
}

/// A table with a bold header, and a style for each row.
pub fn write_table(
    out: &mut dyn Write,
    lines: &[String],
    styles: impl IntoIterator<Item = Style>,
) -> io::Result<()> {
    let styles = std::iter::once(BOLD).chain(styles).chain(std::iter::repeat(Style::new()));
    lines.iter().zip(styles).try_for_each(|(line, style)| writeln!(out, "{}", styled(style, line)))
}

/// A bar that shows `part` of `whole`, where the whole fills `cells` cells.
pub fn bar(cells: usize, part: f64, whole: f64) -> String {
    let share = if part > 0.0 && whole > 0.0 { part / whole } else { return String::new() };
    let eighths = ((share * 8.0 * cells as f64).round() as usize).max(1).min(8 * cells);
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}
