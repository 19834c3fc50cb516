//! Documents that give one key one value, right or wrong, with all else as Codex wants it.

use codex_agents_lsp::internals::codex::keys::{Key, Keys, Scope, Shape};
use toml::{Table, Value};

const VALUES: &str = r#"values = [
    true, 0, 1, -1, 300, 70000, 5000000000, 0.5, -0.5, "", "z", 1979-05-27,
    [], ["z"], ["z", "z"], [1], [true], [{}], [[]], {}, { z = 1 }, { z = "z" }, { z = true }, { z = {} },
]"#;

/// Every key at every depth, with every one of `VALUES` and of its words.
pub fn all(keys: &Keys) -> Vec<Table> {
    with_paths(keys).into_iter().map(|(_, document)| document).collect()
}

/// The same, each with the path of its key.
pub fn with_paths(keys: &Keys) -> Vec<(Vec<String>, Table)> {
    let values = VALUES.parse::<Table>().unwrap()["values"].as_array().unwrap().clone();
    entries(keys, &[], &values).into_iter().map(|(path, entry)| (path, Table::from_iter([entry]))).collect()
}

fn entries(keys: &Keys, path: &[&str], values: &[Value]) -> Vec<(Vec<String>, (String, Value))> {
    let mut names: Vec<&str> = keys.children(Scope::Config, path).into_iter().map(Key::name).collect();
    // These are in every agent file already, or are features by the hundred that are all alike.
    names.retain(|name| {
        !(path.is_empty() && *name == "developer_instructions")
            && (path != ["profiles", "z"] || *name != "features")
    });
    names.push("z");
    let mut all = Vec::new();
    for name in names {
        let path = [path, &[name]].concat();
        let mut own = values.to_vec();
        if let Some(key) = keys.get(Scope::Config, &path).filter(|key| key.expects() != "any value") {
            own.extend(key.words().into_iter().flat_map(|word| [word.into(), vec![word].into()]));
            if key.takes(Shape::Table) || key.takes(Shape::TableList) {
                for (inner, entry) in entries(keys, &path, values) {
                    let mut table = needed(keys, &path);
                    table.extend([entry]);
                    let value = if key.takes(Shape::Table) { table.into() } else { vec![table].into() };
                    all.push((inner, (name.to_owned(), value)));
                }
            }
        }
        let path = Vec::from_iter(path.into_iter().map(str::to_owned));
        all.extend(own.into_iter().map(|value| (path.clone(), (name.to_owned(), value))));
    }
    all
}

/// What the table at a path can't do without.
fn needed(keys: &Keys, path: &[&str]) -> Table {
    let is_needed = |key: &&Key| {
        key.is_required()
            || matches!(
                (path, key.name()),
                (["mcp_servers", _], "command") | (["model_providers", _], "name")
            )
    };
    let sample = |key: &Key| match key.words().first() {
        _ if key.takes(Shape::Text) => "z".into(),
        _ if key.takes(Shape::List) => Value::from(vec!["z"]),
        _ if key.takes(Shape::TableList) => Value::Array(Vec::new()),
        _ if key.takes(Shape::Table) => needed(keys, &[path, &[key.name()]].concat()).into(),
        Some(word) => (*word).into(),
        None => true.into(),
    };
    let children = keys.children(Scope::Config, path).into_iter();
    children.filter(is_needed).map(|key| (key.name().to_owned(), sample(key))).collect()
}
