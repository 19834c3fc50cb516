#![no_main]

use codex_agents_lsp::internals::host::read;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Ok(catalog) = read::catalog(data) {
        let parent = catalog.default_model().expect("a catalog that is read has a model");
        assert_eq!(catalog.lookup(&parent.slug).map(|model| &model.slug), Some(&parent.slug));
    }
});
