//! Where and how a fix writes.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use super::{MISTYPED, arguments, assert_has, run};
use crate::SCOUT;
use crate::support::machine::{AGENT, Machine};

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
    run(&machine, "check --fix . ../home/.codex");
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

#[test]
fn a_fix_writes_only_under_the_paths_that_it_was_given() {
    let old = format!("model = 'gpt-5.4'\n{OLD_FEATURE}");
    let configs = ["~/.codex/config.toml", ".codex/config.toml", "app/.codex/config.toml"];
    for (paths, written) in [
        ("../bin", [false, false, false]),
        (".codex/agents", [false, false, false]),
        ("app", [false, false, true]),
        (".codex/config.toml", [false, true, false]),
        ("", [false, true, true]),
        ("..", [false, true, true]),
        ("../home", [false, false, false]),
        ("../home/.codex", [true, false, false]),
        ("../home/.codex/config.toml", [true, false, false]),
    ] {
        for flags in ["--fix", "--replace-model gpt-5.4=gpt-6.2-sol"] {
            let machine = Machine::new("# .codex/agents/scout.toml\nAGENT");
            configs.iter().for_each(|name| machine.write(name, &old));
            let outcome = run(&machine, &format!("check {flags} {paths}"));
            assert_eq!(
                configs.map(|name| machine.read(name) != old),
                written,
                "{flags} {paths}: {outcome:?}"
            );
        }
    }
}

#[test]
fn a_fix_that_is_out_of_bounds_is_shown_as_manual_and_its_refusal_is_said() {
    let machine = Machine::new(&format!("# ~/.codex/config.toml\n{OLD_FEATURE}"));
    let safety = |line| machine.json(&arguments(line))["findings"][0]["fixes"][0]["safety"].clone();
    assert_eq!(["check", "check ../home/.codex"].map(safety), ["manual", "safe"]);
    assert_has(&run(&machine, "check --fix").stderr, "your Codex home is written only when you name it");
}

#[test]
fn a_profile_that_is_moved_to_a_new_file_stays_as_private_as_it_was() {
    let machine = Machine::new("# ~/.codex/config.toml\n[profiles.cheap]\nmodel = 'gpt-6.1-terra'");
    fs::set_permissions(machine.path("~/.codex/config.toml"), Permissions::from_mode(0o600)).unwrap();
    run(&machine, "check --fix --unsafe-fixes --select deprecated-setting ../home/.codex");
    assert_eq!(
        fs::metadata(machine.path("~/.codex/cheap.config.toml")).unwrap().permissions().mode() & 0o777,
        0o600
    );
}

#[test]
fn a_hard_link_is_not_split() {
    let machine = Machine::new(&format!("# .codex/config.toml\n{OLD_FEATURE}"));
    fs::hard_link(machine.path(".codex/config.toml"), machine.path("twin")).unwrap();
    run(&machine, "check --fix");
    assert_eq!(
        [".codex/config.toml", "twin"].map(|name| machine.read(name)),
        ["[features]\nhooks = true\n"; 2]
    );
    assert_eq!(fs::read_dir(machine.path(".codex")).unwrap().count(), 1);
}

#[cfg(target_os = "linux")]
#[test]
fn an_access_list_is_kept() {
    const NAME: &str = "system.posix_acl_access";
    // A version, then a tag, permissions and an id for the owner, one more user, the group, the mask and others.
    let entries = [(1, 6, u32::MAX), (2, 4, 4711), (4, 0, u32::MAX), (16, 4, u32::MAX), (32, 0, u32::MAX)];
    let entry = |(tag, permissions, id): (u32, u32, u32)| [tag | permissions << 16, id];
    let list: Vec<u8> =
        [2].into_iter().chain(entries.into_iter().flat_map(entry)).flat_map(u32::to_le_bytes).collect();
    let machine = Machine::new(&format!("# .codex/config.toml\n{OLD_FEATURE}"));
    let config = machine.path(".codex/config.toml");
    rustix::fs::setxattr(&config, NAME, &list, rustix::fs::XattrFlags::empty())
        .expect("a file system with ACLs");
    run(&machine, "check --fix");
    let mut kept = vec![0; list.len()];
    rustix::fs::getxattr(&config, NAME, &mut kept[..]).unwrap();
    assert_eq!((kept, &*machine.read(".codex/config.toml")), (list, "[features]\nhooks = true\n"));
}

/// Stops a fix of many files once its first copy is staged, and does something before it goes on.
fn during_staging(act: impl Fn(&Machine, Pid)) -> (Machine, Option<i32>) {
    const AGENTS: usize = 300;
    let staged = |machine: &Machine| fs::read_dir(machine.path(".codex/agents")).unwrap().count() - AGENTS;
    // This thread may be too slow to catch it in time.
    for _ in 0..20 {
        let machine = Machine::new("");
        for number in 0..AGENTS {
            let text = AGENT.replace("scout", &format!("a{number}")) + "color = 'red'\n";
            machine.write(&format!(".codex/agents/a{number:03}.toml"), text);
        }
        let mut command = machine.command(&arguments("check --fix"));
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while staged(&machine) == 0 && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(1));
        }
        let id = Pid::from_child(&child);
        let is_stopped = child.try_wait().unwrap().is_none() && kill_process(id, Signal::STOP).is_ok();
        let is_early = (1..AGENTS / 2).contains(&staged(&machine)) && machine.read(FIRST).contains("color");
        if is_stopped && is_early {
            act(&machine, id);
        }
        is_stopped.then(|| kill_process(id, Signal::CONT));
        let code = child.wait().unwrap().code();
        assert_eq!(staged(&machine), 0);
        if is_stopped && is_early {
            return (machine, code);
        }
    }
    panic!("no run was caught while it staged its files");
}

const FIRST: &str = ".codex/agents/a000.toml";

#[test]
fn a_save_during_the_fix_is_not_lost() {
    let (machine, code) = during_staging(|machine, _| machine.write(FIRST, "# Saved."));
    assert_eq!((code, &*machine.read(FIRST)), (Some(2), "# Saved."));
    assert_has(&machine.read(".codex/agents/a001.toml"), "color");
}

#[test]
fn ctrl_c_leaves_no_stray_file_and_no_half_done_fix() {
    let (machine, code) = during_staging(|_, id| kill_process(id, Signal::INT).unwrap());
    let is_fixed = [FIRST, ".codex/agents/a299.toml"].map(|name| !machine.read(name).contains("color"));
    assert!(
        [(Some(2), [false; 2]), (Some(0), [true; 2])].contains(&(code, is_fixed)),
        "{code:?} {is_fixed:?}"
    );
}

#[test]
fn a_projects_link_reaches_the_users_files_from_no_folder() {
    let machine = Machine::new(&format!(
        "# ~/.codex/config.toml\n{OLD_FEATURE}
        # ~/other.toml\n{OLD_FEATURE}
        # .codex/config.toml -> ../../home/.codex/config.toml
        # ~/.codex/worktrees/a/.git/HEAD
        # ~/.codex/worktrees/a/.codex/config.toml -> ../../../../other.toml"
    ));
    for paths in ["..", "../home/.codex/worktrees/a", "../home/.codex/worktrees/a/.codex/config.toml"] {
        let outcome = run(&machine, &format!("check --fix --no-user-config {paths}"));
        assert_has(&outcome.stderr, "is not changed");
        assert_has(&machine.read("~/.codex/config.toml"), "codex_hooks");
        assert!(paths == ".." || machine.read("~/other.toml").contains("codex_hooks"), "{paths}");
        machine.write("~/other.toml", OLD_FEATURE);
    }
    machine.write("~/.codex/worktrees/a/.codex/agents/a.toml", format!("{AGENT}color = 'red'\n"));
    run(&machine, "check --fix ../home/.codex/worktrees/a");
    assert_eq!(machine.read("~/.codex/worktrees/a/.codex/agents/a.toml"), AGENT);
}
