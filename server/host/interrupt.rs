//! Holds back Ctrl-C and its kin while files are being replaced.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

static IS_DEFERRED: AtomicBool = AtomicBool::new(false);
static HAS_COME: AtomicBool = AtomicBool::new(false);

/// While this lives, an interrupt is only noted.
pub struct Deferred(());

impl Deferred {
    pub fn start() -> Deferred {
        static HANDLER: Once = Once::new();
        IS_DEFERRED.store(true, SeqCst);
        HANDLER.call_once(|| {
            let _ = ctrlc::set_handler(|| match IS_DEFERRED.load(SeqCst) {
                true => HAS_COME.store(true, SeqCst),
                false => std::process::exit(130),
            });
        });
        Deferred(())
    }

    pub fn any_came(&self) -> bool {
        HAS_COME.load(SeqCst)
    }
}

impl Drop for Deferred {
    fn drop(&mut self) {
        IS_DEFERRED.store(false, SeqCst);
    }
}
