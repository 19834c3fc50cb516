//! Opts out of the tier that the parent's model has by default.

use crate::analysis::Context;
use crate::codex::spawn::TIER;
use crate::codex::tier::{FAST_OPT_OUT, STANDARD};
use crate::syntax::Edit;

/// The edit to this config, and the line that it writes, for the fix's title.
pub fn of_default_tier(cx: &Context) -> Option<(Edit, &'static str)> {
    // In a shared file, `service_tier` would also override the tier that a teammate has chosen.
    if cx.layer()?.is_shared() || cx.setup.session.tiers.requested.is_some() {
        Some((cx.document().put_bool(&FAST_OPT_OUT, true)?, "notice.fast_default_opt_out = true"))
    } else {
        Some((cx.document().put_string(&TIER, STANDARD)?, "service_tier = \"default\""))
    }
}
