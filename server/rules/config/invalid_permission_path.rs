use crate::analysis::section::entry_in_force;
use crate::analysis::{Context, FileKind};
use crate::codex::permission_paths::{BadPath, PathFault, SPECIAL_PATHS, WORKSPACE_ROOTS};
use crate::codex::variables::{ReferenceMeaning, references};
use crate::fixes::{Fix, keys};
use crate::rules::{MOST_FINDINGS, Report, Rule, Severity};
use crate::syntax::{Entry, dotted};
use crate::text::{code, list, only_near};

pub const RULE: Rule = Rule {
    name: "invalid-permission-path",
    severity: "error or warning, by what Codex does",
    worst: Severity::Error,
    explanation: "Codex refuses or ignores a path in the `filesystem` table of the permission profile in force.

A path is absolute, starts with `~/`, or is one of `:root`, `:minimal`, `:workspace_roots`, `:tmpdir` and \
`:slash_tmp`. One in the project goes under `:workspace_roots`, with no `./` or `..`. Only `deny` takes a glob: \
`read` and `write` take a path, or a folder and `/**`. An ignored `deny` leaves its files readable.

The fixes move or respell the path. None removes a rule.

> filesystem path `…` must be absolute
> must be a descendant path
> is not recognized by this version of Codex",
    bad: r#"# .codex/config.toml
default_permissions = "ours"

[permissions.ours]
extends = ":workspace"

[permissions.ours.filesystem]
"secrets" = "deny""#,
    good: r#"# .codex/config.toml
default_permissions = "ours"

[permissions.ours]
extends = ":workspace"

[permissions.ours.filesystem.":workspace_roots"]
"secrets" = "deny""#,
    files: &[FileKind::Config, FileKind::Requirements],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    // Each path costs a search, so only as many are taken as a file shows. Warnings must not crowd out an error.
    let first_of_kind = |is_error: bool| {
        let all = cx.setup.bad_permission_paths.iter();
        all.filter(move |bad| bad.fault.stops_codex() == is_error).take(MOST_FINDINGS + 1)
    };
    for BadPath { keys, fault } in first_of_kind(true).chain(first_of_kind(false)) {
        let path: Vec<&str> = keys.iter().map(|key| key.as_str()).collect();
        let Some(entry) = entry_in_force(cx, &path) else {
            continue;
        };
        let reason = match fault {
            PathFault::Relative => "a path here is absolute, or starts with `~/` or `:`",
            PathFault::ForeignPath => "a Windows path is not absolute on this system",
            PathFault::GrantingGlob => "only `deny` takes a glob, and this must be a path or end in `/**`",
            PathFault::RootGlob => "on Linux, a glob must start with a folder below `/`",
            PathFault::NotBelow => {
                "a subpath leads down from its table's path, with no `.`, `..` or leading `/`"
            }
            PathFault::NoSubpaths => "of the special paths, only `:workspace_roots` takes subpaths",
            PathFault::UnknownSpecial => "there is no such special path",
            PathFault::Literal => "it expands no variable, and no glob that has subpaths",
        };
        let specials = || format!("the special paths are {}", list(SPECIAL_PATHS.map(code), "and"));
        match fault.stops_codex() {
            true => report.refusal(entry.key_span, reason),
            false => {
                report.add(Severity::Warning, entry.key_span, format!("Codex ignores this rule: {reason}"))
            }
        }
        .notes((*fault == PathFault::UnknownSpecial).then(specials))
        .fixes(|| repair(cx, &path, entry, *fault));
    }
}

fn repair(cx: &Context, path: &[&str], entry: &Entry, fault: PathFault) -> Option<Fix> {
    let key = entry.key.as_str();
    let rename = |name: &str| Some(keys::rename(cx, path, entry, name));
    let move_to = |keys: &[&str]| move_rule(cx, entry, &[&path[..3], keys].concat());
    let after_home = references(key)
        .next()
        .filter(|first| first.range.start == 0 && first.meaning == ReferenceMeaning::Variable("HOME"))
        .map(|home| format!("~{}", &key[home.range.end..]));
    let (first, rest) = key.split_once('/').unwrap_or((key, ""));
    let is_subpath = path.len() > 4;
    match fault {
        PathFault::Relative | PathFault::Literal if let Some(name) = after_home => {
            if is_subpath {
                move_to(&[&name])
            } else {
                rename(&name)
            }
        }
        PathFault::Relative | PathFault::UnknownSpecial if key.starts_with(':') => {
            match only_near(first, SPECIAL_PATHS)? {
                meant if rest.is_empty() => rename(meant),
                WORKSPACE_ROOTS => move_to(&[WORKSPACE_ROOTS, rest]),
                _ => None,
            }
        }
        PathFault::Relative if !key.starts_with(['~', '$']) => {
            move_to(&[WORKSPACE_ROOTS, key.trim_start_matches("./")])
        }
        PathFault::RootGlob => move_to(&[WORKSPACE_ROOTS, rest]),
        PathFault::NotBelow if key.starts_with('/') => move_to(&[key]),
        PathFault::NotBelow => {
            rename(Some(key.strip_prefix("./")?).filter(|rest| !rest.is_empty()).unwrap_or("."))
        }
        _ => None,
    }
}

fn move_rule(cx: &Context, entry: &Entry, to: &[&str]) -> Option<Fix> {
    let title = format!("Write it as {}", code(&dotted(&to[3..])));
    Some(Fix::new(title, cx.file(), cx.document().relocate(entry, to)?))
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_path_is_respelt_or_moved() {
        crate::testing::check(
            r#"
            # .codex/config.toml
            default_permissions = "a"
            permissions.a.extends = "b"
            permissions.a.filesystem."/data/*" = "deny"
            [permissions.b.filesystem]
            "/data/*" = "read"
            "$HOME/.ssh" = "deny"
            ^^^^^^^^^^^^ error[invalid-permission-path] a path here is absolute
            #  fix: Rename to `~/.ssh`
            ":workspace_root/.env" = "deny"
            ^^^^^^^^^^^^^^^^^^^^^^ warning[invalid-permission-path] there is no such special path
            #  fix: Write it as `":workspace_roots".".env"`
            [permissions.b.filesystem.":workspace_roots"]
            "docs/**" = "write"
            "./out" = "write"
            ^^^^^^^ error[invalid-permission-path] a subpath leads down
            #  fix: Rename to `out`
            "src/*.md" = "write"
            ^^^^^^^^^^ error[invalid-permission-path] only `deny` takes a glob
            "#,
        );
    }

    #[test]
    fn an_error_is_found_behind_any_number_of_ignored_paths() {
        let ignored: String = (0..150).map(|number| format!("':no{number}' = 'deny'\n")).collect();
        let fixture = crate::testing::Fixture::new(&format!(
            "# .codex/config.toml\ndefault_permissions = 'a'\n[permissions.a.filesystem]\n{ignored}secrets = 'deny'"
        ));
        let labels = Vec::from_iter(fixture.findings().iter().map(crate::testing::label));
        assert!(labels.contains(&"error[invalid-permission-path]".to_owned()), "{labels:?}");
    }
}
