//! The URLs of providers and MCP servers. Codex takes any string, and fails only when it sends a request.

use url::Url;

use super::variables::references;

/// What people paste along with a provider's base URL.
const ENDPOINTS: [&str; 4] = ["/responses", "/chat/completions", "/completions", "/v1/messages"];

/// Why no request can be sent to a URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UrlFault {
    /// A variable stands for its scheme, host or port.
    Unexpanded,
    NoScheme,
    WebSocket,
    OtherScheme,
    Malformed,
}

impl UrlFault {
    pub fn of(text: &str) -> Option<UrlFault> {
        let host_start = text.find("://").map_or(0, |at| at + 3);
        let host_end = text[host_start..].find(['/', '?']).map_or(text.len(), |at| host_start + at);
        let host_start = text[..host_end].rfind('@').unwrap_or(0);
        if references(&text[host_start..host_end]).next().is_some() {
            return Some(UrlFault::Unexpanded);
        }
        Some(match Url::parse(text).as_ref().map(Url::scheme) {
            Ok("http" | "https") => return None,
            Ok("ws" | "wss") => UrlFault::WebSocket,
            _ if !text.contains("://") && !text.trim().is_empty() => UrlFault::NoScheme,
            Ok(_) => UrlFault::OtherScheme,
            Err(_) => UrlFault::Malformed,
        })
    }
}

/// Extra text at the end of a base URL. It breaks requests, since Codex appends `/responses` as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Surplus {
    Endpoint(&'static str),
    Query,
    Fragment,
    Space,
}

impl Surplus {
    /// The surplus in a base URL, and the URL without any surplus.
    pub fn of(text: &str) -> Option<(Surplus, &str)> {
        let (path, rest) = text.split_at(text.find(['?', '#']).unwrap_or(text.len()));
        let trimmed = path.trim_end().trim_end_matches('/');
        let endpoint = ENDPOINTS.into_iter().find(|endpoint| trimmed.ends_with(endpoint));
        let cut = endpoint.map_or(0, |endpoint| endpoint.trim_start_matches("/v1").len());
        let surplus = match (endpoint, rest.chars().next()) {
            (_, Some('?')) => Surplus::Query,
            (Some(endpoint), _) => Surplus::Endpoint(endpoint),
            (_, Some(_)) => Surplus::Fragment,
            _ if path.ends_with(' ') => Surplus::Space,
            _ => return None,
        };
        Some((surplus, &trimmed[..trimmed.len() - cut]))
    }
}
