//! adv-data-comp's routes: `compare` on two uploaded files, answered in the same request.

use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use tieout::{Compare, Comparison, Error, Explainer, Key};
use tieout_render::{json, yaml};

use crate::app::App;
use crate::failure::{Failure, Reply};
use crate::upload::{Queued, Upload};

/// The form. It is read field by field, so this only describes it.
#[derive(JsonSchema)]
#[expect(dead_code)]
pub(super) struct CompareForm {
    /// The reference. Its file name says its format.
    #[schemars(extend("format" = "binary"))]
    file_a: String,
    #[schemars(extend("format" = "binary"))]
    file_b: String,
    /// Columns, with commas between.
    key: Option<String>,
    /// Layers, with commas between. The default is all five.
    layers: Option<String>,
    /// Ask the server's language model to explain the findings. It is sent no cell values.
    explain: Option<bool>,
    /// `json`, the default, or `yaml`.
    report: Option<String>,
}

pub(super) async fn compare(State(app): State<App>, Queued(place, upload): Queued) -> Reply<Response> {
    let refuse = |why| Failure::new(StatusCode::BAD_REQUEST, why);
    let word = |field| upload.text(field).map(str::to_ascii_lowercase);
    let as_yaml = match word("report").as_deref() {
        None | Some("json") => false,
        Some("yaml") => true,
        Some(_) => return Err(refuse("`report` must be json or yaml")),
    };
    let explain = match word("explain").as_deref() {
        None | Some("false" | "0" | "no" | "off") => false,
        Some("true" | "1" | "yes" | "on") => true,
        Some(_) => return Err(refuse("`explain` must be true or false")),
    };
    let mut compare = Compare::new(upload.source("file_a")?, upload.source("file_b")?);
    let items =
        |field| upload.text(field).map(|list| list.split(',').map(str::trim).filter(|item| !item.is_empty()));
    compare.spec.show_values = app.show_values;
    compare.spec.key = items("key").map_or(Key::None, Key::columns);
    if let Some(layers) = items("layers") {
        compare.checks.layers = layers.map(str::parse).collect::<Result<_, Error>>()?;
    }

    let control = compare.control.clone();
    let comparison = place.run(&control, move |resources| {
        compare.resources = resources.clone();
        let mut comparison =
            compare.run().map_err(|error| error.edited(|text| upload.without_folder(text)))?;
        name_as_sent(&mut comparison, &upload);
        if explain {
            let warnings = Explainer::from_env().explain(&mut comparison).into_iter();
            comparison.notes.extend(warnings.map(|warning| tieout::Finding::info("not-explained", warning)));
        }
        Ok(comparison)
    });
    let comparison = comparison.await?;
    let (kind, text) = match as_yaml {
        true => ("application/x-yaml", yaml::document(&comparison)?),
        false => ("application/json", json::document(&comparison)?),
    };
    Ok(([(header::CONTENT_TYPE, kind)], text).into_response())
}

fn name_as_sent(comparison: &mut Comparison, upload: &Upload) {
    let in_diff = comparison.diff.iter_mut().flat_map(|report| [&mut report.a.name, &mut report.b.name]);
    let messages = comparison.anomalies.iter_mut().map(|anomaly| &mut anomaly.message);
    let texts =
        [&mut comparison.file_a.path, &mut comparison.file_b.path].into_iter().chain(in_diff).chain(messages);
    texts.for_each(|text| *text = upload.without_folder(text));
}
