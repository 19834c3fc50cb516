//! Inlay hints and code lenses. Some editors show neither, so hovers repeat what they say.

use super::{agents_in, cards};
use crate::analysis::Context;
use crate::codex::spawn::{Setting, Stage};
use crate::codex::tier;
use crate::pricing::{rates, share};
use crate::syntax::Span;
use crate::text::plain;

/// Each hint's offset and text.
pub fn inlay_hints(cx: &Context) -> Vec<(usize, String)> {
    let mut hints: Vec<_> = cx
        .model_sites()
        .map(|site| (site.entry.item.span.end, cards::short_model(cx, site.name, site.role)))
        .collect();
    for (definition, name) in agents_in(cx) {
        let thread = cx.setup.spawn(Some(definition));
        let model = &thread.model.value;
        // VS Code cuts a line's hints off at 43 characters.
        let price = cx.prices.paid(&thread).map(|price| format!(" ({})", rates(&price)));
        let is_inherited = |setting: &Setting| setting.step != Stage::Agent;
        let inherited = [
            is_inherited(&thread.model).then(|| plain(model) + &price.unwrap_or_default()),
            thread.effort.filter(is_inherited).map(|effort| format!("{} effort", plain(&effort.value))),
            thread.tier.filter(is_inherited).map(|it| format!("{} tier", plain(tier::name(Some(&it.value))))),
        ];
        let inherited: Vec<String> = inherited.into_iter().flatten().collect();
        if !inherited.is_empty() && !cx.root().entries.is_empty() {
            hints.push((cx.document().lines_of(name).end, format!("inherits {}", inherited.join(", "))));
        }
    }
    hints
}

/// One line above each agent's name.
pub fn lenses(cx: &Context) -> Vec<(Span, String)> {
    let lens = |(definition, name)| {
        let agent = cx.setup.agent_of(definition);
        let (trouble, thread) = (agent.trouble(), agent.thread);
        let parts = [
            trouble.map(|trouble| trouble.replace('`', "")),
            Some(plain(&thread.model.value)),
            thread.effort().map(plain),
            Some(cards::short_price(cx, &thread)),
            cx.prices
                .ratio(&thread, &cx.setup.session.parent)
                .map(|ratio| format!("{} the parent's price", share(ratio))),
            cx.history.of(&definition.name).map(|history| cards::run_summary(history, &thread.model.value)),
        ];
        // VS Code reads `$(name)` in a lens as an icon.
        (name, parts.into_iter().flatten().collect::<Vec<_>>().join(" · ").replace("$(", "$ ("))
    };
    agents_in(cx).into_iter().map(lens).collect()
}

#[cfg(test)]
mod tests {
    use crate::analysis::Context;
    use crate::testing::Fixture;
    use crate::usage::{AgentHistory, History};

    #[test]
    fn they_show_the_price_and_what_is_inherited() {
        Fixture::new("# .codex/agents/a.toml\nAGENT\nmodel = \"gpt-5.6-luna\"$0").at_cursor(|cx, end| {
            let name_end = "name = \"scout\"".len();
            assert_eq!(
                super::inlay_hints(cx),
                [(end, "v1 · $0.20 in, $1.20 out".into()), (name_end, "inherits low effort".into())]
            );
            assert_eq!(
                super::lenses(cx)[0].1,
                "gpt-5.6-luna · low · $0.20 in, $1.20 out · 0.025× the parent's price"
            );
        });
    }

    #[test]
    fn a_median_cost_is_shown_only_beside_the_model_that_it_was_paid_on() {
        let lens = |medians: &[(&str, f64)]| {
            let median_cost_by_model =
                medians.iter().map(|&(model, cost)| (model.to_owned(), cost)).collect();
            let runs = AgentHistory { runs: 3, median_cost_by_model, ..AgentHistory::default() };
            let history = History { by_agent: [("scout".to_owned(), runs)].into(), ..History::default() };
            Fixture::new("# .codex/agents/a.toml\nAGENT\nmodel = 'gpt-6-luna'$0").at_cursor(|cx, _| {
                let lenses = super::lenses(&Context { history: &history, ..*cx });
                lenses[0].1.rsplit(" · ").next().unwrap().to_owned()
            })
        };
        let (now, before) = (("gpt-6-luna", 0.05), ("gpt-6.3-astra", 2.1805));
        assert_eq!(lens(&[now]), "3 runs, median $0.05");
        assert_eq!(lens(&[before]), "3 runs, no cost yet on this model");
        assert_eq!(lens(&[now, before]), "3 runs, median $0.05 on this model");
    }

    #[test]
    fn the_price_includes_the_tier_that_the_parents_model_brings() {
        let files = "# .codex/config.toml\nmodel = 'gpt-6-sol'\n# .codex/agents/a.toml\nAGENT\nmodel = 'gpt-6-luna'$0";
        Fixture::new(files).at_cursor(|cx, _| {
            let hints = Vec::from_iter(super::inlay_hints(cx).into_iter().map(|(_, hint)| hint));
            assert_eq!(hints, ["v2 · fast · $0.20 in, $1 out", "inherits medium effort, fast tier"]);
            assert_eq!(
                super::lenses(cx)[0].1,
                "gpt-6-luna · medium · fast · $0.20 in, $1 out · 0.05× the parent's price"
            );
        });
    }
}
