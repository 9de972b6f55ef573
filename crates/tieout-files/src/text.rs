//! Text files as UTF-8, whatever they were saved in. No byte is ever replaced or dropped.
//!
//! A file with no mark of its encoding is UTF-8 if it can be, and otherwise Windows-1252. Its
//! first accent may come after a million plain rows, so that is decided chunk by chunk, and a file
//! whose chunks disagree is refused.

use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use encoding_rs::{DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use tieout_core::data::Storage;
use tieout_core::{Error, Finding, Result};

use crate::FileOptions;
use crate::origin::{Origin, Stream};

pub(crate) struct Text {
    pub origin: Origin,
    /// `None` until the bytes show it.
    encoding: Option<&'static Encoding>,
    was_given: bool,
    mark_length: usize,
    seen_utf8: AtomicBool,
    seen_legacy: AtomicBool,
}

impl Text {
    pub(crate) fn open(origin: Origin, options: &FileOptions) -> Result<Self> {
        let given = options.encoding.as_deref().map(encoding_named).transpose()?;
        let head = origin.head(1024)?;
        if head.starts_with(&[0xFF, 0xFE, 0, 0]) || head.starts_with(&[0, 0, 0xFE, 0xFF]) {
            return Err(Error::input("the file is UTF-32, which tieout does not read")
                .help("pass it through a pipe: <(iconv -f UTF-32 -t UTF-8 FILE)"));
        }
        let marked = Encoding::for_bom(&head);
        // The label `utf-16` leaves the byte order open, though it is read as little-endian.
        let given = given.map(|given| unmarked_utf16(&head).filter(|_| given == UTF_16LE).unwrap_or(given));
        let encoding = marked.map(|(encoding, _)| encoding).or(given).or_else(|| unmarked_utf16(&head));
        if encoding.is_none() && options.delimiter.is_none() && options.format.is_none() && is_binary(&head) {
            return Err(Error::input("the file is not text, nor any other format that tieout reads")
                .help("name its format with --format, or its encoding with --encoding"));
        }
        let mark_length = marked.map_or(0, |(_, length)| length);
        Ok(Self {
            origin,
            encoding,
            was_given: given.is_some() && marked.is_none(),
            mark_length,
            seen_utf8: false.into(),
            seen_legacy: false.into(),
        })
    }

    /// The file from `offset` on, in an encoding that agrees with ASCII. See [`Text::to_utf8`].
    pub(crate) fn stream(&self, offset: usize) -> Result<Stream> {
        let skip = |stream: &mut Stream, count: usize| {
            io::copy(&mut stream.take(count as u64), &mut io::sink()).map_err(|error| self.failed(&error))
        };
        let mut stream = self.origin.stream()?;
        skip(&mut stream, self.mark_length)?;
        if let Some(encoding) = self.encoding.filter(|&encoding| encoding != UTF_8) {
            stream = Box::new(Transcoder::new(stream, encoding));
        }
        skip(&mut stream, offset)?;
        Ok(stream)
    }

    /// Where the stream's byte at `offset` is stored, if the stream is a local file's own bytes.
    pub(crate) fn offset_in_file(&self, offset: usize) -> Option<u64> {
        let is_as_stored =
            self.encoding.is_none_or(|encoding| encoding == UTF_8) && self.origin.stream_size() > 0;
        (is_as_stored && !self.origin.is_remote()).then_some((self.mark_length + offset) as u64)
    }

    pub(crate) fn head(&self, count: usize) -> Result<Vec<u8>> {
        let mut head = Vec::with_capacity(count);
        self.stream(0)?.take(count as u64).read_to_end(&mut head).map_err(|error| self.failed(&error))?;
        Ok(head)
    }

    /// Makes whole lines of the stream valid UTF-8. `place` says where a byte of them is.
    pub(crate) fn to_utf8(&self, lines: Vec<u8>, place: impl Fn(&[u8], usize) -> String) -> Result<Vec<u8>> {
        if lines.is_ascii() {
            return Ok(lines);
        }
        let invalid_at = simdutf8::compat::from_utf8(&lines).err().map(|error| error.valid_up_to());
        let (ours, theirs) = if invalid_at.is_some() {
            (&self.seen_legacy, &self.seen_utf8)
        } else {
            (&self.seen_utf8, &self.seen_legacy)
        };
        ours.store(true, SeqCst);
        if theirs.load(SeqCst)
            || (invalid_at.is_some() && (self.encoding.is_some() || is_mostly_utf8(&lines)))
        {
            let at = invalid_at.unwrap_or_else(|| Encoding::ascii_valid_up_to(&lines));
            let error =
                Error::input("the file is not valid UTF-8 throughout: it is damaged, or mixes encodings");
            return Err(error
                .at(place(&lines, at))
                .help("repair it, or name one encoding for all of it, such as --encoding windows-1252"));
        }
        Ok(if invalid_at.is_some() {
            WINDOWS_1252.decode_without_bom_handling(&lines).0.into_owned().into_bytes()
        } else {
            lines
        })
    }

    pub(crate) fn failed(&self, error: &io::Error) -> Error {
        match error.get_ref().and_then(|inner| inner.downcast_ref::<Malformed>()) {
            Some(malformed) => Error::input(malformed.to_string())
                .at(format!("{}, line {}", self.origin.name, malformed.line))
                .help("name its real encoding with --encoding"),
            None => self.origin.failed(error),
        }
    }

    /// Line endings are judged from the file's start.
    pub(crate) fn storage(&self, format: &'static str) -> Storage {
        let encoding =
            self.encoding.unwrap_or(if self.seen_legacy.load(SeqCst) { WINDOWS_1252 } else { UTF_8 });
        let mark = if encoding == UTF_8 && self.mark_length > 0 { " with a byte-order mark" } else { "" };
        let head = self.head(64 << 10).unwrap_or_default();
        let ending = [("\r\n", "CRLF"), ("\n", "LF"), ("\r", "CR")]
            .into_iter()
            .find(|(ending, _)| memchr::memmem::find(&head, ending.as_bytes()).is_some());
        Storage {
            encoding: Some(format!("{}{mark}", encoding.name().to_ascii_lowercase())),
            line_ending: ending.map(|(_, name)| name.to_owned()),
            ..Storage::new(format, self.origin.size)
        }
    }

    pub(crate) fn finding(&self) -> Option<Finding> {
        let message = match self.encoding {
            Some(encoding) if encoding != UTF_8 && !self.was_given => format!("read as {}", encoding.name()),
            None if self.seen_legacy.load(SeqCst) => {
                "read as Windows-1252, since it is not UTF-8; name another with --encoding".to_owned()
            }
            _ => return None,
        };
        Some(Finding::info("encoding", message))
    }
}

/// A header cell of the undecided stream as text.
pub fn label(bytes: &[u8]) -> String {
    std::str::from_utf8(bytes)
        .map_or_else(|_| WINDOWS_1252.decode_without_bom_handling(bytes).0.into_owned(), str::to_owned)
}

fn encoding_named(name: &str) -> Result<&'static Encoding> {
    let name = name.to_ascii_lowercase();
    let name = name.trim_end_matches("-sig");
    // Python's spellings too: cp932, latin-1, utf_16_le.
    let name = match name {
        "cp874" => "windows-874",
        "cp932" => "shift_jis",
        "cp936" => "gbk",
        "cp949" => "euc-kr",
        "cp950" => "big5",
        "mac_roman" | "macroman" | "mac-roman" => "macintosh",
        name => name,
    };
    let spellings = [
        name.to_owned(),
        name.replace(['-', '_'], ""),
        name.replace('_', "-").replace("-le", "le").replace("-be", "be"),
    ];
    spellings.iter().find_map(|label| Encoding::for_label_no_replacement(label.as_bytes())).ok_or_else(|| {
        Error::usage(format!("`{name}` is not an encoding that tieout knows"))
            .help("give --encoding a name such as utf-8, utf-16le, windows-1252 or shift_jis")
    })
}

/// Text may hold many control characters, such as the NULs that pad a field, but of few kinds and
/// not in its header. Hive's delimiter, 1, does not count.
fn is_binary(head: &[u8]) -> bool {
    let mut controls: Vec<_> = head.iter().filter(|byte| matches!(byte, 0 | 2..=8 | 14..=25)).collect();
    let are_many = controls.len() * 20 > head.len();
    controls.sort_unstable();
    controls.dedup();
    let mut first_line = head.iter().take_while(|byte| !b"\r\n".contains(byte));
    are_many && (controls.len() > 3 || first_line.any(|&byte| byte == 0))
}

/// Latin text in UTF-16 has a zero in every other byte.
fn unmarked_utf16(head: &[u8]) -> Option<&'static Encoding> {
    let zeros = |first: usize| head.iter().skip(first).step_by(2).filter(|&&byte| byte == 0).count();
    let mostly = |these: usize, those: usize| these * 5 > head.len() && those * 10 < these;
    if mostly(zeros(1), zeros(0)) { Some(UTF_16LE) } else { mostly(zeros(0), zeros(1)).then_some(UTF_16BE) }
}

/// Legacy text forms a valid sequence only by rare accident; damaged UTF-8 is full of them.
fn is_mostly_utf8(bytes: &[u8]) -> bool {
    let (mut valid, mut invalid) = (0, 0);
    for piece in bytes.utf8_chunks() {
        valid += piece.valid().chars().filter(|c| !c.is_ascii()).count();
        invalid += piece.invalid().len();
    }
    valid * 4 > invalid
}

/// Decodes to UTF-8, and fails where the usual readers would put U+FFFD and so merge two values.
struct Transcoder {
    source: io::BufReader<Stream>,
    decoder: encoding_rs::Decoder,
    decoded: io::Cursor<Vec<u8>>,
    line: usize,
    finished: bool,
}

#[derive(Debug)]
struct Malformed {
    encoding: &'static str,
    line: usize,
}

impl std::fmt::Display for Malformed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the file is cut off, or is not valid {}", self.encoding)
    }
}

impl std::error::Error for Malformed {}

impl Transcoder {
    fn new(source: Stream, encoding: &'static Encoding) -> Self {
        Self {
            source: io::BufReader::new(source),
            decoder: encoding.new_decoder_without_bom_handling(),
            decoded: io::Cursor::default(),
            line: 1,
            finished: false,
        }
    }
}

impl Read for Transcoder {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        use io::BufRead;
        while self.decoded.fill_buf()?.is_empty() && !self.finished {
            let input = self.source.fill_buf()?;
            self.finished = input.is_empty();
            let mut decoded = vec![0; input.len() * 3 + 16];
            let (result, read, written) =
                self.decoder.decode_to_utf8_without_replacement(input, &mut decoded, self.finished);
            decoded.truncate(written);
            self.line += memchr::memchr_iter(b'\n', &decoded).count();
            if let DecoderResult::Malformed(..) = result {
                return Err(io::Error::new(
                    io::ErrorKind::InvalidData,
                    Malformed { encoding: self.decoder.encoding().name(), line: self.line },
                ));
            }
            self.source.consume(read);
            self.decoded = io::Cursor::new(decoded);
        }
        self.decoded.read(out)
    }
}
