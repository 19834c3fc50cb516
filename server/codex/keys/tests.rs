//! What the faults say and where they are. `tests/e2e/keys.rs` checks against Codex that they are faults.

use super::*;
use crate::syntax::{Document, Step};

fn keys(release: &str) -> Keys {
    Keys::of(&release.parse().unwrap(), &Learned::default())
}

fn faults(keys: &Keys, scope: Scope, text: &str) -> Vec<String> {
    let describe = |fault: Fault| {
        let step = |step: &Step| match step {
            Step::Key(key) => key.to_string(),
            Step::Index(index) => index.to_string(),
        };
        let kind = match fault.kind {
            FaultKind::UnknownKey => "unknown".to_owned(),
            FaultKind::WrongType { expected } => format!("takes {expected}"),
            FaultKind::WrongWord { words } => format!("takes {}", words.join("|")),
            FaultKind::Removed { replacement } => format!("removed for {}", replacement.unwrap_or("nothing")),
            FaultKind::MissingKey { key } => format!("lacks {key}"),
            FaultKind::TwoNames { new_name } => format!("is also {new_name}"),
            FaultKind::Other { reason } => reason,
        };
        format!("{:?} {}: {kind}", fault.effect, fault.path.iter().map(step).collect::<Vec<_>>().join("."))
    };
    keys.validate(scope, &Document::parse(text).root).faults.into_iter().map(describe).collect()
}

#[track_caller]
fn check(scope: Scope, text: &str, expected: &[&str]) {
    assert_eq!(faults(&keys("0.177.4"), scope, text), expected);
}

#[test]
fn an_unknown_top_key_drops_an_agent_and_does_nothing_in_a_config() {
    let text = "name = 'a'\n[colour]\nmodel = 1";
    check(Scope::Agent, text, &["Unreadable colour: unknown"]);
    check(Scope::Config, text, &["Ignored name: unknown", "Ignored colour: unknown"]);
}

#[test]
fn every_fault_is_reported_once() {
    let text = "
        nickname_candidates = ['a', 1]
        approval_policy = 'ask'
        tools = ['Read']
        mcp_oauth_callback_port = 70000
        agents = { model = 'a', max_depth = 'b', scout = { model = 'c' } }
        features = { typo = true, other = 'yes', multi_agent_v2.enable = true }
        hooks.Stop = [{ hooks = [{ type = 'command' }, { command = 'a' }] }]
        mcp_servers = { a.enabled = false, b = { url = 'a', args = 1, cwd = 'a' }, c = 'a' }
        model_providers.a = { name = '', wire_api = 'chat' }";
    let expected = [
        "Unreadable nickname_candidates.1: takes a string",
        "Unreadable approval_policy: takes on-request|never",
        "Unreadable tools: takes a table",
        "Unreadable mcp_oauth_callback_port: takes an integer from 0 to 65535",
        "Unreadable agents.model: unknown",
        "Unreadable agents.max_depth: takes an integer that fits in 32 bits",
        "Ignored agents.scout.model: unknown",
        "Ignored features.typo: unknown",
        "Unreadable features.other: unknown",
        "Unreadable features.multi_agent_v2.enable: unknown",
        "Unreadable hooks.Stop.0.hooks.0: lacks command",
        "Unreadable hooks.Stop.0.hooks.1: lacks type",
        "Unreadable mcp_servers.b.args: takes a list of strings",
        "Unreadable mcp_servers.c: takes a table",
        "Unreadable model_providers.a.name: takes a string that isn't empty",
        "Unreadable model_providers.a.wire_api: removed for responses",
        "Unreadable mcp_servers.a: a server needs `command` or `url`",
        "Unreadable mcp_servers.b.cwd: `cwd` is only for a server with `command`",
    ];
    check(Scope::Agent, text, &expected);
}

#[test]
fn old_spellings_and_odd_shapes_that_codex_takes_are_no_faults() {
    let text = "
        approval_policy = 'on-failure'
        skills = []
        model = 1979-05-27
        tools.web_search = true
        agents = { max_threads = 4, job_max_runtime_seconds = 60 }
        features = { collab = true, multi_agent = true }
        notice.'hide_gpt-5.1-codex-max_migration_prompt' = true
        mcp_servers.a = { command = 'a', startup_timeout_sec = 5, env_vars = ['A', { name = 'B' }] }";
    check(Scope::Config, text, &[]);
}

#[test]
fn two_names_for_one_setting_drop_an_agent_but_not_a_config() {
    let text = "agents = { max_threads = 0, max_concurrent_threads_per_session = 2 }";
    let fault = "agents.max_threads: is also max_concurrent_threads_per_session";
    check(Scope::Agent, text, &[&format!("Unreadable {fault}")]);
    check(Scope::Config, text, &[&format!("Ignored {fault}")]);
}

#[test]
fn a_broken_value_is_present_and_no_fault() {
    check(
        Scope::Agent,
        "typo = \nprofile = \n[mcp_servers.a]\ncommand = \n[[skills.config]]\nenabled = tru",
        &[],
    );
}

#[test]
fn what_is_named_must_be_defined_and_defaults_count() {
    let text =
        "model_provider = 'a'\ndefault_permissions = 'b'\nfeatures.multi_agent_v2.max_wait_timeout_ms = 5";
    let expected = [
        "Unusable model_provider: no provider of this name is built in or under `[model_providers]`",
        "Unusable default_permissions: no profile of this name is under `[permissions]`",
        "Unusable features.multi_agent_v2.max_wait_timeout_ms: \
         `max_wait_timeout_ms` can't be less than `default_wait_timeout_ms`, 30000 by default",
    ];
    check(Scope::Config, text, &expected);
}

#[test]
fn a_word_is_removed_from_its_release_on() {
    let on = |release| faults(&keys(release), Scope::Config, "approval_policy = 'untrusted'");
    assert!(on("0.148.0").is_empty());
    assert_eq!(on("0.149.0"), ["Unusable approval_policy: removed for on-request"]);
}

#[test]
fn a_release_between_two_recorded_ones_has_the_keys_of_both() {
    let has = |release| keys(release).get(Scope::Config, &["shell_environment_policy", "filters"]).is_some();
    assert_eq!([has("0.145.0"), has("0.146.0-alpha.1"), has("0.146.0")], [false, true, true]);
}

#[test]
fn past_the_table_what_is_unknown_is_a_question_until_it_is_answered() {
    let root = Document::parse("typo = 'secret'\nsandbox_mode = 'secret'\nmodel = 1").root;
    let (release, mut learned) = ("9.0.0".parse().unwrap(), Learned::default());
    let validation = Keys::of(&release, &learned).validate(Scope::Agent, &root);
    assert_eq!((validation.faults.len(), validation.questions.len()), (1, 2));
    assert!(!format!("{validation:?}").contains("secret"));

    validation.questions.iter().for_each(|question| learned.add(question, Answer::Refused));
    let validation = Keys::of(&release, &learned).validate(Scope::Agent, &root);
    assert_eq!((validation.faults.len(), validation.questions.len()), (3, 0));
}

#[test]
fn keys_are_found_through_own_names_lists_and_shared_tables() {
    let keys = keys("0.177.4");
    let get = |path: &str| keys.get(Scope::Config, &path.split('.').collect::<Vec<_>>());
    let path = |path| get(path).map(|key| key.path().join("."));
    assert_eq!(path("mcp_servers.docs.url").unwrap(), "mcp_servers.*.url");
    assert_eq!(path("hooks.Stop.hooks.timeout").unwrap(), "hooks.Stop.hooks.timeout");
    assert_eq!((path("features.typo"), path("name")), (None, None));
    assert_eq!(get("features.multi_agent_v2").unwrap().expects(), "a boolean or a table");
    assert_eq!(get("features.collab").unwrap().new_name(), Some("multi_agent"));
    assert_eq!(get("profiles.a.features.shell_tool").unwrap().stage(), Some("stable"));
    assert!(get("skills.config").unwrap().takes(Shape::TableList));

    let names = |keys: Vec<&Key>| keys.iter().map(|key| key.path().join(".")).collect::<Vec<_>>();
    assert_eq!(names(keys.named("model_verbosity")), ["model_verbosity"]);
    let own = ["agents.*.config_file", "agents.*.description", "agents.*.nickname_candidates"];
    assert_eq!(names(keys.children(Scope::Config, &["agents", "scout"])), own);
    assert!(keys.ignored_in_project().any(|path| path == ["features", "respect_system_proxy"]));
}

#[test]
fn a_lifetime_spans_the_releases_that_have_a_key() {
    let first = |path: &[&str]| rows::lifetime(rows::ROOT, path).map(|(first, _)| first.to_string());
    assert_eq!(first(&["shell_environment_policy", "filters"]).unwrap(), "0.146.0");
    assert_eq!(
        rows::lifetime(rows::ROOT, &["hooks", "Stop", "hooks", "command"]).unwrap().1,
        recorded::newest()
    );
    assert_eq!((first(&["features", "typo"]), first(&["agents", "model"])), (None, None));
}

#[test]
fn every_release_has_a_whole_table() {
    fn walk(key: &Key) -> usize {
        assert!(!key.expects().is_empty(), "{}", key.full_path());
        1 + key.children().iter().map(walk).sum::<usize>()
    }
    fn shared(keys: impl Send + Sync) -> impl Send + Sync {
        keys
    }
    assert!(
        include_str!("../data/keys.tsv").lines().map(|line| line.rsplit_once('\t').unwrap().0).is_sorted()
    );
    for release in recorded::releases() {
        let keys = Keys::of(&release, &Learned::default());
        assert!(walk(&keys.root) > 900, "{release}");
        let typo = faults(&keys, Scope::Config, "features.multi_agent_v2.typo = 1");
        assert_eq!(typo, ["Unreadable features.multi_agent_v2.typo: unknown"], "{release}");
        shared(keys);
    }
}
