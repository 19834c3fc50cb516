//! The editor's capabilities, as flags. The server uses only the features that the editor declares.

use tower_lsp_server::gen_lsp_types::{
    ClientCapabilities, CompletionItemKind, MarkupKind, PositionEncodingKind, ResourceOperationKind,
};

use super::convert::Encoding;

#[derive(Clone, Copy, Default)]
pub struct Abilities {
    pub encoding: Encoding,
    pub applies_edits: bool,
    pub previews_edits: bool,
    pub creates_files: bool,
    pub renames_files: bool,
    pub versions_edits: bool,
    pub prepares_renames: bool,
    pub markdown_in_hovers: bool,
    pub markdown_in_completions: bool,
    pub takes_snippets: bool,
    pub shows_label_details: bool,
    pub has_folder_completions: bool,
    pub nests_symbols: bool,
    pub takes_action_literals: bool,
    pub marks_preferred_actions: bool,
    pub resolves_edits: bool,
    pub shows_related_places: bool,
    pub links_rules: bool,
    pub gives_configuration: bool,
    pub shows_documents: bool,
    pub shows_progress: bool,
    pub refreshes_hints: bool,
    pub refreshes_lenses: bool,
}

impl Abilities {
    pub fn of(client: &ClientCapabilities) -> Abilities {
        let (workspace, window) = (client.workspace.as_ref(), client.window.as_ref());
        let text = client.text_document.as_ref();
        let edits = workspace.and_then(|workspace| workspace.workspace_edit.as_ref());
        let operations = edits.and_then(|edits| edits.resource_operations.as_deref()).unwrap_or_default();
        let completion = text.and_then(|text| text.completion.as_ref());
        let item = completion.and_then(|completion| completion.completion_item.as_ref());
        let kinds =
            completion.and_then(|completion| completion.completion_item_kind.as_ref()?.value_set.as_ref());
        let actions = text.and_then(|text| text.code_action.as_ref());
        let diagnostics =
            text.and_then(|text| Some(&text.publish_diagnostics.as_ref()?.diagnostics_capabilities));
        let is = |flag: Option<bool>| flag == Some(true);
        let has_markdown =
            |kinds: Option<&Vec<_>>| kinds.is_some_and(|kinds| kinds.contains(&MarkupKind::Markdown));
        // Neovim applies `documentChanges` without saying so, but it does list the operations.
        let versions_edits = !operations.is_empty() || is(edits.and_then(|edits| edits.document_changes));
        Abilities {
            encoding: encoding_for(client),
            applies_edits: is(workspace.and_then(|workspace| workspace.apply_edit)),
            previews_edits: versions_edits
                && edits.is_some_and(|edits| edits.change_annotation_support.is_some()),
            creates_files: operations.contains(&ResourceOperationKind::Create),
            renames_files: operations.contains(&ResourceOperationKind::Rename),
            versions_edits,
            prepares_renames: is(text.and_then(|text| text.rename.as_ref()?.prepare_support)),
            markdown_in_hovers: has_markdown(
                text.and_then(|text| text.hover.as_ref()?.content_format.as_ref()),
            ),
            markdown_in_completions: has_markdown(item.and_then(|item| item.documentation_format.as_ref())),
            takes_snippets: is(item.and_then(|item| item.snippet_support)),
            shows_label_details: is(item.and_then(|item| item.label_details_support)),
            has_folder_completions: kinds.is_some_and(|kinds| kinds.contains(&CompletionItemKind::Folder)),
            nests_symbols: is(
                text.and_then(|text| text.document_symbol.as_ref()?.hierarchical_document_symbol_support)
            ),
            takes_action_literals: actions
                .is_some_and(|actions| actions.code_action_literal_support.is_some()),
            marks_preferred_actions: is(actions.and_then(|actions| actions.is_preferred_support)),
            resolves_edits: actions
                .and_then(|actions| actions.resolve_support.as_ref())
                .is_some_and(|support| support.properties.iter().any(|property| property == "edit")),
            shows_related_places: is(diagnostics.and_then(|diagnostics| diagnostics.related_information)),
            links_rules: is(diagnostics.and_then(|diagnostics| diagnostics.code_description_support)),
            gives_configuration: is(workspace.and_then(|workspace| workspace.configuration)),
            shows_documents: is(window.and_then(|window| Some(window.show_document.as_ref()?.support))),
            shows_progress: is(window.and_then(|window| window.work_done_progress)),
            refreshes_hints: is(
                workspace.and_then(|workspace| workspace.inlay_hint.as_ref()?.refresh_support)
            ),
            refreshes_lenses: is(
                workspace.and_then(|workspace| workspace.code_lens.as_ref()?.refresh_support)
            ),
        }
    }
}

fn encoding_for(client: &ClientCapabilities) -> Encoding {
    let offered = client.general.as_ref().and_then(|general| general.position_encodings.as_deref());
    let by_preference = [
        (PositionEncodingKind::UTF8, Encoding::Utf8),
        (PositionEncodingKind::UTF16, Encoding::Utf16),
        (PositionEncodingKind::UTF32, Encoding::Utf32),
    ];
    let found = by_preference.into_iter().find(|(kind, _)| offered.unwrap_or_default().contains(kind));
    found.map(|(_, encoding)| encoding).unwrap_or_default()
}
