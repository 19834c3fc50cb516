//! After a config's fixes, real Codex does what the author meant.

use codex_agents_lsp::internals::apply;
use codex_agents_lsp::internals::rules::Severity;

use super::write;
use crate::conformance::case::Site;
use crate::conformance::observed::Observed;
use crate::conformance::suites::Suite;
use crate::conformance::{assert_none, hold, in_parallel};
use crate::installed::NEWEST;
use crate::live::Codex;

#[derive(Clone, Copy, Debug)]
enum Aim {
    /// An MCP server or `notify` ran, and noted this.
    Ran(&'static str),
    /// A request had this path and authorization.
    Sent(&'static str),
    /// The model's command printed this.
    Printed(&'static str),
    Sandbox(&'static str, Network),
    Window(u64),
    TurnEnds,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Network {
    On,
    Off,
}

use Aim::{Printed, Ran, Sandbox, Sent, TurnEnds, Window};

/// A case of `sessions/config.toml` for each kind of fix.
const AIMS: &[(&str, Aim)] = &[
    ("mcp-command-with-its-args", Ran("token= args=")),
    ("mcp-command-with-shell-syntax", Ran("token=real-value args=")),
    ("mcp-script-with-its-args", Ran("token= args=a b")),
    ("mcp-command-tilde", Ran("token= args=")),
    ("mcp-tilde-in-a-project", Ran("token= args=a b")),
    ("mcp-cwd-from-the-config", Ran("token= args=")),
    ("mcp-relative-from-a-subfolder", Ran("token= args=")),
    ("mcp-name-not-ascii", Ran("token= args=")),
    ("mcp-env-placeholder", Ran("token=real-value args=")),
    ("mcp-env-same-name", Ran("token=own-value args=")),
    ("mcp-env-vars-with-a-value", Ran("token=made-up args=")),
    ("mcp-args-variable", Ran("token= args=--key=real-value")),
    ("mcp-command-is-a-url", Sent("/mcp")),
    ("mcp-header-bearer-variable", Sent("/mcp Bearer real-value")),
    ("mcp-header-whole-variable", Sent("/mcp real-value")),
    ("notify-in-one-string", Ran("rang")),
    ("provider-env-key-with-dollar", Sent("/v1/responses Bearer real-value")),
    ("provider-token-variable", Sent("/v1/responses Bearer real-value")),
    ("provider-url-without-scheme", TurnEnds),
    ("provider-url-ends-in-responses", TurnEnds),
    ("env-set-sandbox-mode", Sandbox("read-only", Network::Off)),
    ("env-include-only-drops-set", Printed("kind=dev")),
    ("permissions-beat-sandbox-mode", Sandbox("read-only", Network::Off)),
    ("sandbox-no-network-under-full-access", Sandbox("workspace-write", Network::Off)),
    ("sandbox-roots-from-the-project", Printed("wrote")),
    ("permissions-relative-path", TurnEnds),
    ("permissions-path-after-a-special-path", Printed("refused")),
    ("permissions-domains-without-the-proxy", Printed("filtered")),
    ("context-compact-limit-over-90", Window(738_889)),
];

impl Aim {
    fn is_met(self, seen: &Observed) -> bool {
        let session = &seen.session;
        match self {
            Ran(noted) => {
                session.saw.values().any(|saw| saw == noted)
                    && session.servers.values().all(|status| status == "ready")
            }
            Sent(request) => session.requests.contains(request),
            Printed(output) => session.shell.as_deref() == Some(output),
            Sandbox(mode, network) => {
                seen.parent.as_ref().and_then(|parent| parent.sandbox.as_deref()) == Some(mode)
                    && session.network == (network == Network::On)
            }
            Window(usable) => session.window == Some(usable),
            TurnEnds => session.turn.as_deref() == Some("completed"),
        }
    }
}

/// Applies the first fix that an editor offers for the first error or warning. False where there is no finding.
fn fix_one(codex: &Codex, site: &Site) -> Result<bool, String> {
    let mut workspace = site.workspace_as(&codex.release);
    let mut findings = super::findings_to_fix(&workspace);
    findings.retain(|finding| finding.severity <= Severity::Warning);
    apply::Trials::new(&mut workspace).grade(&mut findings);
    let Some(finding) = findings.first() else { return Ok(false) };
    let fix = finding.fixes.first().ok_or_else(|| format!("no fix for {}", hold::describe(finding)))?;
    write(fix);
    Ok(true)
}

#[test]
fn each_fix_reaches_the_authors_aim() {
    let (codex, suite) = (Codex::installed(NEWEST), Suite::named("config"));
    let (cases, recorded) = (suite.cases(), suite.observations());
    assert_none(in_parallel(AIMS, |&(name, aim)| {
        let before = recorded.iter().find(|row| row.case == name && row.codex == codex.release).unwrap();
        assert!(!aim.is_met(before), "{name} needs no fix");
        let site = codex.lay_out(&cases[name]);
        let rounds = [fix_one(&codex, &site), fix_one(&codex, &site)];
        if rounds != [Ok(true), Ok(false)] {
            return Some(format!("{name}: one fix doesn't settle it: {rounds:?}"));
        }
        let after = codex.session(name, &cases[name], &site);
        (!aim.is_met(&after)).then(|| format!("{name}: expected {aim:?}, and got {after:?}"))
    }));
}
