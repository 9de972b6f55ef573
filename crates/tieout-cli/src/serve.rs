//! `tieout serve`.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use clap::{Args, value_parser};
use tieout::Result;
use tieout_server::{Server, Settings};

use crate::flags::{Resources, size};
use crate::{exit, print, warn};

#[derive(Args)]
#[command(after_help = "The API's key is TIEOUT_API_KEY, or any under `server:` in the config file.")]
pub(crate) struct Flags {
    /// A config file. Its connections that have an `id:` are the API's data sources
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Show the UI in a browser
    #[arg(long)]
    open: bool,
    /// Where the API keeps its jobs [default: .tieout/server beside the config file]
    #[arg(long, value_name = "DIR")]
    state_dir: Option<PathBuf>,

    /// Remove a job and its rows this long after it has ended [default: keep them]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    keep_days: Option<u32>,
    /// The address to listen on
    #[arg(long, default_value = "127.0.0.1", help_heading = "Network")]
    host: String,
    /// The port; 0 takes a free one
    #[arg(long, default_value_t = 8765, help_heading = "Network")]
    port: u16,
    /// Also answer to this name, such as a proxy's. Add :PORT if its pages have one
    #[arg(long, value_name = "NAME", help_heading = "Network")]
    allow_host: Vec<String>,
    /// Let other machines use the UI without a key. The API still needs one
    #[arg(long, help_heading = "Network")]
    no_auth: bool,

    /// Comparisons that run at once. They share the memory limit
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u32).range(1..=256))]
    #[arg(help_heading = "Resources")]
    jobs: u32,
    /// Comparisons that may wait; more are refused with 429
    #[arg(long, value_name = "N", default_value_t = 1000, help_heading = "Resources")]
    queue_limit: u32,
    /// The most that one request may upload
    #[arg(long, value_name = "SIZE", default_value = "1GiB", value_parser = size, help_heading = "Resources")]
    upload_limit: u64,
    #[command(flatten)]
    resources: Resources,
}

pub(crate) fn run(flags: Flags) -> Result<u8> {
    let server = Server::bind(Settings {
        config: flags.config,
        host: flags.host,
        port: flags.port,
        allowed_hosts: flags.allow_host,
        no_auth: flags.no_auth,
        state_dir: flags.state_dir,
        keep_days: flags.keep_days,
        jobs: flags.jobs,
        queue_limit: flags.queue_limit,
        upload_limit: flags.upload_limit,
        read_flags: crate::diff::from_flags,
        resources: flags.resources.into(),
    })?;
    server.warnings().for_each(|warning| warn(&warning));
    print(&format!("Listening on {}\n", server.url()))?;
    if flags.open {
        open(&server.url());
    }
    server.run();
    Ok(exit::AGREED)
}

fn open(url: &str) {
    let usual = match std::env::consts::OS {
        "macos" => "open",
        "windows" => "explorer",
        _ => "xdg-open",
    };
    let program = std::env::var_os("BROWSER").filter(|name| !name.is_empty()).unwrap_or(usual.into());
    match Command::new(program)
        .arg(url)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
    {
        Ok(mut browser) => drop(std::thread::spawn(move || browser.wait())),
        Err(error) => warn(&format!("cannot start a browser: {error}; open {url} yourself")),
    }
}
