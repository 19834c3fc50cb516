//! Set-ups, what real Codex did with them, and the product held to that. See `docs/codex.md`.
//!
//! The suite, the end-to-end tests and the `conformance` tool each use a part of it.
#![allow(dead_code)]

pub mod case;
pub mod fixable;
pub mod hold;
pub mod observed;
pub mod random;
mod spelling;
pub mod suites;

use std::sync::Mutex;

/// Maps on every core, and keeps the order.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let (queue, done) = (Mutex::new(items.iter().enumerate()), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(2, |cores| cores.get() + 1) {
            scope.spawn(|| {
                while let Some((index, item)) = next() {
                    let result = work(item);
                    done.lock().unwrap().push((index, result));
                }
            });
        }
    });
    let mut done = done.into_inner().unwrap();
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}

#[track_caller]
pub fn assert_none(faults: impl IntoIterator<Item = impl IntoIterator<Item = String>>) {
    let faults: Vec<String> = faults.into_iter().flatten().collect();
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}
