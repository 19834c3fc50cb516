//! Asks the user's Codex about a set-up. It is given copies in a scratch home, runs nothing that they name, uses no
//! network, and never sees the user's home or project.

mod answer;
mod copies;
mod culprit;
mod inquiry;
mod listing;
mod message;

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::{Result, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

pub use answer::Answer;
pub use inquiry::Inquiry;
pub use listing::{event_name, is_overruled};
pub use message::one_line;

use crate::codex::recorded;
use crate::host::scratch::Scratch;
use crate::host::{Installed, cache};
use copies::Copies;

/// How many answers are cached for one set-up: enough for a change's base and head, and two branches.
const ANSWERS_CACHED: usize = 4;

/// One result for each inquiry. `progress` is called after each answer, with the number that were not cached.
pub fn ask_all(
    codex: &Installed,
    inquiries: &[&Inquiry],
    progress: &(dyn Fn(usize) + Sync),
) -> Vec<Result<Answer, String>> {
    let name = |inquiry: &Inquiry| format!("answers/{:016x}.json", inquiry.setup_id);
    let cached = |inquiry| {
        cache::read::<Vec<([u64; 2], Answer)>>(&codex.environment, &name(inquiry)).unwrap_or_default()
    };
    let build = codex.build();
    let (mut answers, mut unanswered, mut seen) = (FxHashMap::default(), Vec::new(), FxHashSet::default());
    for &inquiry in inquiries.iter().filter(|inquiry| seen.insert(inquiry.digest)) {
        match cached(inquiry).into_iter().find(|(key, _)| *key == [build, inquiry.digest]) {
            Some((_, answer)) => _ = answers.insert(inquiry.digest, Ok(answer)),
            None => unanswered.push(inquiry),
        }
    }
    let (answers, next) = (Mutex::new(answers), AtomicUsize::new(0));
    let work = || {
        while let Some(inquiry) = unanswered.get(next.fetch_add(1, Ordering::Relaxed)) {
            let answer = codex.in_scratch("confirm", |scratch| ask(codex, scratch, inquiry));
            if let Some(answer) = answer.as_ref().ok().filter(|answer| answer.may_be_cached) {
                let all = [([build, inquiry.digest], answer.clone())].into_iter().chain(cached(inquiry));
                let latest = Vec::from_iter(all.take(ANSWERS_CACHED));
                let _ = cache::write(&codex.environment, &name(inquiry), &latest);
            }
            let answer = answer.map_err(|error| format!("asking Codex failed: {error:#}"));
            answers.lock().expect("no worker panics").insert(inquiry.digest, answer);
            progress(unanswered.len());
        }
    };
    thread::scope(|threads| {
        let processors = || thread::available_parallelism().map_or(1, usize::from);
        (1..unanswered.len())
            .take_while(|&worker| worker < processors())
            .for_each(|_| _ = threads.spawn(work));
        work();
    });
    let answers = answers.into_inner().expect("no worker panics");
    inquiries.iter().map(|inquiry| answers[&inquiry.digest].clone()).collect()
}

fn ask(codex: &Installed, scratch: &Scratch, inquiry: &Inquiry) -> Result<Answer> {
    let name = format!("uses-its-home-{:016x}.json", codex.build());
    if cache::read::<()>(&codex.environment, &name).is_none() {
        scratch.ensure_home_is_used()?;
        let _ = cache::write(&codex.environment, &name, &());
    }
    let copies = Copies::write(scratch, inquiry)?;
    let list = || listing::ask(&copies, &codex.environment);
    let (refusal, listed) = thread::scope(|threads| {
        let listed = (inquiry.lists && inquiry.is_predicted_to_start).then(|| threads.spawn(list));
        (copies.refusal(), listed.map(|thread| thread.join().expect("the listing doesn't panic")))
    });
    let Some(refusal) = refusal? else {
        let listed = listed.or_else(|| inquiry.lists.then(list)).transpose()?;
        return Ok(Answer { loads: true, may_be_cached: true, ..listed.unwrap_or_default() });
    };
    // Don't cache a refusal for a missing file: creating that file may not change the digest.
    let may_be_cached = !refusal.contains("(os error");
    // On a release that we have not recorded, our own findings are only warnings until Codex confirms them.
    let culprit = match inquiry.is_predicted_to_start || inquiry.release > recorded::newest() {
        true => Some(culprit::remark_for_refusal(&copies, &refusal)?),
        false => None,
    };
    ensure!(
        inquiry.has_every_layer,
        "it refuses these files without the settings that your organisation sends it"
    );
    Ok(Answer { remarks: Vec::from_iter(culprit), may_be_cached, ..Answer::default() })
}
