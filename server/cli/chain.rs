//! `agents --explain`: how the settings of one agent, or of the parent, come about.

use std::io::{self, Write};
use std::sync::Arc;

use super::terminal::{BOLD, styled, table};
use crate::codex::Setup;
use crate::codex::disk::{File, Place};
use crate::codex::permissions::{APPROVAL_POLICY, DEFAULT_PERMISSIONS, SANDBOX_MODE};
use crate::codex::spawn::{DEFAULT_EFFORT, DEFAULT_MODEL, EFFORT, MODEL, TIER, Thread};
use crate::pricing::{dollars, share};
use crate::reports::overview::{AgentRow, Overview, RunsOn, origin};
use crate::syntax::Entry;
use crate::text::{plain, printable};

/// An entry that sets a value, its file, and a label such as "the parent's" or "its own".
type ChainLink<'a> = (&'a Entry, &'a Arc<File>, &'a str);

/// The parent or agent whose settings are explained.
struct Explained<'a> {
    setup: &'a Setup,
    thread: &'a Thread,
    is_parent: bool,
    own_file: Option<&'a Arc<File>>,
}

pub fn explain_parent(out: &mut dyn Write, setup: &Setup, overview: &Overview) -> io::Result<()> {
    writeln!(out, "{} (multi-agent runtime: {})", styled(BOLD, "parent"), overview.parent.runtime.name())?;
    Explained { setup, thread: &setup.session.parent, is_parent: true, own_file: None }.write(out)?;
    write_price(out, &overview.parent.runs_on, None)?;
    let starts = if overview.starts { "yes" } else { "no, and `codex-agents-lsp check` says why" };
    writeln!(out, "{}: {starts}", styled(BOLD, "Starts"))
}

/// `others` are sentences that say what became of the other definitions with the agent's name.
pub fn explain_agent(
    out: &mut dyn Write,
    setup: &Setup,
    row: &AgentRow,
    others: &[String],
) -> io::Result<()> {
    let Some(agent) = setup.agent(&row.name) else { return Ok(()) };
    let defined =
        agent.definition.map_or("built in".to_owned(), |definition| setup.show_place(&definition.place()));
    writeln!(out, "{} ({})", styled(BOLD, plain(&row.name)), printable(&defined))?;
    if let Some(replaced) = agent.definition.and_then(|definition| definition.replaces) {
        let place = setup.show_place(&setup.roster.definitions[replaced].place());
        writeln!(out, "Replaces the one in {}.", printable(&place))?;
    }
    others.iter().try_for_each(|sentence| writeln!(out, "{sentence}."))?;
    let own_file =
        agent.definition.and_then(|definition| definition.settings.as_ref()).map(|agent| &agent.file);
    Explained { setup, thread: &agent.thread, is_parent: false, own_file }.write(out)?;
    write_price(out, &row.runs_on, row.price_multiple)?;
    let spawns = row.reason.as_ref().map_or("yes".to_owned(), |reason| format!("no, {reason}"));
    writeln!(out, "{}: {spawns}", styled(BOLD, "Spawns"))
}

impl<'a> Explained<'a> {
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let (setup, thread) = (self.setup, self.thread);
        let settings = [
            ("Model", &MODEL[..], &DEFAULT_MODEL[..], Some(&thread.model)),
            ("Effort", &EFFORT, &DEFAULT_EFFORT, thread.effort.as_ref()),
            ("Tier", &TIER, &[], thread.tier.as_ref()),
        ];
        for (title, key, default_key, result) in settings {
            let defaults = self.in_layers(default_key, "the default").filter(|_| !self.is_parent);
            let sources = self.inherited(key).chain(defaults).chain(self.own(key, "its own"));
            let value = result
                .map_or(if key == TIER { thread.tier_name() } else { "not set" }, |setting| &setting.value);
            let unwritten = result.map(|setting| (value, origin(setup, thread, setting)));
            self.write_chain(
                out,
                title,
                value,
                sources,
                result.and_then(|setting| setting.place.as_ref()),
                unwritten,
            )?;
        }
        self.write_permissions(out)
    }

    fn write_permissions(&self, out: &mut dyn Write) -> io::Result<()> {
        const IGNORED: &str = "its own, ignored";
        let permissions = &self.setup.permissions;
        let (sandbox, approval) = (&permissions.sandbox, &permissions.approval);
        let mode = sandbox.value.name();
        let profile = permissions.profile.as_ref().filter(|_| permissions.has_custom_profile());
        let described = format!(
            "{}, network {}{}",
            profile.map_or(mode.to_owned(), |profile| format!(
                "the profile {}, nearest to {mode}",
                profile.value
            )),
            if permissions.network.value { "on" } else { "off" },
            if permissions.lacks_sandbox { " (this system has no sandbox set up)" } else { "" }
        );
        let keys: [&[&str]; 2] = [&[SANDBOX_MODE], &[DEFAULT_PERMISSIONS]];
        let sources = keys.into_iter().flat_map(|key| self.inherited(key));
        let sources = sources.chain(keys.into_iter().flat_map(|key| self.own(key, IGNORED)));
        let default = |value| Some((value, "Codex's default".to_owned()));
        self.write_chain(out, "Sandbox", &described, sources, sandbox.place.as_ref(), default(mode))?;
        let sources = self.inherited(&[APPROVAL_POLICY]).chain(self.own(&[APPROVAL_POLICY], IGNORED));
        self.write_chain(
            out,
            "Approvals",
            &approval.value,
            sources,
            approval.place.as_ref(),
            default(&approval.value),
        )
    }

    fn in_layers(&self, path: &'a [&str], role: &'a str) -> impl Iterator<Item = ChainLink<'a>> + use<'a> {
        let config = &self.setup.config;
        let written =
            config.parts.iter().filter_map(move |part| Some((part.kept.find(path)?, &part.file, role)));
        written.chain(config.find_required(path).map(|(file, entry)| (entry, file, "required")))
    }

    fn inherited(&self, path: &'a [&str]) -> impl Iterator<Item = ChainLink<'a>> + use<'a> {
        self.in_layers(path, if self.is_parent { "" } else { "the parent's" })
    }

    fn own(&self, path: &[&str], role: &'a str) -> Option<ChainLink<'a>> {
        self.own_file.and_then(|file| Some((file.document.root.find(path)?, file, role)))
    }

    /// Lists every place that sets one setting, in the order that Codex applies them. Without a `winner`, `unwritten`
    /// gives the value and where it comes from.
    fn write_chain(
        &self,
        out: &mut dyn Write,
        title: &str,
        result: &str,
        sources: impl Iterator<Item = ChainLink<'a>>,
        winner: Option<&Place>,
        unwritten: Option<(&str, String)>,
    ) -> io::Result<()> {
        writeln!(out, "\n{}: {}", styled(BOLD, title), plain(result))?;
        let step = |(Entry { item, .. }, file, role): ChainLink| {
            let wins = winner.is_some_and(|place| place.file.path == file.path && place.span == item.span);
            // A table, such as `approval_policy.granular`, goes by its one key.
            let value = item.as_str().or_else(|| Some(&item.as_table()?.entries.first()?.key))?;
            let place = self.setup.show_place(&Place::new(file, item.span));
            Some([(if wins { "→" } else { " " }).to_owned(), plain(value), role.to_owned(), place])
        };
        let unwritten = unwritten.filter(|_| winner.is_none());
        let last = unwritten.map(|(value, origin)| ["→".to_owned(), plain(value), origin, String::new()]);
        let lines = table(&["", "", "", ""], sources.filter_map(step).chain(last));
        lines.iter().filter(|line| !line.is_empty()).try_for_each(|line| writeln!(out, "  {line}"))
    }
}

fn write_price(out: &mut dyn Write, runs_on: &RunsOn, multiple: Option<f64>) -> io::Result<()> {
    let price = runs_on.price.as_ref().map_or("no reported price".to_owned(), |price| {
        let of_parent = multiple.map(|ratio| format!(", {} the parent's", share(ratio))).unwrap_or_default();
        format!(
            "{} in, {} out per million tokens{of_parent}\n  Source: {}",
            dollars(price.input),
            dollars(price.output),
            printable(&price.credit())
        )
    });
    writeln!(out, "\n{}: {price}", styled(BOLD, "Price"))
}
