//! One item of a suite's `notifications`.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

/// In seconds.
const DEFAULT_TIMEOUT: f64 = 10.0;
const MAX_TIMEOUT: f64 = 600.0;

/// Whom to tell about a run, and when.
#[derive(Clone, PartialEq, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Notification {
    /// How the message is sent.
    #[serde(rename = "type")]
    pub channel: Channel,
    /// When it is sent. The default is `failure` and `error`.
    #[serde(default = "failure_or_error")]
    pub on: Vec<Trigger>,
    /// slack, teams: the incoming webhook.
    #[serde(default, deserialize_with = "even_if_empty")]
    pub(super) webhook_url: Option<String>,
    /// slack: whom to alert, such as `@here` or `<@U012AB3CD>`.
    pub(super) mention: Option<String>,
    /// webhook: the address.
    #[serde(default, deserialize_with = "even_if_empty")]
    pub(super) url: Option<String>,
    /// webhook: headers to send.
    #[serde(default)]
    pub(super) headers: BTreeMap<String, String>,
    /// webhook: POST, PUT or PATCH. The default is POST.
    pub(super) method: Option<String>,
    /// email: the SMTP server.
    #[serde(default, deserialize_with = "even_if_empty")]
    pub(super) host: Option<String>,
    /// email: its port. The default is 587, or 465 with `use_ssl`.
    pub(super) port: Option<u16>,
    /// email: the name to log in with.
    #[serde(default, alias = "username", deserialize_with = "even_if_empty")]
    pub(super) user: Option<String>,
    /// email: its password.
    pub(super) password: Option<String>,
    /// email: whether to require TLS. The default is true.
    pub(super) use_tls: Option<bool>,
    /// email: whether TLS starts at once and not by STARTTLS. The default is true on port 465 only.
    pub(super) use_ssl: Option<bool>,
    /// email: the From address.
    #[serde(default, deserialize_with = "even_if_empty")]
    pub(super) sender: Option<String>,
    /// email: the To addresses.
    #[serde(default)]
    pub(super) recipients: Vec<String>,
    /// email: the subject. The default is `[tieout] {status}: {name}`.
    pub(super) subject: Option<String>,
    /// email: whether to attach the HTML report.
    #[serde(default)]
    pub(super) attach_report: bool,
    /// file: the file that gets a line of JSON.
    #[serde(default, deserialize_with = "even_if_empty")]
    pub(super) path: Option<PathBuf>,
    /// Seconds to wait for the delivery, at most 600. The default is 10.
    pub(super) timeout: Option<f64>,
}

/// The loader would take an empty value for a missing one.
fn even_if_empty<'de, D: Deserializer<'de>, T: Deserialize<'de>>(value: D) -> Result<Option<T>, D::Error> {
    T::deserialize(value).map(Some)
}

fn failure_or_error() -> Vec<Trigger> {
    vec![Trigger::Failure, Trigger::Error]
}

/// Leaves out the addresses and the passwords.
impl fmt::Debug for Notification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Notification")
            .field("channel", &self.channel)
            .field("on", &self.on)
            .finish_non_exhaustive()
    }
}

impl Notification {
    /// Either key is taken for any type, since they are easily mixed up.
    pub(super) fn address(&self) -> Option<&str> {
        self.webhook_url.as_ref().or(self.url.as_ref()).map(|address| address.trim())
    }

    pub(super) fn timeout(&self) -> Duration {
        let seconds = self.timeout.unwrap_or(DEFAULT_TIMEOUT).min(MAX_TIMEOUT);
        Duration::try_from_secs_f64(seconds).unwrap_or_default()
    }
}

#[doc(hidden)]
impl Notification {
    /// Each key that is missing or wrong, with a sentence that quotes no secret. One that is merely
    /// empty, as from `${VAR:-}`, fails the delivery and not the run.
    pub fn problems(&self) -> Vec<(&'static str, String)> {
        let required = match self.channel {
            Channel::Slack | Channel::Teams => vec![("webhook_url", self.address().is_some())],
            Channel::Webhook => vec![("url", self.address().is_some())],
            Channel::Email => vec![
                ("host", self.host.is_some()),
                ("sender", self.sender.is_some()),
                ("recipients", !self.recipients.is_empty()),
            ],
            Channel::File => vec![("path", self.path.is_some())],
            Channel::Console => Vec::new(),
        };
        let missing = required.into_iter().filter(|(_, given)| !given);
        let mut problems: Vec<_> = missing
            .map(|(key, _)| (key, format!("a notification of type {} needs `{key}`", self.channel)))
            .collect();
        match self.channel {
            Channel::Slack | Channel::Teams | Channel::Webhook => problems.extend(super::web::problems(self)),
            Channel::Email => problems.extend(super::email::problems(self)),
            Channel::File | Channel::Console => {}
        }
        if self.timeout.is_some_and(|seconds| !(seconds > 0.0 && seconds <= MAX_TIMEOUT)) {
            problems
                .push(("timeout", format!("`timeout` must be above 0 and at most {MAX_TIMEOUT} seconds")));
        }
        problems
    }

    /// What must be masked wherever it appears.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        let single = [&self.webhook_url, &self.url, &self.password].into_iter().flatten();
        // Masking the `2` of `X-Version: 2` would garble every message, and none ever quotes a header.
        let headers = self.headers.values().filter(|value| value.len() > 4);
        single.chain(headers).map(String::as_str).filter(|secret| !secret.is_empty())
    }

    /// Takes its relative paths to be inside `folder`.
    pub fn resolve_paths(&mut self, folder: &Path) {
        if let Some(path) = self.path.as_mut().filter(|path| !path.as_os_str().is_empty()) {
            *path = folder.join(&*path);
        }
    }
}

/// How a message is sent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Channel {
    /// To an incoming webhook of Slack.
    Slack,
    /// To a Workflows webhook of Microsoft Teams.
    Teams,
    /// By SMTP.
    Email,
    /// As JSON, to any address.
    Webhook,
    /// As text, on standard error.
    Console,
    /// As a line of JSON, added to a file.
    File,
}

impl fmt::Display for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["slack", "teams", "email", "webhook", "console", "file"][*self as usize])
    }
}

/// When a message is sent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Trigger {
    /// After every run.
    Always,
    /// A check failed.
    Failure,
    /// A check could not run, or the run could not start.
    Error,
    /// A check gave a warning.
    Warning,
    /// Every check passed or was skipped.
    Success,
}
