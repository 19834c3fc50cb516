//! Accepts every completion in every table, with its first value, and finds no error that it brought.

use super::{Completion, CompletionKind, complete};
use crate::codex::keys::{Key, Scope, Shape};
use crate::rules::Severity;
use crate::syntax::{Span, dotted};
use crate::testing::Fixture;

const CONFIG: &str = "# ~/.codex/config.toml\n";
/// How an error reads that asks for a key which is still to be typed.
const STILL_TO_TYPE: [&str; 4] = [" a table with one key", " needs ", " has no `", " is missing"];

fn offered(files: &str) -> (Span, Vec<Completion>) {
    Fixture::new(files).at_cursor(complete).unwrap_or((Span::at(0), Vec::new()))
}

fn errors(files: &str) -> Vec<String> {
    let found =
        Fixture::new(files).findings().into_iter().filter(|finding| finding.severity == Severity::Error);
    found.map(|finding| finding.message).collect()
}

/// `start` ends where a key goes. Gives the number of completions that were finished, and each error.
fn accept_each(start: &str) -> (usize, Vec<String>) {
    let before = errors(start);
    let finished = offered(&format!("{start}$0")).1.into_iter().filter_map(|key| {
        let typed = format!("{start}{}", key.text);
        if !key.text.ends_with("= ") {
            return (!key.text.ends_with('.')).then_some(typed);
        }
        let values = offered(&format!("{typed}$0")).1;
        Some(typed + &values.iter().find(|value| value.kind == CompletionKind::Value)?.text)
    });
    let finished = Vec::from_iter(finished);
    let is_brought =
        |error: &String| !before.contains(error) && !STILL_TO_TYPE.iter().any(|it| error.contains(it));
    let brought =
        |text: &String| errors(text).into_iter().find(is_brought).map(|error| format!("{text}: {error}"));
    (finished.len(), finished.iter().filter_map(brought).collect())
}

/// The header of each table of the key table.
fn headers() -> Vec<String> {
    Fixture::new(CONFIG).with_context("../home/.codex/config.toml", |cx| {
        let (mut pending, mut headers) = (vec![(Vec::<&str>::new(), String::new())], Vec::new());
        while let Some((path, lists_above)) = pending.pop() {
            let named = cx.keys().children(Scope::Config, &path).into_iter().map(Key::name);
            for path in named.chain(["mine"]).map(|name| [&path[..], &[name]].concat()) {
                let Some(key) = cx.keys().get(Scope::Config, &path) else { continue };
                let is_list = key.takes(Shape::TableList) && !key.takes(Shape::Table);
                if (is_list || key.takes(Shape::Table) && !key.takes(Shape::TableList))
                    && path[0] != "profiles"
                {
                    let [open, close] = if is_list { ["[[", "]]"] } else { ["[", "]"] };
                    let header = format!("{lists_above}{open}{}{close}\n", dotted(&path));
                    pending.push((path, if is_list { header.clone() } else { lists_above.clone() }));
                    headers.push(header);
                }
            }
        }
        headers
    })
}

#[test]
fn no_completion_brings_an_error() {
    let forms = [
        "",
        "[mcp_servers.a]\ncommand = 'sh'\n",
        "[mcp_servers.a]\nurl = 'https://example.com'\n",
        "[model_providers.a]\nname = 'a'\nenv_key = 'A'\n",
        "[model_providers.a]\nname = 'a'\nauth.command = 'sh'\n",
        "[model_providers.amazon-bedrock]\n",
        "[[hooks.PreToolUse]]\n[[hooks.PreToolUse.hooks]]\ntype = 'command'\ncommand = 'true'\n",
        "[[hooks.PreToolUse]]\n[[hooks.PreToolUse.hooks]]\ntype = 'mcp_tool'\nserver = 'a'\ntool = 'b'\n",
    ];
    let in_config =
        headers().into_iter().chain(forms.map(String::from)).map(|table| format!("{CONFIG}{table}"));
    let others = [
        "# .codex/config.toml\n",
        "# .codex/agents/scout.toml\nAGENT\n",
        "# .codex/agents/scout.toml\nAGENT\n[features]\n",
        "# .codex/agents-lsp.toml\n",
        "# .codex/agents-lsp.toml\n[rules]\n",
        "# .codex/agents-lsp.toml\n[policy]\n",
    ];
    let results = Vec::from_iter(in_config.chain(others.map(String::from)).map(|start| accept_each(&start)));
    let mut faults = Vec::from_iter(results.iter().flat_map(|(_, faults)| faults.clone()));
    // A limit that the set-up breaks is the set-up's error.
    faults.retain(|fault| !fault.contains(" the policy: "));
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
    assert!(results.iter().map(|(count, _)| count).sum::<usize>() > 500);
}
