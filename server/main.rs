fn main() -> std::process::ExitCode {
    codex_agents_lsp::cli::main()
}
