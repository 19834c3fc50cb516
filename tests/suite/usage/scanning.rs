//! A Codex home of rollouts, and the cache.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use codex_agents_lsp::internals::codex::Os;
use codex_agents_lsp::internals::host::Environment;
use codex_agents_lsp::internals::pricing::{Prices, day_of};
use codex_agents_lsp::internals::usage::History;
use codex_agents_lsp::internals::usage::{self, Query, Scan, ScanOptions, Sum, ThreadKind};
use serde_json::json;
use tempfile::TempDir;

use super::rollout::{Rollout, id};

fn scan(root: &TempDir, project: Option<&str>) -> Scan {
    let scope = ScanOptions { project: project.map(Path::new), ..ScanOptions::default() };
    usage::scan(&Environment::under(root.path()), scope, &|_| {})
}

/// The input tokens, and how many rollouts had to be read.
fn tokens_and_reads(root: &TempDir, project: Option<&str>) -> (u64, usize) {
    let scan = scan(root, project);
    let sum = Sum::of(scan.threads.iter().flat_map(|thread| &thread.spends), &Prices::default());
    (sum.input_tokens, scan.rollouts_read)
}

fn session(number: u32, cwd: &str, input: u64) -> Rollout {
    Rollout::root(number, Path::new(cwd)).turn("gpt-5.6-sol").request(input, 0)
}

fn cache_files(root: &TempDir) -> Vec<PathBuf> {
    let found = ignore::WalkBuilder::new(root.path().join("cache")).standard_filters(false).build().flatten();
    found.map(ignore::DirEntry::into_path).filter(|path| path.is_file()).collect()
}

#[test]
fn a_session_in_another_spelling_of_the_folder_counts_where_the_system_takes_it() {
    let root = TempDir::new().unwrap();
    for (number, cwd) in (1..).zip(["/Work/App", "/work/app/src", r"\\?\/WORK\App", "/work/apple"]) {
        session(number, cwd, 1).save(root.path());
    }
    let sessions = |os| {
        let scope = ScanOptions { project: Some(Path::new("/Work/App")), os, ..ScanOptions::default() };
        usage::scan(&Environment::under(root.path()), scope, &|_| {}).threads.len()
    };
    assert_eq!([Os::Windows, Os::MacOs, Os::Linux].map(sessions), [3, 2, 1]);
}

#[test]
fn only_what_changed_is_read_again() {
    let root = TempDir::new().unwrap();
    let growing = session(1, "/p", 1).says(&"x".repeat(300));
    let path = growing.save(root.path());
    let other = session(2, "/p", 10).save(root.path());
    assert_eq!([tokens_and_reads(&root, None), tokens_and_reads(&root, None)], [(11, 2), (11, 0)]);

    // A change far behind the bookmark goes unseen, which shows that only the new end is read.
    let grown = growing.request(100, 0);
    fs::write(&path, grown.text().replace(r#""input_tokens":1,"#, r#""input_tokens":2,"#)).unwrap();
    assert_eq!(tokens_and_reads(&root, None), (111, 1));
    fs::remove_file(other).unwrap();
    assert_eq!(tokens_and_reads(&root, None), (101, 0));

    session(1, "/p", 5).says(&"y".repeat(2000)).save(root.path());
    assert_eq!(tokens_and_reads(&root, None), (5, 1), "a rewritten rollout is read from its start");
}

#[test]
fn a_rollout_read_while_it_is_written_ends_up_the_same() {
    let root = TempDir::new().unwrap();
    let rollout =
        session(1, "/p", 1).usage_record(10, 0).request(10, 0).spawn("a", "go", "unknown agent_type 'a'");
    let (path, text) = (rollout.save(root.path()), rollout.text());
    for end in (1..=text.len()).filter(|&end| end % 97 == 0 || text[..end].ends_with('\n')) {
        fs::write(&path, &text[..end]).unwrap();
        scan(&root, None);
    }
    let whole = usage::RecordedThread { requests: Vec::new(), ..usage::read_rollout(text.as_bytes()) };
    assert_eq!(scan(&root, None).threads, [whole]);
}

#[test]
fn a_project_is_its_folder_and_those_below() {
    let root = TempDir::new().unwrap();
    for (number, cwd) in [(1, "/work/é [p]"), (10, "/work/é [p]/sub"), (100, "/work/é [p]2")] {
        session(number, cwd, number.into()).save(root.path());
    }
    assert_eq!(
        [tokens_and_reads(&root, Some("/work/é [p]")), tokens_and_reads(&root, Some("/work/é [p]"))],
        [(11, 3), (11, 0)]
    );
    assert_eq!(
        tokens_and_reads(&root, None),
        (111, 1),
        "the other project's rollout was read only to its folder"
    );
}

#[test]
fn copies_count_once_and_a_rewound_thread_is_one_run() {
    let root = TempDir::new().unwrap();
    let path = session(1, "/p", 1).save(root.path());
    let archive = root.path().join("home/.codex/archived_sessions");
    fs::create_dir(&archive).unwrap();
    fs::copy(&path, archive.join(path.file_name().unwrap())).unwrap();
    fs::write(path.with_extension("jsonl.zst"), zstd::encode_all(&fs::read(&path).unwrap()[..], 3).unwrap())
        .unwrap();
    let rewound = format!("rollout-2026-12-20T11-00-00-{}_{}.jsonl", id(1), id(2));
    fs::write(path.with_file_name(rewound), session(1, "/p", 10).text()).unwrap();
    assert_eq!((tokens_and_reads(&root, None), scan(&root, None).threads.len()), ((11, 2), 1));
}

#[test]
fn damaged_files_cost_only_themselves() {
    let root = TempDir::new().unwrap();
    let good = session(1, "/p", 1).save(root.path());
    fs::write(good.with_file_name("rollout-empty.jsonl"), "").unwrap();
    fs::write(good.with_file_name("rollout-bad.jsonl.zst"), "not zstd").unwrap();
    fs::create_dir(good.with_file_name("rollout-folder.jsonl")).unwrap();
    // A fork that has lost its first line must not pass for the parent that it replays.
    let mut fork = session(3, "/p", 10);
    fork.lines.splice(..1, ["lost".to_owned()].into_iter().chain(session(1, "/p", 1).lines));
    fork.save(root.path());

    let scan = scan(&root, None);
    let threads: Vec<_> =
        scan.threads.iter().map(|thread| (&thread.kind, thread.spends[0].tokens.input)).collect();
    assert_eq!(threads, [(&ThreadKind::Root, 1), (&ThreadKind::Unknown, 10)]);
    assert_eq!((scan.skipped_lines, scan.unreadable), (2, 1));
}

#[test]
fn the_cache_holds_no_conversation_and_is_rebuilt_when_damaged() {
    let root = TempDir::new().unwrap();
    session(1, "/p", 1).says("SECRET").spawn("scout", "SECRET", "a hook said SECRET").save(root.path());
    assert!(!format!("{:?}", scan(&root, None)).contains("SECRET"));
    let [file] = &cache_files(&root)[..] else { panic!("one rollout fills one shard") };
    let shard = fs::read(file).unwrap();
    assert!(!String::from_utf8_lossy(&shard).contains("SECRET"));
    fs::write(file, &shard[..shard.len() / 2]).unwrap();
    assert_eq!([tokens_and_reads(&root, None), tokens_and_reads(&root, None)], [(1, 1), (1, 0)]);
}

#[test]
fn the_editor_gets_each_agents_last_runs() {
    let root = TempDir::new().unwrap();
    let project = Path::new("/p");
    let recent = || {
        let query = Query { project: Some(project.into()), prices: Prices::built_in().into() };
        usage::recent(&Environment::under(root.path()), vec![((), query)], true).remove(0).1
    };
    assert_eq!((recent(), cache_files(&root)), (History::default(), vec![]));

    for number in 1..=7 {
        let model = if number == 7 { "no-price" } else { "gpt-5.6-sol" };
        Rollout::child(number, project, 0, "scout")
            .turn(model)
            .request(u64::from(number) * 20_000, 0)
            .save(root.path());
    }
    let fork = json!({"parent_thread_id": id(0), "forked_from_id": id(0)});
    Rollout::with_meta(8, project, fork).turn("gpt-5.6-sol").request(1, 0).save(root.path());
    let history = recent();
    let scout = history.of("scout").unwrap();
    assert_eq!(
        (scout.runs, scout.median_cost_by_model.values().next().copied(), scout.last[0].model.as_str()),
        (7, Some(0.35), "no-price")
    );
    let costs: Vec<_> = scout.last.iter().map(|run| run.cost).collect();
    assert_eq!(costs, [None, Some(0.6), Some(0.5), Some(0.4), Some(0.3)]);
    assert_eq!(history.of("default"), None, "a fork doesn't take the default agent's model");
}

#[test]
fn the_editor_gets_each_agents_cost_on_the_last_thirty_days() {
    let root = TempDir::new().unwrap();
    let today = day_of(jiff::Timestamp::now());
    for (number, days_ago) in [(1, 3), (2, 3), (3, 20), (4, 40)] {
        let day = today.checked_sub(jiff::Span::new().days(days_ago)).unwrap();
        let rollout = Rollout::child(number, Path::new("/p"), 0, "scout").on(day);
        rollout.turn("gpt-6.1-terra").request(250_000, 0).save(root.path());
    }
    let query = Query { project: None, prices: Prices::built_in().into() };
    let history = usage::recent(&Environment::under(root.path()), vec![((), query)], true).remove(0).1;
    let costs = &history.of("scout").unwrap().daily_costs;
    assert_eq!((costs.len(), costs[26], costs[9], costs.iter().sum()), (30, 0.5, 0.25, 0.75));
}

#[test]
fn only_a_plans_limit_needs_other_projects_rollouts() {
    let left_to_read = |with_limits| {
        let root = TempDir::new().unwrap();
        session(1, "/p", 1).save(root.path());
        session(2, "/q", 1).save(root.path());
        let query = Query { project: Some("/p".into()), prices: Prices::built_in().into() };
        usage::recent(&Environment::under(root.path()), vec![((), query)], with_limits);
        tokens_and_reads(&root, Some("/q")).1
    };
    assert_eq!([left_to_read(false), left_to_read(true)], [1, 0]);
}

#[test]
fn folders_that_share_a_scan_keep_their_own_project_and_prices() {
    let root = TempDir::new().unwrap();
    for (number, project) in [(1, "/p"), (2, "/q")] {
        let rollout = Rollout::child(number, Path::new(project), 0, "scout");
        rollout.turn("in-house").request(u64::from(number) * 20_000, 0).save(root.path());
    }
    let listed = Arc::new(Prices::built_in());
    let as_sol = ("in-house".to_owned(), listed.current("gpt-5.6-sol").unwrap().clone());
    let own = Arc::new(listed.with_overrides([as_sol]));
    let asked = [("/q", &own), ("/p", &listed), ("/p", &own), ("/p", &own), ("/q", &listed)];
    let queries =
        asked.map(|(project, prices)| Query { project: Some(project.into()), prices: prices.clone() });
    let mut answers = usage::recent(&Environment::under(root.path()), (0..).zip(queries).collect(), true);
    answers.sort_by_key(|answer| answer.0);
    let costs: Vec<_> = answers.iter().map(|answer| answer.1.of("scout").unwrap().last[0].cost).collect();
    assert_eq!(costs, [Some(0.2), None, Some(0.1), Some(0.1), None]);
}
