//! What the guard lets through must be one statement to it again, to `sqlparser` and to SQLite.

use sqlparser::dialect::{self, Dialect};
use sqlparser::tokenizer::{Token, Tokenizer, Whitespace};

use crate::guard::{self, Syntax};

const ENGINES: [(Syntax, &dyn Dialect); 9] = [
    (Syntax::POSTGRES, &dialect::PostgreSqlDialect {}),
    (Syntax::MYSQL, &dialect::MySqlDialect {}),
    (Syntax::SQLITE, &dialect::SQLiteDialect {}),
    (Syntax::TSQL, &dialect::MsSqlDialect {}),
    (Syntax::ORACLE, &dialect::OracleDialect {}),
    (Syntax::REDSHIFT, &dialect::RedshiftSqlDialect {}),
    (Syntax::BIGQUERY, &dialect::BigQueryDialect {}),
    (Syntax::SPARK, &dialect::SparkSqlDialect {}),
    (Syntax::SNOWFLAKE, &dialect::SnowflakeDialect {}),
];

/// A digit that chooses the engine, and then a query or a filter.
pub fn guard(bytes: &[u8]) {
    let Some((choice, sql)) = bytes.split_first() else { return };
    let (syntax, oracle) = ENGINES[usize::from(choice & 0xF) % ENGINES.len()];
    let sql = &*String::from_utf8_lossy(sql);
    let _ = (guard::table_name(sql), guard::reads_the_clock(sql, syntax), guard::tsql::hoisted(sql));
    let timed = guard::with_now(sql, syntax, jiff::Timestamp::UNIX_EPOCH);
    assert!(sql.contains('{') || timed.is_ok_and(|timed| timed == sql));

    let query = guard::query(sql, syntax).map(|query| format!("select * from ({query}) q"));
    let filter = guard::filter(sql, syntax).map(|filter| format!("select * from t where ({filter})"));
    for sent in [query, filter].into_iter().flatten() {
        // Dropping comments, or adding brackets, must not change how the rest is split.
        match guard::query(&sent, syntax) {
            Ok(again) => assert_eq!(again, sent),
            Err(error) => assert!(error.to_string().contains("over the limit"), "{sent:?}: {error}"),
        }
        if syntax == Syntax::SQLITE {
            is_one_to_sqlite(&sent);
        } else if !oracle_misreads(&sent, syntax)
            && let Ok(tokens) = Tokenizer::new(oracle, &sent).tokenize()
        {
            let hides_or_adds = |token: &Token| {
                use Whitespace::{MultiLineComment, SingleLineComment};
                matches!(
                    token,
                    Token::SemiColon | Token::Whitespace(SingleLineComment { .. } | MultiLineComment(_))
                )
            };
            assert!(!tokens.iter().any(hides_or_adds), "{sent:?} to {oracle:?}");
        }
    }
}

/// It takes `#` for a comment in Snowflake, and knows neither Spark's raw strings nor escapes in BigQuery's names.
fn oracle_misreads(sql: &str, syntax: Syntax) -> bool {
    match syntax {
        Syntax::SNOWFLAKE => sql.contains('#'),
        Syntax::SPARK => ["r'", "r\"", "R'", "R\""].iter().any(|raw| sql.contains(raw)),
        Syntax::BIGQUERY => sql.contains("\\`"),
        _ => false,
    }
}

/// Statements are only prepared, never run.
fn is_one_to_sqlite(sent: &str) {
    thread_local!(static DATABASE: rusqlite::Connection = {
        let database = rusqlite::Connection::open_in_memory().unwrap();
        database.execute_batch("create table t (a, b)").unwrap();
        database
    });
    DATABASE.with(|database| match database.prepare(sent) {
        Ok(statement) => assert!(statement.readonly(), "{sent:?}"),
        Err(error) => assert_ne!(error, rusqlite::Error::MultipleStatement, "{sent:?}"),
    });
}
