//! Opens the sides of a pair, each database in one snapshot, and says whether they exist.

use jiff::Timestamp;
use tieout_core::data::{Dataset, Titles};
use tieout_core::{CheckResult, CheckStatus, Error, ErrorKind, Input, Result, Severity, Snapshot, parallel};
use tieout_db::{Opened, Relation, Session};
use tieout_files::Address;

use super::advice::CONFIG;
use super::{Context, Kind};
use crate::Source;
use crate::suite::pair::label;
use crate::suite::pools::Pools;

pub(super) const TABLE_EXISTS: Kind = Kind {
    name: "table_exists",
    reference: "Each source and the target must exist; if one does not, the other checks are skipped. \
        It warns if what was read may not be the whole table, as under row-level security.",
};

pub(super) struct Table<'a> {
    pub label: String,
    /// `source` or `target`.
    pub role: &'static str,
    pub opened: Opened,
    source: &'a Source,
    snapshot: Option<String>,
}

/// The sources, then the target.
pub(super) struct Tables<'a>(pub Vec<Table<'a>>);

impl Table<'_> {
    pub(super) fn dataset(&self) -> &dyn Dataset {
        &*self.opened.dataset
    }

    pub(super) fn input(&self) -> Input<'_> {
        Input { dataset: self.dataset(), locale: &self.source.locale }
    }
}

impl<'a> Tables<'a> {
    /// The inner error is the failed check, if a side is missing.
    pub(super) fn open(
        context: &Context<'a>,
        pools: &Pools<'_>,
        now: Timestamp,
    ) -> Result<Result<Self, CheckResult>> {
        let (pair, scratch) = (context.pair, context.scratch);
        scratch.control().begin("opening", 0);
        let mut sides = Vec::<(&Source, Option<Session>)>::new();
        for source in pair.sides() {
            let session = source.as_database().map(|database| {
                let mut earlier = sides.iter().filter_map(|(_, session)| session.as_ref());
                match earlier.find(|session| session.database().connection() == database.connection()) {
                    Some(session) => Ok(session.clone()),
                    None => pools.shared(database).session(scratch.control()),
                }
            });
            sides.push((source, session.transpose()?));
        }
        let opened = parallel::map(
            sides.len(),
            sides.into_iter().enumerate().collect(),
            |(index, (source, session))| {
                let (role, label) =
                    (if index < pair.sources.len() { "source" } else { "target" }, label(source));
                let opened = match &session {
                    // Extracts are files, and take the side's settings, which no driver is given.
                    Some(session) if session.database().backend().name != crate::extracts::BACKEND => {
                        session.open(&source.request(now)?, scratch)
                    }
                    _ => source.open(now, scratch),
                };
                match opened {
                    Ok(opened) => Ok(Ok(Table {
                        label,
                        role,
                        opened,
                        source,
                        snapshot: session.and_then(|session| session.snapshot()),
                    })),
                    Err(error) if is_missing(source, session.as_ref(), &error) => {
                        Ok(Err((role, label, error)))
                    }
                    Err(error) => Err(error),
                }
            },
        )?;
        let missing: Vec<_> = opened.iter().filter_map(|side| side.as_ref().err()).collect();
        if missing.is_empty() {
            return Ok(Ok(Self(opened.into_iter().flatten().collect())));
        }
        let described = missing.iter().map(|(role, label, error)| {
            let likely = error.lines().1.find(|(_, text)| text.starts_with("the closest name"));
            format!(
                "{label} does not exist in the {role}{}",
                likely.map_or(String::new(), |(_, text)| format!(" ({text})"))
            )
        });
        let mut check = TABLE_EXISTS.result(CheckStatus::Fail, described.collect::<Vec<_>>().join("; "));
        let exists = |wanted| missing.iter().all(|(role, ..)| *role != wanted).into();
        (check.source_value, check.target_value) = (exists("source"), exists("target"));
        Ok(Err(check))
    }

    pub(super) fn sources(&self) -> &[Table<'a>] {
        &self.0[..self.0.len() - 1]
    }

    pub(super) fn target(&self) -> &Table<'a> {
        &self.0[self.0.len() - 1]
    }

    pub(super) fn snapshots(&self) -> Vec<Snapshot> {
        self.0
            .iter()
            .filter_map(|table| Some(Snapshot::new(table.role, &table.label, table.snapshot.as_ref()?)))
            .collect()
    }

    /// `is_empty` says that no side has a row.
    pub(super) fn existence(&self, is_empty: bool) -> CheckResult {
        let (mut status, mut doubts) = (CheckStatus::Pass, Vec::new());
        for table in &self.0 {
            let relation = table.opened.relation.as_ref().filter(|_| is_empty);
            let findings =
                table.dataset().facts().findings.into_iter().chain(relation.and_then(Relation::if_empty));
            for finding in findings.filter(|finding| finding.severity >= Severity::Warning) {
                status = status.max(if finding.severity == Severity::Critical {
                    CheckStatus::Fail
                } else {
                    CheckStatus::Warn
                });
                doubts.push(format!("{} {}: {}", table.role, table.label, CONFIG.reworded(&finding.message)));
            }
        }
        let mut titles = Titles::default();
        self.sources().iter().for_each(|source| titles.absorb(source.dataset().facts().titles));
        if let Some(warning) = titles.warning(&self.target().dataset().facts().titles) {
            status = status.max(CheckStatus::Warn);
            doubts.push(CONFIG.reworded(&warning.message));
        }
        let message = if doubts.is_empty() { "both sides exist".to_owned() } else { doubts.join("; ") };
        let mut check = TABLE_EXISTS.result(status, message);
        (check.source_value, check.target_value) = (true.into(), true.into());
        check
    }
}

/// Asked only once opening has failed, which saves a look-up for every table that is there.
fn is_missing(source: &Source, session: Option<&Session>, error: &Error) -> bool {
    match (session, &source.table) {
        (Some(session), Some(table)) if source.query.is_none() && error.kind() == ErrorKind::Usage => {
            matches!(session.find(source.schema.as_deref(), table), Ok(None))
        }
        (Some(_), _) => false,
        (None, _) if Address::was_not_found(error) => true,
        (None, _) => match source.paths() {
            Ok(paths) => paths.iter().any(|path| matches!(path.try_exists(), Ok(false))),
            Err(error) => error.kind() == ErrorKind::Usage,
        },
    }
}
