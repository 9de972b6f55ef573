//! TLS settings, in the words that PostgreSQL's and MySQL's own clients use.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tieout_core::{Error, Result};

use crate::crypto::{provider, system_roots};

/// Least strict first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mode {
    Disable,
    /// Plain, unless the server insists.
    Allow,
    /// Encrypted, unless the server cannot.
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

impl Mode {
    pub(super) fn parse(name: Option<&str>) -> Result<Self> {
        Ok(match name.unwrap_or("prefer").to_ascii_lowercase().replace('_', "-").as_str() {
            "disable" | "disabled" => Self::Disable,
            "allow" => Self::Allow,
            "prefer" | "preferred" => Self::Prefer,
            "require" | "required" => Self::Require,
            "verify-ca" => Self::VerifyCa,
            "verify-full" | "verify-identity" => Self::VerifyFull,
            other => {
                return Err(Error::usage(format!("`{other}` is not an sslmode"))
                    .help("use disable, allow, prefer, require, verify-ca or verify-full"));
            }
        })
    }
}

pub(super) struct Tls {
    pub mode: Mode,
    /// The default is the system's authorities.
    pub authority: Option<PathBuf>,
    /// A client certificate, and its key.
    pub identity: Option<(PathBuf, PathBuf)>,
}

impl Tls {
    /// Naming an authority asks for it to be checked, as in libpq.
    pub(super) fn checks_authority(&self) -> bool {
        self.mode >= Mode::VerifyCa || (self.mode == Mode::Require && self.authority.is_some())
    }

    pub(super) fn config(&self) -> Result<ClientConfig> {
        let provider = Arc::new(provider());
        let verifier = Verifier {
            authorities: self.checks_authority().then(|| self.authorities()).transpose()?,
            checks_name: self.mode == Mode::VerifyFull,
            algorithms: provider.signature_verification_algorithms,
        };
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| Error::internal(error.to_string()))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let Some((chain, key_path)) = &self.identity else { return Ok(builder.with_no_client_auth()) };
        let key = PrivateKeyDer::from_pem_file(key_path).map_err(|error| unreadable(key_path, &error))?;
        builder.with_client_auth_cert(certificates(chain)?, key).map_err(|error| unreadable(key_path, &error))
    }

    fn authorities(&self) -> Result<Authorities> {
        let named = self.authority.as_deref().map(certificates).transpose()?;
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(named.clone().unwrap_or_else(|| system_roots().to_vec()));
        Ok(Authorities { store, named: named.unwrap_or_default() })
    }
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    match CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(certificates) if certificates.is_empty() => Err(unreadable(path, &"it holds no certificate")),
        certificates => certificates.map_err(|error| unreadable(path, &error)),
    }
}

fn unreadable(path: &Path, error: &dyn std::fmt::Display) -> Error {
    Error::io("use the TLS file", error)
        .at(path.display())
        .help("it must be PEM, and a key must not be encrypted")
}

#[derive(Debug)]
struct Authorities {
    store: RootCertStore,
    named: Vec<CertificateDer<'static>>,
}

#[derive(Debug)]
struct Verifier {
    authorities: Option<Authorities>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(Authorities { store, named }) = &self.authorities {
            let parsed = ParsedCertificate::try_from(certificate)?;
            // A self-signed server is trusted by naming its own certificate.
            if !named.contains(certificate) {
                verify_server_cert_signed_by_trust_anchor(
                    &parsed,
                    store,
                    intermediates,
                    now,
                    self.algorithms.all,
                )?;
            }
            if self.checks_name {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.signed(|| verify_tls12_signature(message, certificate, signature, &self.algorithms))
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.signed(|| verify_tls13_signature(message, certificate, signature, &self.algorithms))
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

impl Verifier {
    /// Many servers have a version 1 certificate, which rustls cannot parse. Where no authority is
    /// checked, a signature proves nothing anyway.
    fn signed(
        &self,
        verify: impl FnOnce() -> Result<HandshakeSignatureValid, rustls::Error>,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        if self.authorities.is_some() { verify() } else { Ok(HandshakeSignatureValid::assertion()) }
    }
}
