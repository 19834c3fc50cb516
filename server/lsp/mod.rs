//! The language server: a thin front end, and the only part that knows LSP's types.

mod abilities;
mod actions;
mod agents;
mod apply;
mod background;
mod codex;
mod commands;
mod config;
mod confirming;
mod convert;
mod diagnostics;
mod documents;
mod edits;
mod features;
mod fix_project;
mod handlers;
mod hook;
mod job;
mod probe;
mod projects;
mod rename;
mod rule_pages;
mod state;
mod streams;
mod sync;
mod transport;
mod watching;

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use tower_lsp_server::LspService;

use crate::host::interrupt;
pub use config::Flags;
use handlers::Handlers;
use state::Server;
use transport::Outbox;

/// Serves on standard input and output, until `exit` or until the input ends.
pub fn serve(flags: Flags) -> ExitCode {
    // The usual message may quote a config, and standard error is the editor's log.
    std::panic::set_hook(Box::new(|panic| {
        eprintln!(
            "codex-agents-lsp has a bug at {}",
            panic.location().map(ToString::to_string).unwrap_or_default()
        );
    }));
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime =
        builder.enable_all().thread_keep_alive(Duration::from_secs(1)).build().expect("a runtime starts");
    let (outbox, outgoing) = Outbox::new();
    let (service, socket) =
        LspService::build(|client| Handlers(Arc::new(Server::new(client, outbox.clone(), flags))))
            .custom_method(agents::PROJECTS, Handlers::projects)
            .custom_method(agents::AGENTS, Handlers::agents)
            .custom_method(agents::MODELS, Handlers::models)
            .custom_method(background::STATUS, Handlers::status)
            .custom_method("$/setTrace", Handlers::set_trace)
            .finish();
    let server = service.inner().0.clone();
    let is_orderly =
        runtime.block_on(transport::run(service, socket, outbox, outgoing, &server.stop, || {
            server.take_in_changes()
        }));
    let _no_more_scratch_homes = interrupt::clean_up();
    runtime.shutdown_background();
    ExitCode::from(u8::from(!is_orderly))
}
