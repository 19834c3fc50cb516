//! Snippets for a whole agent, server, provider, hook or policy, each valid as inserted.

use rustc_hash::FxHashSet;

use super::{Completion, CompletionKind};
use crate::analysis::{Context, Role, Subject};
use crate::codex::agent::INSTRUCTIONS;
use crate::codex::keys::Scope;
use crate::codex::layers::LayerKind;
use crate::codex::roster::Definition;
use crate::codex::spawn::EFFORT;
use crate::fixes::choice;
use crate::syntax::{Cursor, Slot, quoted};

/// Marks both ends of a tab stop in a template. `quoted` escapes it, so no value contains it.
const TAB_STOP: char = '\0';

const LOCAL_SERVER: &str =
    "[mcp_servers.\0NAME\0]\ncommand = \"\0npx\0\"\nargs = [\0\"-y\", \"the-package\"\0]\n";
const REMOTE_SERVER: &str = "[mcp_servers.\0NAME\0]\nurl = \"\0https://example.com/mcp\0\"\n";
const PROVIDER: &str = "[model_providers.\0NAME\0]\nname = \"\0My gateway\0\"\n\
                        base_url = \"\0https://example.com/v1\0\"\nenv_key = \"\0MY_GATEWAY_KEY\0\"\n";
const HOOK: &str = "[[hooks.PreToolUse]]\nmatcher = \"\0Bash\0\"\n\n\
                    [[hooks.PreToolUse.hooks]]\ntype = \"command\"\ncommand = \"\0true\0\"\ntimeout = \x0030\0\n";
const POLICY: &str = "[policy]\nmax_limit_used = \x0080\0\nmax_depth = \x001\0\n";

pub fn blocks(cx: &Context, cursor: &Cursor) -> Vec<Completion> {
    let named = |table: &str, text: &str| {
        text.replace("NAME", &free_name("mine", |name| cx.setup.config.merged.find(&[table, name]).is_some()))
    };
    // A header can't add to a table that was written as `key = value`.
    let takes_header = |path: &[&str]| {
        (1..=path.len()).all(|end| cx.root().find(&path[..end]).is_none_or(|it| !it.item.is_pair()))
    };
    let is_project = cx.layer().is_some_and(|layer| layer.kind == LayerKind::Project);
    let mut blocks = Vec::new();
    match cx.subject {
        Subject::Agent(..) => blocks.extend(whole_agent(cx, cursor)),
        Subject::Requirements(_) => {}
        _ if !may_start_table(cx, cursor) => {}
        Subject::Settings(_) if cx.root().get("policy").is_some() => {}
        Subject::Settings(_) => blocks.push(block("policy", "limits for subagents", POLICY)),
        _ => {
            if takes_header(&["mcp_servers"]) {
                blocks.push(block("mcp server", "a program", &named("mcp_servers", LOCAL_SERVER)));
                blocks.push(block(
                    "mcp server by url",
                    "a web service",
                    &named("mcp_servers", REMOTE_SERVER),
                ));
            }
            if takes_header(&["model_providers"]) && !is_project {
                blocks.push(block("provider", "a gateway", &named("model_providers", PROVIDER)));
            }
            if takes_header(&["hooks", "PreToolUse"]) {
                blocks.push(block("hook", "a command before each tool call", HOOK));
            }
        }
    }
    blocks
}

/// Whether a header fits at the cursor. Above other keys, it would take them out of their table.
pub fn may_start_table(cx: &Context, cursor: &Cursor) -> bool {
    let (document, word) = (cx.document(), cursor.word);
    let mut rest = document.text[word.end..].lines().map(str::trim);
    cursor.slot == Slot::Key { has_value: false }
        && document.lines_of(word).start == word.start
        && rest.next().is_none_or(str::is_empty)
        && rest
            .find(|line| !line.is_empty() && !line.starts_with('#'))
            .is_none_or(|line| line.starts_with('['))
}

fn block(label: &str, detail: &str, template: &str) -> Completion {
    let part = |(index, text): (usize, &str)| {
        let text = text.replace('\\', r"\\").replace('$', r"\$").replace('}', r"\}");
        if index % 2 == 0 { text } else { format!("${{{}:{text}}}", index.div_ceil(2)) }
    };
    let text = template.replace(TAB_STOP, "");
    Completion {
        snippet: Some(template.split(TAB_STOP).enumerate().map(part).collect()),
        detail: Some(detail.to_owned()),
        about: Some(format!("```toml\n{}```", text.replace('`', "'"))),
        text,
        ..Completion::new(label, CompletionKind::Snippet)
    }
}

fn whole_agent(cx: &Context, cursor: &Cursor) -> Option<Completion> {
    let is_empty =
        cx.root().entries.iter().all(|entry| entry.key_span == cursor.word && entry.item.is_broken());
    if cx.scope() != Scope::Agent || !is_empty || cursor.slot == Slot::Header {
        return None;
    }
    // Terra, unless the agent would inherit something cheaper.
    let inherited = cx.setup.session.default_child(&cx.setup.facts);
    let terra = choice::newest_terra(cx, Role::Agent).filter(|terra| {
        let ratio = cx.prices.ratio(&cx.thread_on(Role::Agent, &terra.slug), &inherited);
        cx.catalog_lists_provider() && ratio.is_some_and(|ratio| ratio < 1.0)
    });
    let effort = terra.and_then(|terra| choice::nearest_effort(cx, terra, "medium"));
    // A name that another agent has would shadow that agent.
    let is_other = |it: &&Definition| it.file.as_ref().is_none_or(|agent| !agent.file.is_at(&cx.file().real));
    let taken = FxHashSet::from_iter(cx.setup.roster.definitions.iter().filter(is_other).map(|it| &*it.name));
    let name = free_name(&cx.file().stem(), |name| taken.contains(name));
    let fields = [
        ("name", Some(&*name)),
        ("description", Some("When the parent should use this agent.")),
        ("model", terra.map(|terra| &*terra.slug)),
        (EFFORT[0], effort),
        (INSTRUCTIONS, Some("What this agent does, and what it reports back.")),
    ];
    let line = |(key, value): (&str, Option<&str>)| {
        let value = quoted(value?);
        let [open, close] = if key == INSTRUCTIONS { ["\"\"\"\n", "\n\"\"\""] } else { ["\""; 2] };
        let inner = &value[1..value.len() - 1];
        Some(format!("{key} = {open}{TAB_STOP}{inner}{TAB_STOP}{close}\n"))
    };
    Some(block("agent", "a whole agent", &String::from_iter(fields.into_iter().filter_map(line))))
}

/// The first of `stem`, `stem-2`, `stem-3` and so on that is not taken.
fn free_name(stem: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut names = std::iter::once(stem.to_owned()).chain((2..).map(|number| format!("{stem}-{number}")));
    names.find(|name| !is_taken(name)).unwrap_or_default()
}
