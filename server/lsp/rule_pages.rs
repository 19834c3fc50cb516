//! Each rule's explanation as a file in the cache, so that a link to it works offline and in any editor.

use std::fs;

use rustc_hash::FxHashMap;
use tower_lsp_server::gen_lsp_types::Uri;

use super::documents::uri_of;
use crate::host::{Environment, cache};
use crate::rules::Rule;

#[derive(Default)]
pub struct RulePages(std::cell::RefCell<FxHashMap<&'static str, Option<Uri>>>);

impl RulePages {
    /// Writes the page when it is first needed. `None` where the cache can't be written.
    pub fn link(&self, environment: &Environment, rule: &Rule) -> Option<Uri> {
        let write = || {
            let path = cache::path(environment, "rules")?.join(format!("{}.md", rule.name));
            let page = rule.page(str::to_owned);
            if !path.is_file() || fs::read(&path).is_ok_and(|old| old != page.as_bytes()) {
                cache::replace(&path, page.as_bytes()).ok()?;
            }
            uri_of(&path)
        };
        self.0.borrow_mut().entry(rule.name).or_insert_with(write).clone()
    }
}
