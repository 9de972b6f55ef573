//! What all TLS rests on: one provider of cryptography, and this machine's authorities.

use std::sync::OnceLock;

use rustls::RootCertStore;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;

#[expect(
    deprecated,
    reason = "it lacks post-quantum key exchange, but the other provider is a far larger C build"
)]
pub(crate) fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// For crates that take the process's provider, and panic where several are built in.
pub(crate) fn install_provider() {
    let _already_installed = provider().install_default();
}

/// The authorities that this machine trusts, or those of `SSL_CERT_FILE` if it is set.
pub fn system_roots() -> &'static [CertificateDer<'static>] {
    static ROOTS: OnceLock<Vec<CertificateDer<'static>>> = OnceLock::new();
    ROOTS.get_or_init(|| {
        let mut roots = rustls_native_certs::load_native_certs().certs;
        roots.retain(|root| RootCertStore::empty().add(root.clone()).is_ok());
        roots
    })
}
