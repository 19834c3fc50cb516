#![no_main]

use codex_agents_lsp::internals::pricing::Prices;
use codex_agents_lsp::internals::usage;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let thread = usage::read_rollout(data);
    std::hint::black_box(usage::Sum::of(&thread.spends, &Prices::built_in()));
});
