use globset::{GlobBuilder, GlobSet};

use super::MOST_WITH_SHARED_FIX;
use crate::analysis::section::Section;
use crate::analysis::{Context, FileKind};
use crate::codex::config::displaced_filters;
use crate::codex::disk::Place;
use crate::fixes::Fix;
use crate::rules::{Report, Rule, Severity};
use crate::syntax::{Item, Table, quoted};
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "filtered-variable",
    severity: "warning",
    worst: Severity::Warning,
    explanation: "`shell_environment_policy` keeps back a variable that it sets, or lets through one that it excludes.

Codex applies `include_only`, or the `include` patterns of `filters`, after `set`. So they must match the \
variables that are set there too. A layer with `filters` drops the `exclude` and `include_only` of the layers below it, \
and the other way round.

The fix adds the variable to the patterns.",
    bad: r#"# .codex/config.toml
[shell_environment_policy]
include_only = ["PATH", "HOME"]
set = { CI = "1" }"#,
    good: r#"# .codex/config.toml
[shell_environment_policy]
include_only = ["PATH", "HOME", "CI"]
set = { CI = "1" }"#,
    files: &[FileKind::Config],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    let Some(policy) = Section::root(cx).section("shell_environment_policy") else { return };
    check_displaced(cx, report);
    let Some((key, kept)) = included(cx, policy.merged) else { return };
    let mut dropped = policy.strings_under("set");
    dropped.retain(|(entry, _)| !kept.is_match(entry.key.as_str()));
    let names: Vec<&str> = dropped.iter().map(|(entry, _)| entry.key.as_str()).collect();
    for (index, (entry, _)) in dropped.iter().enumerate() {
        let message = format!("commands don't get {}: `{key}` is applied after `set`", code(&entry.key));
        report
            .add(Severity::Warning, entry.key_span, message)
            .related(cx.setup.config.place(&policy.path_to(key)), "only these are kept")
            .fixes(|| {
                let edit = match key {
                    "filters" => cx.document().insert(&[policy.name(), key, &entry.key], &quoted("include")),
                    _ if index >= MOST_WITH_SHARED_FIX => None,
                    _ => cx.document().append_strings(&policy.get(key)?.item, &names),
                };
                Some(Fix::new(format!("Add it to `{key}`"), cx.file(), [edit?]))
            });
    }
}

fn check_displaced(cx: &Context, report: &mut Report) {
    let config = &cx.setup.config;
    for (own, path) in displaced_filters(cx.root()).filter(|(_, path)| config.merged.find(path).is_none()) {
        let mut lower = config.parts.iter().rev().filter(|part| Some(part.layer) < cx.subject.layer());
        let Some(place) =
            lower.find_map(|part| Some(Place::new(&part.file, part.kept.find(&path)?.key_span)))
        else {
            continue;
        };
        let (key, at) = (code(&own.key), cx.setup.show_place(&place));
        let message =
            format!("commands get the variables that `{}` at {at} keeps back: {key} replaces it", path[1]);
        report
            .add(Severity::Warning, own.key_span, message)
            .note("repeat its patterns here, or use one form in both files")
            .related(place, "this no longer counts");
    }
}

/// The key that lists the only variables to keep, and its patterns.
fn included(cx: &Context, policy: &Table) -> Option<(&'static str, GlobSet)> {
    let has_filters = cx.keys().get(cx.scope(), &["shell_environment_policy", "filters"]).is_some();
    let (key, patterns): (_, Vec<&str>) = match policy.table(&["filters"]).filter(|_| has_filters) {
        Some(filters) => {
            let includes = filters.entries.iter().filter(|entry| entry.item.as_str() == Some("include"));
            ("filters", includes.map(|entry| entry.key.as_str()).collect())
        }
        None => (
            "include_only",
            policy.get("include_only")?.item.as_array()?.iter().filter_map(Item::as_str).collect(),
        ),
    };
    let globs = patterns.iter().map(|pattern| GlobBuilder::new(pattern).case_insensitive(true).build());
    let globs = globs.collect::<Result<Vec<_>, _>>().ok().filter(|globs| !globs.is_empty())?;
    Some((key, GlobSet::new(globs).ok()?))
}

#[cfg(test)]
mod tests {
    #[test]
    fn patterns_match_in_any_case() {
        crate::testing::check(
            r#"
            # .codex/config.toml
            [shell_environment_policy]
            filters = { "build_*" = "include", A = "exclude" }
            set = { BUILD_KIND = "dev", CI = "1" }
                                        ^^ warning[filtered-variable] commands don't get `CI`: `filters`
            #  fix: Add it to `filters`
            "#,
        );
    }
}
