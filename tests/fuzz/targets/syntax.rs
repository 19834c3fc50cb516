#![no_main]

#[path = "../../support/exercise.rs"]
#[allow(dead_code, reason = "the rest is another target's")]
mod exercise;

libfuzzer_sys::fuzz_target!(|data: &[u8]| exercise::check_syntax(&exercise::text_of(data)));
