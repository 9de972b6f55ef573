//! A table or a query, with its filter, in one snapshot.

use std::collections::HashSet;
use std::sync::Arc;

use tieout_core::data::{Dataset, Description, Spooled};
use tieout_core::spill::Scratch;
use tieout_core::{Error, Finding, Result, Severity};

use crate::guard::Syntax;
use crate::{AsOf, Field, Session, SqlType, Table, TableFacts, guard};

/// What the user asked to read, in their own words.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Request {
    pub schema: Option<String>,
    pub table: Option<String>,
    /// Stands in for the table.
    pub query: Option<String>,
    pub filter: Option<String>,
}

impl Request {
    /// The same request, if the guard lets it pass, in the form that may be sent.
    pub fn guarded(&self, syntax: Syntax) -> Result<Self> {
        Ok(Self {
            query: self.query.as_deref().map(|query| guard::query(query, syntax)).transpose()?,
            filter: self.filter.as_deref().map(|filter| guard::filter(filter, syntax)).transpose()?,
            ..self.clone()
        })
    }
}

/// A side that is ready to be scanned.
pub struct Opened {
    pub dataset: Box<dyn Dataset>,
    /// The same rows as SQL, if they are in a database.
    pub relation: Option<Relation>,
}

/// Rows that SQL can select from.
#[derive(Clone)]
pub struct Relation {
    pub session: Session,
    /// `None` for a query.
    pub table: Option<Table>,
    pub facts: TableFacts,
    pub fields: Vec<Field>,
    /// Each field's quoted name.
    pub quoted: Vec<String>,
    /// The schema that was named for a query.
    schema: Option<String>,
    from: String,
    is_query: bool,
    filter: Option<String>,
    files: Option<FileFacts>,
}

/// Of files that the engine reads.
#[derive(Clone)]
pub(crate) struct FileFacts {
    pub name: String,
    pub format: &'static str,
    pub findings: Vec<Finding>,
}

impl Session {
    /// Resolves and describes what is asked for. No row is read yet.
    pub fn open(&self, request: &Request, scratch: &Scratch) -> Result<Opened> {
        self.open_as_of(request, None, scratch)
    }

    /// Likewise, for a table as it was at some `point`.
    pub fn open_as_of(&self, request: &Request, point: Option<&AsOf>, scratch: &Scratch) -> Result<Opened> {
        let as_of = point.map(|point| self.database().backend().as_of(point)).transpose()?;
        if as_of.is_some() && request.query.is_some() {
            return Err(Error::usage("time travel is for tables, not queries"));
        }
        let request = request.guarded(self.database().backend().syntax)?;
        if !self.with(|driver| Ok(driver.has_known_syntax()))? {
            guard::under_any_syntax(&request)?;
        }
        let table = self.table_of(&request)?;
        if let Some(dataset) = self.with(|driver| driver.open(table.as_ref(), &request, scratch))? {
            return Ok(Opened { dataset, relation: None });
        }
        let relation = Relation::new(self, table, as_of, request)?;
        Ok(Opened { dataset: Box::new(relation.dataset(None, scratch)), relation: Some(relation) })
    }

    /// The table that a request names, or `None` if a query stands in for it.
    pub fn table_of(&self, request: &Request) -> Result<Option<Table>> {
        Ok(match (&request.query, &request.table) {
            (Some(_), _) => None,
            (None, Some(name)) => Some(self.table(request.schema.as_deref(), name)?),
            (None, None) => {
                let error = Error::usage("no table is named").at(self.database().connection());
                return Err(error.help(format!("add --table or --query; {}", self.hint(None, ""))));
            }
        })
    }
}

impl Relation {
    fn new(session: &Session, table: Option<Table>, as_of: Option<String>, request: Request) -> Result<Self> {
        let is_query = request.query.is_some();
        let of_query =
            request.query.as_ref().map(|query| session.schema_of_query(request.schema.as_deref(), query));
        let (schema, warning) = of_query.transpose()?.unwrap_or_default();
        let (from, mut facts): (_, TableFacts) = session.with(|driver| {
            let from = match &table {
                Some(table) => {
                    driver.quote_table(table) + &as_of.map_or_else(String::new, |clause| format!(" {clause}"))
                }
                None => format!("({}) q", request.query.unwrap_or_default()),
            };
            Ok((from, table.as_ref().map(|table| driver.facts(table)).transpose()?.unwrap_or_default()))
        })?;
        facts.warnings.extend(warning);
        Self { table, facts, schema, is_query, ..Self::bare(session, from, request.filter) }.described()
    }

    pub(crate) fn of_files(
        session: &Session,
        from: String,
        request: Request,
        files: FileFacts,
    ) -> Result<Self> {
        let is_query = request.query.is_some();
        Self { files: Some(files), is_query, ..Self::bare(session, from, request.filter) }.described()
    }

    fn bare(session: &Session, from: String, filter: Option<String>) -> Self {
        let (table, facts, fields, quoted, schema, is_query, files) = Default::default();
        Self { session: session.clone(), table, facts, fields, quoted, schema, from, is_query, filter, files }
    }

    fn described(self) -> Result<Self> {
        let (fields, quoted) = self.session.with(|driver| {
            let mut list = match self.table.as_ref().filter(|_| !self.facts.invisible_columns.is_empty()) {
                // Oracle takes nothing beside a bare `*`.
                Some(table) => format!("{}.*", driver.quote_table(table)),
                None => "*".to_owned(),
            };
            list.extend(self.facts.invisible_columns.iter().map(|name| format!(", {}", driver.quote(name))));
            let fields = driver.describe(&self.select(&list, None))?;
            let quoted = fields.iter().map(|field| driver.quote(&field.name)).collect();
            Ok((fields, quoted))
        })?;
        let relation = Self { fields, quoted, ..self };
        let mut names = HashSet::new();
        let flaw = match relation.fields.iter().find(|field| !names.insert(&field.name)) {
            Some(repeated) => format!("two columns are named `{}`", repeated.name),
            None if names.is_empty() => "there are no columns".to_owned(),
            None => return Ok(relation),
        };
        Err(Error::usage(flaw)
            .at(relation.name())
            .help("select each column under a name of its own, with AS"))
    }

    /// For people: the connection without its secrets, and the table.
    pub fn name(&self) -> String {
        let what = match (&self.table, &self.schema) {
            (Some(table), _) => table.to_string(),
            (None, Some(schema)) => format!("(query in {schema})"),
            (None, None) => "(query)".to_owned(),
        };
        let of_table = || format!("{} {what}", self.session.database().connection());
        self.files.as_ref().map_or_else(of_table, |files| files.name.clone())
    }

    pub(crate) fn shares_connection_with(&self, other: &Self) -> bool {
        self.session.database().connection() == other.session.database().connection()
    }

    /// Whether `other`'s SQL means the same in this one's session. A cluster's tables are named in full.
    pub(crate) fn can_see(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|relation| relation.session.database().connection());
        let has_subquery = other.filter.as_ref().is_some_and(|filter| filter.to_lowercase().contains("from"));
        ours == theirs || (ours.is_same_cluster(theirs) && other.table.is_some() && !has_subquery)
    }

    /// The same rows, read through another session of its connection.
    pub(crate) fn in_session(&self, session: &Session) -> Self {
        Self { session: session.clone(), ..self.clone() }
    }

    /// The warning that is due if it has no rows: SQL chose them, and may be mistyped.
    pub fn if_empty(&self) -> Option<Finding> {
        (self.filter.is_some() || self.is_query).then(|| Finding::empty_selection(self.filter.is_some()))
    }

    /// Whether a filter or a query asks its server for the time.
    pub(crate) fn reads_the_clock(&self) -> bool {
        guard::reads_the_clock(&self.select("1", None), self.session.database().backend().syntax)
    }

    /// `SELECT list FROM` these rows, or those of them that meet `condition`.
    pub fn select(&self, list: &str, condition: Option<&str>) -> String {
        let conditions: Vec<_> = self.filter.as_deref().into_iter().chain(condition).collect();
        match &conditions[..] {
            [] => format!("SELECT {list} FROM {}", self.from),
            _ => format!("SELECT {list} FROM {} WHERE ({})", self.from, conditions.join(") AND (")),
        }
    }

    /// Those of its rows that meet `condition`.
    pub fn narrowed(&self, condition: &str) -> Self {
        let filter =
            self.filter.as_ref().map_or(condition.to_owned(), |own| format!("({own}) AND ({condition})"));
        Self { filter: Some(filter), ..self.clone() }
    }

    pub fn count(&self) -> Result<u64> {
        let (count, mut rows) = (self.session.dialect().map_or("COUNT", |dialect| dialect.count()), None);
        self.session.for_each_row(&self.select(&format!("{count}(*) AS n"), None), 1, |row| {
            rows = row[0].to_string().parse().ok();
            Ok(())
        })?;
        rows.ok_or_else(|| Error::input("the database gave no count").at(self.name()))
    }

    /// The SQL that selects the field at this position.
    pub fn value(&self, position: usize) -> String {
        self.fields[position].fetching(&self.quoted[position])
    }

    /// The rows, or those that meet `condition`.
    pub fn dataset(&self, condition: Option<String>, scratch: &Scratch) -> Spooled {
        self.dataset_from(scratch, move |relation, columns| {
            let values: Vec<_> = columns.iter().map(|&column| relation.value(column)).collect();
            relation.select(&values.join(", "), condition.as_deref())
        })
    }

    /// The first rows of an engine that is [`Counting`](crate::dialect::Counting), for spellings and guesses.
    pub fn head(&self, scratch: &Scratch) -> Spooled {
        self.dataset_from(scratch, move |relation, columns| {
            let values: Vec<_> = columns.iter().map(|&column| relation.value(column)).collect();
            format!("{} LIMIT 20000", relation.select(&values.join(", "), None))
        })
    }

    /// Rows with these fields, from the `SELECT` that `write` makes for the wanted ones.
    pub(crate) fn dataset_from(
        &self,
        scratch: &Scratch,
        write: impl Fn(&Self, &[usize]) -> String + Send + Sync + 'static,
    ) -> Spooled {
        let relation = self.clone();
        Spooled::new(
            self.description(),
            Arc::new(move |columns, rows, control| {
                let fields: Vec<_> = columns.iter().map(|&column| &relation.fields[column]).collect();
                if let Some(Field { name, type_name, .. }) = fields.iter().find(|field| field.is_refused) {
                    return Err(Error::usage(format!(
                        "`{name}` is of type {type_name}, which cannot be compared"
                    ))
                    .at(relation.name())
                    .help("leave it out with --exclude, or convert it in a --query"));
                }
                relation
                    .session
                    .under(control, |driver| driver.read_fields(&write(&relation, columns), &fields, rows))
            }),
            scratch,
        )
    }

    pub(crate) fn description(&self) -> Description {
        Description {
            name: self.name(),
            format: self.files.as_ref().map_or(self.session.database().backend().name, |files| files.format),
            columns: self.fields.iter().map(|field| field.column.clone()).collect(),
            enforced_key: self.facts.enforced_key.clone(),
            findings: self.files.as_ref().map_or_else(|| self.findings(), |files| files.findings.clone()),
        }
    }

    fn findings(&self) -> Vec<Finding> {
        let as_text =
            self.fields.iter().filter(|field| field.sql_type == SqlType::Other && !field.is_refused).map(
                |field| {
                    let message =
                        format!("its type, {}, is compared in the database's text form", field.type_name);
                    Finding::info("type-as-text", message).about(&field.name)
                },
            );
        let warnings = self
            .facts
            .warnings
            .iter()
            .map(|warning| Finding::new("partial-view", Severity::Warning, warning));
        let no_snapshot = self.session.snapshot().is_none().then(|| {
            Finding::info(
                "no-snapshot",
                "the driver takes no snapshot, so rows written during the run may or may not be seen",
            )
        });
        as_text.chain(warnings).chain(no_snapshot).collect()
    }
}
