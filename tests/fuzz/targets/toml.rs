#![no_main]

#[path = "../../support/exercise.rs"]
mod exercise;

use std::cell::RefCell;

use exercise::{Exercise, PIECES};

thread_local!(static EXERCISE: RefCell<Exercise> = RefCell::new(Exercise::new()));

// A byte that isn't ASCII stands for a whole piece of TOML, so that short inputs go deep.
libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [kind, offset, bytes @ ..] = data else { return };
    let mut text = String::new();
    for &byte in bytes {
        if byte.is_ascii() {
            text.push(byte.into())
        } else {
            text.push_str(PIECES[usize::from(byte) % PIECES.len()])
        }
    }
    EXERCISE.with_borrow_mut(|exercise| exercise.run(usize::from(*kind), &text, &[usize::from(*offset)]));
});
