mod backslashes;
mod quotes;

use std::cell::LazyCell;

use crate::analysis::{Context, FileKind};
use crate::codex::disk::Unreadable;
use crate::fixes::{Fix, Safety, keys};
use crate::rules::{Report, Rule, Severity};
use crate::syntax::{Document, Entry, Span, SyntaxError};
use crate::text::{code, printable};

pub const RULE: Rule = Rule {
    name: "toml-syntax",
    severity: "error; warning in an `agents-lsp.toml` with no policy",
    worst: Severity::Error,
    explanation: "A file is not TOML, or not UTF-8.

A bad config stops Codex, and a bad agent file is dropped. The usual cause is a backslash in double \
quotes, from a regular expression or a Windows path. Like Codex, this takes TOML 1.1, a BOM and CRLF. \
One bad line costs one finding, and the rest of the file is still checked.

The fixes escape a stray backslash, or add or correct quotes. They are safe where the text has one reading, and so \
has every other faulty line of the file. With two readings, each is a manual fix: a `\\n` may be part of a path, and \
a `#` may start a comment. Until the file parses, no other fix edits it.

> Error loading config.toml
> TOML parse error
> Error parsing project config file
> failed to parse agent role file
> Ignoring malformed agent role definition",
    bad: r#"# .codex/config.toml
[mcp_servers.docs]
command = "D:\apps\serve.exe""#,
    good: r#"# .codex/config.toml
[mcp_servers.docs]
command = 'D:\apps\serve.exe'"#,
    files: &[FileKind::Config, FileKind::Requirements, FileKind::Agent, FileKind::Settings],
    needs_release: false,
    check,
};

fn check(cx: &Context, report: &mut Report) {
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
    let document = cx.document();
    if let Some((span, cause)) = whole_file_fault(document) {
        report.refusal(span, cause);
        return;
    }
    let causes = causes(document);
    let fixes = LazyCell::new(|| fixes(cx, &causes));
    for (index, cause) in causes.iter().enumerate() {
        let (span, reason) = describe(cx, cause);
        report.refusal(span, reason).fixes(|| fixes[index].clone());
    }
}

/// What one finding is about.
enum Cause<'a> {
    Statement(&'a SyntaxError),
    /// A string that runs over several lines, with only one `"` at each end.
    RunOnString(Span),
}

fn causes(document: &Document) -> Vec<Cause<'_>> {
    let (mut causes, mut covered) = (Vec::new(), 0);
    for (index, error) in document.errors.iter().enumerate() {
        if error.statement.start >= covered {
            let string = quotes::run_on_string(document, &document.errors[index..]);
            covered = string.map_or(covered, |string| string.end);
            causes.push(string.map_or(Cause::Statement(error), Cause::RunOnString));
        }
    }
    causes
}

fn describe(cx: &Context, cause: &Cause) -> (Span, String) {
    let document = cx.document();
    let line_at = |offset| document.lines_of(Span::at(offset));
    let error = match cause {
        Cause::Statement(error) => error,
        Cause::RunOnString(string) => {
            return (line_at(string.start), "a string of several lines needs three quotes".to_owned());
        }
    };
    if let Some(value) = value_in_place_of_table(document, error) {
        let reason = format!("{} has a value further up, so it can't be a table too", code(&value.key));
        return (line_at(error.statement.start), reason);
    }
    if let Some(reason) = line_fault(document, error) {
        return (line_at(error.statement.start), reason.to_owned());
    }
    let reason = match backslashes::fixes(cx, error).is_empty() {
        false => "in double quotes, a backslash starts an escape".to_owned(),
        true => format!("invalid TOML: {}", printable(&error.message)),
    };
    // An empty range is invisible in an editor.
    (if error.span.start == error.span.end { document.lines_of(error.span) } else { error.span }, reason)
}

/// The fixes for each cause. None is safe unless all are: a line that looks like a statement may be inside a broken
/// string.
fn fixes(cx: &Context, causes: &[Cause]) -> Vec<Vec<Fix>> {
    let doubtful_up_to = last_line_like_prose(cx);
    let of_cause = |cause: &Cause| match *cause {
        Cause::RunOnString(string) => vec![quotes::triple_quotes(cx, string)],
        Cause::Statement(error) if let Some(value) = value_in_place_of_table(cx.document(), error) => {
            vec![keys::comment_out(cx, value).manual()]
        }
        Cause::Statement(error) if line_fault(cx.document(), error).is_some() => Vec::new(),
        Cause::Statement(error) => {
            let mut fixes = backslashes::fixes(cx, error);
            if fixes.is_empty() {
                fixes = quotes::fixes(cx, error, doubtful_up_to > error.statement.end);
            }
            fixes.into_iter().chain(drop_duplicate(cx, error)).collect()
        }
    };
    let all = Vec::from_iter(causes.iter().map(of_cause));
    if all.iter().all(|fixes| fixes.first().is_some_and(|fix| fix.safety == Safety::Safe)) {
        return all;
    }
    all.into_iter().map(|fixes| fixes.into_iter().map(Fix::manual).collect()).collect()
}

/// The offset of the last line that may really be part of an unclosed string: an unknown key, or a comment with a quote
/// in it.
fn last_line_like_prose(cx: &Context) -> usize {
    let document = cx.document();
    let closing = document.comments().into_iter().rfind(|&it| document.slice(it).contains(['"', '\'']));
    let mut last = closing.map_or(0, |comment| comment.start);
    document.root.walk(&mut |path, entry| {
        if cx.keys().get(cx.scope(), path).is_none() {
            last = last.max(entry.key_span.start);
        }
    });
    last
}

/// For a header such as `[a.b]`, the earlier `a = VALUE` that keeps it from being a table.
fn value_in_place_of_table<'a>(document: &'a Document, error: &SyntaxError) -> Option<&'a Entry> {
    let header = Document::parse(Some(document.slice(error.statement)).filter(|text| text.starts_with('['))?);
    let mut found = None;
    header.root.walk(&mut |path, _| {
        let earlier = document.root.find(path).filter(|it| it.item.is_pair() && it.item.as_table().is_none());
        found = found.or(earlier);
    });
    found
}

fn drop_duplicate(cx: &Context, error: &SyntaxError) -> Option<Fix> {
    let is_duplicate =
        error.message == "duplicate key" && error.key.as_ref().is_some_and(|(_, span)| *span == error.span);
    let edit = || cx.document().remove_statement(error.statement);
    is_duplicate.then(|| Fix::new("Remove this duplicate", cx.file(), [edit()]))
}

/// A fault of the whole file, which would otherwise be an error on many lines.
fn whole_file_fault(document: &Document) -> Option<(Span, &'static str)> {
    document.errors.first()?;
    let mut statements = document.errors.iter().map(|error| error.statement);
    if let Some(marker) = statements.find(|&statement| document.slice(statement).starts_with("<<<<<<<")) {
        return Some((marker, "a merge conflict is not resolved"));
    }
    let text = &document.text[document.first_offset()..];
    let cause = match text.trim_start() {
        _ if text.contains('\r') && !text.contains('\n') => {
            "its lines end in CR alone: save it with LF or CRLF"
        }
        start if start.starts_with("---") => "this is YAML or Markdown's front matter, not TOML",
        start if start.starts_with('{') => "this is JSON, not TOML",
        _ => return None,
    };
    Some((document.first_line(), cause))
}

/// Our own words for the common faults that the parser's message doesn't explain.
fn line_fault(document: &Document, error: &SyntaxError) -> Option<&'static str> {
    let statement = document.slice(error.statement);
    let before_string = statement.split(['"', '\'', '#']).next()?;
    let value = error.value.map_or("", |value| document.slice(value));
    let is_unclosed = |quotes: &&str| value.strip_prefix(quotes).is_some_and(|rest| !rest.contains(quotes));
    Some(match statement {
        _ if statement.starts_with("```") => "a Markdown fence is not TOML: remove this line",
        _ if statement.starts_with("//") => "a comment starts with `#`",
        _ if error.key.is_none() && before_string.split(' ').next()?.ends_with(':') => {
            "TOML has `=` between a key and its value, not `:`"
        }
        _ if statement.starts_with('[') && error.message == "duplicate key" => {
            "this table is already there, further up: move these keys into it"
        }
        _ if ["\"\"\"", "'''"].iter().any(is_unclosed) => "this string is never closed",
        _ if before_string.contains(|letter: char| letter.is_whitespace() && !letter.is_ascii()) => {
            "this line has a no-break or other special space: type a plain one"
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, fixed};

    #[test]
    fn a_word_beside_the_table_that_it_names_can_be_taken_out() {
        let table = "[otel.exporter.otlp-grpc]\nendpoint = 'http://a'\n";
        let config = format!("# ~/.codex/config.toml\n[otel]\nexporter = 'otlp-grpc'\n{table}");
        assert!(
            fixed(&config, "Comment out").starts_with(&format!("[otel]\n# exporter = 'otlp-grpc'\n{table}"))
        );
        check(
            "# ~/.codex/config.toml\notel.exporter = 'otlp-grpc'\n                ^^^^^^^^^^^ error[invalid-value] must be\n\
             #  note: `[otel.exporter.otlp-grpc]`",
        );
    }

    #[test]
    fn a_half_typed_line_costs_one_finding() {
        for line in [
            "description",
            "description =",
            "description = \"Rea",
            "description = [\"a\",",
            "description = { a = 1",
        ] {
            let carets = "^".repeat(line.len());
            check(&format!(
                "# .codex/agents/scout.toml\nname = \"scout\"\n{line}\n{carets} error[toml-syntax] drops\n\
                 developer_instructions = \"i\"\nmodel = \"sonnet\"\n        ^^^^^^^^ warning[unknown-model] sonnet"
            ));
        }
    }

    #[test]
    fn the_keys_under_a_half_typed_header_raise_nothing() {
        check(
            "# .codex/config.toml\n[agents]\n[mcp_servers.docs\n^^^^^^^^^^^^^^^^^ error[toml-syntax] won't start\ncommand = \"x\"",
        );
    }

    #[test]
    fn each_fix_keeps_the_text_that_was_meant() {
        for (before, after) in [
            (r#""C:\new\dir""#, r"'C:\new\dir'"),
            (r#""C:\Users\O'Neil""#, r"'''C:\Users\O'Neil'''"),
            ("\"\"\"\nmatch \\d+\n\"\"\"", "'''\nmatch \\d+\n'''"),
            (r#""say \"hi\" \d\b""#, r#""say \"hi\" \\d\\b""#),
            ("“curly”", "\"curly\""),
            ("\"open", "\"open\""),
            ("\"one\ntwo, three\"", "\"\"\"one\ntwo, three\"\"\""),
            (r#""say "hi" now""#, r#""say \"hi\" now""#),
            ("'it's'", "\"it's\""),
            ("'a', # note", "'a' # note"),
        ] {
            let files = format!("# .codex/config.toml\ncompact_prompt = {before}");
            assert_eq!(fixed(&files, ""), format!("compact_prompt = {after}\n"));
        }
    }

    #[test]
    fn only_a_text_with_one_reading_is_fixed_as_safe() {
        use crate::fixes::Safety::{Manual, Safe};
        for (key, before, after, safety) in [
            ("compact_prompt", r#""Match \d+ and \"b\"""#, r#""Match \\d+ and \"b\"""#, Safe),
            ("compact_prompt", r#""Rules:\n1. Match \d+""#, r"'Rules:\n1. Match \d+'", Manual),
            ("compact_prompt", r#""Run src\tools\dump.py""#, r"'Run src\tools\dump.py'", Manual),
            ("compact_prompt", r#""Say \"hi\""#, r#""Say \"hi\"""#, Manual),
            ("log_dir", r#""C:\Program Files\nodejs""#, r"'C:\Program Files\nodejs'", Safe),
            ("log_dir", r#""\\host\share\new""#, r"'\\host\share\new'", Safe),
            ("compact_prompt", "Write C# only", "\"Write C# only\"", Safe),
            ("compact_prompt", "Fix issue #12 only", "\"Fix issue\" #12 only", Manual),
            ("compact_prompt", r#""Fix #1."\"#, r#""Fix" #1."\"#, Manual),
            ("compact_prompt", "Be brief.\"", r#""Be brief.\"""#, Manual),
            ("model_verbosity", "low # note", "\"low\" # note", Safe),
            ("log_dir", "two words # note", "\"two words\" # note", Manual),
            ("compact_prompt", r#""For "a" b."  # see "c""#, r#""For \"a\" b."  # see "c""#, Manual),
            ("compact_prompt", "\"Go.\nmodel = 'a'", "\"Go.\"\nmodel = 'a'", Safe),
            ("compact_prompt", "\"Use:\ncolor = 'a'", "\"Use:\"\ncolor = 'a'", Manual),
            (
                "compact_prompt",
                "\"Use:\ncolor = \"a\"\nOnly.\"",
                "\"\"\"Use:\ncolor = \"a\"\nOnly.\"\"\"",
                Manual,
            ),
            ("compact_prompt", "One.\nAnd two.", "\"One.\"\nAnd two.", Manual),
        ] {
            let files = format!("# .codex/config.toml\n{key} = {before}");
            let fix = crate::testing::Fixture::new(&files).findings().remove(0).fixes.remove(0);
            assert_eq!(
                (fix.changes[0].result().unwrap(), fix.safety),
                (format!("{key} = {after}\n"), safety)
            );
        }
    }

    #[test]
    fn a_fault_is_named_once() {
        for (line, cause, rest) in [
            ("```toml", "Markdown", ""),
            ("model\u{a0}= 'a'", "no-break", ""),
            ("model =\u{a0}'a'", "no-break", ""),
            ("name: scout", "not `:`", ""),
            ("// note", "starts with `#`", ""),
            ("---", "front matter", "name: scout\n---\nDo it."),
            ("{", "JSON", "\"name\": \"scout\"\n}"),
            ("<<<<<<< HEAD", "merge conflict", "=======\n>>>>>>> main"),
            ("compact_prompt = '''", "never closed", "Do it."),
            ("compact_prompt = \"One.", "three quotes", "Two.\nThree.\""),
            ("[tui]\n[tui]", "already there", ""),
        ] {
            let carets = "^".repeat(line.lines().last().unwrap().chars().count());
            check(&format!("# .codex/config.toml\n{line}\n{carets} error[toml-syntax] {cause}\n{rest}"));
        }
    }

    #[test]
    fn a_line_whose_key_cant_be_read_may_hold_a_needed_one() {
        check("# .codex/agents/scout.toml\nname: scout\n^^^^^^^^^^^ error[toml-syntax] drops");
    }

    #[test]
    fn a_duplicate_key_leaves_the_first() {
        check(
            "# .codex/config.toml\nmodel = \"gpt-6.2-sol\"\nmodel = \"x\"\n^^^^^ error[toml-syntax] duplicate key\n#  fix: Remove",
        );
    }
}
