//! The keys of `requirements.toml`, which has a table of its own: `data/requirements.tsv`.

use super::{Fault, Keys, Scope, rows, validate};
use crate::syntax::Table;

impl Keys {
    /// The same release's keys for `requirements.toml`. Look them up with `Scope::Config`.
    pub fn of_requirements(&self) -> Keys {
        Keys::rooted_at(rows::REQUIREMENTS_ROOT, self.of_release.clone())
    }

    /// The faults that the key table alone finds. A newer Codex can't be asked about this file, and may know any key.
    pub fn type_faults(&self, root: &Table) -> Vec<Fault> {
        validate::validate(self, Scope::Config, root).worst_first().faults
    }
}
