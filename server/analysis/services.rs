//! The MCP servers and model providers that a config defines, and the consequence when one can't work.

use super::Context;
use super::section::Section;
use crate::codex::commands::ConfiguredCommand;
use crate::codex::servers::{BEARER_VARIABLE, McpServer, SERVERS};
use crate::settings::Severity;
use crate::text::code;

#[derive(Clone, Copy, PartialEq)]
pub enum ServiceKind {
    Server { is_required: bool },
    Provider { is_chosen: bool },
}

pub struct Service<'a> {
    pub kind: ServiceKind,
    pub section: Section<'a>,
}

impl<'a> Service<'a> {
    /// This file's MCP servers that Codex starts.
    pub fn servers(cx: &Context<'a>) -> impl Iterator<Item = Service<'a>> + use<'a> {
        Section::root(cx).sections_under(SERVERS).into_iter().filter_map(|section| {
            let server = McpServer { name: section.name(), table: section.merged };
            let kind = ServiceKind::Server { is_required: server.is_required() };
            server.is_started().then_some(Service { kind, section })
        })
    }

    pub fn providers(cx: &Context<'a>) -> impl Iterator<Item = Service<'a>> + use<'a> {
        let chosen = chosen_provider(cx);
        Section::root(cx).sections_under("model_providers").into_iter().map(move |section| Service {
            kind: ServiceKind::Provider { is_chosen: section.name() == chosen },
            section,
        })
    }

    pub fn all(cx: &Context<'a>) -> impl Iterator<Item = Service<'a>> + use<'a> {
        Service::servers(cx).chain(Service::providers(cx))
    }

    pub fn is_server(&self) -> bool {
        matches!(self.kind, ServiceKind::Server { .. })
    }

    pub fn name(&self) -> String {
        code(self.section.name())
    }

    pub fn url_key(&self) -> &'static str {
        if self.is_server() { "url" } else { "base_url" }
    }

    /// The key that names the environment variable with the service's bearer token.
    pub fn token_variable_key(&self) -> &'static str {
        if self.is_server() { BEARER_VARIABLE } else { "env_key" }
    }

    pub fn command(&self) -> Option<ConfiguredCommand<'a>> {
        ConfiguredCommand::in_table(self.section.merged).filter(|_| self.is_server())
    }

    /// The severity and message for a fault that is sure to break the service.
    pub fn broken(&self, reason: &str) -> (Severity, String) {
        let name = self.name();
        match self.kind {
            ServiceKind::Server { is_required: true } => (
                Severity::Error,
                format!("Codex won't start, as it requires the MCP server {name}: {reason}"),
            ),
            ServiceKind::Server { .. } => {
                (Severity::Warning, format!("the MCP server {name} won't start: {reason}"))
            }
            ServiceKind::Provider { is_chosen: true } => {
                (Severity::Error, format!("every turn fails: {reason}"))
            }
            ServiceKind::Provider { .. } => {
                (Severity::Info, format!("choosing {name} would fail every turn: {reason}"))
            }
        }
    }

    /// The severity for a fault that doesn't stop the service.
    pub fn severity(&self) -> Severity {
        if self.kind == (ServiceKind::Provider { is_chosen: false }) {
            Severity::Info
        } else {
            Severity::Warning
        }
    }
}

pub fn chosen_provider<'a>(cx: &Context<'a>) -> &'a str {
    cx.setup.config.merged.string(&["model_provider"]).unwrap_or("openai")
}
