//! TOML with spans, and edits to it.

mod assemble;
mod cursor;
mod edit;
mod lines;
mod parse;
mod pieces;
mod read;
mod rewrite;
mod statement;
mod tree;

pub use cursor::{Cursor, Slot};
pub use edit::{Edit, apply, difference, dotted, quoted};
pub use parse::{Document, SyntaxError};
pub use pieces::Piece;
pub use tree::{Entry, Form, Item, Span, Step, Table, Value};
