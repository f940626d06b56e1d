//! A log of any size, a piece at a time.

use std::io::{self, BufRead, Read};
use std::ops::Range;

const PIECE_BYTES: u64 = 1 << 20;
/// Of its neighbours, on each side of a piece. It is more than any message or stack trace is followed for.
const CONTEXT_BYTES: usize = 1 << 15;

pub struct Window<'a> {
    pub text: &'a str,
    /// What begins here is this window's to report.
    pub own: Range<usize>,
    first_line: u64,
    /// None unless several files are read.
    pub file: Option<&'a str>,
}

impl Window<'_> {
    pub fn line_at(&self, offset: usize) -> u64 {
        self.first_line + crate::text::line_breaks(&self.text[self.own.start..offset])
    }
}

pub fn for_each(log: &mut dyn BufRead, file: Option<&str>, mut look: impl FnMut(&Window)) -> io::Result<()> {
    let (mut text, mut piece, mut first_line) = (String::new(), next_piece(log)?, 1);
    while !piece.is_empty() {
        let (own, next) = (text.len()..text.len() + piece.len(), next_piece(log)?);
        text += &piece;
        text += &next[..next.floor_char_boundary(CONTEXT_BYTES)];
        let window = Window { text: &text, own, first_line, file };
        look(&window);
        first_line = window.line_at(window.own.end);
        text = piece[piece.ceil_char_boundary(piece.len().saturating_sub(CONTEXT_BYTES))..].into();
        piece = next;
    }
    Ok(())
}

/// It ends with a line, unless that line is as long as a piece.
fn next_piece(log: &mut dyn BufRead) -> io::Result<String> {
    let mut bytes = Vec::new();
    (&mut *log).take(PIECE_BYTES).read_to_end(&mut bytes)?;
    log.take(PIECE_BYTES).read_until(b'\n', &mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
