//! Fixes that silence a rule, on one line or in a whole project.

use crate::analysis::{Context, Subject};
use crate::codex::kinds::SETTINGS;
use crate::fixes::Fix;
use crate::rules::{Finding, suppression};
use crate::syntax::{Edit, Span};
use crate::text::plain;

pub fn options(cx: &Context, finding: &Finding) -> Vec<Fix> {
    [on_line(cx, finding), in_settings(cx, finding)].into_iter().flatten().collect()
}

fn on_line(cx: &Context, finding: &Finding) -> Option<Fix> {
    let document = cx.document();
    let is_toml_text =
        !matches!(cx.subject, Subject::Hooks(_) | Subject::Stray(_)) && cx.file().unreadable.is_none();
    // Inside a string that doesn't parse, a comment would become part of the text.
    if !is_toml_text || document.errors.iter().any(|error| error.statement.touches(finding.span)) {
        return None;
    }
    let line = document.lines_of(Span::at(finding.span.start));
    let text = document.slice(line);
    let indent = &text[..text.len() - text.trim_start().len()];
    let comment = format!("{indent}{}{}", suppression::comment_for(finding.rule.name), document.newline());
    let title = format!("Allow `{}` on this line", finding.rule.name);
    Some(Fix::new(title, cx.file(), [Edit::insert(line.start, comment)]))
}

fn in_settings(cx: &Context, finding: &Finding) -> Option<Fix> {
    let path = cx.layer().filter(|layer| layer.is_editable())?.folder.join(SETTINGS);
    let file = cx.disk.file(&path).unwrap_or_else(|| cx.disk.blank(&path));
    let edit =
        file.document.put_string(&["rules", finding.rule.name], "off").filter(|_| file.is_fully_read())?;
    let title = format!("Turn `{}` off in {}", finding.rule.name, plain(&cx.setup.show(&path)));
    Some(Fix::new(title, &file, [edit]))
}
