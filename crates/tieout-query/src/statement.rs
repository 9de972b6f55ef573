//! The user's SQL. Names match in any case, quoted or not, so all are put in lower case.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use datafusion::sql::parser::Statement as Parsed;
use datafusion::sql::resolve::resolve_table_references;
use datafusion::sql::sqlparser::ast;
use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::parser::{Parser, ParserError};
use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer, Word};
use tieout_core::names::hint;
use tieout_core::{Error, Result};

use crate::{depth, operands};

pub(crate) struct Statement {
    tokens: Vec<TokenWithSpan>,
    /// Names that differ from another only in case, and so must be spelled exactly.
    exact: HashSet<String>,
}

impl Statement {
    pub(crate) fn new(sql: &str, tables: &[String]) -> Result<Self> {
        let tokens = Tokenizer::new(&GenericDialect, sql).tokenize_with_location();
        let mut statement =
            Self { tokens: tokens.map_err(|error| invalid(error.into()))?, exact: HashSet::new() };
        statement.keep_apart(tables.iter().map(String::as_str));
        Ok(statement)
    }

    pub(crate) fn keep_apart<'a>(&mut self, names: impl Iterator<Item = &'a str>) {
        let mut seen = HashMap::new();
        for name in names {
            if let Some(other) = seen.insert(name.trim().to_lowercase(), name) {
                self.exact.extend([name, other].map(str::to_owned));
            }
        }
    }

    /// A name as the planner knows it.
    pub(crate) fn folded(&self, name: &str) -> String {
        if self.exact.contains(name) { name.to_owned() } else { name.trim().to_lowercase() }
    }

    pub(crate) fn mentions(&self, folded: &str) -> bool {
        self.words().any(|word| self.folded(&word.value) == folded)
    }

    /// How the user spelled a name after `AS`.
    pub(crate) fn alias(&self, folded: &str) -> Option<&str> {
        let after_as = self.words().zip(self.words().skip(1)).filter(|(word, _)| word.keyword == Keyword::AS);
        after_as.map(|(_, word)| &*word.value).find(|name| self.folded(name) == folded)
    }

    fn words(&self) -> impl Iterator<Item = &Word> {
        self.tokens
            .iter()
            .filter_map(|token| if let Token::Word(word) = &token.token { Some(word) } else { None })
    }

    /// The positions in `names` of the tables that it reads.
    pub(crate) fn tables(&self, names: &[String]) -> Result<Vec<usize>> {
        let (references, _) = resolve_table_references(&self.parse(&[])?, false)
            .map_err(|error| Error::usage(format!("the SQL is not valid: {}", error.message())))?;
        let find = |reference: &datafusion::common::TableReference| {
            let is_it =
                |name: &String| reference.schema().is_none() && self.folded(name) == reference.table();
            names.iter().position(is_it).ok_or_else(|| {
                let name = reference.to_string();
                Error::usage(format!("there is no table `{name}`")).help(hint(
                    &name,
                    "tables",
                    names.iter().map(String::as_str),
                ))
            })
        };
        references.iter().map(find).collect()
    }

    /// `empty` names the columns that have no type, for want of values.
    pub(crate) fn parse(&self, empty: &[&str]) -> Result<Parsed> {
        let mut tokens = self.tokens.clone();
        for token in &mut tokens {
            if let Token::Word(word) = &mut token.token {
                word.value = self.folded(&word.value);
            }
        }
        let mut parser =
            Parser::new(&GenericDialect).with_recursion_limit(400).with_tokens_with_locations(tokens);
        let Ok([mut query @ ast::Statement::Query(_)]) =
            <[_; 1]>::try_from(parser.parse_statements().map_err(invalid)?)
        else {
            return Err(
                Error::usage("the SQL is not a single SELECT").help("give one SELECT; tieout only reads")
            );
        };
        depth::check(&query)?;
        let _ = ast::visit_expressions_mut(&mut query, |expr| {
            operands::prepare(expr, empty);
            ControlFlow::<()>::Continue(())
        });
        Ok(Parsed::Statement(Box::new(query)))
    }
}

fn invalid(error: ParserError) -> Error {
    let why = match error {
        ParserError::TokenizerError(why) | ParserError::ParserError(why) => why,
        ParserError::RecursionLimitExceeded => "it nests too deep".to_owned(),
    };
    // The position would be one in the SELECT that a filter was put into.
    let why = why.rsplit_once(" at Line: ").map_or(&*why, |(why, _)| why);
    Error::usage(format!("the SQL is not valid: {why}"))
        .help("write text in 'single quotes', and unusual names in \"double quotes\"")
}
