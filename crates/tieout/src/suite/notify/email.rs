//! Notifications by SMTP. A server's reply can quote the login, so only its code is passed on.

use lettre::message::header::ContentType;
use lettre::message::{Attachment, Mailbox, Mailboxes, MultiPart, SinglePart};
use lettre::transport::smtp::authentication::Credentials;
use lettre::transport::smtp::client::{Certificate, Tls, TlsParameters};
use lettre::transport::smtp::{Error, SUBMISSION_PORT, SUBMISSIONS_PORT};
use lettre::{Message, SmtpTransport, Transport};
use tieout_render::notice::Notice;

use super::Notification;
use tieout_db::http::timed_out;
use tieout_db::system_roots;

const SUBJECT: &str = "[tieout] {status}: {name}";
/// Encoded, this stays below the 10 MB at which Postfix refuses the whole mail by default.
const ATTACHMENT_LIMIT: usize = 7_000_000;

pub(super) fn problems(notification: &Notification) -> Vec<(&'static str, String)> {
    let senders = notification.sender.as_slice();
    let mut problems = Vec::new();
    problems.extend(mailboxes("sender", senders).err().map(|problem| ("sender", problem)));
    problems.extend(
        mailboxes("recipients", &notification.recipients).err().map(|problem| ("recipients", problem)),
    );
    if given(&notification.password).is_some() && notification.user.is_none() {
        problems.push(("user", "a `password` needs a `user`".to_owned()));
    }
    problems
}

pub(super) fn send(notification: &Notification, notice: &Notice, page: Option<&str>) -> Result<(), String> {
    let message = message(notification, notice, page)?;
    transport(notification)?.send(&message).map(drop).map_err(|error| describe(&error, notification))
}

fn given(setting: &Option<String>) -> Option<&str> {
    setting.as_deref().filter(|text| !text.is_empty())
}

/// An item may list several, since one variable often holds them all.
fn mailboxes(key: &str, items: &[String]) -> Result<Vec<Mailbox>, String> {
    let mut all = Vec::new();
    for item in items.iter().map(|item| item.trim()).filter(|item| !item.is_empty()) {
        all.extend(
            item.parse::<Mailboxes>()
                .map_err(|_| format!("`{key}` holds something that is not a mail address"))?,
        );
    }
    Ok(all)
}

fn message(notification: &Notification, notice: &Notice, page: Option<&str>) -> Result<Message, String> {
    let sender =
        mailboxes("sender", notification.sender.as_slice())?.into_iter().next().ok_or("`sender` is empty")?;
    let recipients = mailboxes("recipients", &notification.recipients)?;
    if recipients.is_empty() {
        return Err("`recipients` is empty".to_owned());
    }
    let id = format!("<{}@{}>", uuid::Uuid::new_v4(), sender.email.domain());
    let subject = notice.subject(given(&notification.subject).unwrap_or(SUBJECT));
    let head = Message::builder().from(sender).message_id(Some(id)).subject(subject);
    let head = recipients.into_iter().fold(head, |head, recipient| head.to(recipient));
    let text = notice.text();
    match page {
        None => head.singlepart(SinglePart::plain(text)),
        Some(page) if page.len() > ATTACHMENT_LIMIT => {
            head.singlepart(SinglePart::plain(text + "\nThe report is too large to attach.\n"))
        }
        Some(page) => {
            // As bytes, so that its line ends arrive as they are.
            let attachment = Attachment::new("report.html".to_owned())
                .body(page.as_bytes().to_vec(), ContentType::TEXT_HTML);
            head.multipart(MultiPart::mixed().singlepart(SinglePart::plain(text)).singlepart(attachment))
        }
    }
    .map_err(|error| format!("the mail could not be composed: {error}"))
}

fn transport(notification: &Notification) -> Result<SmtpTransport, String> {
    let host = given(&notification.host).ok_or("`host` is empty")?.trim();
    let implicit = notification.use_ssl.unwrap_or(notification.port == Some(SUBMISSIONS_PORT));
    let tls = match (implicit, notification.use_tls.unwrap_or(true)) {
        (true, _) => Tls::Wrapper(tls(host)?),
        (false, true) => Tls::Required(tls(host)?),
        (false, false) => Tls::None,
    };
    let port = notification.port.unwrap_or(if implicit { SUBMISSIONS_PORT } else { SUBMISSION_PORT });
    let mut transport =
        SmtpTransport::builder_dangerous(host).port(port).tls(tls).timeout(Some(notification.timeout()));
    if let Some(user) = given(&notification.user) {
        let password = notification.password.clone().unwrap_or_default();
        transport = transport.credentials(Credentials::new(user.to_owned(), password));
    }
    Ok(transport.build())
}

/// The library is built with ring alone, so it needs no provider named.
fn tls(host: &str) -> Result<TlsParameters, String> {
    let roots = system_roots().iter().filter_map(|root| Certificate::from_der(root.to_vec()).ok());
    let parameters =
        roots.fold(TlsParameters::builder(host.to_owned()), |tls, root| tls.add_root_certificate(root));
    parameters.build().map_err(|error| format!("TLS could not be set up: {error}"))
}

fn describe(error: &Error, notification: &Notification) -> String {
    let io = std::error::Error::source(error).and_then(|source| source.downcast_ref::<std::io::Error>());
    let is_tls = io.and_then(|io| io.get_ref()).is_some_and(|inner| inner.is::<rustls::Error>());
    match (error.status().map(u16::from), io) {
        (Some(code @ (530 | 534 | 535)), _) => format!("SMTP {code}; check `user`, `password` and `use_tls`"),
        (Some(code @ (550 | 551 | 553)), _) => format!("SMTP {code}; check `sender` and `recipients`"),
        (Some(code), _) => format!("SMTP {code}"),
        _ if error.is_timeout() || io.is_some_and(|io| io.kind() == std::io::ErrorKind::WouldBlock) => {
            timed_out(notification.timeout())
        }
        _ if error.is_tls() || is_tls => "no trusted TLS connection could be made".to_owned(),
        (_, Some(io)) => format!("the connection failed: {io}"),
        // The library's own words, such as that the server offers no STARTTLS.
        _ if error.is_client() => {
            std::error::Error::source(error).map_or_else(|| error.to_string(), ToString::to_string)
        }
        _ if error.is_response() => "the reply is not valid SMTP; check `port` and `use_ssl`".to_owned(),
        _ => "the connection failed".to_owned(),
    }
}
