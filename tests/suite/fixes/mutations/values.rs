//! The oracle: whether a fixed file still has each value and comment, under the same owner.

use toml::{Table, Value};

use super::generators::Written;

const COSMETIC: [&str; 4] = ["color", "colour", "icon", "emoji"];
const REQUIRED: [&str; 3] = ["name", "description", "developer_instructions"];

#[derive(Clone, Debug)]
struct Leaf {
    path: Vec<String>,
    /// The letters and digits of its text. Quotes, brackets and backslashes are for a fix to add.
    text: String,
}

impl Leaf {
    /// The user's names above it, and whether it is the subagents' rather than the parent's.
    fn owner(&self) -> (Vec<&String>, bool) {
        let tables = &self.path[..self.path.len() - 1];
        (
            tables.iter().filter(|step| step.starts_with("own")).collect(),
            tables.first().is_some_and(|it| it == "agents"),
        )
    }

    fn key(&self) -> &str {
        self.path.last().unwrap()
    }

    /// A model, an effort, a tier or a switch, which a rule may replace.
    fn is_replaceable(&self) -> bool {
        ["true", "false"].contains(&&*self.text)
            || ["model", "effort", "tier"].iter().any(|end| self.key().ends_with(end))
    }
}

fn letters(text: &str) -> String {
    text.chars().filter(|letter| letter.is_alphanumeric()).collect()
}

fn leaves(table: &Table, above: &[String]) -> Vec<Leaf> {
    let of_entry = |(key, value): (&String, &Value)| {
        let path = [above, std::slice::from_ref(key)].concat();
        match value {
            Value::Table(inner) => leaves(inner, &path),
            Value::String(text) => vec![Leaf { path, text: letters(text) }],
            // A command's first word may become a value of its own.
            Value::Array(words) if key == "command" => words
                .iter()
                .map(|word| Leaf { path: path.clone(), text: letters(&word.to_string()) })
                .collect(),
            _ => vec![Leaf { path, text: letters(&value.to_string()) }],
        }
    };
    table.iter().flat_map(of_entry).collect()
}

pub fn losses(file: &Written, fixed: &str) -> Vec<String> {
    let Ok(after) = fixed.parse::<Table>() else { return vec!["the result is not TOML".to_owned()] };
    // Where the damage leaves valid TOML, Codex reads that, and so does a fix.
    let source = if file.text.parse::<Table>().is_ok() { &file.text } else { &file.meant };
    let (before, mut after) = (leaves(&source.parse().unwrap(), &[]), leaves(&after, &[]));
    let mut take =
        |is_it: &dyn Fn(&Leaf) -> bool| after.iter().position(is_it).map(|at| after.remove(at)).is_some();
    let mut lost = before;
    lost.retain(|old| !take(&|new| new.path == old.path && new.text == old.text));
    lost.retain(|old| !take(&|new| new.owner() == old.owner() && new.text == old.text));
    lost.retain(|old| {
        !take(&|new| new.path == [old.key()] && REQUIRED.contains(&new.key()) && new.text == old.text)
    });
    lost.retain(|old| !take(&|new| new.owner() == old.owner() && new.is_replaceable()));
    lost.retain(|old| !COSMETIC.contains(&old.key()));
    // A comment is still one if it is in the text, and in no value.
    let is_kept = |comment: &&str| {
        fixed.contains(comment) && !fixed.parse::<Table>().unwrap().to_string().contains(comment)
    };
    let comments = source.lines().filter_map(|line| Some(&line[line.find("# c").or(line.find("# see"))?..]));
    let comments = comments.filter(|comment| !is_kept(comment)).map(|comment| format!("{comment} is lost"));
    lost.iter().map(|leaf| format!("{leaf:?} is lost")).chain(comments).collect()
}
