//! Finds the table that a user means in the catalog. What they typed never reaches the server.

use tieout_core::names;
use tieout_core::words::listed;
use tieout_core::{Error, Result};

use crate::{Session, Table};

impl Session {
    /// The tables and views of a schema, or of the first default one, sorted by name and without partitions.
    pub fn tables(&self, schema: Option<&str>) -> Result<Vec<Table>> {
        match self.places(schema)?.into_iter().next() {
            Some(place) => self.tables_in(place),
            None => Err(self.no_schema(schema.or(self.own_schema()).unwrap_or_default())?),
        }
    }

    /// `name` is `table`, `schema.table` or `database.schema.table`, each part quoted or not. An exact
    /// match wins over one in another case.
    pub fn find(&self, schema: Option<&str>, name: &str) -> Result<Option<Table>> {
        let parts = split(name);
        let catalog = self.with(|driver| Ok(driver.catalog_name()))?;
        let is_here = |database: &str| {
            let connected = catalog.as_deref().or(self.database().connection().database.as_deref());
            connected.is_some_and(|connected| connected.eq_ignore_ascii_case(database))
        };
        let qualified = match &parts[..] {
            [table] => Some((schema, &**table)),
            [schema, table] => Some((Some(&**schema), &**table)),
            [database, schema, table] if is_here(database) => Some((Some(&**schema), &**table)),
            _ => None,
        };
        // A name may itself hold a dot or a quote.
        let as_typed = Some((schema, name)).filter(|&as_typed| Some(as_typed) != qualified);
        for (schema, name) in qualified.into_iter().chain(as_typed) {
            for place in self.places(schema)? {
                let names = self.with(|driver| driver.tables(place.as_deref()))?;
                if let Some(name) = matching(name, &names, "table")? {
                    return Ok(Some(Table { schema: place, name }));
                }
            }
        }
        Ok(None)
    }

    /// Like [`find`](Self::find), where a missing table is an error.
    pub fn table(&self, schema: Option<&str>, name: &str) -> Result<Table> {
        if let Some(table) = self.find(schema, name)? {
            return Ok(table);
        }
        let parts = split(name);
        let schema = parts.iter().rev().nth(1).map(String::as_str).or(schema);
        let error = Error::usage(format!("there is no table `{name}`")).at(self.database().connection());
        Err(error.help(self.hint(schema, parts.last().map_or(name, String::as_str))))
    }

    /// The schema that is named for a query, which must exist, and a warning if the query may read another.
    pub(crate) fn schema_of_query(
        &self,
        schema: Option<&str>,
        query: &str,
    ) -> Result<(Option<String>, Option<String>)> {
        let Some(named) = schema.or(self.own_schema()) else { return Ok((None, None)) };
        let Some(found) = self.places(Some(named))?.pop() else { return Err(self.no_schema(named)?) };
        let searched = self.with(|driver| driver.default_schemas())?.into_iter().next();
        let is_in_doubt = found != searched && !query.to_lowercase().contains(&named.to_lowercase());
        let warning = searched.filter(|_| is_in_doubt).map(|searched| {
            format!(
                "the query's tables are looked for in `{searched}`, not in `{named}`; write {named}.TABLE"
            )
        });
        Ok((found, warning))
    }

    /// The tables that the user might have meant.
    pub fn hint(&self, schema: Option<&str>, name: &str) -> String {
        let Ok(tables) = self.tables(schema) else {
            return format!(
                "write schema.table; the schemas are {}",
                listed(self.schemas().unwrap_or_default(), 12)
            );
        };
        if tables.is_empty() {
            return "this account sees no table here; write schema.table for another schema".to_owned();
        }
        names::hint(name, "tables", tables.iter().map(|table| table.name.as_str()))
    }

    fn own_schema(&self) -> Option<&str> {
        self.database().connection().schema.as_deref()
    }

    /// The schemas to search: none if `schema` is not there, and `None` for an engine without any.
    fn places(&self, schema: Option<&str>) -> Result<Vec<Option<String>>> {
        let Some(schema) = schema.or(self.own_schema()) else {
            let defaults = self.with(|driver| driver.default_schemas())?;
            return Ok(if defaults.is_empty() {
                vec![None]
            } else {
                defaults.into_iter().map(Some).collect()
            });
        };
        let schemas = self.schemas()?;
        // SQLite's own name for its one database.
        if schemas.is_empty() && schema.eq_ignore_ascii_case("main") {
            return Ok(vec![None]);
        }
        Ok(matching(schema, &schemas, "schema")?.into_iter().map(Some).collect())
    }

    fn tables_in(&self, schema: Option<String>) -> Result<Vec<Table>> {
        let mut names = self.with(|driver| driver.tables(schema.as_deref()))?;
        let partitions = self.with(|driver| driver.partitions(schema.as_deref()))?;
        names.retain(|name| !partitions.contains(name));
        names.sort();
        Ok(names.into_iter().map(|name| Table { schema: schema.clone(), name }).collect())
    }

    fn no_schema(&self, name: &str) -> Result<Error> {
        let error = Error::usage(format!("there is no schema `{name}`")).at(self.database().connection());
        Ok(error.help(format!("the schemas are {}", listed(self.schemas()?, 12))))
    }
}

fn matching(name: &str, known: &[String], what: &str) -> Result<Option<String>> {
    let mut alike = names::matching(name, known, |known| known);
    alike.dedup();
    if alike.len() > 1 {
        return Err(Error::usage(format!(
            "`{name}` could be the {what} {}",
            listed(alike, 12).replace(", ", " or ")
        ))
        .help("spell it as the catalog does"));
    }
    Ok(alike.first().map(|&known| known.clone()))
}

/// At the dots outside `"…"`, `` `…` `` and `[…]`, without the quotes.
pub fn split(name: &str) -> Vec<String> {
    let (mut parts, mut part) = (Vec::new(), String::new());
    let (mut closing, mut chars) = (None, name.chars().peekable());
    while let Some(c) = chars.next() {
        match (closing, c) {
            (Some(quote), _) if c == quote && chars.next_if_eq(&quote).is_none() => closing = None,
            (None, '"' | '`') if part.is_empty() => closing = Some(c),
            (None, '[') if part.is_empty() => closing = Some(']'),
            (None, '.') => parts.push(std::mem::take(&mut part)),
            _ => part.push(c),
        }
    }
    parts.push(part);
    parts
}
