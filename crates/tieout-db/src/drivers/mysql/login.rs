//! A connection's settings, as the `mysql` crate takes them.

use std::path::PathBuf;

use mysql::{ClientIdentity, Conn, DriverError, Opts, OptsBuilder, SslOpts};
use tieout_core::Result;

use crate::Connection;
use crate::crypto::install_provider;
use crate::drivers::cannot_log_in;
use crate::drivers::tls::{Mode, Tls};

/// Each under the names that MySQL's client, SQLAlchemy and PostgreSQL give it.
const MODE: [&str; 3] = ["ssl-mode", "ssl_mode", "sslmode"];
const AUTHORITY: [&str; 3] = ["ssl-ca", "ssl_ca", "sslrootcert"];
const CERTIFICATE: [&str; 3] = ["ssl-cert", "ssl_cert", "sslcert"];
const KEY: [&str; 3] = ["ssl-key", "ssl_key", "sslkey"];
const SOCKET: [&str; 2] = ["socket", "unix_socket"];

/// The open connection, and the settings with which to open another.
pub(super) fn connect(connection: &Connection) -> Result<(Conn, Opts)> {
    // Text always travels as utf8mb4, whatever `charset` says.
    connection.check_options(&[&MODE[..], &AUTHORITY, &CERTIFICATE, &KEY, &SOCKET, &["charset"]].concat())?;
    install_provider();
    let option = |names: &[&str]| names.iter().find_map(|name| connection.option(name));
    let file = |names| option(names).map(PathBuf::from);
    let tls = Tls {
        mode: Mode::parse(option(&MODE).or(option(&AUTHORITY).map(|_| "verify-ca")))?,
        authority: file(&AUTHORITY),
        identity: file(&CERTIFICATE).zip(file(&KEY)),
    };
    let encryption = SslOpts::default()
        .with_danger_accept_invalid_certs(!tls.checks_authority())
        .with_danger_skip_domain_validation(tls.mode != Mode::VerifyFull)
        .with_root_cert_path(tls.authority)
        .with_client_identity(tls.identity.map(|(chain, key)| ClientIdentity::new(chain, key)));
    let mut full = connection.clone();
    full.password = full.password.or_else(|| std::env::var("MYSQL_PWD").ok());
    let plain = OptsBuilder::new()
        .ip_or_hostname(Some(full.host.as_deref().unwrap_or("localhost")))
        .tcp_port(full.port.unwrap_or(3306))
        .socket(option(&SOCKET))
        .prefer_socket(false)
        .user(full.user.clone().or_else(|| std::env::var("USER").ok()))
        .pass(full.password.clone())
        .db_name(full.database.clone())
        .tcp_connect_timeout(Some(full.connect_timeout()?))
        .tcp_keepalive_time_ms(Some(30_000))
        .max_allowed_packet(Some(1 << 30))
        .stmt_cache_size(0);
    let attempt = |is_encrypted: bool| {
        let settings = Opts::from(plain.clone().ssl_opts(is_encrypted.then(|| encryption.clone())));
        Conn::new(settings.clone()).map(|link| (link, settings))
    };
    let connected = match (attempt(tls.mode >= Mode::Prefer), tls.mode) {
        (Err(mysql::Error::DriverError(DriverError::TlsNotSupported)), Mode::Prefer) => attempt(false),
        (Err(error), Mode::Allow) => attempt(true).map_err(|_| error),
        (outcome, _) => outcome,
    };
    connected.map_err(|error| {
        cannot_log_in(&full.masked(&super::in_full(&error)), "using password: NO", "MYSQL_PWD or the URL")
    })
}
