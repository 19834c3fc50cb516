use crate::analysis::section::header;
use crate::analysis::{Context, FileKind};
use crate::codex::keys::Shape;
use crate::codex::paths::matches;
use crate::fixes::keys;
use crate::rules::{Report, Rule, Severity};
use crate::syntax::{Entry, Form};
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "setting-in-map",
    severity: "warning",
    worst: Severity::Warning,
    explanation: "A real setting stands under a table that takes any name, such as an MCP server's `env`.

A line added at the end of a file belongs to the last `[table]`. Where that holds variables, headers or query \
parameters, Codex takes the setting for one more of them, and says nothing.

The fix moves the key to where it is a setting. It is manual.",
    bad: r#"# .codex/config.toml
[shell_environment_policy.set]
CI = "1"
model_verbosity = "low""#,
    good: r#"# .codex/config.toml
model_verbosity = "low"

[shell_environment_policy.set]
CI = "1""#,
    files: &[FileKind::Config, FileKind::Agent],
    needs_release: true,
    check,
};

/// The tables that take any key, each with what Codex takes its entries for.
const MAPS: [(&[&str], &str); 11] = [
    (&["shell_environment_policy", "set"], "an environment variable"),
    (&["mcp_servers", "*", "env"], "an environment variable"),
    (&["mcp_servers", "*", "http_headers"], "a header"),
    (&["mcp_servers", "*", "env_http_headers"], "a header"),
    (&["model_providers", "*", "http_headers"], "a header"),
    (&["model_providers", "*", "env_http_headers"], "a header"),
    (&["model_providers", "*", "query_params"], "a query parameter"),
    (&["otel", "*", "*", "headers"], "a header"),
    (&["otel", "span_attributes"], "an attribute"),
    (&["responses_api_metadata"], "metadata"),
    (&["notice", "model_migrations"], "a model whose upgrade you have seen"),
];

/// The one-word settings to report. Others, such as `name` and `url`, are as likely to be the user's own names.
const ONE_WORD_SETTINGS: [&str; 4] = ["model", "personality", "cwd", "inherit"];
/// Longer settings that are also likely to be the user's own names.
const COMMON_NAMES: [&str; 3] = ["bearer_token", "log_dir", "project_id"];

fn check(cx: &Context, report: &mut Report) {
    cx.root().walk(&mut |path, map| {
        // An entry in braces was put there on purpose.
        let Some(table) = map.item.as_table().filter(|table| table.form == Form::Header) else { return };
        let Some((_, taken_for)) = MAPS.iter().find(|(pattern, _)| matches(pattern, path)) else { return };
        for entry in &table.entries {
            let Some(proper_path) = proper_path(cx, &path[..path.len() - 1], entry) else { continue };
            let (key, header) = (code(&entry.key), header(path));
            report
                .add(
                    Severity::Warning,
                    entry.key_span,
                    format!("{key} is no setting here: under {header} it is {taken_for}"),
                )
                .fixes(|| keys::relocate(cx, entry, &proper_path));
        }
    });
}

/// The path of the setting that has this entry's name and takes its value: beside the map, or at the top level.
fn proper_path<'a>(cx: &Context, beside: &[&'a str], entry: &'a Entry) -> Option<Vec<&'a str>> {
    let (key, value) = (entry.key.as_str(), entry.item.as_str()?);
    let is_one_word = ONE_WORD_SETTINGS.contains(&key);
    if !is_one_word && (!key.contains('_') || COMMON_NAMES.contains(&key)) {
        return None;
    }
    [[beside, &[key]].concat(), vec![key]].into_iter().find(|path| {
        let setting = cx.keys().get(cx.scope(), path);
        setting.is_some_and(|setting| setting.takes(Shape::Text) || setting.words().contains(&value))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_setting_moves_beside_the_map_or_to_the_top() {
        crate::testing::check(
            r#"
            # .codex/config.toml
            shell_environment_policy.set = { model = "ours" }
            [mcp_servers.a]
            command = "a"
            [mcp_servers.a.env]
            MODEL = "small"
            url = "https://a.example"
            web_search = "bing"
            cwd = "."
            ^^^ warning[setting-in-map] under `[mcp_servers.a.env]` it is an environment variable
            #  fix: Move `cwd` under `[mcp_servers.a]`
            sandbox_mode = "read-only"
            ^^^^^^^^^^^^ warning[setting-in-map] `sandbox_mode` is no setting here
            #  fix: Move `sandbox_mode` to the top level
            [notice.model_migrations]
            model = "gpt-6-sol"
            ^^^^^ warning[setting-in-map] it is a model whose upgrade you have seen
            "#,
        );
    }
}
