//! What is asked of Oracle besides rows. Arguments are bound by position: the schema, and then the table.

/// The dialect rests on these. The formats also let `'2024-03-01 09:30:00'` stand for a time in a filter.
pub(super) const SETTINGS: &str = "ALTER SESSION SET TIME_ZONE = '+00:00' NLS_NUMERIC_CHARACTERS = '.,' \
    NLS_CALENDAR = 'GREGORIAN' NLS_COMP = 'BINARY' NLS_SORT = 'BINARY' NLS_DATE_FORMAT = 'YYYY-MM-DD HH24:MI:SS' \
    NLS_TIMESTAMP_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FF' NLS_TIMESTAMP_TZ_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FF TZH:TZM'";
pub(super) const CHARACTER_SET: &str =
    "SELECT value FROM nls_database_parameters WHERE parameter = 'NLS_CHARACTERSET'";
pub(super) const BEGIN: &str = "SET TRANSACTION READ ONLY";

pub(super) const SCHEMAS: &str = "SELECT username FROM all_users ORDER BY username";
pub(super) const DEFAULT_SCHEMA: &str = "SELECT SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') FROM dual";
pub(super) const TABLES: &str = "SELECT DISTINCT object_name FROM all_objects WHERE owner = :schema_name \
    AND object_type IN ('TABLE', 'VIEW', 'SYNONYM') AND secondary = 'N' AND object_name NOT LIKE 'BIN$%'";
/// A key that is disabled, or was never checked against the rows already there, proves nothing.
pub(super) const PRIMARY_KEY: &str = "SELECT k.column_name FROM all_constraints c \
    JOIN all_cons_columns k ON k.owner = c.owner AND k.constraint_name = c.constraint_name \
    WHERE c.owner = :schema_name AND c.table_name = :table_name AND c.constraint_type = 'P' \
    AND c.status = 'ENABLED' AND c.validated = 'VALIDATED' ORDER BY k.position";
pub(super) const ESTIMATED_ROWS: &str =
    "SELECT num_rows FROM all_tables WHERE owner = :schema_name AND table_name = :table_name";
pub(super) const POLICIES: &str = "SELECT p.policy_name FROM all_policies p WHERE p.object_owner = :schema_name AND p.object_name = :table_name AND p.sel = 'YES' AND p.enable = 'YES'";

/// Those that were declared `INVISIBLE`, and not those that Oracle keeps for itself.
pub(super) const INVISIBLE_COLUMNS: &str = "SELECT column_name FROM all_tab_cols \
    WHERE owner = :schema_name AND table_name = :table_name AND hidden_column = 'YES' AND user_generated = 'YES' \
    AND column_name NOT LIKE 'SYS%$' ORDER BY internal_column_id";

#[cfg(test)]
pub(crate) const STATEMENTS: [&str; 10] = [
    SETTINGS,
    CHARACTER_SET,
    BEGIN,
    SCHEMAS,
    DEFAULT_SCHEMA,
    TABLES,
    PRIMARY_KEY,
    ESTIMATED_ROWS,
    POLICIES,
    INVISIBLE_COLUMNS,
];
