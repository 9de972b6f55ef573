//! The client of every HTTP request that tieout sends on its own. Failures are put in our own words,
//! because the library's messages and the server's can hold the address or the key.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Error};

use crate::crypto::{provider, system_roots};

pub fn agent(url: &Uri, timeout: Duration) -> Agent {
    let ring = Arc::new(provider());
    let system = if url.scheme_str() == Some("https") { system_roots() } else { &[] };
    let system: Vec<_> = system.iter().map(|root| Certificate::from_der(root).to_owned()).collect();
    let roots = if system.is_empty() { RootCerts::WebPki } else { RootCerts::new_with_certs(&system) };
    let config = Agent::config_builder()
        .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(ring).root_certs(roots).build())
        .timeout_global(Some(timeout))
        // A redirect would carry the key and the message to a host that the user never named.
        .max_redirects(0)
        .http_status_as_error(false)
        .user_agent(concat!("tieout/", env!("CARGO_PKG_VERSION")));
    // What is meant for this machine should not pass through a company's proxy.
    if is_local(url) { config.proxy(None) } else { config }.build().new_agent()
}

pub(crate) fn is_local(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

pub fn describe(error: &Error, timeout: Duration) -> String {
    let is_tls = |error: &std::io::Error| error.get_ref().is_some_and(|inner| inner.is::<rustls::Error>());
    match error {
        Error::Timeout(_) => timed_out(timeout),
        Error::BodyExceedsLimit(limit) => format!("the reply is over {} MiB", limit >> 20),
        Error::HostNotFound => "the host was not found".into(),
        Error::Io(error) if !is_tls(error) => format!("the connection failed: {}", error.kind()),
        Error::Io(_) | Error::Tls(_) | Error::Rustls(_) => "no trusted TLS connection could be made".into(),
        Error::InvalidProxyUrl | Error::ConnectProxyFailed(_) => "the HTTP proxy failed".into(),
        Error::Protocol(_) | Error::LargeResponseHeader(..) => "the reply is not valid HTTP".into(),
        _ => "the connection failed".into(),
    }
}

pub fn timed_out(timeout: Duration) -> String {
    format!("timed out after {} s", timeout.as_secs_f64())
}
