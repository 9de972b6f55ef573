//! Splits SQL into the few kinds of token that the guard needs, as one engine would.

/// How an engine writes strings, names and comments. Drivers pin the settings that could change it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Syntax {
    /// A backslash escapes the next character of a string.
    pub backslash_escapes: bool,
    /// Likewise, but only in `E'…'`.
    pub escape_strings: bool,
    /// `"…"` is a string, not a name.
    pub double_quoted_strings: bool,
    /// `$tag$…$tag$` is a string.
    pub dollar_quotes: bool,
    /// `` `…` `` is a name.
    pub backticks: bool,
    /// `[…]` is a name.
    pub brackets: bool,
    /// `#` starts a comment.
    pub hash_comments: bool,
    /// `'''…'''` is a string, and a backslash escapes in backticks too.
    pub triple_quotes: bool,
    /// `q'[…]'` is a string, and `#` may be part of a name.
    pub chosen_quotes: bool,
    /// A subquery may not end in a bare `ORDER BY`.
    pub unordered_subqueries: bool,
    /// `//` starts a comment, and `$$…$$` is a string that takes no tag.
    pub slash_comments: bool,
}

impl Syntax {
    pub const STANDARD: Self = Self {
        backslash_escapes: false,
        escape_strings: false,
        double_quoted_strings: false,
        dollar_quotes: false,
        backticks: false,
        brackets: false,
        hash_comments: false,
        triple_quotes: false,
        chosen_quotes: false,
        unordered_subqueries: false,
        slash_comments: false,
    };
    /// DuckDB's too.
    pub const POSTGRES: Self = Self { escape_strings: true, dollar_quotes: true, ..Self::STANDARD };
    pub const MYSQL: Self = Self {
        backslash_escapes: true,
        double_quoted_strings: true,
        backticks: true,
        hash_comments: true,
        ..Self::STANDARD
    };
    pub const TSQL: Self = Self { brackets: true, unordered_subqueries: true, ..Self::STANDARD };
    pub const ORACLE: Self = Self { chosen_quotes: true, ..Self::STANDARD };
    pub const REDSHIFT: Self = Self { backslash_escapes: true, ..Self::POSTGRES };
    pub const BIGQUERY: Self = Self { triple_quotes: true, ..Self::MYSQL };
    pub const SPARK: Self = Self { hash_comments: false, ..Self::MYSQL };
    pub const SNOWFLAKE: Self = Self { backslash_escapes: true, slash_comments: true, ..Self::STANDARD };
    pub const SQLITE: Self = Self { backticks: true, brackets: true, ..Self::STANDARD };
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    QuotedName,
    Text,
    Comment,
    Space,
    Symbol,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    /// In bytes.
    pub start: usize,
}

impl Token<'_> {
    /// Whether it is this bare word, in any case, or this symbol.
    pub(super) fn is(&self, text: &str) -> bool {
        matches!(self.kind, Kind::Word | Kind::Symbol) && self.text.eq_ignore_ascii_case(text)
    }
}

/// Fails with the start of a quote or comment that never ends.
pub(super) fn tokens(sql: &str, syntax: Syntax) -> Result<Vec<Token<'_>>, usize> {
    let (mut tokens, mut start) = (Vec::new(), 0);
    while start < sql.len() {
        let (kind, length) = next(&sql[start..], syntax).ok_or(start)?;
        tokens.push(Token { kind, text: &sql[start..start + length], start });
        start += length;
    }
    Ok(tokens)
}

fn next(rest: &str, syntax: Syntax) -> Option<(Kind, usize)> {
    let run = |goes_on: fn(char) -> bool| rest.find(|c| !goes_on(c)).unwrap_or(rest.len());
    let line = || (Kind::Comment, run(|c| c != '\n' && c != '\r'));
    let bytes = rest.as_bytes();
    Some(match bytes {
        // To MySQL, `1--1` is two.
        [b'-', b'-', after, ..] if syntax == Syntax::MYSQL && *after != b' ' && !after.is_ascii_control() => {
            (Kind::Symbol, 1)
        }
        [b'-', b'-', ..] => line(),
        [b'#', ..] if syntax.hash_comments => line(),
        [b'/', b'/', ..] if syntax.slash_comments => line(),
        [b'$', b'$', ..] if syntax.slash_comments => (Kind::Text, rest[2..].find("$$")? + 4),
        [b'/', b'*', ..] => (Kind::Comment, rest[2..].find("*/")? + 4),
        [quote @ (b'\'' | b'"'), second, third, ..]
            if syntax.triple_quotes && [second, third] == [quote; 2] =>
        {
            (Kind::Text, triple_quoted(bytes)?)
        }
        [b'q' | b'Q', b'\'', ..] if syntax.chosen_quotes => (Kind::Text, 2 + chosen_quote(&rest[2..])?),
        [b'n' | b'N', b'q' | b'Q', b'\'', ..] if syntax.chosen_quotes => {
            (Kind::Text, 3 + chosen_quote(&rest[3..])?)
        }
        [first, ..] if syntax.chosen_quotes && (first.is_ascii_alphabetic() || !first.is_ascii()) => {
            let length = run(|c| c.is_ascii_alphanumeric() || "_$#".contains(c) || !c.is_ascii());
            // In `1dq'…'`, the `d` belongs to the number and the `q` to the string.
            let is_unclear = rest[..length].ends_with(['q', 'Q']) && rest[length..].starts_with('\'');
            (!is_unclear).then_some((Kind::Word, length))?
        }
        [b'\'', ..] => (Kind::Text, quoted(bytes, b'\'', syntax.backslash_escapes)?),
        // A raw string has no escapes at all.
        [b'r' | b'R', quote @ (b'\'' | b'"'), ..] if syntax == Syntax::SPARK => {
            (Kind::Text, rest[2..].find(char::from(*quote))? + 3)
        }
        [b'e' | b'E', b'\'', ..] if syntax.escape_strings => (Kind::Text, escape_string(bytes)?),
        [b'"', ..] if syntax.double_quoted_strings => {
            (Kind::Text, quoted(bytes, b'"', syntax.backslash_escapes)?)
        }
        [b'"', ..] => (Kind::QuotedName, quoted(bytes, b'"', false)?),
        [b'`', ..] if syntax.backticks => (Kind::QuotedName, quoted(bytes, b'`', syntax.triple_quotes)?),
        [b'[', ..] if syntax.brackets => (Kind::QuotedName, quoted(bytes, b']', false)?),
        [b'$', ..]
            if syntax.dollar_quotes
                && let Some(tag) = dollar_tag(rest) =>
        {
            (Kind::Text, rest[tag.len()..].find(tag)? + 2 * tag.len())
        }
        // A number ends where a word begins, so that `1into` hides nothing.
        [b'0'..=b'9', ..] => (Kind::Word, run(|c| c.is_ascii_digit())),
        [first, ..] if first.is_ascii_whitespace() => (Kind::Space, run(|c| c.is_ascii_whitespace())),
        [first, ..] if first.is_ascii_alphabetic() || *first == b'_' || !first.is_ascii() => {
            (Kind::Word, run(|c| c.is_ascii_alphanumeric() || c == '_' || c == '$' || !c.is_ascii()))
        }
        _ => (Kind::Symbol, 1),
    })
}

/// The length up to the closing quote, which is escaped by doubling it.
fn quoted(bytes: &[u8], closing: u8, backslash_escapes: bool) -> Option<usize> {
    let mut at = 1;
    loop {
        at += match (*bytes.get(at)?, bytes.get(at + 1)) {
            (b'\\', _) if backslash_escapes => 2,
            (byte, Some(&after)) if byte == closing && after == closing => 2,
            (byte, _) if byte == closing => return Some(at + 1),
            _ => 1,
        };
    }
}

/// The length of `E'…'`. A string that follows on another line continues it, and has escapes too.
fn escape_string(bytes: &[u8]) -> Option<usize> {
    let mut end = 1;
    loop {
        end += quoted(&bytes[end..], b'\'', true)?;
        let gap = bytes[end..].iter().take_while(|&&byte| byte.is_ascii_whitespace() || byte == 0x0B).count();
        let (gap, after) = bytes[end..].split_at(gap);
        if !(after.starts_with(b"'") && gap.iter().any(|byte| b"\r\n".contains(byte))) {
            return Some(end);
        }
        end += gap.len();
    }
}

fn triple_quoted(bytes: &[u8]) -> Option<usize> {
    let mut at = 3;
    while bytes.get(at..at + 3)? != &bytes[..3] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 3)
}

/// The length from the character after `q'` to the end of the string.
fn chosen_quote(rest: &str) -> Option<usize> {
    let opening = rest.chars().next()?;
    let closing = "[{(<".find(opening).and_then(|at| "]})>".chars().nth(at)).unwrap_or(opening);
    Some(rest[opening.len_utf8()..].find(&format!("{closing}'"))? + 2 * opening.len_utf8() + 1)
}

fn dollar_tag(rest: &str) -> Option<&str> {
    let end = rest[1..].find(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_')? + 1;
    (rest[end..].starts_with('$') && !rest[1..].starts_with(|c: char| c.is_ascii_digit()))
        .then(|| &rest[..=end])
}
