//! `check --upgrade-to`: only what differs between two releases.

use anyhow::Result;

use super::coverage;
use crate::cli::format::CheckResult;
pub use crate::review::upgrade::NewCodex;
use crate::review::upgrade::{self, Upgrade};
use crate::scope::CheckScope;
use crate::scope::invocation::Invocation;

pub fn compare(invocation: &mut Invocation, scope: &CheckScope, new_codex: &NewCodex) -> Result<CheckResult> {
    let Upgrade { releases, findings, resolved, changes, confirmed } =
        upgrade::compare(invocation, scope, new_codex)?;
    Ok(CheckResult {
        findings,
        resolved,
        releases: releases.into(),
        changes: Some(changes),
        is_upgrade: true,
        confirmed: Some(confirmed),
        ..coverage(&invocation.workspace, scope)
    })
}
