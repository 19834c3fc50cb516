use super::{Report, Rule};
use crate::codex::disk::Unreadable;
use crate::context::{Context, Subject};
use crate::fixes::{Fix, Safety, keys};
use crate::syntax::{Document, Edit, Span, SyntaxError, quoted};

pub const RULE: Rule = Rule {
    name: "toml-syntax",
    severity: "error",
    explanation: "A file is not TOML, or not UTF-8.

A bad config stops Codex, and a bad agent file is dropped. The usual cause is a backslash in double \
quotes, from a regular expression or a Windows path. Like Codex, this takes TOML 1.1, a BOM and CRLF. \
One bad line costs one finding, and the rest of the file is still checked.

The fixes make a string literal, or add quotes. Removing a duplicate key is never done in bulk.",
    bad: r#"# .codex/config.toml
[mcp_servers.docs]
command = "D:\apps\serve.exe""#,
    good: r#"# .codex/config.toml
[mcp_servers.docs]
command = 'D:\apps\serve.exe'"#,
    needs_release: false,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    if matches!(cx.subject, Subject::Stray(_)) {
        return;
    }
    let unreadable = match &cx.file().unreadable {
        Some(Unreadable::NotUtf8(Some(line))) => {
            Some(format!("the file is not UTF-8, from line {line}: save it as UTF-8"))
        }
        Some(Unreadable::NotUtf8(None)) => Some("the file is UTF-16: save it as UTF-8".to_owned()),
        Some(Unreadable::NotAFile) => Some("this is not a regular file".to_owned()),
        Some(Unreadable::Failed(cause)) => Some(format!("the file can't be read: {cause}")),
        Some(Unreadable::TooLarge) | None => None,
    };
    if let Some(reason) = unreadable {
        report.refusal(Span::at(0), reason);
    }
    let (text, errors) = (&cx.document().text, &cx.document().errors);
    if !errors.is_empty() && text.contains('\r') && !text.contains('\n') {
        report.refusal(Span::at(0), "its lines end in CR alone: save it with LF or CRLF");
        return;
    }
    for error in errors {
        if let Some(cause) = pasted(cx.document(), error) {
            report.refusal(cx.document().lines_of(Span::at(error.span.start)), cause);
            continue;
        }
        let backslashes = mend_backslashes(cx, error);
        let reason = match backslashes {
            Some(_) => "in double quotes, a backslash starts an escape".to_owned(),
            None => format!("invalid TOML: {}", crate::words::printable(&error.message)),
        };
        // An empty range is invisible in an editor.
        let span =
            if error.span.start == error.span.end { cx.document().lines_of(error.span) } else { error.span };
        report
            .refusal(span, reason)
            .fixes(|| backslashes.or_else(|| add_quotes(cx, error)).or_else(|| drop_duplicate(cx, error)));
    }
}

/// What copying from a web page leaves behind, which the parser's own words would not point to.
fn pasted(document: &Document, error: &SyntaxError) -> Option<&'static str> {
    let statement = document.slice(error.statement);
    let before_string = statement.split(['"', '\'', '#']).next()?;
    if statement.starts_with("```") {
        Some("a Markdown fence is not TOML: remove this line")
    } else {
        let has_odd_space =
            before_string.contains(|letter: char| letter.is_whitespace() && !letter.is_ascii());
        has_odd_space.then_some("this line has a no-break or other special space: type a plain one")
    }
}

fn parses(value: &str) -> bool {
    toml_edit::Document::parse(format!("a = {value}")).is_ok()
}

fn mend_backslashes(cx: &Context, error: &SyntaxError) -> Option<Fix> {
    let document = cx.document();
    let mut strings = document.basic_strings(error.statement);
    strings.retain(|&span| document.slice(span).contains('\\') && !parses(document.slice(span)));
    let mended: Vec<_> =
        strings.into_iter().map(|span| mend_string(document, span)).collect::<Option<_>>()?;
    let is_literal = !mended.first()?.text.starts_with('"');
    let title = if is_literal { "Make it a literal string" } else { "Escape the backslashes" };
    Some(Fix::new(title, Safety::Safe, cx.file(), mended))
}

fn mend_string(document: &Document, span: Span) -> Option<Edit> {
    let raw = document.slice(span).trim_end();
    let quotes = if raw.starts_with("\"\"\"") { "\"\"\"" } else { "\"" };
    let inner = raw.strip_prefix(quotes)?.strip_suffix(quotes)?;
    // Where the author wrote escapes on purpose, a literal string would change the text.
    let body = inner.strip_prefix(r"\\").unwrap_or(inner);
    let escapes_on_purpose = [r"\\", "\\\"", "\\\n", "\\\r"].iter().any(|escape| body.contains(escape));
    let literal = ["'", "'''"]
        .iter()
        .filter(|mark| mark.len() >= quotes.len())
        .map(|mark| format!("{mark}{inner}{mark}"));
    let escaped = || format!("{quotes}{}{quotes}", double_stray_backslashes(inner));
    let text = literal.filter(|_| !escapes_on_purpose).chain([escaped()]).find(|text| parses(text))?;
    Some(Edit::replace(Span::new(span.start, span.start + raw.len()), text))
}

fn double_stray_backslashes(text: &str) -> String {
    let mut result = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        let is_hex = |digits: usize| {
            after.get(1..=digits).is_some_and(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit()))
        };
        let is_escape = match after.chars().next() {
            Some('\\' | '"' | 'n' | 't' | 'r' | '\n' | '\r') => true,
            Some('u') => is_hex(4),
            Some('U') => is_hex(8),
            _ => false,
        };
        result.extend([before, "\\", if is_escape { &after[..1] } else { "\\" }]);
        rest = &after[usize::from(is_escape)..];
    }
    result + rest
}

fn add_quotes(cx: &Context, error: &SyntaxError) -> Option<Fix> {
    let span = error.value?;
    let raw = cx.document().slice(span).trim_end();
    let span = Span::new(span.start, span.start + raw.len());
    let (title, text) = match raw.chars().next()? {
        _ if raw.contains('\n') || parses(raw) => return None,
        '[' | '{' => return None,
        quote @ ('"' | '\'') => ("Close the string", format!("{raw}{quote}")),
        '“' | '‘' | '„' => {
            ("Use straight quotes", quoted(raw.trim_matches(['“', '”', '‘', '’', '„', '"'])))
        }
        _ if ["true", "false"].contains(&&*raw.to_lowercase()) => {
            ("Write it in lower case", raw.to_lowercase())
        }
        _ => ("Add quotes", quoted(raw)),
    };
    let safety = keys::safety_of(&[&error.key.as_ref()?.0]);
    parses(&text).then(|| Fix::new(title, safety, cx.file(), [Edit::replace(span, text)]))
}

fn drop_duplicate(cx: &Context, error: &SyntaxError) -> Option<Fix> {
    let is_duplicate =
        error.message == "duplicate key" && error.key.as_ref().is_some_and(|(_, span)| *span == error.span);
    is_duplicate.then(|| {
        Fix::new(
            "Remove this duplicate",
            Safety::Manual,
            cx.file(),
            [cx.document().remove_statement(error.statement)],
        )
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, fixed};

    #[test]
    fn a_half_typed_line_costs_one_finding() {
        for line in [
            "description",
            "description =",
            "description = \"Rea",
            "description = [\"a\",",
            "description = { a = 1",
        ] {
            check(&format!(
                "# .codex/agents/scout.toml\nname = \"scout\"\n{line}\n#^ error[toml-syntax] drops\n\
                 developer_instructions = \"i\"\nmodel = \"sonnet\"\n#^ warning[unknown-model] sonnet"
            ));
        }
    }

    #[test]
    fn the_keys_under_a_half_typed_header_raise_nothing() {
        check(
            "# .codex/config.toml\n[agents]\n[mcp_servers.docs\n#^ error[toml-syntax] won't start\ncommand = \"x\"",
        );
    }

    #[test]
    fn each_fix_keeps_the_text_that_was_meant() {
        for (before, after) in [
            (r#""C:\new\dir""#, r"'C:\new\dir'"),
            (r#""C:\dir\""#, r"'C:\dir\'"),
            (r#""C:\Users\O'Neil""#, r"'''C:\Users\O'Neil'''"),
            ("\"\"\"\nmatch \\d+\n\"\"\"", "'''\nmatch \\d+\n'''"),
            (r#""say \"hi\" \d\b""#, r#""say \"hi\" \\d\\b""#),
            ("two words # note", "\"two words\" # note"),
            ("“curly”", "\"curly\""),
            ("\"open", "\"open\""),
        ] {
            let files = format!("# .codex/config.toml\ncompact_prompt = {before}");
            assert_eq!(fixed(&files, ""), format!("compact_prompt = {after}\n"));
        }
    }

    #[test]
    fn what_pasting_leaves_behind_is_named() {
        for (line, cause) in
            [("```toml", "Markdown"), ("model\u{a0}= 'a'", "no-break"), ("model =\u{a0}'a'", "no-break")]
        {
            check(&format!("# .codex/config.toml\n{line}\n#^ error[toml-syntax] {cause}"));
        }
    }

    #[test]
    fn a_duplicate_key_leaves_the_first() {
        check(
            "# .codex/config.toml\nmodel = \"gpt-6-sol\"\nmodel = \"x\"\n#^ error[toml-syntax] duplicate key\n#  fix: Remove",
        );
    }
}
