//! A `codex` that is a script or a version manager's shim, and only leads to Codex.

use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::Launch;
use crate::codex::layers::CONFIG;
use crate::host::process::read_output;

const TIME_LIMIT: Duration = Duration::from_secs(20);
/// Codex itself is far larger.
const LARGEST_SHIM: u64 = 20 << 20;

/// Where version managers keep their programs. None of these holds a credential.
const FOLDERS: [&str; 12] = [
    "HOME",
    "USERPROFILE",
    "APPDATA",
    "LOCALAPPDATA",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "VOLTA_HOME",
    "ASDF_DIR",
    "ASDF_DATA_DIR",
    "MISE_DATA_DIR",
    "MISE_CONFIG_DIR",
    "NVM_DIR",
];

/// Lets a shim find its Codex, and makes sure that it doesn't send that Codex to the user's own home.
pub fn prepare(launch: &mut Launch) -> Result<()> {
    let name = fs::canonicalize(&launch.codex).ok().and_then(|real| real.file_name().map(ToOwned::to_owned));
    let is_codex = name.is_some_and(|name| name.to_string_lossy().starts_with("codex"));
    if is_codex && fs::metadata(&launch.codex).is_ok_and(|file| file.len() > LARGEST_SHIM) {
        return Ok(());
    }
    launch.variables.extend(FOLDERS.iter().filter_map(|name| Some((name.into(), env::var_os(name)?))));
    let empty = tempfile::tempdir_in(&launch.home)?;
    let trial = Launch { codex_home: empty.path().into(), cwd: empty.path().into(), ..launch.clone() };
    let run = |arguments: &[&str]| read_output(trial.program().args(arguments), TIME_LIMIT, |_| Ok(()));
    run(&["--version"])
        .with_context(|| format!("{} does not start in a scratch home", launch.codex.display()))?;
    fs::write(empty.path().join(CONFIG), "not TOML")?;
    ensure!(
        run(&["features", "list"]).is_err(),
        "{} ignores `CODEX_HOME`, so a probe would run your own config: name Codex itself instead",
        launch.codex.display()
    );
    Ok(())
}
