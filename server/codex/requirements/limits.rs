//! The requirements' lists of allowed values. Codex replaces any other value by an allowed one.

use std::sync::Arc;

use super::checks::words;
use super::enforce::{Enforcement, Enforcer, nested, owned};
use super::{ALLOWED_APPROVALS, ALLOWED_MODES, ALLOWED_PROFILES, ALLOWED_REVIEWERS};
use crate::codex::Os;
use crate::codex::layers::LayerKind;
use crate::codex::permissions::{
    APPROVAL_POLICY, DEFAULT_PERMISSIONS, Permissions, SANDBOX_MODE, SandboxMode, approval_word,
};
use crate::codex::servers::SERVERS;
use crate::syntax::{Entry, Form, Item, Table, Value};

pub const BY_HOST: &str = "remote_sandbox_config";
const WEB_SEARCH: &str = "web_search";
/// In the order in which Codex falls back. The last is always allowed.
const WEB_SEARCH_MODES: [&str; 4] = ["cached", "indexed", "live", "disabled"];

impl<'a> Enforcer<'a> {
    pub(super) fn limits(&mut self, os: Os) {
        if self.in_managed_config(APPROVAL_POLICY).is_none() {
            self.fall_back_unless_listed(ALLOWED_APPROVALS, APPROVAL_POLICY, "on-request");
        }
        self.fall_back_unless_listed(ALLOWED_REVIEWERS, "approvals_reviewer", "user");
        self.web_search();
        self.sandbox(os);
        self.servers();
    }

    /// A sandbox or an approval policy in `managed_config.toml` takes the place of the requirements' list for that key.
    fn in_managed_config(&self, key: &str) -> Option<&'a Entry> {
        let managed = self.layers.iter().find(|layer| layer.kind == LayerKind::Managed)?;
        managed.config.as_ref()?.document.root.get(key)
    }

    fn fall_back_unless_listed(&mut self, list: &str, key: &str, default: &str) {
        let Some(list) = self.rules.get(list) else { return };
        let Some(allowed @ [first, ..]) = list.item.as_array() else { return };
        let is_listed = match self.config.merged.get(key).map(|entry| &entry.item) {
            Some(chosen) if chosen.as_table().is_some() => allowed.iter().any(|item| item.same_as(chosen)),
            chosen => allowed.iter().any(|item| approval_word(item) == chosen.map_or(default, approval_word)),
        };
        if !is_listed {
            self.conflict(
                &[key],
                list,
                Enforcement::NotAllowed(allowed.iter().map(|item| approval_word(item).into()).collect()),
            );
            self.impose(&[key], list, first.clone());
        }
    }

    fn web_search(&mut self) {
        let key = "allowed_web_search_modes";
        let Some((list, listed)) = self.rules.get(key).zip(words(self.rules, key)) else { return };
        let mut allowed = Vec::from(WEB_SEARCH_MODES);
        allowed.retain(|mode| listed.contains(mode) || *mode == "disabled");
        if !allowed.contains(&self.config.merged.string(&[WEB_SEARCH]).unwrap_or(WEB_SEARCH_MODES[0])) {
            self.conflict(&[WEB_SEARCH], list, Enforcement::NotAllowed(owned(&allowed)));
            self.impose_word(&[WEB_SEARCH], list, allowed[0]);
        }
    }

    /// The sandbox modes that are allowed, strictest first, and the requirement that limits them.
    fn allowed_modes(&self) -> Option<(Vec<SandboxMode>, &'a Entry)> {
        let mut modes = Vec::from(SandboxMode::ALL);
        let mut cause = None;
        if let Some(managed) = self.in_managed_config(SANDBOX_MODE) {
            modes.retain(|mode| *mode == SandboxMode::ReadOnly || managed.item.as_str() == Some(mode.name()));
            cause = self.rules.get(ALLOWED_PROFILES);
        } else if let Some(listed) =
            words(self.rules, ALLOWED_MODES).filter(|_| self.rules.get(BY_HOST).is_none())
        {
            modes.retain(|mode| *mode == SandboxMode::ReadOnly || listed.contains(&mode.name()));
            cause = self.rules.get(ALLOWED_MODES);
        }
        // `deny_read` needs a sandbox, so it rules out full access.
        let denied = self.rules.find(&["permissions", "filesystem", "deny_read"]);
        if let Some(denied) = denied.filter(|denied| denied.item.as_array() != Some(&[]))
            && modes.pop_if(|mode| *mode == SandboxMode::FullAccess).is_some()
        {
            cause = cause.or(Some(denied));
        }
        Some((modes, cause?))
    }

    fn sandbox(&mut self, os: Os) {
        let Some((modes, cause)) = self.allowed_modes() else { return };
        let wanted = Permissions::resolve(self.config, os);
        if modes.contains(&wanted.sandbox.value) {
            return;
        }
        let is_profile = wanted.profile.is_some();
        let key = if is_profile { DEFAULT_PERMISSIONS } else { SANDBOX_MODE };
        let spelled = |mode: &SandboxMode| if is_profile { mode.profile() } else { mode.name() };
        let has_no_fallback =
            wanted.sandbox.value == SandboxMode::FullAccess && wanted.approval.value == "never";
        let outcome = match has_no_fallback {
            true => Enforcement::NoFallback,
            false => Enforcement::NotAllowed(modes.iter().map(|mode| spelled(mode).into()).collect()),
        };
        if self.config.find_required(&[key]).is_none() {
            self.conflict(&[key], cause, outcome);
        }
        self.impose_word(&[key], cause, spelled(&SandboxMode::ReadOnly));
    }

    /// A server runs only if it is listed under its name, with its command or URL.
    fn servers(&mut self) {
        let Some(list) = self.rules.get(SERVERS) else { return };
        let Some(servers) = self.config.merged.table(&[SERVERS]).cloned() else { return };
        let mut turned_off = Table { entries: Vec::new(), form: Form::Inline };
        for entry in &servers.entries {
            let Some(server) = entry.item.as_table() else { continue };
            let listed = self.rules.find(&[SERVERS, &entry.key]);
            // An identity may also be a pattern, which gets the benefit of the doubt.
            let is_identified = |key: &&str| match self.rules.find(&[SERVERS, &entry.key, "identity", key]) {
                Some(identity) => server
                    .get(key)
                    .is_some_and(|own| identity.item.as_str().is_none() || identity.item.same_as(&own.item)),
                None => false,
            };
            let is_on = server.flag(&["enabled"]) != Some(false);
            if is_on && !["command", "url"].iter().any(is_identified) {
                let cause = listed.unwrap_or(list);
                self.conflict(&[SERVERS, &entry.key], cause, Enforcement::ServerOff);
                let off = Item { value: Value::Boolean(false), span: cause.item.span };
                turned_off.entries.extend(nested(&[&entry.key, "enabled"], cause, off).entries);
            }
        }
        // All at once, as each merge copies the table of servers.
        if !turned_off.entries.is_empty() {
            let item = Item { value: Value::Table(Arc::new(turned_off)), span: list.item.span };
            self.overlay(&nested(&[SERVERS], list, item));
        }
    }
}
