//! The life of an API job: stored, queued, run, and run again if the server stopped under it.

pub(crate) mod rows;
pub(crate) mod store;

use std::collections::HashMap;
use std::io::Write;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tieout::{Control, Error, ErrorKind, Resources, Result};
use tieout_core::parallel::{catch_panic, lock};

use crate::api::request::DiffRequest;
use crate::api::sources::Sources;
use crate::api::summary::{Exception, Summary, result_word};
use crate::api::translate;
use crate::failure::{Failure, Reply};
use crate::queue::{self, Place, Queue, blocking};
use jiff::{SignedDuration, Timestamp};
use store::{Done, Job, Store};

/// A job that the server died under this often may be what kills it.
const MOST_ATTEMPTS: u32 = 3;

pub(crate) struct Jobs {
    pub store: Store,
    pub sources: Sources,
    queue: Queue,
    /// Of those that wait or run.
    controls: Mutex<HashMap<i64, Control>>,
}

impl Jobs {
    /// Queues again whatever the last server left unfinished. It must be called inside the runtime.
    pub(crate) fn resume(store: Store, sources: Sources, queue: Queue) -> Result<Arc<Self>> {
        let jobs = Arc::new(Self { store, sources, queue, controls: Mutex::default() });
        for job in jobs.store.unfinished()? {
            jobs.store.drop_rows(job.id)?;
            if job.attempts >= MOST_ATTEMPTS {
                let why = format!("the server died {MOST_ATTEMPTS} times while it ran this diff");
                jobs.store.fail(job.id, &Exception::plain("Interrupted", &why))?;
                continue;
            }
            if job.status == store::JobStatus::Processing {
                jobs.store.put_back(job.id, false)?;
            }
            jobs.enqueue(job.id, jobs.queue.readmit());
        }
        Ok(jobs)
    }

    /// Removes the jobs that ended more than `days` ago: now, and then every hour. It must be called inside the runtime.
    pub(crate) fn expire_after(self: &Arc<Self>, days: u32) -> Result<()> {
        let age = SignedDuration::from_hours(24 * i64::from(days));
        let expire = move |jobs: &Self| {
            Timestamp::now().checked_sub(age).map_or(Ok(()), |limit| jobs.store.remove_ended_before(limit))
        };
        expire(self)?;
        let jobs = Arc::clone(self);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(Duration::from_hours(1)).await;
                let jobs = Arc::clone(&jobs);
                if let Err(error) = blocking(move || expire(&jobs)).await {
                    let _ = writeln!(std::io::stderr(), "error: old diffs were not removed: {error}");
                }
            }
        });
        Ok(())
    }

    /// Once this returns a job, it is on disk.
    pub(crate) async fn accept(self: Arc<Self>, user_id: i64, request: DiffRequest) -> Reply<Job> {
        // In one piece, so that a client that leaves cannot strand a stored job outside the queue.
        let accept = move || {
            translate::census(&request, &self.sources, 0).map_err(Failure::invalid)?;
            let place = self.queue.reserve()?;
            let job = self.store.add(user_id, &request)?;
            self.enqueue(job.id, place);
            Ok(job)
        };
        blocking(move || Ok(accept())).await?
    }

    /// Does nothing to a job that has ended.
    pub(crate) fn cancel(&self, id: i64) -> Result<()> {
        if self.store.cancel(id)? {
            self.control(id).into_iter().for_each(queue::cancel);
        }
        Ok(())
    }

    pub(crate) fn control(&self, id: i64) -> Option<Control> {
        lock(&self.controls).get(&id).cloned()
    }

    fn enqueue(self: &Arc<Self>, id: i64, place: Place) {
        let (jobs, control) = (Arc::clone(self), Control::default());
        lock(&self.controls).insert(id, control.clone());
        tokio::spawn(async move {
            let (worker, watched) = (Arc::clone(&jobs), control.clone());
            let outcome = place.run(&control, move |resources| worker.run(id, resources, &watched)).await;
            lock(&jobs.controls).remove(&id);
            if let Some(error) = outcome.err().filter(|error| error.kind() != ErrorKind::Cancelled) {
                let _ = writeln!(std::io::stderr(), "error: diff {id} runs again at the next start: {error}");
                jobs.store.fail_until_restart(id, error);
            }
        });
    }

    /// Fails only if the store does.
    fn run(&self, id: i64, resources: &Resources, control: &Control) -> Result<()> {
        if !self.store.start(id)? {
            return Ok(());
        }
        let outcome = catch_panic(Error::internal, || Ok(self.compare(id, resources, control)));
        match outcome.unwrap_or_else(|panic| Err(panic.into())) {
            Ok(()) => {}
            // A job that its user cancelled has ended already, and stays as it is.
            Err(_) if control.check().is_err() => drop(self.store.put_back(id, true)?),
            Err(exception) => {
                // First, since the disk may be full of them.
                self.store.drop_rows(id)?;
                self.store.fail(id, &exception)?;
            }
        }
        match self.store.get(id)? {
            Some(job) if job.summary.is_some() && !job.purged => Ok(()),
            _ => self.store.drop_rows(id),
        }
    }

    fn compare(&self, id: i64, resources: &Resources, control: &Control) -> Result<(), Exception> {
        let mut request = self.store.get(id)?.ok_or_else(|| Error::internal("the job is gone"))?.request;
        // It was accepted, but the config file may have changed since.
        let census = translate::census(&request, &self.sources, id.unsigned_abs()).map_err(|flaws| {
            let reasons: Vec<_> = flaws.into_iter().map(|flaw| flaw.msg).collect();
            Exception::plain("UnsupportedFeature", &reasons.join("; "))
        })?;
        let mut rows = rows::Writer::new(self.store.rows_path(id), request.compare_duplicates != Some(false));
        let figures = census.run(resources, control, &mut |row| rows.add(row))?;
        rows.finish()?;
        if request.pk_columns.is_empty() {
            request.pk_columns = figures.report.key.clone();
        }
        let (summary, result) = (Summary::of(&figures), result_word(figures.outcome()));
        self.store
            .finish(id, &Done { request: &request, result, summary: &summary, report: &figures.report })?;
        Ok(())
    }
}
