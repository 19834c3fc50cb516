//! One agent's predicted and observed spawn.

use serde::Serialize;

use crate::codex::tier;
use crate::confirm::one_line;
use crate::text::{code, plain};

pub const UNTESTED: &str = "A probe can't test whether your account may use a model.";

/// What becomes of one agent's spawn, as predicted or as observed.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct SpawnOutcome {
    pub spawns: bool,
    pub model: Option<String>,
    pub effort: Option<String>,
    /// As a request spells it: `priority` for fast, and none for standard.
    pub tier: Option<String>,
    /// Unknown under a permission profile of the user's own, and not predicted where no config names one.
    pub sandbox: Option<String>,
    /// Whether Codex drops a definition of this name. Another may take its place.
    pub dropped: bool,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct ProbeResult {
    pub name: String,
    #[serde(flatten)]
    pub observed: SpawnOutcome,
    /// Why it is dropped or doesn't spawn, in Codex's words.
    pub reason: Option<String>,
    pub as_predicted: bool,
    pub predicted: SpawnOutcome,
    /// Whether Codex started at all.
    #[serde(skip)]
    pub starts: bool,
}

impl SpawnOutcome {
    pub fn is_dropped_or_refused(&self) -> bool {
        self.dropped || !self.spawns
    }

    /// `on gpt-6-sol at low effort`.
    fn runs_on(&self) -> String {
        let tier = Some(tier::name(self.tier.as_deref())).filter(|name| *name != tier::name(None));
        let tier = tier.map(|name| format!(" on the {} tier", plain(name))).unwrap_or_default();
        let effort =
            self.effort.as_ref().map(|effort| format!(" at {} effort", plain(effort))).unwrap_or_default();
        let sandbox =
            self.sandbox.as_ref().map(|mode| format!(" in a {} sandbox", plain(mode))).unwrap_or_default();
        format!("on {}{effort}{tier}{sandbox}", plain(self.model.as_deref().unwrap_or_default()))
    }

    /// `it spawns on gpt-6-sol at low effort`.
    pub fn describe(&self) -> String {
        let runs = self.runs_on();
        match (self.dropped, self.spawns) {
            (false, true) => format!("it spawns {runs}"),
            (false, false) => "it doesn't spawn".to_owned(),
            (true, true) => format!("it is dropped, and another of its name spawns {runs}"),
            (true, false) => "it is dropped".to_owned(),
        }
    }
}

impl ProbeResult {
    /// One plain sentence.
    pub fn summary(&self) -> String {
        let (name, runs) = (code(&self.name), self.observed.runs_on());
        let why = self.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
        let happened = match (self.observed.dropped, self.observed.spawns) {
            _ if !self.starts => return format!("Codex doesn't start{why}."),
            (false, true) => format!("Codex spawned {name} {runs}"),
            (false, false) => format!("Codex refused to spawn {name}{why}"),
            (true, true) => format!("Codex dropped one {name}{why} and spawned another {runs}"),
            (true, false) => format!("Codex dropped {name}{why}"),
        };
        let verdict = match self.as_predicted {
            true => "as predicted".to_owned(),
            false => format!("but the prediction was that {}", self.predicted.describe()),
        };
        let limit = if self.observed.spawns {
            "; whether your account may use that model was not tested"
        } else {
            ""
        };
        format!("{happened}, {verdict}{limit}.")
    }
}

/// Codex's message on one line, without the positions, which are in the scratch copies.
/// Each of `originals` is a scratch path and what to show for it.
pub(super) fn tidied(message: &str, originals: &[(String, String)]) -> String {
    let message = originals.iter().fold(message.to_owned(), |text, (copy, original)| {
        // A path that Codex quotes has its backslashes doubled.
        text.replace(copy, original).replace(&copy.replace('\\', r"\\"), original)
    });
    let without_position = |word: &str| match word.split_once(".toml:") {
        Some((path, _)) => format!("{path}.toml:"),
        None => word.to_owned(),
    };
    let line = one_line(&message).split(' ').map(without_position).collect::<Vec<_>>().join(" ");
    let line =
        line.replace("TOML parse error ", "").replace("key with no value, expected `=`", "not valid TOML");
    let line = line.trim_start_matches("Ignoring malformed agent role definition: ");
    crate::text::printable(&line[..line.floor_char_boundary(400)]).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_names_the_real_file_and_none_of_the_copy() {
        let message =
            "Error loading config.toml:\n/s/p/config.toml:2:9: bad \"/s/left-out\"\n  |\n2 | a = 1\n  |  ^";
        let originals = |pairs: [(&str, &str); 2]| pairs.map(|(copy, real)| (copy.into(), real.into()));
        assert_eq!(
            tidied(message, &originals([("/s/left-out", "…"), ("/s", "")])),
            "Error loading config.toml: /p/config.toml: bad \"…\""
        );
        let on_windows = originals([(r"T:\s\left-out", "…"), (r"T:\s\C", "C:")]);
        assert_eq!(tidied(r#"T:\s\C\p\a: "T:\\s\\left-out""#, &on_windows), r#"C:\p\a: "…""#);
    }

    #[test]
    fn a_surprise_is_told_with_the_prediction() {
        let predicted = SpawnOutcome { spawns: true, model: Some("m".into()), ..SpawnOutcome::default() };
        let outcome = ProbeResult {
            name: "a".into(),
            reason: Some("no".into()),
            predicted,
            starts: true,
            ..ProbeResult::default()
        };
        assert_eq!(
            outcome.summary(),
            "Codex refused to spawn `a` (no), but the prediction was that it spawns on m."
        );
    }
}
