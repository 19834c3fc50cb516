//! Where and how a fix writes.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use super::{MISTYPED, arguments, assert_has, run};
use crate::support::machine::{AGENT, Machine};

const SCOUT: &str = ".codex/agents/scout.toml";
const OLD_FEATURE: &str = "[features]\ncodex_hooks = true\n";

#[test]
fn permissions_are_kept_and_obeyed() {
    for mode in [0o444, 0o640] {
        let machine = Machine::new(&format!("{MISTYPED}\n# .codex/config.toml\n{OLD_FEATURE}"));
        let before = machine.read(SCOUT);
        let config = machine.path(".codex/config.toml");
        fs::set_permissions(&config, Permissions::from_mode(mode)).unwrap();
        let outcome = run(&machine, "check --fix");
        // Root may write any file.
        if fs::OpenOptions::new().write(true).open(&config).is_ok() {
            assert_eq!(
                (outcome.code, &*machine.read(".codex/config.toml")),
                (0, "[features]\nhooks = true\n")
            );
        } else {
            assert_has(
                &outcome.stderr,
                "nothing was changed: can't write .codex/config.toml: Permission denied",
            );
            assert_eq!((outcome.code, machine.read(SCOUT)), (2, before));
        }
        assert_eq!(fs::read_dir(machine.path(".codex/agents")).unwrap().count(), 1);
        assert_eq!(fs::metadata(&config).unwrap().permissions().mode() & 0o777, mode);
    }
}

#[test]
fn no_link_or_path_leads_a_fix_out_of_the_project() {
    for way_out in [
        "# .codex/config.toml -> ../../home/other/config.toml",
        "# .codex/agents -> ../../home/other/agents",
        "# ./.codex -> ../home/other",
        "# .codex/config.toml\n[agents.scout]\nconfig_file = '~/other/agents/scout.toml'",
    ] {
        let machine = Machine::new(way_out);
        let outside = [
            ("~/other/config.toml", format!("model = 'gpt-5.4'\n{OLD_FEATURE}")),
            ("~/other/agents/scout.toml", format!("{AGENT}model = 'gpt-5.4'\nreasoning_effort = 'low'\n")),
        ];
        outside.iter().for_each(|(name, text)| machine.write(name, text));
        assert_has(&run(&machine, "check --fix --unsafe-fixes").stderr, "outside the project");
        for flags in ["--replace-model gpt-5.4=gpt-6-sol", "--fix .codex", "--fix .codex/agents/scout.toml"] {
            run(&machine, &format!("check {flags}"));
            for (name, text) in &outside {
                assert_eq!(machine.read(name), *text, "{way_out} {flags}");
            }
        }
    }
}

#[test]
fn a_link_inside_the_project_or_of_the_users_own_stays_a_link() {
    let machine =
        Machine::new("# .codex/config.toml -> ../shared.toml\n# ~/.codex/work.config.toml -> ../dots.toml");
    let targets = ["shared.toml", "~/dots.toml"];
    targets.iter().for_each(|name| machine.write(name, OLD_FEATURE));
    machine
        .write("~/.codex/config.toml", format!("[projects.{:?}]\ntrust_level = 'trusted'", machine.path("")));
    run(&machine, "check --fix --profile work");
    assert_eq!(targets.map(|name| machine.read(name)), ["[features]\nhooks = true\n"; 2]);
    assert!(machine.path(".codex/config.toml").is_symlink());
    assert!(machine.path("~/.codex/work.config.toml").is_symlink());
}

/// Past a limit on files' size, a write fails if the signal is ignored, and the program is killed if not.
#[test]
fn a_write_that_fails_or_is_interrupted_leaves_every_file_as_it_was() {
    for (on_signal, code) in [("trap '' XFSZ", Some(2)), ("ulimit -c 0", None)] {
        let machine = Machine::new(MISTYPED);
        machine.write(".codex/config.toml", OLD_FEATURE.to_owned() + &"# Padding.\n".repeat(1000));
        let texts = || [SCOUT, ".codex/config.toml"].map(|name| machine.read(name));
        let before = texts();
        let program = machine.command(&arguments("check --fix"));
        let mut limited = Command::new("/bin/sh");
        limited.args(["-c", &format!("{on_signal}; ulimit -f 2; exec \"$@\""), "sh"]);
        limited.arg(program.get_program()).args(program.get_args()).current_dir(machine.path(""));
        limited.env_clear().envs(program.get_envs().filter_map(|(name, value)| Some((name, value?))));
        assert_eq!((limited.output().unwrap().status.code(), texts()), (code, before));
        assert_eq!(run(&machine, "check --fix").code, 0);
    }
}
