//! Random files with a secret of its own in each place.

use fastrand::Rng;
use serde_json::{Value, json};

use super::places::{Class, Place};

/// How the files of one round are written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quality {
    Sound,
    /// With values of the wrong type, and mistyped keys.
    Faulty,
    /// With syntax errors.
    Broken,
}

pub struct Secret {
    pub text: String,
    pub place: Place,
}

pub struct Writer {
    pub random: Rng,
    pub quality: Quality,
    pub secrets: Vec<Secret>,
}

impl Writer {
    /// One line a place. The keys above the first list are dotted, and the rest is inline.
    pub fn toml(&mut self, places: &[Place]) -> String {
        let (mut text, mut written) = (String::new(), Vec::<Vec<String>>::new());
        for place in places {
            let steps = self.steps(place);
            let dotted =
                steps.iter().position(|step| step == "[]" || step.contains('=')).unwrap_or(steps.len());
            // TOML lets no key be written twice.
            if written.iter().any(|keys| keys.starts_with(&steps[..dotted]) || steps.starts_with(keys)) {
                continue;
            }
            written.push(steps[..dotted].to_vec());
            if let Some(pair) = self.what_the_table_needs(&steps) {
                text += &format!("{}.{}.{pair}\n", steps[0], steps[1]);
            }
            let value = toml::Value::try_from(self.nested(place, &steps[dotted..])).unwrap();
            text += &self.damaged(format!("{} = {value}\n", steps[..dotted].join(".")));
        }
        text
    }

    pub fn json(&mut self, places: &[Place]) -> String {
        let mut root = json!({});
        for place in places {
            let steps = self.steps(place);
            merge(&mut root, self.nested(place, &steps));
        }
        let text = if self.random.bool() { format!("{root:#}") } else { root.to_string() };
        self.damaged(text)
    }

    fn word(&mut self, length: usize) -> String {
        (0..length).map(|_| self.random.lowercase()).collect()
    }

    fn steps(&mut self, place: &Place) -> Vec<String> {
        let step = |step: &str| if ["*", "?"].contains(&step) { self.word(6) } else { step.to_owned() };
        let mut steps: Vec<String> = place.0.split('.').map(step).collect();
        if self.quality == Quality::Faulty && self.random.u8(..4) == 0 {
            steps.iter_mut().rfind(|step| *step != "[]").unwrap().push('s');
        }
        steps
    }

    fn what_the_table_needs(&mut self, steps: &[String]) -> Option<&'static str> {
        let [table, _, key, ..] = steps else { return None };
        match (&**table, &**key) {
            (_, "command" | "url" | "name" | "description") => None,
            ("mcp_servers", _) if key.contains("http") || key.contains("bearer") || key.contains("oauth") => {
                Some("url = 'https://host.example'")
            }
            ("mcp_servers", _) => Some("command = 'tool'"),
            ("model_providers", _) => Some("name = 'Ours'"),
            ("agents", _) => Some("description = 'Reads code.'"),
            _ => None,
        }
    }

    fn nested(&mut self, place: &Place, steps: &[String]) -> Value {
        let Some((step, rest)) = steps.split_first() else { return self.value(place) };
        let mut inner = self.nested(place, rest);
        match step.split_once('=') {
            Some((tag, form)) => {
                inner[tag] = json!(form);
                if form == "command" && inner.get(form).is_none() {
                    inner[form] = json!("tool");
                }
                inner
            }
            None if step != "[]" => json!({ step: inner }),
            None if self.quality == Quality::Faulty && self.random.u8(..3) == 0 => inner,
            None => json!([inner]),
        }
    }

    fn value(&mut self, place: &Place) -> Value {
        let forms: &[&str] = match place.class() {
            Class::Shown => &["#", "./#"],
            Class::Command => {
                &["sshpass -p #", "mysql -p#", "KEY=# npx x", "KEY=#", "./a https://host.example/#"]
            }
            Class::Url => &[
                "https://host.example/#",
                "https://bob:#@host.example",
                "http://host.example?k=#",
                "host.example/#",
                "#",
            ],
            Class::Prose => &["#", "Sign in with # first."],
            Class::Hidden => &["#", "#", "Bearer #", "KEY=#", "${HOME}/#", "${KEY:-#}"],
        };
        let text = self.word(12);
        let value = forms[self.random.usize(..forms.len())].replace('#', &text);
        self.secrets.push(Secret { text, place: place.clone() });
        match (self.quality, self.random.u8(..4)) {
            (Quality::Faulty, 0) if place.class() == Class::Command => {
                json!(Vec::from_iter(value.split(' ')))
            }
            (Quality::Faulty, 0) => json!([value]),
            _ => json!(value),
        }
    }

    /// Drops a mark, or puts a stray one beside it.
    fn damaged(&mut self, mut text: String) -> String {
        if self.quality == Quality::Broken && self.random.u8(..3) > 0 {
            let is_mark = |letter| "\"[]{},".contains(letter);
            let marks = Vec::from_iter(text.match_indices(is_mark).chain(text.match_indices(" = ")));
            let (at, mark) = marks[self.random.usize(..marks.len())];
            let instead = match self.random.u8(..6) {
                0 => format!("{mark}\\"),
                1 => format!("{mark}\""),
                2 => format!("{mark} # "),
                _ => " ".to_owned(),
            };
            text.replace_range(at..at + mark.len(), &instead);
        }
        text
    }
}

fn merge(into: &mut Value, more: Value) {
    match (into, more) {
        (Value::Object(into), Value::Object(more)) => {
            more.into_iter().for_each(|(key, value)| merge(into.entry(key).or_insert(Value::Null), value))
        }
        (Value::Array(into), Value::Array(more)) => into.extend(more),
        (into, more) => *into = more,
    }
}
