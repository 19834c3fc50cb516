//! The many ways to write the same settings as TOML.

use fastrand::Rng;

/// A dotted key and its value, as TOML. Dots inside quotes belong to the key.
pub type Pair = (String, String);

pub fn spelt(rng: &mut Rng, pairs: &[Pair]) -> String {
    let (mut top, mut tables) = (Vec::new(), Vec::<(&str, Vec<String>)>::new());
    for (key, value) in pairs {
        let equals = rng.choice([" = ", " = ", "=", "\t=  "]).unwrap();
        let value = match value.contains(['\'', '\\', '\n']) || rng.u8(..4) > 0 {
            true => value.clone(),
            false => value.replace('"', "'"),
        };
        match key.split_once('.') {
            None if rng.u8(..8) == 0 => top.push(format!("\"{key}\"{equals}{value}")),
            None => top.push(format!("{key}{equals}{value}")),
            Some((table, rest)) => {
                if tables.iter().all(|(name, _)| *name != table) {
                    tables.push((table, Vec::new()));
                }
                tables
                    .iter_mut()
                    .find(|(name, _)| *name == table)
                    .unwrap()
                    .1
                    .push(format!("{rest}{equals}{value}"));
            }
        }
    }
    let mut sections = Vec::new();
    for (name, lines) in tables {
        match rng.u8(..5) {
            0 => top.extend(lines.iter().map(|line| format!("{name}.{line}"))),
            1 => top.push(format!("{name} = {{ {} }}", lines.join(", "))),
            2 => sections.extend([String::new(), format!("[{name}]")].into_iter().chain(lines)),
            _ => sections.extend(under_own_headers(name, lines)),
        }
    }
    rng.shuffle(&mut top);
    saved(rng, top.into_iter().chain(sections))
}

/// `[agents.scout]`, where the other form has `scout.description` under `[agents]`.
fn under_own_headers(table: &str, lines: Vec<String>) -> Vec<String> {
    let split = |line: String| match line[..line.find('=').unwrap()].rfind('.') {
        Some(dot) => (format!("[{table}.{}]", &line[..dot]), line[dot + 1..].to_owned()),
        None => (format!("[{table}]"), line),
    };
    let mut lines: Vec<_> = lines.into_iter().map(split).collect();
    lines.sort_by(|a, b| a.0.cmp(&b.0));
    let section =
        |same: &[Pair]| [vec![same[0].0.clone()], same.iter().map(|pair| pair.1.clone()).collect()].concat();
    lines.chunk_by(|a, b| a.0 == b.0).flat_map(section).collect()
}

/// With comments, indents, a BOM, CRLF and no last line end, each at times.
fn saved(rng: &mut Rng, lines: impl Iterator<Item = String>) -> String {
    let mut text = String::from(if rng.u8(..6) == 0 { "\u{feff}" } else { "" });
    for (number, line) in lines.enumerate() {
        text += &match rng.u8(..10) {
            0 => format!("# über {number}\n{line}\n"),
            1 => format!("{line} # note {number}\n"),
            2 => format!("  {line}\n"),
            _ => format!("{line}\n"),
        };
    }
    if rng.u8(..6) == 0 {
        text.truncate(text.trim_end().len());
    }
    if rng.u8(..4) == 0 { text.replace('\n', "\r\n") } else { text }
}
