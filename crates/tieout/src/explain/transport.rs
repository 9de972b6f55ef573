//! One bounded HTTP request. Failures are put in our own words, because the library's messages and
//! the server's can hold the address or the key.

use std::net::IpAddr;
use std::sync::Arc;

use serde_json::Value;
use ureq::tls::TlsConfig;
use ureq::{Agent, Error};

use super::settings::Endpoint;

const REPLY_LIMIT: u64 = 1 << 20;

pub(super) fn post(endpoint: &Endpoint, body: &Value) -> Result<Vec<u8>, String> {
    let mut request = agent(endpoint).post(&endpoint.url).content_type("application/json");
    for (name, value) in &endpoint.headers {
        request = request.header(*name, value);
    }
    let mut response = request.send(body.to_string()).map_err(|error| describe(&error, endpoint))?;
    match response.status().as_u16() {
        200..=299 => {}
        status @ 300..=399 => return Err(format!("HTTP {status}; redirects are not followed")),
        status @ (401 | 403) => return Err(format!("HTTP {status}; check the key")),
        status @ 404 => return Err(format!("HTTP {status}; check the address, and the model or prompt")),
        status => return Err(format!("HTTP {status}")),
    }
    response
        .body_mut()
        .with_config()
        .limit(REPLY_LIMIT)
        .read_to_vec()
        .map_err(|error| describe(&error, endpoint))
}

fn agent(endpoint: &Endpoint) -> Agent {
    // Deprecated for its lack of post-quantum key exchange; the other provider is a far larger C build.
    #[allow(deprecated)]
    let ring = Arc::new(rustls::crypto::ring::default_provider());
    let config = Agent::config_builder()
        .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(ring).build())
        .timeout_global(Some(endpoint.timeout))
        // A redirect would carry the key and the findings to a host that the user never named.
        .max_redirects(0)
        .http_status_as_error(false)
        .user_agent(concat!("tieout/", env!("CARGO_PKG_VERSION")));
    // Whoever runs a model locally does not want the findings to pass through a company's proxy.
    let host = endpoint.url.host().unwrap_or_default().trim_matches(['[', ']']);
    let local =
        host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    if local { config.proxy(None) } else { config }.build().new_agent()
}

fn describe(error: &Error, endpoint: &Endpoint) -> String {
    let is_tls = |error: &std::io::Error| error.get_ref().is_some_and(|inner| inner.is::<rustls::Error>());
    match error {
        Error::Timeout(_) => format!("timed out after {} s", endpoint.timeout.as_secs_f64()),
        Error::BodyExceedsLimit(_) => format!("the reply is over {} MiB", REPLY_LIMIT >> 20),
        Error::HostNotFound => "the host was not found".into(),
        Error::Io(error) if !is_tls(error) => format!("the connection failed: {}", error.kind()),
        Error::Io(_) | Error::Tls(_) | Error::Rustls(_) => "no trusted TLS connection could be made".into(),
        Error::InvalidProxyUrl | Error::ConnectProxyFailed(_) => "the HTTP proxy failed".into(),
        Error::Protocol(_) | Error::LargeResponseHeader(..) => "the reply is not valid HTTP".into(),
        _ => "the connection failed".into(),
    }
}
