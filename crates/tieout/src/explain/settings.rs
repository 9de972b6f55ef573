//! Where to ask, from the environment and `.env`. Any value may be a secret, so no message quotes one.

use std::collections::HashMap;
use std::time::Duration;
use std::{env, fs};

use serde_json::{Value, json};
use ureq::http::{HeaderValue, Uri};

const BASE_URL: &str = "TIEOUT_EXPLAIN_BASE_URL";
const MODEL: &str = "TIEOUT_EXPLAIN_MODEL";
const API_KEY: &str = "TIEOUT_EXPLAIN_API_KEY";
const JSON_SCHEMA: &str = "TIEOUT_EXPLAIN_JSON_SCHEMA";
const TIMEOUT: &str = "TIEOUT_EXPLAIN_TIMEOUT";
const PORTKEY_KEY: &str = "PORTKEY_API_KEY";
const PORTKEY_PROMPT: &str = "PORTKEY_PROMPT_EXPLAIN_ID";
const PORTKEY_PROXY: &str = "PORTKEY_PROXY";
const PORTKEY_MODELS: &str = "TIEOUT_EXPLAIN_PORTKEY_MODELS";
const PORTKEY_CONFIG: &str = "TIEOUT_EXPLAIN_PORTKEY_CONFIG";

const PORTKEY_URL: &str = "https://api.portkey.ai/v1";
/// adv-data-comp's, so that its users' set-ups send what they sent before.
const FALLBACK_MODELS: &str = "gemini-2.5-flash,gpt-4o-mini";

#[derive(Clone)]
pub(super) struct Endpoint {
    pub url: Uri,
    pub headers: Vec<(&'static str, HeaderValue)>,
    pub protocol: Protocol,
    pub timeout: Duration,
    /// Struck from replies, in case a server repeats them.
    pub secrets: Vec<String>,
}

#[derive(Clone)]
pub(super) enum Protocol {
    /// Portkey holds the prompt, and we fill in its variable.
    SavedPrompt,
    /// Chat completions. There is no model when Portkey's config names it.
    Chat { model: Option<String>, json_schema: bool },
}

impl Endpoint {
    pub(super) fn from_env() -> Result<Self, String> {
        let environment = env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        // `.env` is also a common name for a Python environment's folder.
        let file = fs::read(".env").unwrap_or_default();
        let (file, intact) = dotenv(&String::from_utf8_lossy(&file));
        Settings { environment: environment.collect(), file }.endpoint().map_err(|reason| {
            if intact { reason } else { format!("{reason} (a line of .env could not be read)") }
        })
    }
}

/// The settings in a `.env` file, and whether every line was understood. Other programs share the
/// file, so a line that we cannot read is passed over.
fn dotenv(text: &str) -> (HashMap<String, String>, bool) {
    let lines: Vec<_> = dotenvy::from_read_iter(text.trim_start_matches('\u{FEFF}').as_bytes()).collect();
    let intact = lines.iter().all(Result::is_ok);
    (lines.into_iter().flatten().collect(), intact)
}

struct Settings {
    environment: HashMap<String, String>,
    file: HashMap<String, String>,
}

impl Settings {
    /// An empty variable is unset, and hides the file's value too.
    fn get(&self, name: &str) -> Option<&str> {
        let value = self.environment.get(name).or_else(|| self.file.get(name))?.trim();
        (!value.is_empty()).then_some(value)
    }

    fn endpoint(&self) -> Result<Endpoint, String> {
        // The environment outranks the file in the choice of service too.
        let exported = |name| self.environment.contains_key(name) && self.get(name).is_some();
        let portkey_first = exported(PORTKEY_KEY) && exported(PORTKEY_PROMPT) && !exported(BASE_URL);
        match (self.get(BASE_URL), self.get(PORTKEY_KEY)) {
            (Some(base), _) if !portkey_first => self.compatible(base),
            (_, Some(key)) => self.portkey(key),
            _ => Err(format!("set {BASE_URL} and {MODEL}, or {PORTKEY_KEY} and {PORTKEY_PROMPT}")),
        }
    }

    fn compatible(&self, base: &str) -> Result<Endpoint, String> {
        let model = self.get(MODEL).ok_or_else(|| format!("{BASE_URL} is set, but {MODEL} is not"))?;
        let key = self.get(API_KEY);
        let bearer = key.map(|key| header("authorization", &format!("Bearer {key}"), API_KEY)).transpose()?;
        let url = url(base, "chat/completions", BASE_URL)?;
        Ok(Endpoint {
            secrets: secrets(key, &url),
            url,
            headers: bearer.into_iter().collect(),
            protocol: self.chat(Some(model))?,
            timeout: self.timeout()?,
        })
    }

    fn portkey(&self, key: &str) -> Result<Endpoint, String> {
        let (config, models) = (self.get(PORTKEY_CONFIG), self.get(PORTKEY_MODELS));
        let (path, protocol) = match self.get(PORTKEY_PROMPT) {
            Some(id) if id.contains(|c: char| !c.is_ascii_alphanumeric() && !"-_@.".contains(c)) => {
                return Err(format!("{PORTKEY_PROMPT} is not a prompt's id"));
            }
            Some(id) => (format!("prompts/{id}/completions"), Protocol::SavedPrompt),
            None if config.or(models).is_some() => ("chat/completions".to_owned(), self.chat(None)?),
            None => return Err(format!("{PORTKEY_KEY} is set, but {PORTKEY_PROMPT} is not")),
        };
        let config = match config {
            // Written again, because a header takes one line.
            Some(config) => {
                serde_json::from_str::<Value>(config).map_or(config.to_owned(), |json| json.to_string())
            }
            None => fallback(models.unwrap_or(FALLBACK_MODELS)).to_string(),
        };
        let url = url(self.get(PORTKEY_PROXY).unwrap_or(PORTKEY_URL), &path, PORTKEY_PROXY)?;
        Ok(Endpoint {
            secrets: secrets(Some(key), &url),
            url,
            headers: vec![
                header("x-portkey-api-key", key, PORTKEY_KEY)?,
                header("x-portkey-config", &config, PORTKEY_CONFIG)?,
            ],
            protocol,
            timeout: self.timeout()?,
        })
    }

    fn chat(&self, model: Option<&str>) -> Result<Protocol, String> {
        let json_schema = match self.get(JSON_SCHEMA).map(str::to_lowercase).as_deref() {
            None | Some("true" | "1") => true,
            Some("false" | "0") => false,
            Some(_) => return Err(format!("{JSON_SCHEMA} must be true or false")),
        };
        Ok(Protocol::Chat { model: model.map(str::to_owned), json_schema })
    }

    fn timeout(&self) -> Result<Duration, String> {
        match self.get(TIMEOUT).map_or(Ok(60.0), str::parse::<f64>) {
            Ok(seconds) if seconds > 0.0 && seconds <= 3600.0 => Ok(Duration::from_secs_f64(seconds)),
            _ => Err(format!("{TIMEOUT} must be a number of seconds, above 0 and at most 3600")),
        }
    }
}

fn fallback(models: &str) -> Value {
    let models = models.split(',').map(str::trim).filter(|model| !model.is_empty());
    let targets: Vec<_> = models.map(|model| json!({"override_params": {"model": model}})).collect();
    json!({"strategy": {"mode": "fallback"}, "targets": targets})
}

/// `path` under `base`, keeping any query, such as Azure's `?api-version=`.
fn url(base: &str, path: &str, setting: &str) -> Result<Uri, String> {
    let (base, query) = base.split_at(base.find('?').unwrap_or(base.len()));
    let base = base.trim_end_matches('/').trim_end_matches("/chat/completions");
    let url = format!("{base}/{path}{query}").parse::<Uri>().ok();
    url.filter(|url| {
        matches!(url.scheme_str(), Some("http" | "https")) && url.host().is_some_and(|host| !host.is_empty())
    })
    .ok_or_else(|| format!("{setting} is not an http or https address"))
}

fn header(name: &'static str, value: &str, setting: &str) -> Result<(&'static str, HeaderValue), String> {
    let mut value =
        HeaderValue::from_str(value).map_err(|_| format!("{setting} has a character that cannot be sent"))?;
    value.set_sensitive(true);
    Ok((name, value))
}

fn secrets(key: Option<&str>, url: &Uri) -> Vec<String> {
    let login = url.authority().and_then(|authority| authority.as_str().rsplit_once('@'));
    let password = login.and_then(|(login, _)| login.rsplit(':').next());
    // Local servers take placeholders such as `x` or `none`; striking those would maim ordinary words.
    [key, password].into_iter().flatten().filter(|secret| secret.len() > 5).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The address that the settings lead to, or the complaint. Nothing is sent.
    fn check(environment: &str, file: &str) -> String {
        let settings = Settings { environment: dotenv(environment).0, file: dotenv(file).0 };
        settings.endpoint().map_or_else(|reason| reason, |endpoint| endpoint.url.to_string())
    }

    const LOCAL: &str = "TIEOUT_EXPLAIN_BASE_URL=http://127.0.0.1/v1/\nTIEOUT_EXPLAIN_MODEL=m\n";
    const PORTKEY: &str =
        "PORTKEY_API_KEY=k\nPORTKEY_PROMPT_EXPLAIN_ID=pp-1\nPORTKEY_PROXY=http://127.0.0.1/p\n";

    #[test]
    fn the_environment_chooses_the_service() {
        let (chat, saved) =
            ("http://127.0.0.1/v1/chat/completions", "http://127.0.0.1/p/prompts/pp-1/completions");
        assert_eq!(check(LOCAL, PORTKEY), chat);
        assert_eq!(check(PORTKEY, LOCAL), saved);
        assert_eq!(check("", &format!("{PORTKEY}{LOCAL}")), chat);
        assert_eq!(check("TIEOUT_EXPLAIN_BASE_URL=", &format!("{PORTKEY}{LOCAL}")), saved);
    }

    #[test]
    fn a_query_stays_last() {
        let base = "TIEOUT_EXPLAIN_BASE_URL=http://127.0.0.1/m/chat/completions?api-version=1";
        assert_eq!(check(base, LOCAL), "http://127.0.0.1/m/chat/completions?api-version=1");
    }

    #[test]
    fn a_file_may_have_a_bom_and_foreign_lines() {
        assert_eq!(check("", &format!("\u{FEFF}{LOCAL}what is this\n")), check(LOCAL, ""));
    }

    #[test]
    fn a_wrong_setting_is_named_and_not_quoted() {
        for (name, value, file) in [
            (BASE_URL, "ftp://me:hunter2@127.0.0.1", LOCAL),
            (BASE_URL, "hunter2", LOCAL),
            (API_KEY, "\"hunter2\\nx\"", LOCAL),
            (TIMEOUT, "hunter2", LOCAL),
            (TIMEOUT, "NaN", LOCAL),
            (TIMEOUT, "0", LOCAL),
            (TIMEOUT, "1e30", LOCAL),
            (JSON_SCHEMA, "hunter2", LOCAL),
            (PORTKEY_PROMPT, "../hunter2", PORTKEY),
        ] {
            let reason = check(&format!("{name}={value}"), file);
            assert!(reason.starts_with(name) && !reason.contains("hunter2"), "{reason}");
        }
    }
}
