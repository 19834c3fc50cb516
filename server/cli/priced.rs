//! The table that `agents` and `models` share: each row has a name, and a price as a figure, a ratio and a bar.

use std::collections::BTreeSet;
use std::io::{self, Write};

use anstyle::Style;

use super::terminal::{self, DIM, bar, styled, table, wrapped, write_table};
use crate::pricing::multiple;
use crate::reports::overview::PriceRow;
use crate::text::{plain, printable};

const SHORTEST_NAME: usize = 22;

#[derive(Default)]
pub struct PricedRow<'a> {
    pub name: String,
    /// The two columns between the name and the price. Without them, the row shows no price.
    pub details: Option<[String; 2]>,
    pub price: Option<&'a PriceRow>,
    /// How many times the parent's price.
    pub ratio: Option<f64>,
    pub remarks: Vec<&'a str>,
    pub style: Style,
}

/// Writes the table, then `sentences`, and then the sources of the catalog and the prices.
pub fn write(
    out: &mut dyn Write,
    header: [&str; 3],
    rows: &[PricedRow],
    sentences: &[String],
    catalog: &str,
) -> io::Result<()> {
    write_table(out, &fitted(header, rows), rows.iter().map(|row| row.style))?;
    writeln!(out)?;
    let paragraph = |text: &str| wrapped(&printable(text), terminal::width()).join("\n");
    sentences.iter().try_for_each(|sentence| writeln!(out, "{}", paragraph(sentence)))?;
    let sources: BTreeSet<String> = rows.iter().filter_map(|row| row.price).map(PriceRow::credit).collect();
    let prices = match sources.is_empty() {
        true => "No prices are reported for these models.".to_owned(),
        false => format!(
            "Reported prices per million tokens: {}. Ratio: to the parent's.",
            Vec::from_iter(sources).join("; ")
        ),
    };
    [format!("Catalog: {catalog}."), prices]
        .iter()
        .try_for_each(|line| writeln!(out, "{}", styled(DIM, paragraph(line))))
}

/// Where the terminal is too narrow, the bars shrink, then long names are cut, and then the bars go.
fn fitted([name, first, second]: [&str; 3], rows: &[PricedRow]) -> Vec<String> {
    let costliest = rows.iter().filter_map(|row| row.ratio).fold(0.0, f64::max);
    let render = |bar_cells, longest_name| {
        let cells = rows.iter().map(|row| row.cells(costliest, bar_cells, longest_name));
        let lines = table(&[name, first, second, ">In/out", "Ratio", ""], cells);
        let widest = lines.iter().map(|line| line.chars().count()).max().unwrap_or(0);
        (lines, widest.saturating_sub(terminal::width()))
    };
    let longest = rows.iter().map(|row| row.name.chars().count()).max().unwrap_or(0);
    let mut lines = Vec::new();
    for (bar_cells, may_cut) in [(8, false), (4, true), (0, true)] {
        let mut excess;
        (lines, excess) = render(bar_cells, longest);
        if may_cut && excess > 0 {
            (lines, excess) = render(bar_cells, longest.saturating_sub(excess).max(SHORTEST_NAME));
        }
        if excess == 0 {
            break;
        }
    }
    lines
}

impl PricedRow<'_> {
    fn cells(&self, costliest: f64, bar_cells: usize, longest_name: usize) -> [String; 6] {
        let name = terminal::truncated(&self.name, longest_name);
        let remarks = plain(&self.remarks.join(", "));
        let Some([first, second]) = self.details.clone() else {
            return [name, remarks, String::new(), String::new(), String::new(), String::new()];
        };
        let price = PriceRow::rates(self.price);
        let bar = bar(bar_cells, self.ratio.unwrap_or(0.0), costliest);
        let marks = if bar_cells == 0 { remarks } else { format!("{bar:bar_cells$} {remarks}") };
        [
            name,
            first,
            second,
            price,
            self.ratio.map(multiple).unwrap_or_default(),
            marks.trim_end().to_owned(),
        ]
    }
}
