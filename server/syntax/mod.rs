//! TOML and JSON with spans, and edits to them.

mod assemble;
mod cursor;
mod edit;
mod insertion;
mod json;
mod lines;
mod lists;
mod literal;
mod parse;
mod pieces;
mod read;
mod removal;
mod rewrite;
mod statement;
mod tree;

pub use cursor::{Cursor, Slot};
pub use edit::{Edit, apply, changed_lines, difference, dotted, is_value, quoted};
pub use insertion::Pair;
pub use json::Language;
pub use lists::string_list;
pub use literal::{Brackets, Literal};
pub use parse::{Document, SyntaxError};
pub use pieces::Piece;
pub use tree::{Entry, Form, Item, Span, Step, Table, Value};
