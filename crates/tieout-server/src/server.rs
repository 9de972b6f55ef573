//! Listens, routes, and stops in good order.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::StatusCode;
use axum::middleware::from_fn_with_state;
use tieout::{Error, Resources, Result};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

use crate::access::{self, Access};
use crate::app::{App, Shared};
use crate::config::Config;
use crate::failure::Failure;
use crate::jobs::Jobs;
use crate::jobs::store::Store;
use crate::queue::Queue;
use crate::{api, ui};

/// How long running work gets to finish, once the server is told to stop.
const GRACE: Duration = Duration::from_secs(5);
/// How long it then gets to notice that it was cancelled.
const LAST_GRACE: Duration = Duration::from_secs(3);

/// The flags of `tieout serve`.
pub struct Settings {
    pub config: Option<PathBuf>,
    pub host: String,
    pub port: u16,
    pub allowed_hosts: Vec<String>,
    pub no_auth: bool,
    pub state_dir: Option<PathBuf>,
    /// At least 1.
    pub jobs: u32,
    pub queue_limit: u32,
    pub upload_limit: u64,
    /// How long a job is kept once it has ended. `None` is for good.
    pub keep_days: Option<u32>,
    pub read_flags: ui::ReadFlags,
    /// For all work together.
    pub resources: Resources,
}

/// A server that has its port, and answers once it is [run](Self::run).
pub struct Server {
    listener: TcpListener,
    signals: Signals,
    address: SocketAddr,
    app: App,
    warnings: Vec<String>,
    runtime: Runtime,
}

impl Server {
    pub fn bind(settings: Settings) -> Result<Self> {
        let Config { keys, connections, sources, state_dir, show_values, warnings } =
            Config::load(settings.config.as_deref())?;
        let cannot_start = |error| Error::io("start the server", &error);
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
        let runtime = runtime.map_err(cannot_start)?;
        let host = settings.host.trim_matches(['[', ']']);
        let listener = runtime.block_on(TcpListener::bind((host, settings.port))).map_err(|error| {
            Error::io("listen", &error)
                .at(format!("{}:{}", settings.host, settings.port))
                .help("choose another --host or --port; --port 0 takes a free one")
        })?;
        let address = listener.local_addr().map_err(cannot_start)?;
        let signals = runtime.block_on(async { Signals::new() }).map_err(cannot_start)?;

        let access = Access {
            keys,
            exposed: !address.ip().is_loopback(),
            ui_needs_key: !address.ip().is_loopback() && !settings.no_auth,
            hosts: settings.allowed_hosts.into_iter().chain([format!("{host}:{}", address.port())]).collect(),
        };
        let queue = Queue::new(settings.jobs, settings.queue_limit, &settings.resources)?;
        let resume = || {
            let (store, _inside) = (Store::open(&settings.state_dir.unwrap_or(state_dir))?, runtime.enter());
            let jobs = Jobs::resume(store, sources, queue.clone())?;
            settings.keep_days.map_or(Ok(()), |days| jobs.expire_after(days)).map(|()| jobs)
        };
        let jobs = (!access.keys.is_empty()).then(resume).transpose()?;
        let app = Arc::new(Shared {
            jobs,
            connections,
            access,
            queue,
            show_values,
            upload_limit: settings.upload_limit,
            read_flags: settings.read_flags,
        });
        Ok(Self { listener, signals, address, app, warnings, runtime })
    }

    /// Where a browser on this machine finds it.
    pub fn url(&self) -> String {
        let mut address = self.address;
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() {
                Ipv4Addr::LOCALHOST.into()
            } else {
                Ipv6Addr::LOCALHOST.into()
            });
        }
        format!("http://{address}")
    }

    /// What whoever started it should know.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.warnings.iter().cloned().chain(self.exposure())
    }

    fn exposure(&self) -> Option<String> {
        let access = &self.app.access;
        let consequence = match (access.ui_needs_key, access.keys.is_empty()) {
            (false, _) => "and with --no-auth anyone there can use the UI to reach what this machine can",
            (true, true) => "and no key is set, so everyone is refused: set TIEOUT_API_KEY",
            (true, false) => {
                "so the UI needs a key too; keys and passwords travel unencrypted unless a proxy adds TLS"
            }
        };
        access.exposed.then(|| format!("other machines can connect to {}, {consequence}", self.address))
    }

    /// Answers until Ctrl-C or SIGTERM. A second one cuts short the wait for running work.
    pub fn run(self) {
        let Self { listener, mut signals, app, runtime, .. } = self;
        runtime.block_on(async {
            let (stop, stopping) = tokio::sync::oneshot::channel::<()>();
            let serving =
                axum::serve(listener, routes(&app)).with_graceful_shutdown(async { drop(stopping.await) });
            let mut serving = tokio::spawn(serving.into_future());
            signals.next().await;
            app.queue.close();
            drop(stop);
            tokio::select! {
                () = app.queue.idle() => {}
                () = tokio::time::sleep(GRACE) => {}
                () = signals.next() => {}
            }
            app.queue.interrupt(LAST_GRACE).await;
            let _ = tokio::time::timeout(Duration::from_secs(1), &mut serving).await;
        });
        runtime.shutdown_timeout(Duration::from_millis(500));
    }
}

fn routes(app: &App) -> Router {
    api::routes(app)
        .merge(ui::routes(app))
        .fallback(async || Failure::not_found("there is no such route"))
        .method_not_allowed_fallback(async || {
            Failure::new(StatusCode::METHOD_NOT_ALLOWED, "the route does not take this method")
        })
        .layer(DefaultBodyLimit::max(tieout_core::limits::REQUEST.most))
        .layer(from_fn_with_state(app.clone(), api::require_key))
        .layer(from_fn_with_state(app.clone(), access::own_site_only))
        .with_state(app.clone())
}

/// Caught from the moment that it is made, which is before the address is printed.
#[cfg(unix)]
pub(crate) struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    pub(crate) fn new() -> std::io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    pub(crate) async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

#[cfg(windows)]
pub(crate) struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    pub(crate) fn new() -> std::io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    pub(crate) async fn next(&mut self) {
        self.0.recv().await;
    }
}
