//! `--fix`, `--diff` and `--replace-model`.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::Result;

use super::{Args, changes, diff};
use crate::apply::write;
use crate::apply::{Fixed, Fixer, Selection};
use crate::cli::terminal::{self, say};
use crate::compare::Changes;
use crate::fixes::Safety;
use crate::scope::CheckScope;
use crate::text::list;
use crate::workspace::Workspace;

pub(super) fn in_memory(args: &Args, workspace: &mut Workspace, scope: &CheckScope) -> Result<Fixed> {
    let up_to = if args.unsafe_fixes { Safety::Unsafe } else { Safety::Safe };
    let selection =
        Selection { rules: args.select.clone(), ..Selection::up_to(up_to, scope.bounds(workspace)) };
    let mut fixer = Fixer::new(workspace);
    for (old, new) in &args.replace_model {
        fixer.replace_model(&scope.files(fixer.workspace), old, new, &selection.bounds)?;
    }
    if args.fix || args.diff && args.replace_model.is_empty() {
        fixer.fix_all(
            |workspace| scope.files(workspace).iter().map(|file| file.real.clone()).collect(),
            &selection,
        );
    }
    let fixed = fixer.finish();
    fixed.notes.iter().for_each(|note| say("note", note));
    Ok(fixed)
}

/// The diff alone goes to standard output, so that it can be piped.
pub fn show(out: &mut dyn Write, fixed: &Fixed) -> Result<()> {
    let is_masked =
        fixed.files.iter().try_fold(false, |any, file| diff::write(out, file).map(|is| any || is))?;
    out.flush()?;
    let unwritten = Changes { fixed: Default::default(), ..fixed.changes.clone() };
    let _ = changes::write(&mut anstream::stderr(), &unwritten);
    if fixed.files.is_empty() {
        say("note", "there is nothing to change");
    } else if is_masked {
        say("note", "what may be a secret is masked, so `patch` can't apply this diff");
    }
    Ok(())
}

pub(super) fn write(fixed: &Fixed, scope: &CheckScope) -> Result<()> {
    const NAMED: usize = 3;
    let nested =
        BTreeSet::from_iter(fixed.files.iter().filter_map(|file| scope.nested_layer(&file.original.path)));
    if !nested.is_empty() {
        let rest =
            nested.len().checked_sub(NAMED).filter(|&rest| rest > 0).map(|rest| format!("{rest} more"));
        let names = list(nested.into_iter().take(NAMED).map(terminal::path).chain(rest), "and");
        let advice = "`exclude` in agents-lsp.toml keeps fixtures and copies out";
        say("note", &format!("this also writes to {names}, below the root: {advice}"));
    }
    write::files(&fixed.files)
}
