use crate::analysis::{Context, FileKind};
use crate::codex::disk::Unreadable;
use crate::fixes::Fix;
use crate::rules::{Report, Rule, Severity};
use crate::syntax::{Document, Edit, Language, Span, apply, difference};

pub const RULE: Rule = Rule {
    name: "json-syntax",
    severity: "warning",
    worst: Severity::Warning,
    explanation: "A `hooks.json` is not JSON, or not UTF-8, so Codex starts without any of its hooks.

Codex takes strict JSON: no comments, no trailing commas, and no byte order mark, which Windows PowerShell \
writes by default.

The fix removes byte order marks, trailing commas and comments, adds missing commas, and doubles stray backslashes. \
It is manual, since the file's hooks then start to run.

> failed to parse hooks config",
    bad: r#"# .codex/hooks.json
{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "make lint"},]}]}}"#,
    good: r#"# .codex/hooks.json
{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "make lint"}]}]}}"#,
    files: &[FileKind::Hooks],
    needs_release: false,
    check,
};

/// Each repair parses the file again.
const MOST_REPAIRS: usize = 100;

fn check(cx: &Context, report: &mut Report) {
    let document = cx.document();
    let (span, reason) = match (&cx.file().unreadable, document.errors.first()) {
        (Some(Unreadable::NotUtf8(_)), _) => (Span::at(0), "it is not UTF-8: save it as UTF-8".to_owned()),
        (Some(Unreadable::Failed(cause)), _) => (Span::at(0), format!("it can't be read: {cause}")),
        (None, Some(error)) => (error.span, format!("invalid JSON: {}", error.message)),
        _ => return,
    };
    // An empty range is invisible in an editor.
    let is_visible = document.slice(span).chars().any(|letter| letter != '\u{feff}');
    let span = if is_visible { span } else { document.lines_of(Span::at(span.end)) };
    report
        .add(Severity::Warning, span, format!("Codex loads no hook from this file: {reason}"))
        .fixes(|| repair(cx));
}

fn repair(cx: &Context) -> Option<Fix> {
    let (mut document, mut titles) = (cx.document().clone(), Vec::new());
    for _ in 0..MOST_REPAIRS {
        if document.errors.is_empty() {
            let title = if let [only] = titles[..] { only } else { "Make it strict JSON" };
            return Some(Fix::new(title, cx.file(), difference(&cx.document().text, &document.text)));
        }
        let (title, edit) = next_repair(&document)?;
        titles.extend((!titles.contains(&title)).then_some(title));
        document = Language::Json.parse(apply(&document.text, [&edit])?);
    }
    None
}

/// The title and the edit of a fix for the document's first error.
fn next_repair(document: &Document) -> Option<(&'static str, Edit)> {
    let error = document.errors.first()?;
    let (text, rest) = (document.slice(error.span), &document.text[error.span.start..]);
    let before = document.text[..error.span.start].trim_end();
    Some(match text {
        "\u{feff}" => ("Remove the byte order mark", Edit::delete(error.span)),
        "\u{a0}" => ("Use a plain space", Edit::replace(error.span, " ")),
        "," if error.message.starts_with("trailing") => {
            ("Remove the trailing comma", Edit::delete(error.span))
        }
        _ if error.message == "expected comma" && !document.has_gap => {
            ("Add the missing comma", Edit::insert(before.len(), ","))
        }
        _ if rest.starts_with("//") || rest.starts_with("/*") => {
            let length = if rest.starts_with("//") {
                rest.find(['\r', '\n']).unwrap_or(rest.len())
            } else {
                rest.find("*/")? + 2
            };
            ("Remove the comments", Edit::delete(Span::new(before.len(), error.span.start + length)))
        }
        _ if error.message.contains("escape") => {
            ("Double the backslashes", doubled_backslashes(&document.text, error.span.start)?)
        }
        _ => return None,
    })
}

/// Escapes the lone backslashes of the word at an offset, which is a Windows path or a regular expression.
fn doubled_backslashes(text: &str, at: usize) -> Option<Edit> {
    let start = text[..at].rfind(['"', ' '])? + 1;
    let end = at + text[at..].find(['"', ' '])?;
    // A backslash before the closing quote escapes that quote.
    let word = text[start..end].trim_end_matches('\\');
    Some(Edit::replace(Span::new(start, start + word.len()), word.replace(r"\\", r"\").replace('\\', r"\\")))
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, fixed};

    #[test]
    fn the_first_error_is_reported_and_the_hooks_are_still_checked() {
        check(
            r#"
            # .codex/hooks.json
            {"hooks": {"stop": [],},}
                       ^^^^^^ warning[ignored-hook] `stop`
                                 ^ warning[json-syntax] no hook from this file: invalid JSON: trailing commas
            #  fix: Remove the trailing comma
            "#,
        );
    }

    #[test]
    fn each_fault_is_repaired() {
        for (text, title, repaired) in [
            ("\u{feff}{}", "byte order mark", "{}"),
            (
                "{\"description\": \"a\"\n\"hooks\": {}}",
                "missing comma",
                "{\"description\": \"a\",\n\"hooks\": {}}",
            ),
            ("{ // a\n/* b */\n\"hooks\": {},\n}", "strict JSON", "{\n\"hooks\": {}\n}"),
            (
                r#"{"description": "C:\tools\my.exe \"a\""}"#,
                "backslashes",
                r#"{"description": "C:\\tools\\my.exe \"a\""}"#,
            ),
        ] {
            assert_eq!(fixed(&format!("# .codex/hooks.json\n{text}"), title).trim_end(), repaired);
        }
    }
}
