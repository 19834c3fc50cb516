//! Git's read-only plumbing. A repository's config can name programs for many things, so git starts outside the
//! work tree, refreshes no index, converts no file and may use no transport.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::Environment;
use super::locate::Search;
use super::process::{self, MOST_OUTPUT, Running};
use crate::text::code;

const TIME_LIMIT: Duration = Duration::from_secs(60);
/// The most output that is read from git: enough to list millions of files.
const MOST_BYTES: u64 = 1 << 30;
const PARTIAL_CLONE: &str = "nothing is fetched here, so clone without `--filter`";

pub struct Git {
    program: PathBuf,
    /// The real path of the folder that has the `.git`.
    pub root: PathBuf,
}

/// An object's hash, in hexadecimal.
pub type ObjectId = Box<str>;

pub enum TreeEntry {
    File { id: ObjectId, is_executable: bool },
    Link(ObjectId),
    Submodule,
}

impl Git {
    pub fn find(environment: &Environment, root: &Path) -> Result<Git> {
        let working_in = std::iter::once(root.to_owned()).chain(std::env::current_dir()).collect();
        let search = Search { working_in, ..Search::default() };
        let mut on_path = which::which_all_global("git").into_iter().flatten();
        let program =
            on_path.find(|program| program.is_absolute() && !search.is_in_a_project(program, environment));
        let program = program.context("there is no git on the PATH, outside the project")?;
        tracing::info!(?program, "git");
        Ok(Git { program, root: root.to_owned() })
    }

    /// Every file of a commit, by its path from the root. An error says why the revision can't be read.
    pub fn files_at(&self, revision: &str) -> Result<Vec<(String, TreeEntry)>> {
        ensure!(!revision.is_empty() && !revision.starts_with('-'), "{} is not a revision", code(revision));
        let commit = format!("{revision}^{{commit}}");
        if let Some(files) =
            self.run(&["ls-tree", "-r", "-z", "--full-tree", &commit], String::new(), read_tree)?
        {
            return Ok(files);
        }
        let ask = |arguments: &[&str]| self.run(arguments, String::new(), read_text);
        let name = code(revision);
        let Some(is_shallow) = ask(&["rev-parse", "--is-shallow-repository"])? else {
            bail!("git can't read the repository at {}", self.root.display());
        };
        if ask(&["rev-parse", "--verify", &commit])?.is_some() {
            bail!("this clone lacks the files of {name}: {PARTIAL_CLONE}");
        } else if is_shallow.trim() == "true" {
            bail!(
                "{name} is not in this shallow clone: fetch it, or run `git fetch --unshallow`, or give \
                 `actions/checkout` a `fetch-depth: 0`"
            );
        }
        bail!("git knows no commit {name} here")
    }

    /// The blobs' contents, in order. Each is cut one byte past `MOST_OUTPUT`, so that a reader sees it is too large.
    pub fn blobs(&self, ids: &[&ObjectId]) -> Result<Vec<Vec<u8>>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let (input, count) = (ids.iter().flat_map(|id| [id, "\n"]).collect(), ids.len());
        let read = move |output: &mut dyn BufRead| (0..count).map(|_| read_blob(output)).collect();
        self.run(&["cat-file", "--batch", "--buffer"], input, read)?.with_context(lacks_blobs)
    }

    /// The object ids of regular files as they are on the disk, in order. Empty if any file can't be read.
    /// Each path is absolute, and has no line break. Nothing is stored.
    pub fn ids_on_disk(&self, paths: &[&str]) -> Result<Vec<ObjectId>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let input = paths.iter().flat_map(|path| [path, "\n"]).collect();
        let ids = self.run(&["hash-object", "--no-filters", "--stdin-paths"], input, read_text)?;
        Ok(ids.unwrap_or_default().lines().map(Into::into).collect())
    }

    /// The tracked files that lie in a `.codex`, whatever git would ignore.
    pub fn tracked_in_layers(&self) -> Result<Vec<PathBuf>> {
        let listed =
            self.run(&["ls-files", "-z", "--cached", "--", "*.codex/*"], String::new(), read_text)?;
        Ok(listed.unwrap_or_default().split_terminator('\0').map(|path| self.root.join(path)).collect())
    }

    /// The absolute paths among `paths` that git ignores and doesn't track.
    pub fn ignored_among(&self, paths: &[&str]) -> Result<Vec<PathBuf>> {
        let Some(root) = self.root.to_str().filter(|_| !paths.is_empty()) else { return Ok(Vec::new()) };
        let input = paths.iter().flat_map(|path| [path, "\0"]).collect();
        let listed = self.run(&["--work-tree", root, "check-ignore", "-z", "--stdin"], input, read_text)?;
        Ok(listed.unwrap_or_default().split_terminator('\0').map(PathBuf::from).collect())
    }

    /// Runs git with `input`, and gives its output to `read`. `None` if git exits with an error.
    fn run<T: Send + 'static>(
        &self,
        arguments: &[&str],
        input: String,
        read: impl FnOnce(&mut dyn BufRead) -> Result<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let mut running =
            Running::start(self.command().args(arguments)).context("git could not be started")?;
        let (mut stdin, stdout) =
            running.0.stdin.take().zip(running.0.stdout.take()).context("git has no pipes")?;
        std::thread::spawn(move || stdin.write_all(input.as_bytes()));
        let read = |output: &mut dyn Read| read(&mut BufReader::with_capacity(64 << 10, output));
        let (status, result) =
            process::read_at_most(running, stdout, TIME_LIMIT, MOST_BYTES, read).context("git")?;
        status.success().then_some(result).transpose()
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.env_clear().current_dir(self.root.ancestors().last().unwrap_or(&self.root));
        // The user's git config may ignore more files. Apple's git is a stub that needs `DEVELOPER_DIR`.
        for name in ["PATH", "SystemRoot", "HOME", "XDG_CONFIG_HOME", "DEVELOPER_DIR"] {
            command.envs(std::env::var_os(name).map(|value| (name, value)));
        }
        // Stop a partial clone from fetching. An older git knows only `GIT_ALLOW_PROTOCOL`.
        command.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", ""), ("GIT_CONFIG_NOSYSTEM", "1")]);
        command.arg("--git-dir").arg(self.root.join(".git"));
        command.args(["--no-pager", "--no-replace-objects", "--no-optional-locks", "-c", "core.fsmonitor="]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        command
    }
}

fn lacks_blobs() -> String {
    format!("this clone lacks some files of that commit: {PARTIAL_CLONE}")
}

fn read_text(output: &mut dyn BufRead) -> Result<String> {
    Ok(io::read_to_string(output)?)
}

/// Records of `MODE TYPE ID<tab>PATH`.
fn read_tree(output: &mut dyn BufRead) -> Result<Vec<(String, TreeEntry)>> {
    let parse = |record: &str| {
        let (about, path) = record.split_once('\t')?;
        let (mode, id) = (about.split(' ').next()?, about.rsplit(' ').next()?.into());
        let entry = match mode {
            "120000" => TreeEntry::Link(id),
            "160000" => TreeEntry::Submodule,
            _ => TreeEntry::File { id, is_executable: mode == "100755" },
        };
        Some((path.to_owned(), entry))
    };
    let records = output.split(0);
    records
        .map(|record| parse(&String::from_utf8_lossy(&record?)).context("git's listing can't be read"))
        .collect()
}

/// A line of `ID blob SIZE`, the contents, and a line end.
fn read_blob(output: &mut dyn BufRead) -> Result<Vec<u8>> {
    let mut header = String::new();
    output.read_line(&mut header)?;
    let size = header.trim_end().split_once(" blob ").and_then(|(_, size)| size.parse::<u64>().ok());
    let size = size.with_context(lacks_blobs)?;
    let kept = size.min(MOST_OUTPUT + 1);
    let mut contents = vec![0; kept as usize];
    output.read_exact(&mut contents)?;
    io::copy(&mut output.take(size - kept + 1), &mut io::sink())?;
    Ok(contents)
}
