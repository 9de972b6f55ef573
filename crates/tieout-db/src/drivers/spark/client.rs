//! One session of a Spark Connect server: its calls, and results that survive a broken stream.
//!
//! The server ends a long stream now and then on purpose. A result is whole only once it says so.

use std::marker::PhantomData;
use std::sync::OnceLock;
use std::time::Duration;

use prost::Message;
use tieout_core::{Error, ErrorKind, Result};
use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;
use tonic::codec::{Codec, EncodeBuf, Encoder};
use tonic::transport::Channel;
use tonic::{Code, Request, Status, Streaming};
use tonic_prost::{ProstCodec, ProstDecoder};

use super::login::Login;
use super::wire::{self, Empty, Plan, Response};
use crate::drivers::{cannot_connect, connection_lost, refused};
use crate::secrets::{mask_urls, masked};

/// Spark's own limit, which one very long row may come near.
const MOST_MESSAGE_BYTES: usize = 128 << 20;
/// Seconds before each attempt to take up a broken stream.
const PAUSES: [u64; 5] = [0, 1, 2, 4, 8];
/// For calls that only tidy up.
const PATIENCE: Duration = Duration::from_secs(3);

pub(super) struct Client {
    runtime: Runtime,
    channel: Channel,
    login: Login,
    server_session_id: OnceLock<String>,
}

impl Client {
    pub(super) fn connect(login: Login) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = runtime.map_err(|error| Error::io("start a thread", &error))?;
        let channel = runtime.block_on(login.endpoint.connect()).map_err(|error| {
            cannot_connect(in_full(&error))
                .help("check the host, the port and use_ssl, and that the Spark Connect server is running")
        })?;
        Ok(Self { runtime, channel, login, server_session_id: OnceLock::new() })
    }

    /// Runs a plan, and hands over each batch of its result once.
    pub(super) fn execute(
        &self,
        plan: Plan,
        operation_id: &str,
        stop: &CancellationToken,
        visit: &mut dyn FnMut(wire::ArrowBatch) -> Result<()>,
    ) -> Result<()> {
        let outcome = self.follow(plan, operation_id, stop, visit);
        // This also stops a statement that is still running.
        if outcome.as_ref().err().is_none_or(|error| error.kind() != ErrorKind::Connection) {
            let release = wire::Release { operation_id: operation_id.to_owned(), all: Some(Empty {}) };
            self.tell("ReleaseExecute", &release);
        }
        outcome
    }

    fn follow(
        &self,
        plan: Plan,
        operation_id: &str,
        stop: &CancellationToken,
        visit: &mut dyn FnMut(wire::ArrowBatch) -> Result<()>,
    ) -> Result<()> {
        let execute = wire::Execute {
            plan: Some(plan),
            options: vec![wire::RequestOption { reattach: Some(wire::Reattachable { reattachable: true }) }],
            operation_id: operation_id.to_owned(),
            server_session_id: self.server_session_id.get().cloned(),
        };
        let mut reattach = wire::Reattach { operation_id: operation_id.to_owned(), last_response_id: None };
        let (mut opened, mut pauses) = (self.wait(stop, self.call("ExecutePlan", &execute))?, PAUSES.iter());
        loop {
            let next = match &mut opened {
                Ok(stream) => self.wait(stop, Streaming::<Response>::message(stream))?,
                Err(status) => Err(status.clone()),
            };
            match next {
                Ok(Some(response)) => {
                    self.check_session(response.server_session_id)?;
                    (reattach.last_response_id, pauses) = (Some(response.id), PAUSES.iter());
                    response.batch.map_or(Ok(()), &mut *visit)?;
                    if response.complete.is_some() {
                        return Ok(());
                    }
                    continue;
                }
                Ok(None) => {}
                // The statement never arrived.
                Err(status)
                    if reattach.last_response_id.is_none()
                        && status.message().contains("OPERATION_NOT_FOUND") =>
                {
                    pauses.next().ok_or_else(|| self.failure(&status))?;
                    opened = self.wait(stop, self.call("ExecutePlan", &execute))?;
                    continue;
                }
                Err(status) => {
                    let may_resume = is_broken(&status) && self.server_session_id.get().is_some();
                    let pause = pauses.next().filter(|_| may_resume).ok_or_else(|| self.failure(&status))?;
                    self.wait(stop, async { tokio::time::sleep(Duration::from_secs(*pause)).await })?;
                }
            }
            opened = self.wait(stop, self.call("ReattachExecute", &reattach))?;
        }
    }

    /// The type of a query's rows.
    pub(super) fn analyze(&self, plan: Plan, stop: &CancellationToken) -> Result<Option<wire::DataType>> {
        let request = wire::Analyze { schema: Some(wire::SchemaOf { plan: Some(plan) }) };
        let answer = self.wait(stop, self.ask::<wire::Analysis>("AnalyzePlan", &request))?;
        Ok(answer.map_err(|status| self.failure(&status))?.and_then(|analysis| analysis.schema?.row))
    }

    pub(super) fn interrupt(&self, operation_id: String) {
        self.tell("Interrupt", &wire::Interrupt { kind: wire::Interrupt::BY_OPERATION, operation_id });
    }

    fn check_session(&self, id: String) -> Result<()> {
        if *self.server_session_id.get_or_init(|| id.clone()) == id {
            return Ok(());
        }
        Err(connection_lost("the server has ended the session"))
    }

    fn wait<T>(&self, stop: &CancellationToken, work: impl Future<Output = T>) -> Result<T> {
        let done = self.runtime.block_on(stop.run_until_cancelled(work));
        done.ok_or_else(|| Error::new(ErrorKind::Cancelled, "interrupted before the comparison finished"))
    }

    /// A call whose failure changes nothing. Its own thread lets an async task make it too.
    fn tell(&self, method: &str, request: &impl Message) {
        let told = async { tokio::time::timeout(PATIENCE, self.ask::<Empty>(method, request)).await };
        std::thread::scope(|scope| {
            drop(std::thread::Builder::new().spawn_scoped(scope, || drop(self.runtime.block_on(told))));
        });
    }

    async fn ask<A: Message + Default + 'static>(
        &self,
        method: &str,
        request: &impl Message,
    ) -> Result<Option<A>, Status> {
        self.call(method, request).await?.message().await
    }

    /// On the wire, one answer is a stream of one.
    async fn call<A: Message + Default + 'static>(
        &self,
        method: &str,
        request: &impl Message,
    ) -> Result<Streaming<A>, Status> {
        let user = Some(wire::User { id: self.login.user.clone() });
        let mut bytes = wire::Caller { session_id: self.login.session_id.clone(), user }.encode_to_vec();
        bytes.extend(request.encode_to_vec());
        let mut request = Request::new(bytes);
        *request.metadata_mut() = self.login.headers.clone();
        let path = format!("/spark.connect.SparkConnectService/{method}").try_into();
        let path = path.map_err(|_| Status::internal("a method is misnamed"))?;
        let mut grpc =
            tonic::client::Grpc::new(self.channel.clone()).max_decoding_message_size(MOST_MESSAGE_BYTES);
        grpc.ready().await.map_err(|error| Status::unavailable(in_full(&error)))?;
        Ok(grpc.server_streaming(request, path, Encoded(PhantomData)).await?.into_inner())
    }

    fn failure(&self, status: &Status) -> Error {
        let cause = std::error::Error::source(status).map(in_full);
        let message = cause.unwrap_or_else(|| gist(status.message(), self.login.token.as_deref()));
        let is_session_gone =
            ["INVALID_HANDLE", "INVALID_CURSOR"].iter().any(|class| message.contains(class));
        match status.code() {
            Code::Unauthenticated | Code::PermissionDenied => {
                cannot_connect(format!("the server refused the login: {message}")).help("check the token")
            }
            _ if self.server_session_id.get().is_none()
                && (is_broken(status) || status.code() != Code::Internal) =>
            {
                cannot_connect(message)
                    .help("check that this is a Spark Connect server, and whether it needs use_ssl=true")
            }
            _ if is_broken(status) || is_session_gone || message.contains("OPERATION_CANCELED") => {
                connection_lost(message)
            }
            _ => refused(&message, may_quote_data(status.message())),
        }
    }
}

impl Drop for Client {
    /// Frees the session's temporary views now, and not an hour later.
    fn drop(&mut self) {
        if self.server_session_id.get().is_some() {
            self.tell("ReleaseSession", &Empty {});
        }
    }
}

/// Spark's own errors are `Internal` too, and have no source on this side of the wire.
fn is_broken(status: &Status) -> bool {
    status.code() == Code::Unavailable
        || std::error::Error::source(status).is_some()
        || ["INVALID_CURSOR.DISCONNECTED", "h2 protocol error", "Unexpected EOF"]
            .iter()
            .any(|sign| status.message().contains(sign))
}

/// Without the plan or the stack that Spark appends, and without secrets: it quotes paths, logins and all.
fn gist(message: &str, token: Option<&str>) -> String {
    let line = message.lines().find(|line| !line.trim().is_empty()).unwrap_or("no reason was given");
    let line = line.split(" SQLSTATE").next().unwrap_or(line).trim();
    tieout_core::words::shorten(&mask_urls(&masked(line, token)), 400)
}

/// The SQLSTATE classes 42 and 0A are about the statement, and so are known before any row is read.
fn may_quote_data(message: &str) -> bool {
    !["SQLSTATE: 42", "SQLSTATE: 0A", "[FAILED_READ_FILE", "[PARQUET_"]
        .iter()
        .any(|sign| message.contains(sign))
}

pub(super) fn in_full(error: &(dyn std::error::Error + 'static)) -> String {
    let deepest = std::iter::successors(Some(error), |error| error.source()).last();
    deepest.unwrap_or(error).to_string()
}

/// Sends bytes that are a message already, and decodes the answers.
struct Encoded<A>(PhantomData<A>);

impl<A: Message + Default + 'static> Codec for Encoded<A> {
    type Encode = Vec<u8>;
    type Decode = A;
    type Encoder = Encoded<()>;
    type Decoder = ProstDecoder<A>;

    fn encoder(&mut self) -> Self::Encoder {
        Encoded(PhantomData)
    }

    fn decoder(&mut self) -> Self::Decoder {
        ProstCodec::<Empty, A>::default().decoder()
    }
}

impl Encoder for Encoded<()> {
    type Item = Vec<u8>;
    type Error = Status;

    fn encode(&mut self, bytes: Vec<u8>, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        bytes::BufMut::put_slice(buffer, &bytes);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_s_words_lose_the_token_and_the_login_of_a_path() {
        let message = "t0ken cannot list s3a://AKIA:hush@lake/orders SQLSTATE: 58030\n\tat org.apache.spark";
        assert_eq!(gist(message, Some("t0ken")), "*** cannot list s3a://AKIA:***@lake/orders");
    }
}
