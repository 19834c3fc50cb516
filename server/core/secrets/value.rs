//! How much of one value may show. That depends on its key, and on whether it reads as words.

use std::ops::Range;

use crate::text::secret::{self, has_token_prefix, is_secret_name, runs};
use crate::text::{is_prose_key, mentions, nearest};

/// Keys whose strings are names, which may have digits in them.
const NAMING_KEYS: [&str; 14] = [
    "name",
    "nickname_candidates",
    "config_file",
    "model",
    "model_catalog_json",
    "model_instructions_file",
    "model_provider",
    "default_permissions",
    "profile",
    "tools",
    "skills",
    "color",
    "codex_versions",
    "subagent_models",
];

/// The second key under each of these is a name of the user's, and says nothing of what its table holds.
const MAPS: [&str; 7] =
    ["agents", "mcp_servers", "model_providers", "permissions", "profiles", "projects", "prices"];

/// Endings of the keys that mention a secret and hold none.
const ABOUT_SECRETS: [&str; 7] = ["_limit", "_scope", "_store", "_method", "_tokens", "_policy", "keymap"];

/// Parts of the names of keys whose long numbers are amounts, and no PINs.
const AMOUNTS: [&str; 8] = ["max", "limit", "timeout", "window", "_ms", "_sec", "port", "bytes"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shows {
    All,
    /// Each line, up to where it turns to a secret.
    Sentences,
    /// The same, and of that only what reads as words, paths and addresses.
    Words,
    /// Words too, less the values of the options that may take a secret.
    CommandLine,
    /// `NAME_LIKE_THIS`.
    VariableName,
    /// `$NAME` and `${NAME}`.
    Variables,
}

/// `is_known` is for a key that Codex is known to have.
pub(super) fn shows(path: &[String], raw: &str, is_known: bool) -> Shows {
    let Some(key) = path.last().map(String::as_str) else { return Shows::Words };
    let keys = &path[if MAPS.contains(&&*path[0]) && path.len() > 2 { 2 } else { 0 }..];
    let holds_secrets = |key: &String| {
        let is_variable = !key.contains(char::is_lowercase) && key.contains(char::is_uppercase);
        is_variable
            || key == "set"
            || is_secret_name(key) && !ABOUT_SECRETS.iter().any(|ending| key.ends_with(ending))
    };
    let names_variables = |key: &String| {
        key.ends_with("env_var") || ["env_key", "env_vars", "env_http_headers"].contains(&&**key)
    };
    let is_number = raw.bytes().all(|byte| byte.is_ascii_digit() || b"_.-".contains(&byte));
    match key {
        _ if matches!(raw, "true" | "false") => Shows::All,
        // These keys are paths, so one that looks like a secret's name holds none.
        _ if path[0] == "permissions" && keys.first().is_some_and(|key| key == "filesystem") => Shows::Words,
        _ if keys.iter().any(names_variables) => Shows::VariableName,
        _ if keys.iter().any(holds_secrets) => Shows::Variables,
        _ if is_number && mentions(&AMOUNTS, key) => Shows::All,
        _ if path[0] == "hooks" || is_prose_key(key) || key.ends_with("_model") => Shows::Sentences,
        "command" | "args" | "notify" | "arguments" | "http_headers_helper" => Shows::CommandLine,
        _ if key.ends_with("url") && !raw.contains(['/', '.', ':']) => Shows::Variables,
        _ if is_known && !raw.contains("://") => Shows::Sentences,
        _ if nearest(key, NAMING_KEYS).is_some() => Shows::Sentences,
        _ => Shows::Words,
    }
}

/// The parts of one value to mask.
pub(super) fn hidden_in<'a>(raw: &'a str, shows: Shows) -> Vec<Range<usize>> {
    let mut previous = "";
    let in_word = |(place, word): (Range<usize>, &'a str)| {
        let from = |start| Vec::from_iter(Some(start..word.len()));
        let hidden = match shows {
            Shows::CommandLine if takes_secret(std::mem::replace(&mut previous, word)) => {
                from(variable_length(word))
            }
            Shows::CommandLine if let Some(at) = attached_value(word) => {
                from(at + variable_length(&word[at..]))
            }
            Shows::CommandLine if word.starts_with("python") => Vec::new(),
            Shows::Words | Shows::CommandLine => unreadable_in(word),
            Shows::VariableName
                if word.contains('_') && is_variable_name(word.trim_matches(['$', '{', '}'])) =>
            {
                Vec::new()
            }
            _ => from(variable_length(word)),
        };
        hidden.into_iter().map(move |range| place.start + range.start..place.start + range.end)
    };
    let words = runs(raw, |letter| !letter.is_whitespace() && !"\"'".contains(letter))
        .filter(|(_, word)| *word != ",");
    let ends_of_lines = runs(raw, |letter| letter != '\n')
        .filter_map(|(place, line)| Some(place.start + secret_in(line)?..place.end));
    match shows {
        Shows::All => Vec::new(),
        Shows::Sentences => ends_of_lines.collect(),
        Shows::Words => words.flat_map(in_word).chain(ends_of_lines).collect(),
        _ => words.flat_map(in_word).collect(),
    }
}

/// Whether the word after this one, on a command line, may be a secret.
fn takes_secret(word: &str) -> bool {
    let name = word.trim_start_matches('-');
    let is_option = name.len() < word.len() && !name.contains('=');
    is_option && ["p", "u", "k", "t", "H"].contains(&name)
        || (is_option || word.ends_with(':')) && is_secret_name(name)
        || ["bearer", "basic"].iter().any(|scheme| word.eq_ignore_ascii_case(scheme))
}

/// Where the value starts in `--token=value`, `NAME=value` or `-pvalue`.
fn attached_value(word: &str) -> Option<usize> {
    match word.split_once(['=', ':']) {
        Some((name, _)) if is_secret_name(name) && !name.contains('/') => Some(name.len() + 1),
        Some((name, _)) if word[name.len()..].starts_with('=') && !name.contains(char::is_lowercase) => {
            Some(name.len() + 1)
        }
        _ => word.starts_with("-p").then_some(2),
    }
}

/// Words in capitals. Beside others, a short one may have a digit or two, as in `S3_BUCKET`.
fn is_variable_name(name: &str) -> bool {
    let is_word = |word: &str| {
        let digits = word.matches(|letter: char| letter.is_ascii_digit()).count();
        word.chars().all(|letter| letter.is_ascii_uppercase() || letter.is_ascii_digit())
            && (digits == 0 || digits <= 2 && word.len() <= 8 && word.len() < name.len())
    };
    !name.is_empty() && name.split('_').all(is_word)
}

/// The length of the `$NAME` or `${NAME}` that a word starts with, or zero.
fn variable_length(word: &str) -> usize {
    let Some(rest) = word.strip_prefix('$') else { return 0 };
    match rest.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
        Some((name, _)) if is_variable_name(name.trim_start_matches("env:")) => name.len() + 3,
        _ => rest
            .split([':', '/'])
            .next()
            .filter(|name| is_variable_name(name))
            .map_or(0, |name| name.len() + 1),
    }
}

/// A word that looks random is hidden whole. In a path or an address, only the steps that look random are.
fn unreadable_in(word: &str) -> Vec<Range<usize>> {
    let is_path = word.contains(['/', '\\', '@']) || word.starts_with("gpt-");
    let has_letters = word.contains(char::is_alphabetic);
    let is_readable = |run: &str| {
        let letters =
            if is_path { run.trim_end_matches(|letter: char| letter.is_ascii_digit()) } else { run };
        let humps = letters.split(char::is_uppercase).skip(1);
        match letters.chars().all(char::is_alphabetic) && !letters.is_empty() {
            true if mentions(&["secret", "passw"], letters) || run.len() - letters.len() > 2 => false,
            true => {
                letters.len() <= 4
                    || (letters.len() <= 20 || !letters.is_ascii())
                        && humps.into_iter().all(|hump| hump.len() >= 2)
            }
            false => {
                run.bytes().all(|byte| byte.is_ascii_digit()) && run.len() <= 5 && (is_path || !has_letters)
            }
        }
    };
    let start = variable_length(word);
    let steps =
        runs(word, char::is_alphanumeric).filter(|(place, run)| place.start >= start && !is_readable(run));
    let mut hidden: Vec<_> = steps.map(|(place, _)| place).collect();
    if has_token_prefix(word) || !is_path && !hidden.is_empty() {
        hidden = Vec::from_iter(Some(0..word.len()));
    }
    hidden
}

/// Where a line of prose or a command line turns to what may be a secret.
fn secret_in(line: &str) -> Option<usize> {
    let mut end = 0;
    line.split_inclusive([' ', '\t']).find_map(|word| {
        let start = end;
        end += word.len();
        if has_token_prefix(word.trim_start_matches(|letter: char| !letter.is_alphanumeric())) {
            return Some(start);
        }
        let label = word.split_inclusive([':', '=']).next()?;
        let is_assigned = line[end..].starts_with('=') || word.contains([':', '=']) || word.starts_with('-');
        let is_announced = mentions(&["bearer"], word)
            || word == "-u "
            || line[end..].starts_with("is ") && mentions(&["passw"], word);
        (is_announced || is_assigned && is_secret_name(label)).then_some(start + label.len())
    })
}

/// One string or number, with `***` for each secret. In a list, `previous` is the string before it. A key that
/// Codex doesn't know may hold anything, so less of it shows.
pub fn masked(path: &[&str], text: &str, previous: &str, is_known: bool) -> String {
    let path: Vec<String> = path.iter().map(|&key| key.to_owned()).collect();
    let shows = match shows(&path, text, is_known) {
        Shows::CommandLine if previous.split_whitespace().last().is_some_and(takes_secret) => {
            Shows::Variables
        }
        shows => shows,
    };
    let mut is_hidden = vec![false; text.len()];
    hidden_in(text, shows)
        .into_iter()
        .chain(secret::in_any_text(text))
        .for_each(|range| is_hidden[range].fill(true));
    let letter = |(at, letter): (usize, char)| match is_hidden[at] {
        true if at > 0 && is_hidden[at - 1] => "",
        true => "***",
        false => &text[at..at + letter.len_utf8()],
    };
    text.char_indices().map(letter).collect()
}
