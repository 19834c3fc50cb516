use url::{Host, Url};

use crate::analysis::section::Section;
use crate::analysis::services::{Service, ServiceKind, chosen_provider};
use crate::analysis::{Context, FileKind};
use crate::codex::urls::{Surplus, UrlFault};
use crate::fixes::Fix;
use crate::rules::{Report, Rule, Severity};
use crate::syntax::Entry;
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "invalid-url",
    severity: "error where Codex can send no request, else warning; info for a provider that isn't chosen",
    worst: Severity::Error,
    explanation: "A provider's `base_url`, `openai_base_url` or an MCP server's `url` can't work.

Codex takes any string, and fails only at the first request. A URL needs `http://` or `https://`, and no variable \
in it is expanded. To a base URL Codex appends `/responses` as text, so it must not end in an endpoint or a query. A provider \
with no `base_url` is OpenAI's API.

The fixes add the scheme, or cut the endpoint off.",
    bad: r#"# ~/.codex/config.toml
model_provider = "relay"

[model_providers.relay]
name = "Relay"
base_url = "https://relay.example/v1/responses""#,
    good: r#"# ~/.codex/config.toml
model_provider = "relay"

[model_providers.relay]
name = "Relay"
base_url = "https://relay.example/v1""#,
    files: &[FileKind::Config],
    needs_release: false,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    for service in Service::all(cx) {
        if let Some((entry, url)) = service.section.string(service.url_key()) {
            check_url(cx, report, &service, entry, url);
        } else if let Some(name) =
            service.section.get("name").filter(|_| goes_to_openai_without_key(&service))
        {
            let message = format!(
                "{} has no `base_url`, so its requests go to OpenAI, and with no key",
                service.name()
            );
            report
                .add(service.severity(), name.key_span, message)
                .note("set `base_url`, or `requires_openai_auth = true` to use your sign-in");
        }
    }
    let root = Section::root(cx);
    if let Some((entry, url)) = root.string("openai_base_url")
        && !url.is_empty()
        && chosen_provider(cx) == "openai"
    {
        let openai = Service { kind: ServiceKind::Provider { is_chosen: true }, section: root };
        check_url(cx, report, &openai, entry, url);
    }
}

/// Whether a provider has no address, and no key that could carry credentials.
fn goes_to_openai_without_key(service: &Service) -> bool {
    let is_inert = |entry: &Entry| {
        matches!(&*entry.key, "name" | "wire_api")
            || entry.item.as_number().is_some()
            || entry.item.as_bool() == Some(false)
            || entry.key.starts_with("supports_")
    };
    !service.is_server() && service.section.merged.entries.iter().all(is_inert)
}

fn check_url(cx: &Context, report: &mut Report, service: &Service, entry: &Entry, url: &str) {
    let section = &service.section;
    let may_use_sockets = section.path.is_empty()
        || section.merged.get("supports_websockets").is_some_and(|flag| flag.item.as_bool() == Some(true));
    let key = code(&entry.key);
    if let Some(fault) = UrlFault::of(url).filter(|fault| *fault != UrlFault::WebSocket || !may_use_sockets) {
        let (severity, message) = service.broken(&match fault {
            UrlFault::Unexpanded => format!("Codex doesn't expand variables in {key}"),
            UrlFault::Malformed => format!("{key} is not a URL"),
            _ => format!("{key} must start with `http://` or `https://`"),
        });
        report.add(severity, entry.item.span, message).fixes(|| add_scheme(cx, entry, url, fault));
    } else if let Some((surplus, base)) = Surplus::of(url).filter(|_| !service.is_server()) {
        let place = match surplus {
            Surplus::Endpoint(endpoint) => format!("to {}", code(endpoint)),
            Surplus::Query => "to the query".to_owned(),
            Surplus::Fragment => "after the `#`".to_owned(),
            Surplus::Space => "after the trailing space".to_owned(),
        };
        let lacks_responses = matches!(surplus, Surplus::Endpoint(endpoint) if endpoint != "/responses");
        report
            .add(
                service.severity(),
                entry.item.span,
                format!("requests go to the wrong path: Codex appends `/responses` {place}"),
            )
            .notes(
                lacks_responses
                    .then(|| "the provider must have a Responses API, as Codex speaks no other".into()),
            )
            .notes(url.contains('?').then(|| "a provider's query goes in `query_params`".into()))
            .fixes(|| {
                let cut = cx.document().set_string(&entry.item, base);
                (!url.contains('?')).then(|| Fix::new("Keep only the base URL", cx.file(), [cut]))
            });
    }
}

fn add_scheme(cx: &Context, entry: &Entry, url: &str, fault: UrlFault) -> Option<Fix> {
    let rest = match fault {
        UrlFault::NoScheme if !url.starts_with('/') || url.starts_with("//") => {
            url.trim().trim_start_matches('/')
        }
        UrlFault::OtherScheme if url.starts_with("ht") => url.split_once("://")?.1,
        _ => return None,
    };
    let is_local = match Url::parse(&format!("http://{rest}")).ok()?.host()? {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback() || address.is_unspecified() || address.is_private(),
        Host::Ipv6(address) => address.is_loopback(),
    };
    let scheme = if is_local { "http://" } else { "https://" };
    let edit = cx.document().set_string(&entry.item, &format!("{scheme}{rest}"));
    Some(Fix::new(format!("Start it with `{scheme}`"), cx.file(), [edit]))
}

#[cfg(test)]
mod tests {
    use crate::testing::{Fixture, check};

    const RELAY: &str = "[model_providers.relay]\nname = 'Relay'";

    #[test]
    fn only_the_chosen_provider_is_an_error() {
        let url = "base_url = 'localhost:4000/v1'\n           ^^^^^^^^^^^^^^^^^^^";
        check(&format!(
            "# ~/.codex/config.toml\n{RELAY}\n{url} info[invalid-url] choosing `relay` would fail"
        ));
        check(&format!(
            "# ~/.codex/config.toml\nmodel_provider = 'relay'\n{RELAY}\n{url} error[invalid-url] every turn fails\n\
             #  fix: Start it with `http://`"
        ));
    }

    #[test]
    fn a_pasted_endpoint_is_cut_off_unless_that_would_lose_a_query() {
        let fixes = |url: &str| {
            let config = format!("# ~/.codex/config.toml\n{RELAY}\nbase_url = '{url}'");
            Fixture::new(&config).findings().remove(0).fixes.len()
        };
        assert_eq!(
            ["https://a.example/v1/responses", "https://a.example/v1/responses?v=1"].map(fixes),
            [1, 0]
        );
    }
}
