//! A dataset that a front end made itself, such as a data frame in memory.

use std::fmt;
use std::sync::{Arc, Mutex};

use tieout_core::data::Dataset;
use tieout_core::parallel::lock;
use tieout_core::{Error, Result};
use tieout_db::Request;

use crate::Source;
use crate::source::Location;
use crate::sql::{self, Reading};

#[derive(Clone)]
pub(crate) struct Given {
    pub name: String,
    dataset: Arc<Mutex<Option<Box<dyn Dataset>>>>,
}

impl Source {
    /// It serves one run, which takes the dataset.
    #[doc(hidden)]
    pub fn given(dataset: Box<dyn Dataset>) -> Self {
        let name = dataset.name().to_owned();
        Self::at(Location::Given(Given { name, dataset: Arc::new(Mutex::new(Some(dataset))) }))
    }
}

impl Given {
    /// A query calls it `t`, as it does a file.
    pub(crate) fn open(&self, request: &Request, reading: Reading<'_>) -> Result<Box<dyn Dataset>> {
        let dataset =
            lock(&self.dataset).take().ok_or_else(|| Error::internal("a dataset was used twice"))?;
        let Some(select) = sql::select(sql::ITSELF, request) else { return Ok(dataset) };
        let dataset: Arc<dyn Dataset> = dataset.into();
        sql::run(&select, &[sql::ITSELF.to_owned()], &|_| Ok(Arc::clone(&dataset)), reading)
    }
}

impl fmt::Debug for Given {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
