//! `check --upgrade-to`: only what differs between two releases.

use anyhow::Result;

use super::coverage;
use crate::cli::format::CheckResult;
use crate::core::invocation::Invocation;
use crate::core::scope::CheckScope;
pub use crate::core::upgrade::NewCodex;
use crate::core::upgrade::{self, Upgrade};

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
