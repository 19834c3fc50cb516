use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::fixes::Safety;
use crate::syntax::{Language, Literal};
use crate::testing::Fixture;

const KEYS: [&str; 13] = [
    "hooks",
    "hooks",
    "Stop",
    "stop",
    "PreToolUse",
    "command",
    "cmd",
    "type",
    "event",
    "matcher",
    "timeout",
    "args",
    "name",
];
const SCALARS: [&str; 8] =
    ["\"./MARK x\"", "\"./MARK\"", "\"command\"", "\"Stop\"", "\"Bash\"", "\"5\"", "0", "true"];

fn values() -> impl Strategy<Value = Literal> {
    let scalar = prop::sample::select(&SCALARS[..]).prop_map(|text| Literal::Scalar(text.to_owned()));
    scalar.prop_recursive(4, 24, 4, |inner| {
        let key = prop::sample::select(&KEYS[..]).prop_map(str::to_owned);
        let table = prop::collection::btree_map(key, inner.clone(), 0..4)
            .prop_map(|pairs| Literal::Table(pairs.into_iter().collect()));
        prop_oneof![3 => table, 2 => prop::collection::vec(inner, 0..3).prop_map(Literal::List)]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_fix_breaks_a_file_and_none_that_reshapes_loses_a_command(value in values(), event in prop::sample::select(&KEYS[..5]), is_json: bool) {
        let hooks = if event == "hooks" { value } else { Literal::Table(vec![(event.to_owned(), value)]) };
        let text = match is_json {
            true => format!("# .codex/hooks.json\n{{\"hooks\": {}}}", hooks.on_one_line(Language::Json)),
            false => format!("# .codex/config.toml\nhooks = {}", hooks.on_one_line(Language::Toml)),
        };
        for finding in Fixture::new(&text).findings() {
            prop_assert!(!finding.message.contains("bug in"), "{text}");
            for fix in finding.fixes.iter().filter(|fix| fix.safety < Safety::Manual && !fix.title.starts_with("Remove")) {
                let result = finding.file.document.language.parse(fix.changes[0].result().unwrap());
                prop_assert!(result.errors.is_empty(), "{text}\n{}", result.text);
                prop_assert!(result.text.matches("MARK").count() >= text.matches("MARK").count(), "{text}\n{}", result.text);
            }
        }
    }
}
