//! Splits a stream into lines, in bounded memory.

use std::io::{self, Read};
use std::ops::ControlFlow;

/// A longer line is skipped. The records that are needed reach tens of kilobytes.
pub const LONGEST_LINE: usize = 4 << 20;
const FIRST_BUFFER: usize = 64 << 10;

pub enum Line<'a> {
    Text(&'a [u8]),
    TooLong,
}

#[derive(Debug, PartialEq)]
pub enum Stop {
    /// At the end of a line, this many bytes in. Reading can go on from there.
    After(u64),
    /// The stream ended inside a line.
    MidLine,
}

/// Visits each line, a last one with no ending too, until `visit` breaks.
pub fn each_line(mut stream: impl Read, mut visit: impl FnMut(Line) -> ControlFlow<()>) -> io::Result<Stop> {
    let mut buffer = vec![0; FIRST_BUFFER];
    // The start of a line is held at the front of the buffer, unless it is too long to keep.
    let (mut held, mut too_long, mut position) = (0, false, 0);
    loop {
        let read = match stream.read(&mut buffer[held..]) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            other => other?,
        };
        if read == 0 {
            if held == 0 && !too_long {
                return Ok(Stop::After(position));
            }
            let _ = visit(if too_long { Line::TooLong } else { Line::Text(&buffer[..held]) });
            return Ok(Stop::MidLine);
        }
        let mut start = 0;
        for newline in memchr::memchr_iter(b'\n', &buffer[held..held + read]) {
            let end = held + newline;
            let flow = visit(if too_long { Line::TooLong } else { Line::Text(&buffer[start..end]) });
            (start, too_long) = (end + 1, false);
            if flow.is_break() {
                return Ok(Stop::After(position + newline as u64 + 1));
            }
        }
        position += read as u64;
        if start > 0 {
            buffer.copy_within(start..held + read, 0);
        }
        held = held + read - start;
        if too_long || held == LONGEST_LINE {
            (held, too_long) = (0, true);
        } else if held == buffer.len() {
            buffer.resize(held * 2, 0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lengths(stream: impl Read) -> (Vec<Option<usize>>, Stop) {
        let mut lengths = Vec::new();
        let stop = each_line(stream, |line| {
            lengths.push(if let Line::Text(text) = line { Some(text.len()) } else { None });
            ControlFlow::Continue(())
        });
        (lengths, stop.unwrap())
    }

    #[test]
    fn a_line_is_kept_up_to_the_limit() {
        let line = |length: usize| io::repeat(b'x').take(length as u64).chain(&b"\n"[..]);
        let stream = line(1).chain(line(LONGEST_LINE - 1)).chain(line(LONGEST_LINE)).chain(line(0));
        let expected = vec![Some(1), Some(LONGEST_LINE - 1), None, Some(0)];
        assert_eq!(lengths(stream), (expected, Stop::After(2 * LONGEST_LINE as u64 + 4)));
    }

    #[test]
    fn it_says_where_it_stopped() {
        assert_eq!(lengths(&b"ab\ncde"[..]), (vec![Some(2), Some(3)], Stop::MidLine));
        assert_eq!(each_line(&b"ab\ncde\n"[..], |_| ControlFlow::Break(())).unwrap(), Stop::After(3));
    }
}
