//! What every request handler shares.

use std::collections::BTreeMap;
use std::sync::Arc;

use tieout_db::Connection;

use crate::access::Access;
use crate::jobs::Jobs;
use crate::queue::Queue;
use crate::ui::ReadFlags;

/// The state of every route.
pub(crate) type App = Arc<Shared>;

pub(crate) struct Shared {
    pub access: Access,
    /// `None` if there is no key, since nobody could then make one.
    pub jobs: Option<Arc<Jobs>>,
    /// Those of the config file, by name. Each is confined.
    pub connections: BTreeMap<String, Connection>,
    /// Whatever reads data goes through it.
    pub queue: Queue,
    /// Bytes in one request that uploads files.
    pub upload_limit: u64,
    /// False keeps cells, keys and totals out of what the UI and `/compare` show.
    pub show_values: bool,
    pub read_flags: ReadFlags,
}
