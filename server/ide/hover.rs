//! Hover on a model, an agent's name or a key.

use super::{agents_in, cards, description, model_role};
use crate::analysis::{Context, Subject};
use crate::codex::applies::{Applies, in_agent_file};
use crate::codex::disk::Place;
use crate::codex::layers::LayerKind;
use crate::rules;
use crate::settings::policy;
use crate::syntax::{Entry, Span, dotted};
use crate::text::{code, list};

/// Markdown, and what it is about.
pub fn hover(cx: &Context, offset: usize) -> Option<(Span, String)> {
    let (path, entry) = cx.root().entry_at(offset)?;
    let on_value = !entry.key_span.touches(Span::at(offset));
    if let Subject::Settings(_) = cx.subject {
        return Some((entry.key_span, own_setting(&path)?));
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
    (!is_long_text)
        .then(|| Some((if on_value { entry.item.span } else { entry.key_span }, key(cx, &path, entry)?)))?
}

fn key(cx: &Context, path: &[&str], entry: &Entry) -> Option<String> {
    let key = cx.keys().get(cx.scope(), path)?;
    let words = key.words();
    let takes =
        if words.is_empty() { key.expects() } else { list(words.iter().map(|word| code(word)), "or") };
    let lines = [
        Some(format!("Takes {takes}.")),
        key.stage().map(|stage| format!("This feature's stage is {}.", code(stage))),
        key.new_name().map(|name| format!("It is an old name for {}.", code(name))),
        standing(cx, path, entry),
    ];
    let items: String = lines.iter().flatten().map(|line| format!("\n- {line}")).collect();
    let about = description(cx, path).map(|text| format!("\n\n{text}\n")).unwrap_or_default();
    Some(format!("**{}**{about}{items}", code(&dotted(path))))
}

/// Whether the key applies here, and which layer wins.
fn standing(cx: &Context, path: &[&str], entry: &Entry) -> Option<String> {
    let shown = |place: Place| code(&cx.setup.show_place(&place));
    let winner = cx.setup.config.place(path);
    if let Subject::Agent(..) = cx.subject {
        let inherited = winner.map(shown);
        return Some(match (in_agent_file(path, cx.release()), inherited) {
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
        });
    }
    if cx.layer()?.kind == LayerKind::Project
        && cx.keys().ignored_in_project().iter().any(|ignored| path.starts_with(ignored))
    {
        return Some("It **does nothing** in a project's config.".to_owned());
    }
    if entry.item.as_table().is_some() {
        return None;
    }
    let lower = cx.setup.config.parts.iter().rev().filter(|part| Some(part.layer) < cx.subject.layer());
    let mut beaten = lower.filter_map(|part| Some(Place::new(&part.file, part.kept.find(path)?.item.span)));
    Some(match (winner?, beaten.next()) {
        (winner, _) if winner.file.real != cx.file().real => {
            format!("A higher layer wins: {}.", shown(winner))
        }
        (_, Some(beaten)) => format!("This layer wins, over {}.", shown(beaten)),
        (_, None) => "This is the only layer that sets it.".to_owned(),
    })
}

pub(super) fn own_setting(path: &[&str]) -> Option<String> {
    let text = match path {
        ["codex_versions"] => {
            "The Codex releases that your team uses. Every finding and fix is worked out for each."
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
        Fixture::new(files).at_cursor(|cx, offset| super::hover(cx, offset).unwrap().1)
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
                .ends_with("wins, over `~/.codex/config.toml:1`.")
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
