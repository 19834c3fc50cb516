//! Routes LSP's methods to the server.

use std::sync::Arc;

use serde_json::{Value, json};
use tower_lsp_server::LanguageServer;
use tower_lsp_server::gen_lsp_types::*;
use tower_lsp_server::jsonrpc::Result;

use super::abilities::Abilities;
use super::actions::{FIX_ALL, FIX_ALL_FILES, QUICK_FIX, REWRITE, kind};
use super::agents::{AgentsParams, ModelsParams, ProjectList};
use super::codex::CodexStatus;
use super::commands::COMMANDS;
use super::config::{self, SECTION};
use super::documents::path_of;
use super::state::Server;
use crate::codex::layers::DOT_CODEX;
use crate::ide::pin::ModelChoice;
use crate::ide::team::Team;

pub struct Handlers(pub Arc<Server>);

fn capabilities(abilities: Abilities) -> ServerCapabilities {
    let strings = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect::<Vec<_>>();
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::Incremental),
        save: Some(true.into()),
        ..Default::default()
    };
    let actions = CodeActionOptions {
        code_action_kinds: Some([QUICK_FIX, REWRITE, FIX_ALL, FIX_ALL_FILES].map(kind).into()),
        resolve_provider: Some(abilities.resolves_edits),
        ..Default::default()
    };
    let renames = RenameOptions { prepare_provider: Some(true), ..Default::default() };
    // A config can name any file, and a folder's move takes its files along.
    let pattern = FileOperationPattern { glob: "**/*".to_owned(), matches: None, options: None };
    let filters = vec![FileOperationFilter { scheme: Some("file".to_owned()), pattern }];
    let will_rename = Some(FileOperationRegistrationOptions { filters });
    let workspace = WorkspaceOptions {
        workspace_folders: Some(WorkspaceFoldersServerCapabilities {
            supported: Some(true),
            change_notifications: Some(true.into()),
        }),
        file_operations: Some(FileOperationOptions { will_rename, ..Default::default() }),
        text_document_content: None,
    };
    ServerCapabilities {
        position_encoding: Some(PositionEncodingKind::Custom(abilities.encoding.name().into())),
        text_document_sync: Some(sync.into()),
        hover_provider: Some(true.into()),
        completion_provider: Some(CompletionOptions {
            trigger_characters: Some(strings(&["\"", "'", "[", ".", "/", " "])),
            ..Default::default()
        }),
        code_action_provider: Some(if abilities.takes_action_literals {
            actions.into()
        } else {
            true.into()
        }),
        rename_provider: Some(if abilities.prepares_renames { renames.into() } else { true.into() }),
        workspace: Some(workspace),
        inlay_hint_provider: Some(true.into()),
        code_lens_provider: Some(CodeLensOptions::default()),
        definition_provider: Some(true.into()),
        document_link_provider: Some(DocumentLinkOptions::default()),
        document_symbol_provider: Some(true.into()),
        workspace_symbol_provider: Some(true.into()),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: strings(&COMMANDS),
            ..Default::default()
        }),
        ..Default::default()
    }
}

fn paths_of(folders: &[WorkspaceFolder]) -> Vec<std::path::PathBuf> {
    folders.iter().filter_map(|folder| path_of(&folder.uri)).collect()
}

impl Handlers {
    pub async fn projects(&self, _: Value) -> Result<Option<ProjectList>> {
        Ok(self.0.projects())
    }

    pub async fn agents(&self, params: AgentsParams) -> Result<Option<Team<Location>>> {
        Ok(self.0.agents(&params))
    }

    pub async fn models(&self, params: ModelsParams) -> Result<Vec<ModelChoice>> {
        Ok(self.0.models(&params))
    }

    pub async fn status(&self, _: Value) -> Result<Option<CodexStatus>> {
        Ok(self.0.with(|state| {
            self.0.find_codex(state);
            self.0.background_work.notify_one();
            state.status()
        }))
    }

    pub async fn set_trace(&self, params: SetTraceParams) {
        self.0.set_trace(&params.value);
    }

    /// Asks the editor for its settings. That needs a task, because the answer comes in as another message.
    fn pull_settings(&self) {
        let server = self.0.clone();
        if server.with(|state| state.abilities.gives_configuration) == Some(true) {
            tokio::spawn(async move {
                let items = vec![ConfigurationItem { scope_uri: None, section: Some(SECTION.to_owned()) }];
                let answers = server.client.configuration(items).await.unwrap_or_default();
                if let Some(settings) = answers.first().filter(|settings| settings.is_object()) {
                    server.configure(settings);
                }
            });
        }
    }
}

impl LanguageServer for Handlers {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let abilities = Abilities::of(&params.capabilities);
        let folders = match params.workspace_folders_initialize_params.workspace_folders {
            Some(WorkspaceFolders::WorkspaceFolderList(list)) if !list.is_empty() => paths_of(&list),
            #[expect(deprecated, reason = "some editors send nothing else")]
            _ => params.root_uri.iter().filter_map(path_of).collect(),
        };
        self.0.initialize(abilities, params.initialization_options.unwrap_or_default());
        self.0.change_folders(folders, Vec::new());
        params.trace.iter().for_each(|trace| self.0.set_trace(trace));
        tokio::spawn(self.0.clone().keep_up());
        let server_info = ServerInfo {
            name: env!("CARGO_PKG_NAME").to_owned(),
            version: Some(env!("CARGO_PKG_VERSION").to_owned()),
        };
        Ok(InitializeResult { capabilities: capabilities(abilities), server_info: Some(server_info) })
    }

    async fn initialized(&self, _: InitializedParams) {
        self.0.configure(&json!({}));
        self.pull_settings();
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        // With none of our settings, the notification means that the server should ask for them.
        match config::are_ours(&params.settings) {
            true => self.0.configure(&params.settings),
            false => self.pull_settings(),
        }
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.0.open(params.text_document);
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        let (uri, version) =
            (params.text_document.text_document_identifier.uri, params.text_document.version);
        self.0.with(|state| {
            self.0.documents.change(&uri, version, params.content_changes, state.abilities.encoding)
        });
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.0.close(&params.text_document.uri);
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        self.0.save(&params.text_document.uri);
    }

    async fn did_change_watched_files(&self, params: DidChangeWatchedFilesParams) {
        self.0.note_disk_change();
        let mut moves = params.changes.iter().filter(|change| change.kind != FileChangeType::Changed);
        if moves.any(|change| change.uri.path().contains(DOT_CODEX)) {
            self.0.note_folder_change();
        }
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        self.0.change_folders(paths_of(&params.event.added), paths_of(&params.event.removed));
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        Ok(self.0.hover(&params.text_document_position_params))
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        let trigger = params.context.and_then(|context| context.trigger_character);
        Ok(self.0.complete(&params.text_document_position_params, trigger.as_deref() == Some(" ")))
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<Vec<CodeActionResponse>>> {
        Ok(self.0.actions(&params))
    }

    async fn code_action_resolve(&self, action: CodeAction) -> Result<CodeAction> {
        Ok(self.0.resolve_action(action))
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        Ok(self.0.inlay_hints(&params.text_document.uri, params.range))
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        Ok(self.0.lenses(&params.text_document.uri))
    }

    async fn goto_definition(&self, params: DefinitionParams) -> Result<Option<DefinitionResponse>> {
        Ok(self.0.definitions(&params.text_document_position_params))
    }

    async fn document_link(&self, params: DocumentLinkParams) -> Result<Option<Vec<DocumentLink>>> {
        Ok(self.0.links(&params.text_document.uri))
    }

    async fn document_symbol(&self, params: DocumentSymbolParams) -> Result<Option<DocumentSymbolResponse>> {
        Ok(self.0.symbols(&params.text_document.uri))
    }

    async fn symbol(&self, params: WorkspaceSymbolParams) -> Result<Option<WorkspaceSymbolResponse>> {
        Ok(self.0.find_agents(&params.query))
    }

    async fn prepare_rename(
        &self,
        params: TextDocumentPositionParams,
    ) -> Result<Option<PrepareRenameResult>> {
        Ok(self.0.prepare_rename(&params))
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        self.0.rename(&params.text_document_position_params, &params.new_name)
    }

    async fn will_rename_files(&self, params: RenameFilesParams) -> Result<Option<WorkspaceEdit>> {
        Ok(self.0.will_rename_files(&params.files))
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        self.0.execute(&params.command, params.arguments.unwrap_or_default()).await
    }
}
