//! Hover on a model, an agent's name or a key.

use super::{agents_in, cards, description, model_role};
use crate::analysis::{Context, Subject};
use crate::codex::Setup;
use crate::codex::applies::{Applies, in_agent_file};
use crate::codex::layers::LayerKind;
use crate::reports::config_values::{ConfigValues, KeyValue, LayerValue};
use crate::rules;
use crate::settings::policy;
use crate::syntax::{Entry, Span, dotted};
use crate::text::{code, list};

/// The hovered span, and Markdown. `contexts` has the file in each set-up that reads it, its own set-up first.
pub fn hover(contexts: &[Context], offset: usize) -> Option<(Span, String)> {
    let cx = contexts.first()?;
    let (path, entry) = cx.root().entry_at(offset)?;
    let on_value = !entry.key_span.touches(Span::at(offset));
    if let Subject::Settings(_) = cx.subject {
        return Some((entry.key_span, describe_setting(&path)?));
    }
    if let Some((role, name)) = model_role(cx, &path).zip(entry.item.as_str()).filter(|_| on_value) {
        return Some((entry.item.span, cards::model(cx, name, role)));
    }
    let is_name = |span: &Span| match cx.subject {
        Subject::Agent(..) => path == ["name"] && on_value,
        _ => *span == entry.key_span,
    };
    if let Some((definition, span)) = agents_in(cx).into_iter().find(|(_, span)| is_name(span)) {
        return Some((span, cards::agent(cx, definition)));
    }
    // A pointer that rests on long text isn't asking about its key.
    let is_long_text = on_value && entry.item.span.end - entry.item.span.start > 40;
    (!is_long_text).then(|| {
        Some((if on_value { entry.item.span } else { entry.key_span }, key(contexts, &path, entry)?))
    })?
}

fn key(contexts: &[Context], path: &[&str], entry: &Entry) -> Option<String> {
    let cx = contexts.first()?;
    let key = cx.keys().get(cx.scope(), path)?;
    let words = key.words();
    let takes =
        if words.is_empty() { key.expects() } else { list(words.iter().map(|word| code(word)), "or") };
    let lines = [
        Some(format!("Takes {takes}.")),
        key.stage().map(|stage| format!("This feature's stage is {}.", code(stage))),
        key.new_name().map(|name| format!("It is an old name for {}.", code(name))),
        match cx.subject {
            Subject::Agent(..) => Some(effect_in_agent(cx, path)),
            _ => effect_in_config(contexts, path, entry),
        },
    ];
    let items: String = lines.iter().flatten().map(|line| format!("\n- {line}")).collect();
    let about = description(cx, path).map(|text| format!("\n\n{text}\n")).unwrap_or_default();
    Some(format!("**{}**{about}{items}", code(&dotted(path))))
}

/// Whether the key applies to the agent, and what the parent has.
fn effect_in_agent(cx: &Context, path: &[&str]) -> String {
    let inherited = cx.setup.config.place(path).map(|place| code(&cx.setup.show_place(&place)));
    let sentence = match (in_agent_file(path, cx.release()), inherited) {
        (Applies::Yes, Some(place)) => format!("It applies to this agent, in place of {place}."),
        (Applies::Yes, None) => "It applies to this agent.".to_owned(),
        (Applies::OnlyOff, _) => "In an agent file, it can only be switched off.".to_owned(),
        (Applies::InPart, _) => "In an agent file, only some of its keys apply.".to_owned(),
        (Applies::NoLonger(_) | Applies::Never, place) => {
            let from = place.map(|place| format!(", from {place}")).unwrap_or_default();
            format!(
                "It **does nothing** in an agent file on Codex {}: the agent gets the parent's{from}.",
                cx.release()
            )
        }
    };
    let parents =
        ConfigValues::under(cx.setup, path).settings.into_iter().find(|setting| setting.key == dotted(path));
    sentence + &parents.map(|setting| layers(cx.setup, &setting, "the parent's")).unwrap_or_default()
}

/// Says which layer wins. If another file overrides the key in some loaded set-up, that set-up is described.
fn effect_in_config(contexts: &[Context], path: &[&str], entry: &Entry) -> Option<String> {
    let own = contexts.first()?;
    let is_real = |cx: &&Context| cx.setup.layers.iter().all(|layer| layer.distrust.is_none());
    let is_overridden =
        |cx: &&Context| cx.setup.config.find(path).is_some_and(|(file, _)| file.real != own.file().real);
    let cx = contexts.iter().filter(is_real).find(is_overridden).unwrap_or(own);
    let values = ConfigValues::under(cx.setup, path);
    let is_here = |value: &LayerValue| value.place.file.real == own.file().real;
    if let Some(ignored) =
        values.ignored.iter().find(|ignored| is_here(&ignored.winner) && ignored.key == dotted(path))
    {
        return Some(format!("It **does nothing**: {}.", ignored.note?));
    }
    if entry.item.as_table().is_some() {
        let is_ignored = own.layer()?.kind == LayerKind::Project
            && own.keys().ignored_in_project().any(|ignored| path.starts_with(ignored));
        return is_ignored.then(|| "It **does nothing** in a project's config.".to_owned());
    }
    let setting = values
        .settings
        .iter()
        .find(|setting| setting.overridden.iter().chain([&setting.winner]).any(is_here))?;
    let shown = |value: &LayerValue| code(&cx.setup.show_place(&value.place));
    let sentence = match (is_here(&setting.winner), setting.overridden.first()) {
        (true, None) if let Some(note) = setting.note => return Some(format!("Note: {note}.")),
        (true, None) => return Some("This is the only layer that sets it.".to_owned()),
        (true, Some(beaten)) => format!("This layer wins, over {}.", shown(beaten)),
        (false, _) => {
            let other_root = cx.setup.root.as_ref().filter(|_| cx.setup.root != own.setup.root);
            let project = other_root.and_then(|root| root.file_name());
            let there =
                project.map(|name| format!(" in {}", code(&name.to_string_lossy()))).unwrap_or_default();
            format!("A higher layer wins{there}: {}.", shown(&setting.winner))
        }
    };
    let note = setting.note.map(|note| format!(" Note: {note}.")).unwrap_or_default();
    Some(format!("{sentence}{note}{}", layers(cx.setup, setting, "in force")))
}

/// A nested list of each layer's value, the lowest first.
fn layers(setup: &Setup, setting: &KeyValue, winner: &str) -> String {
    let overridden = setting.overridden.iter().rev().map(|value| (value, "overridden"));
    let item = |(value, standing): (&LayerValue, &str)| {
        format!("\n  - {} in {}, {standing}", code(&value.as_toml()), code(&setup.show_place(&value.place)))
    };
    overridden.chain([(&setting.winner, winner)]).map(item).collect()
}

pub(super) fn describe_setting(path: &[&str]) -> Option<String> {
    let text = match path {
        ["codex_versions"] => {
            "The Codex releases that your team uses. Every finding and fix is worked out for each."
        }
        ["exclude"] => "Gitignore patterns for what is neither checked nor fixed, such as test fixtures.",
        ["kind"] => {
            "With `home`, this folder is checked as a Codex home that is kept here, and not as a project's."
        }
        ["sign_in"] => "With `chatgpt`, a model that is retired for ChatGPT sign-in is an error.",
        ["policy"] => {
            "Limits on what agents may run on. Breaking one is an error. Your own limits and a project's all hold."
        }
        ["policy", key] => policy::KEYS.iter().find(|(name, _)| name == key)?.1,
        ["rules"] => "A severity for each rule named here, or `off`.",
        ["rules", rule] => rules::named(rule)?.explanation,
        ["prices", ..] => {
            "Your own price for a model, in dollars per million tokens: `input`, `output`, and if you like `cached` and `cache_write`."
        }
        _ => return None,
    };
    Some(text.to_owned())
}

#[cfg(test)]
mod tests {
    use crate::testing::Fixture;

    fn hover(files: &str) -> String {
        let mut fixture = Fixture::new(files);
        fixture.workspace.add(crate::codex::layers::Target::User { profile: None });
        let (path, offset) = fixture.cursor.as_ref().unwrap();
        super::hover(&fixture.workspace.contexts(path), *offset).unwrap().1
    }

    #[test]
    fn a_model_shows_its_version_price_and_sources() {
        insta::assert_snapshot!(hover("# .codex/config.toml\nmodel = \"gpt-5.6-sol\"\n# .codex/agents/a.toml\nAGENT\nmodel = \"gpt-5.6-$0luna\""), @r"
        **gpt-5.6-luna**
        - `multi_agent_version`: **v1**. Runs under your V2 parent, but can't spawn agents itself.
        - Reported price: $0.20 in, $0.02 cached, $1.20 out per million tokens: 0.04× the parent's.
        - Efforts: low, medium (default), high, xhigh, max. Succeeded by `gpt-6-luna`.

        Catalog: built in, as Codex 0.177.4. Prices: LiteLLM, 2027-01-01.
        ");
    }

    #[test]
    fn an_agents_name_shows_where_each_setting_comes_from() {
        let files = "# codex 0.146.0\n# ~/.codex/config.toml\nservice_tier = \"fast\"\n# .codex/agents/a.toml\n\
                     name = \"$0a\"\ndescription = \"d\"\ndeveloper_instructions = \"i\"\nmodel = \"gpt-5.6-terra\"";
        insta::assert_snapshot!(hover(files), @r"
        **a**
        - Loads and spawns.
        - Model: `gpt-5.6-terra`, set in `.codex/agents/a.toml:4`.
        - Effort: `low`, inherited from the parent, which uses the default of gpt-5.6-sol.
        - Tier: `fast`, inherited from the parent, set in `~/.codex/config.toml:1`.
        - Reported price at the fast tier: $4 in, $0.40 cached, $24 out per million tokens: 0.4× the parent's.
        - On Codex 0.146.0, a full-history fork, which is the default, can't use this agent.

        Catalog: built in, as Codex 0.146.0. Prices: LiteLLM, 2027-01-01.
        ");
    }

    #[test]
    fn a_key_says_whether_it_applies_and_which_layer_wins() {
        let user = "# ~/.codex/config.toml\nweb_search = \"live\"\n";
        assert!(
            hover(&format!("{user}# .codex/config.toml\nweb_$0search = \"cached\""))
                .ends_with("wins, over `~/.codex/config.toml:1`.\n  - `\"live\"` in `~/.codex/config.toml:1`, overridden\n  - `\"cached\"` in `.codex/config.toml:1`, in force")
        );
        let overridden = hover(
            "# ~/.codex/config.toml\nweb_$0search = 'live'\n# .codex/config.toml\nweb_search = 'cached'",
        );
        assert!(
            overridden.contains("A higher layer wins in `project`: `.codex/config.toml:1`."),
            "{overridden}"
        );
        assert!(
            hover(&format!("{user}# .codex/agents/a.toml\nweb_$0search = \"cached\""))
                .contains("**does nothing** in an agent file")
        );
    }

    #[test]
    fn a_models_name_stays_text() {
        let card = hover("# .codex/config.toml\nmodel = \"$0![x](http://a) <b>`\"");
        assert!(card.starts_with("**`![x](http://a) <b>'`**\n"), "{card}");
        assert!(card.contains("no reported price"));
    }
}
