//! The last check on text that is about to be shown: whether a part of it has the shape of a credential.

use std::ops::Range;

pub(super) const SHORTEST_TOKEN: usize = 20;

/// How well-known services start their tokens.
const TOKEN_PREFIXES: [&str; 9] =
    ["sk-", "sk_", "ghp_", "gho_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "hf_"];

pub fn has_token_prefix(word: &str) -> bool {
    TOKEN_PREFIXES.iter().any(|prefix| word.starts_with(prefix))
}

/// The runs of characters that `belongs` takes, each with its byte range.
pub fn runs(text: &str, belongs: impl Fn(char) -> bool) -> impl Iterator<Item = (Range<usize>, &str)> {
    let place = |run: &str| run.as_ptr().addr() - text.as_ptr().addr();
    let runs = text.split(move |letter| !belongs(letter)).filter(|run| !run.is_empty());
    runs.map(move |run| (place(run)..place(run) + run.len(), run))
}

/// A text with `…` for each token.
pub fn without_tokens(text: &str) -> String {
    let (mut shown, mut end) = (String::new(), 0);
    for token in tokens(text) {
        shown.extend([&text[end..token.start], "…"]);
        end = token.end;
    }
    shown + &text[end..]
}

/// Tokens, and the passwords and queries of URLs. They are sorted, and don't overlap.
pub fn tokens(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for (place, word) in runs(text, |letter| !letter.is_whitespace() && !"\"'`".contains(letter)) {
        let at = |range: Range<usize>| place.start + range.start..place.start + range.end;
        found.extend(credentials(word).into_iter().chain(query(word)).map(at));
        if word.len() >= SHORTEST_TOKEN {
            let prefixed = runs(word, |letter| letter.is_ascii_alphanumeric() || "-_".contains(letter))
                .filter(|(_, run)| has_token_prefix(run));
            let random =
                runs(word, |letter| letter.is_ascii_alphanumeric()).filter(|(_, run)| looks_random(run));
            let long = prefixed.chain(random).filter(|(_, run)| run.len() >= SHORTEST_TOKEN);
            found.extend(long.map(|(range, _)| at(range)));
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

/// The user and password before a host's `@`. `:/` counts too, since a URL that is joined to a path loses a slash.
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

/// Whether a run mixes letters and digits, and doesn't read as words, as `Vue3ComponentArchitect` does.
fn looks_random(run: &str) -> bool {
    let numbers = runs(run, |letter| letter.is_ascii_digit()).count();
    let words = runs(run, |letter| letter.is_ascii_lowercase()).filter(|(_, word)| word.len() >= 3);
    let in_words: usize = words.map(|(_, word)| word.len() + 1).sum();
    let vowels = run.matches(['a', 'e', 'i', 'o', 'u', 'A', 'E', 'I', 'O', 'U']).count();
    let reads_as_words = numbers <= 2 && 3 * in_words >= 2 * run.len() && 4 * vowels >= run.len();
    numbers > 0 && run.contains(|letter: char| letter.is_ascii_alphabetic()) && !reads_as_words
}
