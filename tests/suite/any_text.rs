//! Any request at any place of any text has an answer.

use std::cell::RefCell;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

use crate::support::exercise::{Exercise, PIECES};

#[test]
fn no_text_breaks_the_analysis() {
    let config = ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    // Whole lines are the second half of the pieces, and make texts that mostly parse.
    let text = |pieces| {
        prop::collection::vec(prop::sample::select(pieces), 0..14)
            .prop_map(|pieces: Vec<&str>| pieces.concat())
    };
    let cases = (
        0..3_usize,
        prop_oneof![text(&PIECES[..]), text(&PIECES[29..])],
        prop::array::uniform3(0..1000_usize),
    );
    let exercise = RefCell::new(Exercise::new());
    let outcome = TestRunner::new(config).run(&cases, |(kind, text, offsets)| {
        exercise.borrow_mut().run(kind, &text, &offsets);
        Ok(())
    });
    outcome.unwrap();
}
