//! SARIF against its published schema.

use std::path::Path;
use std::process::Command;

use crate::support::machine::{AGENT, Machine};
use crate::support::program::outcome_of;

#[test]
fn sarif_is_valid_with_findings_and_without() {
    let validate = |machine: &Machine, sarif: &str| {
        machine.write("~/found.sarif", sarif);
        let validator = Path::new(env!("CARGO_MANIFEST_DIR")).join("tools/validate-sarif");
        outcome_of(Command::new(validator).arg(machine.path("~/found.sarif")))
    };
    let faulty = Machine::new("# ~/.codex/config.toml\nsandbox_mode = 'danger-full-access'\ncolour = 1");
    faulty.write(".codex/agents/é [1] 100% ^|{`#?.toml", format!("{AGENT}sandbox_mode = 'read-only'"));
    faulty.write("a:b/.codex/config.toml", b"\xff");
    for (machine, code) in [(faulty, 1), (Machine::new(""), 0)] {
        let outcome = machine.run(&["check", "--format", "sarif"]);
        let verdict = validate(&machine, &outcome.stdout);
        assert_eq!((outcome.code, verdict.code), (code, 0), "{verdict:?}");
        assert_eq!(validate(&machine, &outcome.stdout.replace("columnKind", "columns")).code, 1);
    }
}
