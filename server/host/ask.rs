//! Asks a Codex newer than the key table about keys, in a scratch home.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use super::app_server::expected_names;
use super::scratch::Scratch;
use crate::codex::keys::{Answer, Learned, Question, Topic};
use crate::syntax::quoted;

const TIME_LIMIT: Duration = Duration::from_secs(60);

/// A question takes several agent files. Past this many questions, keys are assumed to be valid.
const MOST_QUESTIONS: usize = 2000;

/// A name or word that no Codex has.
const DUMMY: &str = "no-such-thing";

/// With at least one of these values, Codex treats a key that it knows differently from `DUMMY`.
const VALUES: [&str; 6] = ["true", "1", "'z'", "[]", "{}", "[[0.5]]"];

/// Adds Codex's answers and its list of features to `learned`, which an error leaves unchanged.
pub fn learn(codex: &Path, questions: &[Question], learned: &mut Learned) -> anyhow::Result<()> {
    let scratch = Scratch::new(codex, TIME_LIMIT)?;
    let features = scratch.features()?;
    let open: BTreeSet<&Question> =
        questions.iter().filter(|question| learned.answer(question).is_none()).collect();
    let probes: Vec<Vec<String>> =
        open.iter().take(MOST_QUESTIONS).map(|question| probes(question)).collect();
    let texts: Vec<&String> = probes.iter().flatten().collect::<BTreeSet<_>>().into_iter().collect();
    let refusals = if texts.is_empty() { Vec::new() } else { scratch.refusals(&texts)? };
    let refusal = |text: &String| refusals[texts.binary_search(&text).ok()?].as_deref();

    learned.features = features;
    for (index, question) in open.into_iter().enumerate() {
        let said = probes.get(index).map(|probes| probes.iter().map(refusal).collect::<Vec<_>>());
        learned.add(question, said.map_or(Answer::Allowed, |said| answer(question, &said)));
    }
    Ok(())
}

/// The texts of the agent files that answer a question. They hold the user's key, but never its value.
fn probes(question: &Question) -> Vec<String> {
    let with_value = |value: &str| document(&question.path, value.to_owned());
    match &question.topic {
        Topic::Words => vec![with_value(&quoted(DUMMY))],
        Topic::Table => vec![with_value("{}")],
        Topic::Key(name) => {
            let pair = |value| [name, DUMMY].map(|name| with_value(&format!("{{{}={value}}}", quoted(name))));
            VALUES.into_iter().flat_map(pair).chain([with_value("{}")]).collect()
        }
    }
}

fn answer(question: &Question, refusals: &[Option<&str>]) -> Answer {
    match (&question.topic, refusals) {
        (Topic::Words, [Some(refusal)]) => expected_names(refusal).map_or(Answer::Allowed, Answer::Words),
        (Topic::Table, [Some(refusal)]) if refusal.ends_with("expected a boolean") => Answer::Refused,
        (Topic::Key(name), [pairs @ .., without]) => {
            let unknown = format!("unknown field `{name}`");
            let is_alike = |[own, dummy]: &[Option<&str>; 2]| {
                own == dummy || own.is_some_and(|own| own.starts_with(&unknown))
            };
            // A table that is refused even when empty, with no reason given, says nothing of its keys.
            let is_inconclusive = without.is_some_and(|refusal| refusal.starts_with("data did not match"));
            if is_inconclusive || !pairs.as_chunks().0.iter().all(is_alike) {
                Answer::Allowed
            } else if pairs.last() == Some(without) {
                Answer::Ignored
            } else {
                Answer::Refused
            }
        }
        _ => Answer::Allowed,
    }
}

/// A TOML document with `value` at a path of the key table.
fn document(path: &str, value: String) -> String {
    let steps = path.rsplit('.').filter(|step| !step.is_empty());
    let table = steps.fold(value, |value, step| match (step, step.split_once('=')) {
        ("[]", _) => format!("[{value}]"),
        ("*", _) => format!("{{z={value}}}"),
        (_, Some((tag, word))) => format!("{{{tag}='{word}',{}", &value[1..]),
        (name, None) => format!("{{{name}={value}}}"),
    });
    table[1..table.len() - 1].to_owned()
}
