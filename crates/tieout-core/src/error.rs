//! The one error type. A difference in the data is a finding, never an error.

use std::fmt;

/// The result of anything in tieout that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why tieout could not run: a cause, and where they are known a place and a remedy.
#[derive(Debug, Clone)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone)]
struct Details {
    kind: ErrorKind,
    cause: String,
    /// The part of `cause` that is sure to quote no data, if that is not all of it.
    public_cause: Option<String>,
    place: Option<String>,
    /// Kept apart from the cause so that `--no-values` can hide it.
    value: Option<String>,
    help: Option<String>,
}

/// Who has to act on an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The settings are wrong, or do not fit the data.
    Usage,
    /// A dataset is broken or ambiguous.
    Input,
    /// Both inputs are empty, so there is nothing to work on.
    Empty,
    /// The system refused to read or write.
    Io,
    /// The run was cancelled.
    Cancelled,
    /// A fault in tieout.
    Internal,
    /// A database could not be reached, refused the login, or was lost midway.
    Connection,
}

impl Error {
    /// An error for a driver of your own to return.
    pub fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            cause: cause.into(),
            public_cause: None,
            place: None,
            value: None,
            help: None,
        }))
    }

    /// Who has to act on this error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }
}

#[doc(hidden)]
impl Error {
    pub fn usage(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, cause)
    }

    pub fn input(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, cause)
    }

    pub fn io(action: &str, error: &dyn fmt::Display) -> Self {
        Self::new(ErrorKind::Io, format!("cannot {action}: {error}"))
    }

    pub fn internal(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Internal, cause).help("this is a fault in tieout; please report it")
    }

    /// Sets the place, unless a more exact one is already known.
    pub fn at(mut self, place: impl fmt::Display) -> Self {
        self.0.place.get_or_insert_with(|| place.to_string());
        self
    }

    pub fn found(mut self, value: &str) -> Self {
        self.0.value = Some(crate::words::shorten(value, 100));
        self
    }

    /// Adds another program's words to the cause, unless values come to be hidden.
    pub fn saying(mut self, words: &str) -> Self {
        let cause = format!("{}: {words}", self.0.cause);
        self.0.public_cause = Some(std::mem::replace(&mut self.0.cause, cause));
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    pub fn without_values(mut self) -> Self {
        self.0.value = None;
        if let Some(cause) = self.0.public_cause.take() {
            self.0.cause = cause + ", in words that are hidden since they may quote data";
        }
        self
    }

    /// Rewrites every text in it, such as to mask a password.
    pub fn edited(mut self, edit: impl Fn(&str) -> String) -> Self {
        let Details { cause, public_cause, place, value, help, .. } = &mut *self.0;
        [Some(cause), public_cause.as_mut(), place.as_mut(), value.as_mut(), help.as_mut()]
            .into_iter()
            .flatten()
            .for_each(|text| *text = edit(text));
        self
    }

    /// For a message that is one sentence: `cause (in place); remedy`.
    pub fn in_one_line(&self) -> String {
        let (cause, details) = self.lines();
        details.fold(cause.to_owned(), |line, (label, text)| match label {
            "help" => format!("{line}; {text}"),
            label => format!("{line} ({label} {text})"),
        })
    }

    /// The cause, then each labelled detail that is known.
    pub fn lines(&self) -> (&str, impl Iterator<Item = (&'static str, &str)>) {
        let Details { cause, place, value, help, .. } = &*self.0;
        let details = [("in", place), ("found", value), ("help", help)];
        (cause, details.into_iter().filter_map(|(label, text)| Some((label, text.as_deref()?))))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (cause, mut details) = self.lines();
        f.write_str(cause)?;
        details.try_for_each(|(label, text)| write!(f, "\n  {label}: {text}"))
    }
}

impl std::error::Error for Error {}
