//! Fixes for a command that needs what only a shell does: splitting words, and expanding_word `~` and variables.

use rustc_hash::FxHashSet;

use super::Fix;
use super::variables::{forward, remove_from_map};
use crate::analysis::Context;
use crate::analysis::section::Section;
use crate::codex::Os;
use crate::codex::commands::{ConfiguredCommand, is_unexpanded};
use crate::codex::servers::SERVERS;
use crate::codex::variables::{ReferenceMeaning, is_name, references, sole_variable, starts_at_home};
use crate::syntax::{Edit, Entry, Item, string_list};

/// A command whose program this file sets.
pub struct WrittenCommand<'a> {
    pub command: ConfiguredCommand<'a>,
    /// The table with `command` and `args`, or the top level for `notify`.
    pub section: Section<'a>,
    /// `command` or `notify`.
    pub entry: &'a Entry,
}

impl<'a> WrittenCommand<'a> {
    pub fn in_table(section: &Section<'a>) -> Option<WrittenCommand<'a>> {
        let command = ConfiguredCommand::in_table(section.merged)?;
        Some(WrittenCommand { command, entry: section.get("command")?, section: section.clone() })
    }

    pub fn notify(cx: &Context<'a>) -> Option<WrittenCommand<'a>> {
        let section = Section::root(cx);
        let entry = section.get("notify")?;
        Some(WrittenCommand { command: ConfiguredCommand::in_list(&entry.item)?, section, entry })
    }

    pub fn is_list(&self) -> bool {
        self.entry.item.as_array().is_some()
    }

    /// Has a shell expand the program, the arguments and the `env` values.
    pub fn expand_in_shell(&self, cx: &Context) -> Option<Fix> {
        self.in_shell(cx, format!("exec {}", expanding_word(self.command.name())?))
    }

    /// Rewrites the command as `sh -c SCRIPT`, with `program` as shell code before the arguments. `None` on Windows.
    pub fn in_shell(&self, cx: &Context, program: String) -> Option<Fix> {
        let mut assigned = self.section.strings_under("env");
        assigned.retain(|(entry, value)| is_name(&entry.key) && references(value).next().is_some());
        // A variable that is passed on under its own name needs only `env_vars`.
        let renamed = assigned.iter().filter(|(entry, value)| sole_variable(value) != Some(&entry.key));
        let exports =
            renamed.map(|(entry, value)| Some(format!("export {}={};", entry.key, expanding_word(value)?)));
        let literal = self.command.literal_args().len();
        let args = self.command.args.iter().enumerate().map(|(index, arg)| match index < literal {
            true => expanding_word(arg.as_str()?),
            false => shlex::try_quote(arg.as_str()?).ok().map(Into::into),
        });
        let script = exports.chain([Some(program)]).chain(args).collect::<Option<Vec<_>>>()?.join(" ");
        let document = cx.document();
        let edits = if self.is_list() {
            vec![document.set_strings(&self.entry.item, &["sh", "-c", &format!("{script} \"$@\""), "sh"])?]
        } else {
            let args = ["-c", &script];
            let mut edits = vec![document.set_string(self.command.program, "sh")];
            edits.push(match self.own_args()? {
                Some(own) => document.set_strings(own, &args)?,
                None => document.insert_after(self.entry, "args", &string_list(&args)),
            });
            edits.extend(self.forward_variables(cx, &assigned)?);
            edits
        };
        (cx.setup.os != Os::Windows).then(|| Fix::new("Run it through `sh`", cx.file(), edits))
    }

    /// An MCP server's shell sees only the variables that `env` sets and `env_vars` names.
    fn forward_variables(&self, cx: &Context, assigned: &[(&Entry, &str)]) -> Option<Vec<Edit>> {
        if self.section.path[0] != SERVERS {
            return Some(Vec::new());
        }
        let words = [self.command.program].into_iter().chain(self.command.literal_args());
        let texts = words.filter_map(Item::as_str).chain(assigned.iter().map(|(_, value)| *value));
        let env = self.section.merged.table(&["env"]).into_iter().flat_map(|env| &env.entries);
        let set =
            env.filter(|entry| entry.item.as_str().is_some_and(|value| references(value).next().is_none()));
        let set: FxHashSet<&str> = set.map(|entry| entry.key.as_str()).collect();
        let names = texts.flat_map(references).filter_map(|reference| match reference.meaning {
            ReferenceMeaning::Variable(name) if !set.contains(name) => Some(name),
            _ => None,
        });
        let mut edits = forward(cx, &self.section, names)?;
        edits.extend(remove_from_map(cx, &self.section, "env", assigned.iter().map(|(entry, _)| *entry)));
        Some(edits)
    }

    /// This file's `args`. `None` where another layer sets them, and `Some(None)` where no layer does.
    pub fn own_args(&self) -> Option<Option<&'a Item>> {
        match self.section.merged.get("args") {
            Some(_) => Some(Some(&self.section.get("args")?.item)),
            None => Some(None),
        }
    }
}

/// Splits at the spaces outside quotes. Unlike a shell, it keeps a Windows path's backslashes and what follows a `#`.
/// `None` where a quote is left open, or follows a backslash that may escape it.
pub fn split_words(line: &str) -> Option<Vec<String>> {
    if line.contains("\\\"") || line.contains("\\'") {
        return None;
    }
    let (mut words, mut word, mut open_quote) = (Vec::new(), None::<String>, None);
    for letter in line.chars() {
        match open_quote {
            Some(quote) if letter == quote => open_quote = None,
            None if matches!(letter, '"' | '\'') => {
                open_quote = Some(letter);
                word.get_or_insert_default();
            }
            None if letter.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(letter),
        }
    }
    words.extend(word);
    open_quote.is_none().then_some(words)
}

/// A shell word that expands the text's `~` and variables, and nothing else.
pub fn expanding_word(text: &str) -> Option<String> {
    if !is_unexpanded(text) {
        return shlex::try_quote(text).ok().map(Into::into);
    }
    let escaped = |part: &str| {
        ["\\", "\"", "`", "$"]
            .iter()
            .fold(part.to_owned(), |part, mark| part.replace(mark, &format!("\\{mark}")))
    };
    let (mut word, mut done) =
        if starts_at_home(text) { ("$HOME".to_owned(), 1) } else { (String::new(), 0) };
    for reference in references(text) {
        word += &escaped(&text[done..reference.range.start]);
        let written = &text[reference.range.clone()];
        word += &match reference.meaning {
            ReferenceMeaning::Variable(name) if written.starts_with(&format!("${{{name}:-")) => {
                written.to_owned()
            }
            ReferenceMeaning::Variable(name) => format!("${{{name}}}"),
            ReferenceMeaning::Workspace => "${PWD}".to_owned(),
            ReferenceMeaning::Foreign => return None,
        };
        done = reference.range.end;
    }
    Some(format!("\"{word}{}\"", escaped(&text[done..])))
}

/// Replaces a leading `~`, `$HOME` or variable for the project's folder, where the result is right for everyone who
/// uses this file.
pub fn write_out(cx: &Context, item: &Item, starts_in_project: bool) -> Option<Fix> {
    let text = item.as_str()?;
    let (meaning, rest) = match references(text).next().filter(|first| first.range.start == 0) {
        Some(first) => (first.meaning, &text[first.range.end..]),
        None => {
            (ReferenceMeaning::Variable("HOME"), text.strip_prefix('~').filter(|_| starts_at_home(text))?)
        }
    };
    let (title, start) = match meaning {
        _ if references(rest).next().is_some() => return None,
        ReferenceMeaning::Variable("HOME" | "USERPROFILE") if is_personal(cx) => {
            ("Write out the home folder", cx.setup.home.as_ref()?.to_str()?)
        }
        ReferenceMeaning::Workspace if starts_in_project => ("Start the path at the working folder", "."),
        _ => return None,
    };
    Some(Fix::new(title, cx.file(), [cx.document().set_string(item, &format!("{start}{rest}"))]))
}

/// Whether this file is used on this machine alone, so that it may name this machine's paths.
pub fn is_personal(cx: &Context) -> bool {
    cx.setup.is_on_users_machine && cx.layer().is_some_and(|layer| !layer.is_shared())
}

#[cfg(test)]
mod tests {
    use super::split_words;

    #[test]
    fn splitting_a_command_line_loses_no_text() {
        assert_eq!(split_words("chat --room #general ''").unwrap(), ["chat", "--room", "#general", ""]);
        assert_eq!(
            split_words(r#"'C:\My Tools\a.exe' --in="a b"  .\c"#).unwrap(),
            [r"C:\My Tools\a.exe", "--in=a b", r".\c"]
        );
        for unclear in [r#"a "{\"b\": 1}""#, "a 'b"] {
            assert_eq!(split_words(unclear), None);
        }
    }
}
