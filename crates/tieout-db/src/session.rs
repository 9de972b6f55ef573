//! Connections: kept for reuse, lent out one snapshot at a time, and interrupted on Ctrl-C.

use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use jiff::Timestamp;
use tieout_core::data::{Packed, Rows};
use tieout_core::parallel::{catch_panic, lock};
use tieout_core::value::Cell;
use tieout_core::{Control, Error, ErrorKind, Result};

use crate::dialect::Dialect;
use crate::{Backend, Connection, Driver};

/// A database, and the connections to it that are not in use. Clones share them.
#[derive(Clone)]
pub struct Database(Arc<Pool>);

struct Pool {
    connection: Connection,
    backend: Backend,
    idle: Mutex<Vec<Box<dyn Driver>>>,
}

impl Database {
    /// Nothing is opened yet.
    pub fn new(mut connection: Connection) -> Result<Self> {
        let backend = Backend::named(&connection.driver)?;
        connection.driver = backend.name.to_owned();
        Ok(Self(Arc::new(Pool { connection, backend, idle: Mutex::default() })))
    }

    pub fn connection(&self) -> &Connection {
        &self.0.connection
    }

    pub fn backend(&self) -> &Backend {
        &self.0.backend
    }

    /// Takes a snapshot, on a connection that nothing else uses until the session is dropped.
    pub fn session(&self, control: &Control) -> Result<Session> {
        // One that lay idle may have been closed by the server.
        let idle = || lock(&self.0.idle).pop();
        let reused = std::iter::from_fn(idle).find_map(|mut driver| Some((driver.begin().ok()?, driver)));
        let (has_snapshot, driver) = match reused {
            Some(begun) => begun,
            None => self.connect(control).map_err(|error| self.explained(error))?,
        };
        Ok(Session(Arc::new(Loan {
            database: self.clone(),
            dialect: driver.dialect(),
            is_local: driver.is_local(),
            driver: Mutex::new(Some(driver)),
            began: Timestamp::now(),
            has_snapshot,
            control: control.clone(),
        })))
    }

    /// On a thread of its own, so that the time-out and Ctrl-C hold whatever a driver waits for.
    fn connect(&self, control: &Control) -> Result<(bool, Box<dyn Driver>)> {
        const TICK: Duration = Duration::from_millis(50);
        (self.0.backend.check)()?;
        let (timeout, pool) = (self.connection().connect_timeout()?, Arc::clone(&self.0));
        let (sender, receiver) = mpsc::channel();
        let connect = move || {
            let mut driver = (pool.backend.connect)(&pool.connection)?;
            Ok((driver.begin()?, driver))
        };
        std::thread::Builder::new()
            .spawn(move || drop(sender.send(catch_panic(Error::internal, connect))))
            .map_err(|error| Error::io("start a thread", &error))?;
        for _ in 0..timeout.as_millis() / TICK.as_millis() {
            control.check()?;
            if let Ok(outcome) = receiver.recv_timeout(TICK) {
                return outcome;
            }
        }
        Err(Error::new(
            ErrorKind::Connection,
            format!("cannot connect: no answer in {} s", timeout.as_secs()),
        )
        .help("check the host, the port and the firewall, or add ?connect_timeout=SECONDS"))
    }

    fn explained(&self, error: Error) -> Error {
        let error = error.edited(|text| self.connection().masked(text));
        if error.kind() == ErrorKind::Cancelled { error } else { error.at(self.connection()) }
    }
}

impl std::fmt::Debug for Database {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.connection().fmt(f)
    }
}

/// One read-only snapshot of a database. Clones share it, and their statements take turns.
#[derive(Clone)]
pub struct Session(Arc<Loan>);

struct Loan {
    database: Database,
    /// `None` once it was interrupted or lost: its snapshot is gone, and a late cancel could hit anything.
    driver: Mutex<Option<Box<dyn Driver>>>,
    dialect: Option<&'static dyn Dialect>,
    is_local: bool,
    began: Timestamp,
    has_snapshot: bool,
    control: Control,
}

impl Session {
    pub fn database(&self) -> &Database {
        &self.0.database
    }

    pub fn dialect(&self) -> Option<&'static dyn Dialect> {
        self.0.dialect
    }

    /// When the snapshot was taken, unless the engine has none.
    pub fn snapshot(&self) -> Option<String> {
        self.0.has_snapshot.then(|| format!("{:.3}", self.0.began))
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn is_local(&self) -> bool {
        self.0.is_local
    }

    pub fn databases(&self) -> Result<Vec<String>> {
        self.with(|driver| driver.databases())
    }

    pub fn schemas(&self) -> Result<Vec<String>> {
        self.with(|driver| driver.schemas())
    }

    /// Hands each row of a `SELECT` of `width` columns to `visit`. The SQL must be tieout's own.
    pub fn for_each_row(
        &self,
        select: &str,
        width: usize,
        mut visit: impl FnMut(&[Cell<'_>]) -> Result<()>,
    ) -> Result<()> {
        let emit = &mut |block: &[u8]| {
            self.0.control.check()?;
            let (rows, columns) = Packed::unpack(block);
            (0..rows)
                .try_for_each(|row| visit(&columns.iter().map(|column| column.cell(row)).collect::<Vec<_>>()))
        };
        Rows::pack(width, emit, |rows| self.with(|driver| driver.read(select, rows)))
    }

    /// Calls the driver, so that cancelling the run stops its statement.
    pub fn with<T>(&self, call: impl FnOnce(&mut dyn Driver) -> Result<T>) -> Result<T> {
        self.under(&self.0.control, call)
    }

    pub(crate) fn under<T>(
        &self,
        control: &Control,
        call: impl FnOnce(&mut dyn Driver) -> Result<T>,
    ) -> Result<T> {
        let mut held = lock(&self.0.driver);
        control.check()?;
        let lost = || Error::new(ErrorKind::Connection, "the connection was lost").help("run again");
        let mut driver = held.take().ok_or_else(|| self.database().explained(lost()))?;
        let armed = driver.canceller().map(|cancel| control.on_cancel(cancel));
        let outcome = control.check().and_then(|()| catch_panic(Error::internal, || call(&mut *driver)));
        drop(armed);
        control.check()?;
        let is_sound = |error: &Error| matches!(error.kind(), ErrorKind::Usage | ErrorKind::Input);
        if outcome.as_ref().err().is_none_or(is_sound) {
            *held = Some(driver);
        }
        outcome.map_err(|error| self.database().explained(error))
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        if let Some(mut driver) = lock(&self.driver).take()
            && driver.is_reusable()
            && driver.end().is_ok()
        {
            lock(&self.database.0.idle).push(driver);
        }
    }
}
