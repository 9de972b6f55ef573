//! Refuses a query that is not one `SELECT`, and a filter that is not one expression.
//!
//! It is the first of three defences: what passes is then sent inside parentheses, in a read-only
//! transaction. Comments are dropped, since engines disagree on where they end and MySQL runs some.

mod clock;
mod lexer;
pub(crate) mod tsql;

pub(crate) use clock::reads_the_clock;
pub use clock::with_now;
pub use lexer::Syntax;
use lexer::{Kind, Token};
use tieout_core::{Error, Result, limits};

const WRITING_WORDS: [&str; 17] = [
    "insert", "update", "delete", "merge", "drop", "alter", "create", "truncate", "grant", "revoke", "exec",
    "execute", "call", "into", "copy", "attach", "pragma",
];

/// Functions that act outside the transaction, or run SQL that the guard cannot see. By prefix.
const ACTING_FUNCTIONS: &[&str] = &[
    "set_config",
    "pg_terminate_backend",
    "pg_cancel_backend",
    "pg_reload_conf",
    "pg_rotate_logfile",
    "pg_promote",
    "pg_switch_wal",
    "pg_stat_reset",
    "pg_create_",
    "pg_drop_",
    "pg_logical_",
    "pg_advisory_",
    "pg_file_",
    "dblink",
    "lo_export",
    "lo_import",
    "query_to_xml",
    "load_extension",
    "enable_logging",
    "enable_profiling",
    "enable_peg_parser",
    "json_execute_serialized_sql",
    "openquery",
    "reflect",
    "try_reflect",
    "java_method",
    "openrowset",
    "opendatasource",
    "external_query",
    "httpuritype",
    "system$",
    "to_query",
];

/// Oracle's packages of the same kind.
const ACTING_PACKAGES: [&str; 10] = [
    "utl_http",
    "utl_tcp",
    "utl_smtp",
    "utl_inaddr",
    "dbms_ldap",
    "dbms_sql",
    "dbms_xmlgen",
    "dbms_xmlquery",
    "dbms_pipe",
    "dbms_cloud",
];

/// Words that would end a `WHERE` clause.
const CLAUSE_WORDS: [&str; 10] =
    ["select", "union", "intersect", "except", "order", "limit", "having", "where", "fetch", "by"];

/// The query as it may be sent: without comments or a final `;`.
pub fn query(sql: &str, syntax: Syntax) -> Result<String> {
    let subject = |sql| Subject { sql, what: "query", rule: "give one SELECT; tieout only reads" };
    let sent = without_comments(&subject(sql), syntax)?;
    // A dropped comment can change how its neighbours are read: to MySQL, `--/**/` is none, but `-- ` is one.
    if sent != sql && without_comments(&subject(&sent), syntax).ok().as_ref() != Some(&sent) {
        return Err(subject(sql).refuse("reads differently without its comments", 0));
    }
    Ok(sent)
}

fn without_comments(subject: &Subject<'_>, syntax: Syntax) -> Result<String> {
    let mut tokens = subject.tokens(syntax)?;
    let is_blank = |token: &Token<'_>| matches!(token.kind, Kind::Space | Kind::Comment);
    if let Some(last) = tokens.iter().rposition(|token| !is_blank(token)).filter(|&last| tokens[last].is(";"))
    {
        tokens.truncate(last);
    }
    let code: Vec<_> = tokens.iter().filter(|token| !is_blank(token)).copied().collect();
    subject.check(&code, |_| false)?;
    match code.iter().find(|token| !token.is("(")) {
        Some(first) if first.is("select") || first.is("with") => {}
        first => {
            return Err(
                subject.refuse("does not start with SELECT or WITH", first.map_or(0, |first| first.start))
            );
        }
    }
    if syntax.unordered_subqueries
        && let Some(clause) = tsql::idle_order(&code)
    {
        tokens.retain(|token| !clause.contains(&token.start));
    }
    let text: String =
        tokens.iter().map(|token| if token.kind == Kind::Comment { " " } else { token.text }).collect();
    Ok(text.trim_ascii().to_owned())
}

/// The filter as it may be sent, inside parentheses.
pub fn filter(sql: &str, syntax: Syntax) -> Result<String> {
    let subject = Subject { sql, what: "filter", rule: "give one condition, such as region = 'EU'" };
    let mut tokens = subject.tokens(syntax)?;
    tokens.retain(|token| token.kind != Kind::Space);
    if let Some(comment) = tokens.iter().find(|token| token.kind == Kind::Comment) {
        return Err(subject.refuse("holds a comment", comment.start));
    }
    if tokens.is_empty() {
        return Err(subject.refuse("is empty", 0));
    }
    subject.check(&tokens, |token| token.is(",") || CLAUSE_WORDS.iter().any(|word| token.is(word)))?;
    Ok(sql.trim_ascii().to_owned())
}

/// For an engine whose syntax is not known: the request must pass however its quotes and comments are read.
pub fn under_any_syntax(request: &crate::Request) -> Result<()> {
    let all = [
        Syntax::POSTGRES,
        Syntax::REDSHIFT,
        Syntax::MYSQL,
        Syntax::BIGQUERY,
        Syntax::TSQL,
        Syntax::SQLITE,
        Syntax::ORACLE,
        Syntax::SNOWFLAKE,
        Syntax::SPARK,
    ];
    all.into_iter().try_for_each(|syntax| request.guarded(syntax).map(drop))
}

/// For a config, which is checked before any table is looked up.
pub fn table_name(name: &str) -> Result<()> {
    let subject =
        Subject { sql: name, what: "table name", rule: "give a name, in double quotes if it is unusual" };
    let tokens = subject.tokens(Syntax::SQLITE)?;
    let is_statement =
        |pair: &[Token<'_>]| WRITING_WORDS.iter().any(|word| pair[0].is(word)) && pair[1].kind == Kind::Space;
    let flaw = tokens.iter().find(|token| token.kind == Kind::Comment || token.is(";"));
    match flaw.or(tokens.windows(2).find(|pair| is_statement(pair)).map(|pair| &pair[0])) {
        Some(token) => Err(subject.refuse("holds SQL", token.start)),
        None => Ok(()),
    }
}

struct Subject<'a> {
    sql: &'a str,
    what: &'static str,
    rule: &'static str,
}

impl<'a> Subject<'a> {
    fn tokens(&self, syntax: Syntax) -> Result<Vec<Token<'a>>> {
        limits::SQL.check(self.sql.len()).map_err(|error| error.at(format!("the {}", self.what)))?;
        if let Some(at) = self.sql.find('\0') {
            return Err(self.refuse("holds a NUL character", at));
        }
        lexer::tokens(self.sql, syntax)
            .map_err(|start| self.refuse("has a quote or a comment that never ends", start))
    }

    /// `ends_it` tells the tokens that may stand only inside parentheses.
    fn check(&self, code: &[Token<'_>], ends_it: impl Fn(&Token<'_>) -> bool) -> Result<()> {
        let mut open = Vec::new();
        for (at, token) in code.iter().enumerate() {
            let refuse = |flaw: &str| Err(self.refuse(flaw, token.start));
            let is_qualified = at >= 2 && code[at - 1].is(".") && is_name(&code[at - 2]);
            let is_called = code.get(at + 1).is_some_and(|next| next.is("("));
            // MySQL has functions of these two names.
            let is_harmless = is_qualified || (is_called && (token.is("insert") || token.is("truncate")));
            if token.is(";") {
                return refuse("holds more than one statement");
            } else if !is_harmless && WRITING_WORDS.iter().any(|word| token.is(word)) {
                return refuse(&format!("holds {}; if that is a name, quote it", token.text.to_uppercase()));
            } else if is_name(token) && ((is_called && acts(token.text)) || is_acting_package(token.text)) {
                return refuse(&format!("calls {}, which does more than read", token.text));
            } else if token.is("using") && code.get(at + 1).is_some_and(|next| next.kind == Kind::Text) {
                return refuse("runs a script");
            } else if open.is_empty() && !is_qualified && ends_it(token) {
                return refuse("is not a single expression");
            } else if token.is("(") || token.is("[") {
                open.push(token);
            } else if (token.is(")") || token.is("]"))
                && open.pop().is_none_or(|opening| opening.is("(") != token.is(")"))
            {
                return refuse("closes a bracket that it did not open");
            }
            limits::SQL_BRACKETS.check(open.len()).map_err(|error| error.at(self.place(token.start)))?;
        }
        open.last().map_or(Ok(()), |opening| Err(self.refuse("leaves a bracket open", opening.start)))
    }

    fn refuse(&self, flaw: &str, at: usize) -> Error {
        Error::usage(format!("the {} was refused: it {flaw}", self.what)).at(self.place(at)).help(self.rule)
    }

    fn place(&self, at: usize) -> String {
        let before = &self.sql[..at];
        let (line, column) =
            (before.matches('\n').count() + 1, before.chars().rev().take_while(|&c| c != '\n').count() + 1);
        format!("the {}, line {line}, character {column}", self.what)
    }
}

fn is_name(token: &Token<'_>) -> bool {
    token.kind == Kind::QuotedName
        || (token.kind == Kind::Word && !token.text.starts_with(|c: char| c.is_ascii_digit()))
}

fn acts(function: &str) -> bool {
    let name = function.trim_matches(['"', '`', '[', ']']).to_ascii_lowercase();
    name == "query" || ACTING_FUNCTIONS.iter().any(|prefix| name.starts_with(prefix))
}

fn is_acting_package(name: &str) -> bool {
    ACTING_PACKAGES.iter().any(|package| name.trim_matches('"').eq_ignore_ascii_case(package))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_select_passes_without_its_comments() {
        for (sql, syntax, sent) in [
            (
                "select updated_at, 'drop; --' from t;",
                Syntax::STANDARD,
                "select updated_at, 'drop; --' from t",
            ),
            ("(SELECT 1) union (select 2) ; -- done", Syntax::STANDARD, "(SELECT 1) union (select 2)"),
            ("with x as (select t.call, \"into\" from t) select * from x", Syntax::POSTGRES, ""),
            (r"select 'C:\', E'it\'s;', $a$ ; delete $a$, $1, x[1], a #> b", Syntax::POSTGRES, ""),
            (r#"select 'it\'s;', "a;", `update`, truncate(x, 2), 1--1"#, Syntax::MYSQL, ""),
            ("select 1 /*! into outfile 'x' */ # delete\n", Syntax::MYSQL, "select 1"),
            ("select [drop; it] from t", Syntax::SQLITE, ""),
            ("select q'[it's; ]', nQ'édrop'é', part# from t", Syntax::ORACLE, ""),
            (
                r"select '''it's; \'''', `a\`;` from t # delete",
                Syntax::BIGQUERY,
                r"select '''it's; \'''', `a\`;` from t",
            ),
        ] {
            assert_eq!(query(sql, syntax).unwrap(), if sent.is_empty() { sql } else { sent });
        }
    }

    #[test]
    fn any_other_query_is_refused() {
        let everywhere = [
            "",
            ";",
            "delete from t",
            "select 1; select 2",
            "select 1;;",
            "with gone as (DELETE from t returning *) select * from gone",
            "select * into copy_of_t from t",
            "select 1into x",
            "select 1. into x",
            "select * from t for update",
            "select 1) q, (select 2",
            "select (1",
            "select 'open",
            "select 1 /* open",
            "select 1 --\r; drop table t",
            "explain analyze select 1",
            "set role admin",
            "select pg_catalog.set_config('transaction_read_only', 'off', true)",
            "select `dblink_exec`('x'), \"dblink_exec\" ('x')",
        ];
        for syntax in [Syntax::STANDARD, Syntax::POSTGRES, Syntax::MYSQL, Syntax::SQLITE] {
            for sql in everywhere {
                assert!(query(sql, syntax).is_err(), "{sql} under {syntax:?}");
            }
        }
        assert!(query(r"select 'a\'; drop table t; --'", Syntax::POSTGRES).is_err());
        assert!(query(r"select 'a\''; drop table t; -- '", Syntax::MYSQL).is_err());
        assert!(query("select q'[']'; drop table t; --'", Syntax::ORACLE).is_err());
        assert!(query("select sys.UTL_HTTP.request('x') from dual", Syntax::ORACLE).is_err());
        assert!(query("select '''a'b'''; drop table t; --'", Syntax::BIGQUERY).is_err());
        assert!(query(r"select 'a\''; drop table t; -- '", Syntax::REDSHIFT).is_err());
        for sql in [
            r"select r'\'; drop table t; --'",
            "select transform(a) using 'cat' from t",
            "select reflect('a', 'b')",
        ] {
            assert!(query(sql, Syntax::SPARK).is_err(), "{sql}");
        }
        assert!(query("select 1 // '\n; drop table t; -- '", Syntax::SNOWFLAKE).is_err());
        assert!(query("select $a$; drop table t; $a$", Syntax::SNOWFLAKE).is_err());
        assert_eq!(query("select $$it's;$$ // drop", Syntax::SNOWFLAKE).unwrap(), "select $$it's;$$");
        assert!(query("select a$b$; drop table t; $b$", Syntax::POSTGRES).is_err());
        assert!(query(&format!("select {}1{}", "(".repeat(101), ")".repeat(101)), Syntax::POSTGRES).is_err());
    }

    #[test]
    fn a_quote_is_never_taken_for_one_that_the_engine_does_not_see() {
        for (sql, syntax) in [
            ("select 1--/**/'\n; select 2 -- '", Syntax::MYSQL),
            ("select 1--#\n2", Syntax::MYSQL),
            ("select 1--\x0B'\n; select 2 -- '", Syntax::MYSQL),
            ("select E'a'\n'\\''; select 2 -- '", Syntax::POSTGRES),
            ("select E'a' -- b\n'c'\n'\\''; select 2 -- '", Syntax::POSTGRES),
        ] {
            assert!(query(sql, syntax).is_err(), "{sql}");
        }
        for sql in ["select E'a'\n 'it\\'s;'", "select E'a',\n'C:\\'"] {
            assert_eq!(query(sql, Syntax::POSTGRES).unwrap(), sql);
        }
    }

    #[test]
    fn a_filter_is_one_expression() {
        for sql in [
            "a = 'x;--' or b in (1, 2)",
            "a is distinct from b",
            "id in (select id from u order by 1 limit 5)",
            "t.limit > 0",
        ] {
            assert_eq!(filter(sql, Syntax::POSTGRES).unwrap(), sql);
        }
        for sql in [
            "",
            "1=1;",
            "1=1) or (1=1",
            "a -- b",
            "a /* b */",
            "a union select 1",
            "a order by 1",
            "a group by 1",
            "a, b",
            "a = 'x",
        ] {
            assert!(filter(sql, Syntax::POSTGRES).is_err(), "{sql}");
        }
    }

    #[test]
    fn a_table_name_holds_no_sql() {
        for name in ["orders", "dbo.[Order Details]", "\"a;b\"", "update", "sales 2024"] {
            assert!(table_name(name).is_ok(), "{name}");
        }
        for name in ["t; drop table t", "t -- x", "t'", "drop table t"] {
            assert!(table_name(name).is_err(), "{name}");
        }
    }
}
