use super::{Completion, CompletionKind};
use crate::codex::keys::{Key, Scope, Shape};
use crate::rules::Severity;
use crate::syntax::{Span, dotted};
use crate::testing::Fixture;

fn complete(files: &str) -> Vec<Completion> {
    Fixture::new(files)
        .at_cursor(|cx, offset| super::complete(cx, offset).map(|(_, found)| found).unwrap_or_default())
}

fn labels(files: &str) -> String {
    complete(files).into_iter().map(|found| found.label).collect::<Vec<_>>().join(" ")
}

#[test]
fn an_agent_file_is_offered_only_the_keys_that_apply() {
    let rest = "model_reasoning_effort nickname_candidates features model_reasoning_summary model_verbosity personality skills";
    assert_eq!(labels("# .codex/agents/a.toml\nAGENT\nmo$0"), format!("model {rest}"));
    assert!(labels("# codex 0.148.0\n# .codex/agents/a.toml\nAGENT\n[$0]").contains("mcp_servers"));
    assert!(labels("# .codex/agents/a.toml\nAGENT\nfeatures = { sh$0 }").contains("shell_tool"));
    assert_eq!(labels("# .codex/agents/a.toml\nAGENT\n[features]\nshell_tool = $0"), "false");
}

#[test]
fn a_project_config_is_not_offered_what_it_cannot_set() {
    let offers = |file: &str| labels(&format!("# {file}\n$0")).split(' ').any(|label| label == "notify");
    assert_eq!([offers("~/.codex/config.toml"), offers(".codex/config.toml")], [true, false]);
}

#[test]
fn a_value_fits_the_quotes_that_are_typed() {
    for (line, text) in [
        ("= $0", "\"gpt-6-luna\""),
        ("= gpt-5.$0", "\"gpt-6-luna\""),
        ("= \"g$0", "gpt-6-luna\""),
        ("= '$0'", "gpt-6-luna"),
    ] {
        let first = &complete(&format!("# .codex/agents/a.toml\nmodel {line}\nAGENT"))[0];
        assert_eq!(
            (&*first.label, &*first.text, first.detail.as_deref()),
            ("gpt-6-luna", text, Some("v2 · $0.10 in, $0.50 out"))
        );
    }
}

#[test]
fn only_what_can_spawn_is_offered() {
    assert_eq!(
        labels("# codex 0.146.0\n# .codex/config.toml\n[agents]\ndefault_subagent_model = \"$0\""),
        "gpt-5.6-terra gpt-5.6-sol"
    );
    assert_eq!(
        labels("# .codex/agents/a.toml\nmodel_reasoning_effort = $0\nmodel = \"gpt-5.5\""),
        "low medium high xhigh"
    );
}

#[test]
fn a_policy_is_offered_its_keys_and_their_words() {
    let in_policy = |line: &str| labels(&format!("# .codex/agents-lsp.toml\n[policy]\n{line}"));
    assert_eq!(
        in_policy("$0"),
        "subagent_models max_subagent_price max_effort tiers sandbox_modes approval_policies network \
         max_limit_used max_run_cost max_task_cost max_depth"
    );
    assert_eq!(in_policy("tiers = ['flex', '$0']"), "flex standard fast ultrafast");
    assert!(in_policy("subagent_models = [\"$0\"]").starts_with("gpt-6-luna gpt-6.1-terra"));
}

#[test]
fn a_table_is_offered_only_what_fits_it_with_the_needed_keys_first() {
    let offered = |table: &str| labels(&format!("# ~/.codex/config.toml\n{table}$0\nx = 1"));
    assert!(offered("[mcp_servers.a]\n").starts_with("command url "));
    let (local, remote) =
        (offered("[mcp_servers.a]\ncommand = 'a'\n"), offered("[mcp_servers.a]\nurl = 'a'\n"));
    assert!(local.contains("env_vars") && !local.contains("url") && !local.contains("oauth"), "{local}");
    assert!(remote.contains("oauth") && !remote.contains("command") && !remote.contains("args"), "{remote}");
    assert_eq!(offered("[hooks."), "state");
    assert!(offered("[[hooks.").contains("PreToolUse"));
    assert_eq!(offered("[[hooks.Stop.hooks]]\ntype = "), "command mcp_tool");
    assert!(offered("[[hooks.PreToolUse]]\nmatcher = ").starts_with("Bash apply_patch"));
}

#[test]
fn a_value_for_a_list_comes_in_brackets() {
    let first = |line: &str| {
        complete(&format!("# .codex/agents-lsp.toml\n[policy]\n{line}"))
            .first()
            .map(|found| found.text.clone())
    };
    assert_eq!(first("tiers = $0").unwrap(), "[\"flex\"]");
    assert_eq!(first("tiers = [$0]").unwrap(), "\"flex\"");
    assert_eq!(first("tiers = \"$0\""), None);
}

#[test]
fn a_config_file_is_completed_from_the_disk() {
    assert_eq!(
        labels("# .codex/agents/a.toml\nAGENT\n# .codex/config.toml\nagents.x.config_file = \"$0\""),
        "agents/a.toml agents/"
    );
}

#[test]
fn a_profile_is_left_out_but_not_an_agent_whose_name_ends_like_one() {
    let files = "# .codex/cheap.config.toml\n# .codex/k8s-config.toml\n# .codex/config.toml";
    assert_eq!(labels(&format!("{files}\nagents.x.config_file = '$0'")), "k8s-config.toml");
}

#[test]
fn nothing_is_offered_in_text_or_comments() {
    assert_eq!(
        labels("# .codex/agents/a.toml\ndeveloper_instructions = '''\nmo$0\n'''")
            + &labels("# .codex/config.toml\n#mo$0"),
        ""
    );
}

#[test]
fn a_new_agent_takes_no_other_agents_name() {
    let snippet = complete("# .codex/agents/z.toml\nAGENT\n# .codex/agents/scout.toml\n$0").remove(0);
    assert!(snippet.text.starts_with("name = \"scout-2\"\n"), "{}", snippet.text);
}

#[test]
fn the_whole_agent_snippet_is_a_valid_agent() {
    let snippet = complete("# .codex/agents/scout.toml\n$0").remove(0);
    assert!(snippet.text.contains("model = \"gpt-6.1-terra\""));
    crate::testing::check(&format!("# .codex/agents/scout.toml\n{}", snippet.text));
}

const CONFIG: &str = "# ~/.codex/config.toml\n";
/// Parts of the errors that only ask for a key which is still to be typed.
const STILL_TO_TYPE: [&str; 4] = [" a table with one key", " needs ", " has no `", " is missing"];

fn offered(files: &str) -> (Span, Vec<Completion>) {
    Fixture::new(files).at_cursor(super::complete).unwrap_or((Span::at(0), Vec::new()))
}

fn errors(files: &str) -> Vec<String> {
    let found =
        Fixture::new(files).findings().into_iter().filter(|finding| finding.severity == Severity::Error);
    found.map(|finding| finding.message).collect()
}

/// Accepts each completion at the end of `start`. Returns how many could be finished, and the new errors.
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

/// Accepts every completion in every table, with its first value.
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
