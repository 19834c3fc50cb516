//! `agents --explain`: how one agent's settings come about.

use std::io::{self, Write};

use super::terminal::{BOLD, styled, table};
use crate::codex::Setup;
use crate::codex::disk::Place;
use crate::codex::spawn::{DEFAULT_EFFORT, DEFAULT_MODEL, EFFORT, MODEL, TIER};
use crate::core::overview::{AgentRow, origin};
use crate::pricing::{dollars, share};
use crate::text::{plain, printable};

/// Every place that sets each setting, in the order that Codex applies them.
pub fn explain(out: &mut dyn Write, setup: &Setup, row: &AgentRow) -> io::Result<()> {
    let Some(agent) = setup.agent(&row.name) else { return Ok(()) };
    let defined =
        agent.definition.map_or("built in".to_owned(), |definition| setup.show_place(&definition.place()));
    writeln!(out, "{} ({})", styled(BOLD, plain(&row.name)), printable(&defined))?;
    if let Some(replaced) = agent.definition.and_then(|definition| definition.replaces) {
        writeln!(
            out,
            "Replaces the one in {}.",
            printable(&setup.show_place(&setup.roster.definitions[replaced].place()))
        )?;
    }
    let namesakes = setup.roster.definitions.iter().filter(|other| other.name == row.name);
    for dropped in namesakes.filter(|other| other.is_dropped()) {
        writeln!(out, "Codex drops the one in {}.", printable(&setup.show_place(&dropped.place())))?;
    }
    let own = agent.definition.and_then(|definition| definition.settings.as_ref()).map(|agent| &agent.file);
    let thread = &agent.thread;
    let chains = [
        ("Model", &MODEL[..], &DEFAULT_MODEL[..], Some(&thread.model)),
        ("Effort", &EFFORT, &DEFAULT_EFFORT, thread.effort.as_ref()),
        ("Tier", &TIER, &[], thread.tier.as_ref()),
    ];
    for (title, key, default_key, result) in chains {
        writeln!(
            out,
            "\n{}: {}",
            styled(BOLD, title),
            plain(result.map_or("not set", |setting| &setting.value))
        )?;
        let in_layers = |path, role| setup.config.parts.iter().map(move |part| (&part.file, path, role));
        let sources = in_layers(key, "the parent's")
            .chain(in_layers(default_key, "the default"))
            .chain(own.map(|file| (file, key, "its own")));
        let mut steps: Vec<[String; 4]> = sources
            .filter_map(|(file, path, role)| {
                let item = &file.document.root.find(path)?.item;
                let wins = result
                    .and_then(|setting| setting.place.as_ref())
                    .is_some_and(|place| place.file.path == file.path && place.span == item.span);
                let place = setup.show_place(&Place::new(file, item.span));
                Some([
                    (if wins { "→" } else { " " }).to_owned(),
                    plain(item.as_str()?),
                    role.to_owned(),
                    place,
                ])
            })
            .collect();
        if let Some(setting) = result.filter(|setting| setting.place.is_none()) {
            steps.push([
                "→".to_owned(),
                plain(&setting.value),
                origin(setup, thread, setting),
                String::new(),
            ]);
        }
        table(&["", "", "", ""], steps)
            .iter()
            .filter(|line| !line.is_empty())
            .try_for_each(|line| writeln!(out, "  {line}"))?;
    }
    let price = row.runs_on.price.as_ref().map_or("no reported price".to_owned(), |price| {
        let of_parent =
            row.price_multiple.map(|ratio| format!(", {} the parent's", share(ratio))).unwrap_or_default();
        format!(
            "{} in, {} out per million tokens{of_parent}\n  Source: {}",
            dollars(price.input),
            dollars(price.output),
            printable(&price.credit())
        )
    });
    writeln!(out, "\n{}: {price}", styled(BOLD, "Price"))?;
    writeln!(
        out,
        "{}: {}",
        styled(BOLD, "Spawns"),
        row.reason.map_or("yes".to_owned(), |reason| format!("no, {reason}"))
    )
}
