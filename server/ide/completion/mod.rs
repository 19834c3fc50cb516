//! Completion of keys, tables and values, in half-typed files too.

mod blocks;
mod keys;
mod siblings;
mod values;
#[cfg(test)]
mod walk;

use crate::analysis::{Context, Subject};
use crate::syntax::{Slot, Span};
use crate::text::is_abbreviation;
use blocks::blocks;
use keys::{keys, own_keys};
use values::{fit_to_list, fit_to_quotes, values};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CompletionKind {
    Key,
    Table,
    Value,
    File,
    Folder,
    Snippet,
}

#[derive(Debug)]
pub struct Completion {
    /// The bare key or value.
    pub label: String,
    pub kind: CompletionKind,
    pub detail: Option<String>,
    /// Markdown.
    pub about: Option<String>,
    /// What replaces the word.
    pub text: String,
    /// The same with tab stops, for editors that take snippets.
    pub snippet: Option<String>,
}

impl Completion {
    fn new(label: impl Into<String>, kind: CompletionKind) -> Completion {
        let label = label.into();
        Completion { text: label.clone(), label, kind, detail: None, about: None, snippet: None }
    }
}

/// The word that they replace, and the completions, best first.
pub fn complete(cx: &Context, offset: usize) -> Option<(Span, Vec<Completion>)> {
    let cursor = cx.document().cursor(offset)?;
    let path: Vec<&str> = cursor.path.iter().map(String::as_str).collect();
    let found = match (cursor.slot, cx.subject) {
        (_, Subject::Hooks(_) | Subject::Stray(_)) => return None,
        (Slot::Value { quoted: in_quotes, closed }, _) => {
            let values = values(cx, &path, cx.document().slice(cursor.word));
            values
                .into_iter()
                .filter_map(|value| fit_to_list(value, cx, &path, &cursor))
                .filter_map(|value| fit_to_quotes(value, in_quotes, closed, cx, cursor.word))
                .collect()
        }
        (_, Subject::Settings(_)) => {
            own_keys(cx, &path, &cursor).into_iter().chain(blocks(cx, &cursor)).collect()
        }
        (_, Subject::Agent(..)) => blocks(cx, &cursor).into_iter().chain(keys(cx, &path, &cursor)).collect(),
        _ => keys(cx, &path, &cursor).into_iter().chain(blocks(cx, &cursor)).collect(),
    };
    Some((cursor.word, found))
}

/// Whether the word is a value to be replaced, and not the start of one: it is whole, or nothing is like it.
pub fn replaces_value(word: &str, found: &[Completion]) -> bool {
    found.iter().all(|one| one.kind == CompletionKind::Value)
        && !word.is_empty()
        && (found.iter().any(|one| one.label == word)
            || !found.iter().any(|one| is_abbreviation(word, &one.label)))
}

#[cfg(test)]
mod tests {
    use crate::testing::Fixture;

    fn complete(files: &str) -> Vec<super::Completion> {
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
        assert!(
            remote.contains("oauth") && !remote.contains("command") && !remote.contains("args"),
            "{remote}"
        );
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
}
