//! Real Codex takes what the fixes write.

#[cfg(target_os = "linux")]
mod configs;
#[cfg(target_os = "linux")]
mod intent;
#[cfg(target_os = "linux")]
mod translations;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use codex_agents_lsp::internals::apply::Trials;
use codex_agents_lsp::internals::codex::Release;
use codex_agents_lsp::internals::fixes::{Fix, default_model};
use codex_agents_lsp::internals::probe::Spawn;
use codex_agents_lsp::internals::rules::{Finding, Severity};
use codex_agents_lsp::internals::workspace::Workspace;

use crate::conformance::case::{Case, Site};
use crate::conformance::{assert_none, fixable, in_parallel};
use crate::installed::RELEASES;
use crate::live::{Codex, agent_names};

/// The errors that Codex itself would raise, so none of a team's policy.
fn errors(workspace: &Workspace) -> Vec<Finding> {
    findings_to_fix(workspace)
        .into_iter()
        .filter(|finding| finding.severity == Severity::Error && finding.rule.name != "policy")
        .collect()
}

/// A rule, and a fix's title less its names and remarks.
fn kind(finding: &Finding, fix: &Fix) -> String {
    let words = fix.title.split(" (").next().unwrap().split('`').step_by(2).flat_map(str::split_whitespace);
    let words: Vec<_> = words.filter(|word| word.chars().all(char::is_alphabetic)).collect();
    format!("{}: {}", finding.rule.name, words.join(" "))
}

/// The fixes of errors, as an editor offers them.
fn offered(workspace: &mut Workspace) -> Vec<(String, Fix)> {
    let mut all = Vec::new();
    for finding in errors(workspace) {
        let vetted =
            finding.fixes.iter().filter_map(|fix| Trials::new(workspace).grade_one(fix, Some(&finding)).ok());
        all.extend(vetted.map(|fix| (kind(&finding, &fix), fix)));
    }
    all
}

/// Each kind of fix on offer, and whether it alone stands between Codex and a start with no error.
fn kinds(case: &Case, release: &Release) -> Vec<(String, bool)> {
    let site = case.lay_out(release);
    let is_enough = |fix: &Fix| {
        let mut workspace = site.workspace_as(release);
        // Codex never sees the errors of a project that it doesn't trust.
        let is_trusted = workspace.views().all(|view| view.setup().skipped.is_empty());
        workspace
            .overlay(Vec::from_iter(fix.changes.iter().map(|it| (it.file.clone(), it.result().unwrap()))));
        is_trusted && errors(&workspace).is_empty()
    };
    offered(&mut site.workspace_as(release)).into_iter().map(|(kind, fix)| (kind, is_enough(&fix))).collect()
}

/// Applies the first fix that an editor offers for the first error or warning of a rule that has one.
pub fn apply_first_fix(site: &Site, release: &Release) -> bool {
    let mut workspace = site.workspace_as(release);
    let mut findings = findings_to_fix(&workspace);
    Trials::new(&mut workspace).grade(&mut findings);
    findings.iter().find_map(|finding| finding.fixes.first()).inspect(|fix| write(fix)).is_some()
}

fn write(fix: &Fix) {
    for change in &fix.changes {
        fs::create_dir_all(change.file.folder()).unwrap();
        fs::write(&change.file.path, change.result().unwrap()).unwrap();
    }
}

fn is_refused(codex: &Codex, case: &Case, site: &Site) -> bool {
    let names = agent_names(&site.workspace_as(&codex.release));
    let spawns: Vec<_> = names.iter().map(|name| Spawn::agent(name)).collect();
    codex.observe_each("fixed", case, site, &spawns).iter().any(|seen| seen.is_refusal())
}

#[test]
fn every_kind_of_fix_turns_a_refusal_into_none() {
    let mut set_ups = fixable::all(200);
    set_ups.retain(|(_, case, _)| !case.hidden_fault && case.catalog.is_empty() && !case.has_system_files());
    let (mut all_kinds, mut examples) = (BTreeSet::new(), BTreeMap::new());
    for (set_up, kinds) in
        set_ups.iter().zip(in_parallel(&set_ups, |(_, case, release)| kinds(case, release)))
    {
        for (kind, is_enough) in kinds {
            all_kinds.insert(kind.clone());
            if is_enough {
                examples.entry(kind).or_insert(set_up);
            }
        }
    }
    assert!(examples.len() >= 30);
    let unproven = all_kinds.iter().filter(|kind| !examples.contains_key(*kind));
    let unproven: Vec<_> = unproven.map(|kind| format!("no set-up needs only `{kind}`")).collect();
    let faults = in_parallel(&Vec::from_iter(examples), |(wanted, (name, case, release))| {
        let codex = Codex::installed(&release.to_string());
        let site = codex.lay_out(case);
        let was_refused = is_refused(&codex, case, &site);
        let fixes = offered(&mut site.workspace_as(release));
        write(&fixes.iter().find(|(kind, _)| kind == wanted).unwrap().1);
        let seen = (was_refused, is_refused(&codex, case, &site));
        (seen != (true, false))
            .then(|| format!("`{wanted}` in {name} on {release}: refused before, after: {seen:?}"))
    });
    assert_none([unproven, faults.into_iter().flatten().collect()]);
}

#[test]
fn a_default_added_to_any_form_of_config_is_what_codex_spawns() {
    let forms = [
        None,
        Some("# Nothing yet"),
        Some("[agents] # ours\nmax_threads = 4\n\n[features]\nmemories = false\n"),
        Some("agents.max_threads = 4\n"),
        Some("agents = { max_threads = 4 }\n"),
        Some("[agents.ranger]\ndescription = 'Roams.'\n"),
        Some("\u{feff}model_verbosity = 'low'\r\n[features]\r\nmemories = false"),
    ];
    let runs: Vec<_> = RELEASES.iter().flat_map(|release| forms.map(|form| (release, form))).collect();
    assert_none(in_parallel(&runs, |(release, form)| {
        let (codex, mut case) = (Codex::installed(release), Case::default());
        let agent = "name = 'scout'\ndescription = 'd'\ndeveloper_instructions = 'i'";
        case.spawn = Spawn::agent("scout").0;
        case.files.insert("project/.codex/agents/scout.toml".into(), agent.into());
        case.files.extend(form.map(|text| ("project/.codex/config.toml".into(), text.into())));
        let site = codex.lay_out(&case);
        let workspace = site.workspace_as(&codex.release);
        let fix =
            default_model::add(&workspace.contexts(&site.cwd.join(".codex/agents/scout.toml"))[0]).remove(0);
        write(&fix);
        let seen = codex.observe("added", &case, &site);
        let model = seen.child.as_ref().map_or("none", |child| &child.model);
        let is_right =
            model.ends_with("terra") && fix.title.contains(&format!("\"{model}\"")) && !seen.is_refusal();
        (!is_right).then(|| format!("{form:?} on {release}, `{}`: {seen:?}", fix.title))
    }));
}

/// Every finding, with the fixes of the errors and warnings.
fn findings_to_fix(workspace: &Workspace) -> Vec<Finding> {
    let wanted = |finding: &Finding| finding.severity <= Severity::Warning;
    let mut findings = Vec::new();
    for file in workspace.files() {
        let mut found = workspace.findings_with(&file.real, &wanted);
        codex_agents_lsp::internals::rules::finish(&mut found);
        findings.extend(found);
    }
    findings
}
