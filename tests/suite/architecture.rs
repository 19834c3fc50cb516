//! The source keeps the order of folders and the invariants that `CONTRIBUTING.md` states.

use std::fs;
use std::path::Path;

struct Module {
    /// From `server/`.
    path: String,
    folder: String,
    /// Without its comments and tests.
    code: String,
}

fn modules() -> Vec<Module> {
    let server = Path::new(env!("CARGO_MANIFEST_DIR")).join("server");
    let files = ignore::Walk::new(&server).map(|entry| entry.unwrap().into_path());
    let sources = files.filter(|file| file.extension() == Some("rs".as_ref()) && !file.ends_with("tests.rs"));
    let module = |file: std::path::PathBuf| {
        let path = file.strip_prefix(&server).unwrap().to_str().unwrap().replace('\\', "/");
        let folder = path.split_once('/').filter(|&(folder, _)| folder != "testing")?.0.to_owned();
        let text = fs::read_to_string(&file).unwrap();
        let lines = text.lines().take_while(|line| !line.ends_with("mod tests {"));
        let code = Vec::from_iter(lines.filter(|line| !line.trim_start().starts_with("//"))).join("\n");
        Some(Module { path, folder, code })
    };
    sources.filter_map(module).collect()
}

#[track_caller]
fn assert_none_has(is_bound: impl Fn(&Module) -> bool, forbidden: &[&str]) {
    let bound: Vec<_> = modules().into_iter().filter(is_bound).collect();
    assert!(!bound.is_empty());
    for Module { path, code, .. } in bound {
        assert_eq!(forbidden.iter().find(|&text| code.contains(text)), None, "in {path}");
    }
}

#[test]
fn each_folder_imports_only_from_those_above_it() {
    let table = include_str!("../../CONTRIBUTING.md").split("\n## Invariants").next().unwrap();
    let rows: Vec<_> =
        table.lines().filter_map(|line| line.strip_prefix("| `")?.split(" | ").next()).collect();
    let rank = |folder: &str| {
        let row = rows.iter().position(|row| row.contains(&format!("{folder}/`")));
        row.unwrap_or_else(|| panic!("CONTRIBUTING.md lacks {folder}/"))
    };
    for Module { path, folder, code } in modules() {
        for rest in code.split("crate::").skip(1) {
            let names = match rest.strip_prefix('{') {
                Some(list) => list.split('}').next().unwrap().split(", ").collect(),
                None => vec![
                    rest.split(|letter: char| !letter.is_ascii_lowercase() && letter != '_').next().unwrap(),
                ],
            };
            for name in names {
                assert!(name == folder || rank(name) < rank(&folder), "{path} imports {name}/");
            }
        }
    }
}

#[test]
fn the_analysis_does_no_io() {
    let pure = ["syntax", "codex", "pricing", "settings", "analysis", "fixes", "rules", "workspace", "ide"];
    let io = ["std::fs", "std::process", "env::var", "canonicalize", ".exists()", ".is_dir()", ".is_file()"];
    assert_none_has(|module| pure.contains(&&*module.folder), &io);
}

#[test]
fn only_front_ends_parse_arguments_print_or_know_lsp() {
    let is_front_end = |module: &Module| ["cli", "lsp", "hook"].contains(&&*module.folder);
    assert_none_has(|module| module.folder != "cli", &["clap::"]);
    assert_none_has(|module| !is_front_end(module), &["print!", "println!", "io::stdout"]);
    assert_none_has(|module| module.folder != "lsp", &["tower_lsp_server"]);
}

#[test]
fn no_rule_imports_another() {
    let is_rule = |module: &Module| module.code.contains("RULE: Rule");
    let paths = modules().into_iter().filter(is_rule).map(|module| module.path);
    let ways_to_name = |path: String| {
        let name = path.trim_end_matches("/mod.rs").trim_end_matches(".rs");
        [name.replace('/', "::"), format!("super::{}", name.rsplit('/').next().unwrap())]
    };
    let forbidden: Vec<_> = paths.flat_map(ways_to_name).collect();
    assert_none_has(is_rule, &Vec::from_iter(forbidden.iter().map(String::as_str)));
}
