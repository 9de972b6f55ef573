//! A request that was refused or failed, as a status and `{"detail": …}`. A diff that ran and failed is not one.

use axum::Json;
use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use serde_path_to_error::Segment;
use tieout::{Error, ErrorKind};
use tieout_core::limits;

/// What a handler returns.
pub(crate) type Reply<T> = Result<T, Failure>;

#[derive(Debug)]
pub(crate) struct Failure {
    status: StatusCode,
    body: Value,
}

/// One thing that is wrong with a request.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Flaw {
    /// Where it is, such as `["body", "pk_columns", 0]`.
    loc: Vec<Value>,
    pub msg: String,
    r#type: &'static str,
}

impl Flaw {
    /// `part` is `body`, `query` or `path`.
    pub(crate) fn new(part: &str, field: &str, message: impl Into<String>) -> Self {
        Self { loc: vec![part.into(), field.into()], msg: message.into(), r#type: "value_error" }
    }
}

impl Failure {
    pub(crate) fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        Self { status, body: json!({ "detail": detail.into() }) }
    }

    pub(crate) fn not_found(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, detail)
    }

    pub(crate) fn invalid(flaws: Vec<Flaw>) -> Self {
        Self { status: StatusCode::UNPROCESSABLE_ENTITY, body: json!({ "detail": flaws }) }
    }
}

impl From<Flaw> for Failure {
    fn from(flaw: Flaw) -> Self {
        Self::invalid(vec![flaw])
    }
}

/// The cause is the `detail`; `in`, `found` and `help` are beside it where they are known.
impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Io | ErrorKind::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            ErrorKind::Cancelled => StatusCode::CONFLICT,
            _ => StatusCode::BAD_REQUEST,
        };
        let (cause, details) = error.lines();
        let mut failure = Self::new(status, cause);
        details.for_each(|(label, text)| failure.body[label] = text.into());
        failure
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(self.body)).into_response();
        let extra = match self.status {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Key")),
            StatusCode::TOO_MANY_REQUESTS => Some((header::RETRY_AFTER, "5")),
            _ => None,
        };
        response.headers_mut().extend(extra.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}

/// A JSON body, whatever its `Content-Type`. One that does not fit `T` is a 422 that says where.
pub(crate) struct JsonBody<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for JsonBody<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, state: &S) -> Reply<Self> {
        let bytes = Bytes::from_request(request, state).await.map_err(|refusal| match refusal.status() {
            status @ StatusCode::PAYLOAD_TOO_LARGE => Failure::new(status, limits::REQUEST.cause()),
            status => Failure::new(status, refusal.body_text()),
        })?;
        let not_json = |why: String| Flaw { loc: vec!["body".into()], msg: why, r#type: "json_invalid" };
        match serde_json::from_slice(&bytes) {
            Ok(object @ Value::Object(_)) => Ok(Self(fit(object)?)),
            Ok(_) => Err(not_json("the body is not a JSON object".into()).into()),
            Err(error) => Err(not_json(format!("the body is not JSON: {error}")).into()),
        }
    }
}

/// Reads a body as a `T`.
pub(crate) fn fit<T: DeserializeOwned>(body: Value) -> Result<T, Flaw> {
    serde_path_to_error::deserialize(body).map_err(|error| {
        let steps = error.path().iter().filter_map(|step| match step {
            Segment::Seq { index } => Some(json!(index)),
            Segment::Map { key } => Some(json!(key)),
            _ => None,
        });
        let (mut loc, msg) = (vec![json!("body")], error.inner().to_string());
        loc.extend(steps);
        let missing = msg.strip_prefix("missing field `").map(|name| json!(name.trim_end_matches('`')));
        let r#type = if missing.is_some() { "missing" } else { "value_error" };
        loc.extend(missing);
        Flaw { loc, msg, r#type }
    })
}
