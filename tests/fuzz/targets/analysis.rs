#![no_main]

#[path = "../../support/exercise.rs"]
mod exercise;

use std::cell::RefCell;

use exercise::{Exercise, text_of};

thread_local!(static EXERCISE: RefCell<Exercise> = RefCell::new(Exercise::new()));

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [kind, offset, bytes @ ..] = data else { return };
    EXERCISE.with_borrow_mut(|exercise| {
        exercise.run(usize::from(*kind), &text_of(bytes), &[usize::from(*offset)])
    });
});
