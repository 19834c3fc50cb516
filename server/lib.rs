//! A language server and checker for OpenAI Codex agents and `config.toml`. The library is only the binary's `main`.

mod analysis;
mod apply;
mod cli;
mod codex;
mod compare;
mod confirm;
mod fixes;
mod hook;
mod hook_setup;
mod host;
mod ide;
mod lsp;
mod pricing;
mod probe;
mod reports;
mod review;
mod rules;
mod savings;
mod scope;
mod secrets;
mod settings;
mod syntax;
mod text;
mod usage;
mod workspace;

#[cfg(any(test, feature = "internals"))]
#[path = "testing/example.rs"]
mod example;
#[cfg(test)]
mod testing;

pub use cli::main;

/// For this repository's tests and tools. A build without it has the compiler find what the product doesn't use.
#[cfg(feature = "internals")]
pub mod internals {
    macro_rules! expose {
        ($($module:ident),*) => { $(pub mod $module { pub use crate::$module::*; })* };
    }
    expose!(
        analysis, apply, codex, example, fixes, host, ide, pricing, probe, reports, rules, scope, secrets,
        syntax, text, usage, workspace
    );
}
