//! What looks like a secret in a piece of text, whatever key it stands under.

use std::ops::Range;

use super::mentions;

pub const SHORTEST_TOKEN: usize = 20;

/// Parts of the names of keys that hold secrets.
const SECRET_PARTS: [&str; 11] =
    ["env", "header", "token", "secret", "passw", "key", "param", "auth", "credential", "bearer", "cookie"];

/// These count only as whole words of a name.
const SECRET_WORDS: [&str; 7] = ["pw", "pwd", "pass", "passphrase", "pin", "pat", "dsn"];

/// How well-known services start their tokens.
const TOKEN_PREFIXES: [&str; 9] =
    ["sk-", "sk_", "ghp_", "gho_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "hf_"];

/// Whether a key, a flag or a label names a secret.
pub fn is_secret_name(name: &str) -> bool {
    let is_secret_word = |word: &str| SECRET_WORDS.iter().any(|secret| word.eq_ignore_ascii_case(secret));
    mentions(&SECRET_PARTS, name) || name.split(|letter: char| !letter.is_alphabetic()).any(is_secret_word)
}

pub fn has_token_prefix(word: &str) -> bool {
    TOKEN_PREFIXES.iter().any(|prefix| word.starts_with(prefix))
}

/// The runs of characters that `belongs` takes, each with its place.
pub fn runs(text: &str, belongs: impl Fn(char) -> bool) -> impl Iterator<Item = (Range<usize>, &str)> {
    let place = |run: &str| run.as_ptr().addr() - text.as_ptr().addr();
    let runs = text.split(move |letter| !belongs(letter)).filter(|run| !run.is_empty());
    runs.map(move |run| (place(run)..place(run) + run.len(), run))
}

/// Unbroken runs that mix letters and digits, as keys and tokens do, and don't read as words.
pub fn likely_tokens(text: &str, shortest: usize) -> impl Iterator<Item = Range<usize>> {
    let is_token = move |run: &str| {
        run.len() >= shortest
            && run.contains(|letter: char| letter.is_ascii_digit())
            && run.contains(|letter: char| letter.is_ascii_alphabetic())
            && (run.len() < SHORTEST_TOKEN || !reads_as_words(run))
    };
    runs(text, |letter| letter.is_ascii_alphanumeric())
        .filter(move |(_, run)| is_token(run))
        .map(|(place, _)| place)
}

/// Tokens, and the passwords and queries of URLs. They are sorted, and don't overlap.
pub fn in_any_text(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for (place, word) in runs(text, |letter| !letter.is_whitespace() && !"\"'`".contains(letter)) {
        let at = |range: Range<usize>| place.start + range.start..place.start + range.end;
        found.extend(credentials(word).into_iter().chain(query(word)).map(at));
        if word.len() >= SHORTEST_TOKEN {
            let prefixed = runs(word, |letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
            let prefixed = prefixed.filter(|(_, run)| run.len() >= SHORTEST_TOKEN && has_token_prefix(run));
            found.extend(prefixed.map(|(range, _)| range).chain(likely_tokens(word, SHORTEST_TOKEN)).map(at));
        }
    }
    found.sort_by_key(|range| range.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.start <= kept.end;
        kept.end = if overlaps { kept.end.max(next.end) } else { kept.end };
        overlaps
    });
    found
}

/// What stands before a host's `@`. A path has `:/` where the URL in it had `://`.
fn credentials(word: &str) -> Option<Range<usize>> {
    let end = word.rfind('@')?;
    let (before, host) = (&word[..end], &word[end + 1..]);
    let start = match before.find(":/") {
        Some(scheme) => end - before[scheme + 1..].trim_start_matches('/').len(),
        None if before.contains(':') && host.starts_with(char::is_alphabetic) && host.contains('.') => 0,
        None => return None,
    };
    // `https://host/@name` has none.
    let user = before[start..].split(':').next()?;
    (start < end && !user.contains('/')).then_some(start..end)
}

fn query(word: &str) -> Option<Range<usize>> {
    let (address, query) = word.split_once('?')?;
    (!query.is_empty() && (address.contains(":/") || query.contains('=')))
        .then_some(address.len() + 1..word.len())
}

/// As `Vue3ComponentArchitect` does: few numbers, lower-case stretches, and vowels.
fn reads_as_words(run: &str) -> bool {
    let numbers = runs(run, |letter| letter.is_ascii_digit()).count();
    let words = runs(run, |letter| letter.is_ascii_lowercase()).filter(|(_, word)| word.len() >= 3);
    let in_words: usize = words.map(|(_, word)| word.len() + 1).sum();
    let vowels = run.matches(['a', 'e', 'i', 'o', 'u', 'A', 'E', 'I', 'O', 'U']).count();
    numbers <= 2 && 3 * in_words >= 2 * run.len() && 4 * vowels >= run.len()
}
