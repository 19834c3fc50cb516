use crate::analysis::section::entry_in_force;
use crate::analysis::{Context, FileKind};
use crate::codex::catalog_file::{CatalogFaultKind, CatalogFile};
use crate::codex::disk::Place;
use crate::codex::paths::CATALOG_FILE;
use crate::fixes::Fix;
use crate::rules::{Report, Rule, Severity};
use crate::syntax::Edit;
use crate::text::{code, count, list};

pub const RULE: Rule = Rule {
    name: "invalid-catalog",
    severity: "error",
    worst: Severity::Error,
    explanation: "Codex can't load the file that `model_catalog_json` names, and won't start.

It refuses the whole file if one entry lacks a field, or has a wrong type or word. An entry needs about a dozen \
fields, its instructions among them, and which ones depends on the release. The finding names the first bad entry, \
and points to it.

Start from an entry that `codex debug models --bundled` prints.

> failed to parse model_catalog_json
> must contain at least one model",
    bad: r#"# .codex/config.toml
model_catalog_json = "models.json"
# .codex/models.json
{"models": [{"slug": "house", "base_instructions": "You write code."}]}"#,
    good: r#"# .codex/config.toml
model_catalog_json = "models.json"
# .codex/models.json
{"models": [{
  "slug": "house", "display_name": "House", "base_instructions": "You write code.",
  "supported_reasoning_levels": [], "shell_type": "shell_command", "visibility": "list",
  "supported_in_api": true, "priority": 1, "support_verbosity": false,
  "truncation_policy": {"mode": "bytes", "limit": 10000}, "experimental_supported_tools": []
}]}"#,
    files: &[FileKind::Config, FileKind::Requirements],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    let named_here = entry_in_force(cx, &[CATALOG_FILE]);
    let Some((entry, CatalogFile { file, faults })) = named_here.zip(cx.setup.config.catalog_file.as_ref())
    else {
        return;
    };
    let Some(fault) = faults.first() else { return };
    let place = Place::new(file, fault.span);
    let whole = code(&cx.setup.show(&file.path));
    let subject = fault
        .model
        .as_ref()
        .map_or(format!("an entry of {whole}"), |slug| format!("{} in {whole}", code(slug)));
    let reason = match &fault.kind {
        CatalogFaultKind::Syntax(why) => format!("{whole} is not a JSON catalog: {why}"),
        CatalogFaultKind::NoModels => format!("{whole} needs a list of one or more entries under `models`"),
        CatalogFaultKind::Missing { within, fields } => {
            let within = within.map(|field| format!(" under `{field}`")).unwrap_or_default();
            format!("{subject} lacks {}{within}", list(fields.iter().map(|field| code(field)), "and"))
        }
        CatalogFaultKind::Repeated(field) => format!("{subject} has `{field}` twice"),
        CatalogFaultKind::WrongType { field, expected } => {
            format!("{subject} needs {expected} for `{field}`")
        }
        CatalogFaultKind::WrongWord { field, words } => {
            format!(
                "{subject} may have only {} for `{field}`",
                list(words.iter().map(|word| code(word)), "or")
            )
        }
    };
    report
        .refusal(entry.item.span, reason)
        .notes((faults.len() > 1).then(|| format!("the file has {}", count(faults.len() - 1, "more fault"))))
        .note("`codex debug models --bundled` prints a catalog to start from")
        .related(place, "the fault is here")
        .fixes(|| {
            let is_bom = file.document.slice(fault.span) == "\u{feff}";
            is_bom.then(|| Fix::new("Remove the byte order mark", file, [Edit::delete(fault.span)]))
        });
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn the_finding_names_the_entry_and_the_field() {
        let good = super::RULE.good.split_once(".json\"\n").unwrap().1;
        for (release, catalog, words) in [
            (
                "0.147.0",
                good.to_owned(),
                "`house` in `.codex/models.json` lacks `supports_parallel_tool_calls`",
            ),
            ("0.177.4", good.replace("bytes", "chars"), "only `bytes` or `tokens` for `mode`"),
            ("0.177.4", good.replace("true", "\"yes\""), "needs a boolean for `supported_in_api`"),
            ("0.177.4", good.replace("[]\n}", "[],\n}"), "is not a JSON catalog"),
        ] {
            check(&format!(
                "# codex {release}\n# .codex/config.toml\nmodel_catalog_json = 'models.json'\n\
                 {:21}^^^^^^^^^^^^^ error[invalid-catalog] {words}\n{catalog}",
                ""
            ));
        }
    }
}
