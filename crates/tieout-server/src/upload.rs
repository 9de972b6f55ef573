//! A multipart form, with its files streamed to a private folder that goes when the upload is dropped.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use axum::extract::multipart::{Field, MultipartError};
use axum::extract::{DefaultBodyLimit, FromRequest, Multipart, Request};
use axum::http::{StatusCode, header};
use bytesize::ByteSize;
use tempfile::TempDir;
use tieout::{Error, Source};
use tieout_core::limits::REQUEST;
use tieout_core::unfinished::Unfinished;
use tokio::io::AsyncWriteExt;

use crate::app::App;
use crate::failure::{Failure, Flaw, Reply};
use crate::queue::Place;

const MOST_FIELDS: usize = 64;
/// A sender that falls silent for this long loses its place in the queue.
const PATIENCE: Duration = Duration::from_secs(60);

/// An extractor. The place in the queue is taken first, so the queue bounds the disk that uploads use.
pub(crate) struct Queued(pub Place, pub Upload);

pub(crate) struct Upload {
    folder: TempDir,
    _listed: Unfinished,
    files: BTreeMap<String, PathBuf>,
    texts: BTreeMap<String, String>,
}

impl FromRequest<App> for Queued {
    type Rejection = Failure;

    async fn from_request(mut request: Request, app: &App) -> Reply<Self> {
        let declared =
            request.headers().get(header::CONTENT_LENGTH).and_then(|n| n.to_str().ok()?.parse().ok());
        if declared.is_some_and(|bytes: u64| bytes > app.upload_limit) {
            return Err(too_large(app));
        }
        let place = app.queue.reserve()?;
        DefaultBodyLimit::max(app.upload_limit.try_into().unwrap_or(usize::MAX)).apply(&mut request);
        let not_a_form = |_| Failure::new(StatusCode::BAD_REQUEST, "send the files as multipart/form-data");
        let mut form = Multipart::from_request(request, app).await.map_err(not_a_form)?;

        let parent = app.queue.share().temp_dir.clone().unwrap_or_else(std::env::temp_dir);
        let mut folder = tempfile::Builder::new();
        #[cfg(unix)]
        folder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = folder.prefix("tieout-upload-").tempdir_in(parent).map_err(cannot_keep)?;
        let mut upload = Upload {
            _listed: Unfinished::new(folder.path()),
            folder,
            files: BTreeMap::new(),
            texts: BTreeMap::new(),
        };
        for number in 0..=MOST_FIELDS {
            match next(app, form.next_field()).await? {
                Some(field) => upload.take(number, field, app).await?,
                None => return Ok(Self(place, upload)),
            }
        }
        Err(Failure::new(StatusCode::BAD_REQUEST, format!("the form has more than {MOST_FIELDS} fields")))
    }
}

impl Upload {
    /// The file sent as `field`; 422 if there is none.
    pub(crate) fn source(&self, field: &str) -> Reply<Source> {
        let path = self.files.get(field).ok_or_else(|| Flaw::new("body", field, "a file is required"))?;
        Ok(Source::path(path))
    }

    /// The text sent as `field`, unless it is blank.
    pub(crate) fn text(&self, field: &str) -> Option<&str> {
        self.texts.get(field).map(|text| text.trim()).filter(|text| !text.is_empty())
    }

    /// `text`, such as a dataset's name or an error, with each file called what its sender called it.
    pub(crate) fn without_folder(&self, text: &str) -> String {
        let folders = self.files.values().filter_map(|path| path.parent());
        folders.fold(text.to_owned(), |text, folder| text.replace(&folder.join("").display().to_string(), ""))
    }

    async fn take(&mut self, number: usize, mut field: Field<'_>, app: &App) -> Reply<()> {
        let name = field.name().unwrap_or_default().to_owned();
        let Some(file_name) = field.file_name().map(plain_name) else {
            let mut text = Vec::new();
            while let Some(chunk) = next(app, field.chunk()).await? {
                text.extend_from_slice(&chunk);
                if text.len() > REQUEST.most {
                    return Err(Failure::new(
                        StatusCode::PAYLOAD_TOO_LARGE,
                        format!("a field is larger than {REQUEST}"),
                    ));
                }
            }
            self.texts.insert(name, String::from_utf8_lossy(&text).into_owned());
            return Ok(());
        };
        // A folder each, since the two files often have one name.
        let folder = self.folder.path().join(number.to_string());
        tokio::fs::create_dir(&folder).await.map_err(cannot_keep)?;
        let path = folder.join(file_name);
        let mut file = tokio::fs::File::create_new(&path).await.map_err(cannot_keep)?;
        while let Some(chunk) = next(app, field.chunk()).await? {
            file.write_all(&chunk).await.map_err(cannot_keep)?;
        }
        file.flush().await.map_err(cannot_keep)?;
        self.files.insert(name, path);
        Ok(())
    }
}

/// A name that any file system takes and that cannot leave its folder. Its end says the format, so that is kept.
fn plain_name(sent: &str) -> String {
    let last = sent.rsplit(['/', '\\']).next().unwrap_or_default();
    let name = last.replace(|c: char| c.is_control() || "<>:\"|?*".contains(c), "_");
    let name = name[name.ceil_char_boundary(name.len().saturating_sub(200))..].trim_matches(['.', ' ']);
    if name.is_empty() { "upload" } else { name }.to_owned()
}

fn too_large(app: &App) -> Failure {
    let detail =
        format!("the upload is larger than {}, the server's --upload-limit", ByteSize(app.upload_limit));
    Failure::new(StatusCode::PAYLOAD_TOO_LARGE, detail)
}

async fn next<T>(app: &App, piece: impl Future<Output = Result<T, MultipartError>>) -> Reply<T> {
    let stalled = |_| Failure::new(StatusCode::REQUEST_TIMEOUT, "the upload stalled");
    tokio::time::timeout(PATIENCE, piece).await.map_err(stalled)?.map_err(|error| unreadable(app, &error))
}

fn unreadable(app: &App, error: &MultipartError) -> Failure {
    match error.status() {
        StatusCode::PAYLOAD_TOO_LARGE => too_large(app),
        _ => Failure::new(StatusCode::BAD_REQUEST, format!("the form cannot be read: {}", error.body_text())),
    }
}

fn cannot_keep(error: std::io::Error) -> Failure {
    Error::io("keep the upload", &error).help("free some space in the server's --temp-dir").into()
}
