//! Batches the questions of many concurrent searches, so that Codex starts once for each round of them.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::future::poll_fn;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use anyhow::{Result, ensure};
use codex_agents_lsp::internals::host::scratch::Scratch;

/// Why Codex dropped an agent file. Empty if it took the file.
pub type Answer = String;

#[derive(Default)]
pub struct Oracle {
    answers: RefCell<HashMap<String, Answer>>,
    waiting: RefCell<HashSet<String>>,
    /// What the next release will probably be asked too.
    pub recurring: RefCell<HashSet<String>>,
}

impl Oracle {
    /// Asks these in the first round, which saves most of the later ones.
    pub fn expecting(texts: HashSet<String>) -> Oracle {
        Oracle { waiting: texts.into(), ..Oracle::default() }
    }

    pub async fn ask(&self, text: String) -> Answer {
        self.recurring.borrow_mut().insert(text.clone());
        self.ask_once(text).await
    }

    /// Asks something that isn't worth asking of the next release.
    pub async fn ask_once(&self, text: String) -> Answer {
        if !self.answers.borrow().contains_key(&text) {
            self.waiting.borrow_mut().insert(text.clone());
        }
        poll_fn(|_| self.answers.borrow().get(&text).cloned().map_or(Poll::Pending, Poll::Ready)).await
    }

    pub fn run<T>(&self, scratch: &Scratch, search: impl Future<Output = T>) -> Result<T> {
        let mut search = pin!(search);
        let mut idle = 0;
        loop {
            if let Poll::Ready(result) = search.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                return Ok(result);
            }
            let texts: Vec<String> = self.waiting.take().into_iter().collect();
            // A search that waits for another's result needs one more poll, and no Codex.
            idle = if texts.is_empty() { idle + 1 } else { 0 };
            ensure!(idle < 100, "a table contains itself");
            for batch in texts.chunks(20_000) {
                let answers = scratch.refusals(batch)?.into_iter().map(Option::unwrap_or_default);
                self.answers.borrow_mut().extend(batch.iter().cloned().zip(answers));
            }
        }
    }

    pub fn asked(&self) -> usize {
        self.answers.borrow().len()
    }
}

/// Runs futures side by side. Every one is polled in every round, as `Oracle::run` wakes none.
pub async fn join_all<T>(futures: impl IntoIterator<Item = impl Future<Output = T>>) -> Vec<T> {
    let mut slots: Vec<_> = futures.into_iter().map(|future| (Box::pin(future), None)).collect();
    poll_fn(|context| {
        for (future, result) in slots.iter_mut().filter(|(_, result)| result.is_none()) {
            if let Poll::Ready(value) = future.as_mut().poll(context) {
                *result = Some(value);
            }
        }
        if slots.iter().all(|(_, result)| result.is_some()) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
    slots.into_iter().filter_map(|(_, result)| result).collect()
}

/// The items for which a test holds.
pub async fn filter_async<T: Clone>(
    items: impl IntoIterator<Item = T>,
    test: impl AsyncFn(T) -> bool,
) -> Vec<T> {
    let test = &test;
    let tested = items.into_iter().map(|item| async move { test(item.clone()).await.then_some(item) });
    join_all(tested).await.into_iter().flatten().collect()
}

/// Whether serde refused the value's type or shape. Codex's own checks come later, and have other words.
pub fn is_type_error(answer: &str) -> bool {
    let openings = [
        "invalid type",
        "invalid value",
        "invalid length",
        "unknown variant",
        "unknown field",
        "missing field",
    ];
    is_opaque(answer) || openings.iter().any(|opening| answer.starts_with(opening))
}

/// Whether this is an untagged enum's refusal, which hides the reason.
pub fn is_opaque(answer: &str) -> bool {
    answer.starts_with("data did not match")
}
