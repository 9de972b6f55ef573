//! One row can decide a column's type, so the same SQL must be planned whichever type it gets.

use datafusion::sql::sqlparser::ast::{
    BinaryOperator, CastKind, DataType, ExactNumberInfo, Expr, Function, FunctionArg, FunctionArgExpr,
    FunctionArguments, Value,
};
use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::parser::Parser;

/// Functions whose first argument is text.
const TEXT_FUNCTIONS: [&str; 22] = [
    "btrim",
    "char_length",
    "character_length",
    "contains",
    "ends_with",
    "left",
    "length",
    "lower",
    "lpad",
    "ltrim",
    "regexp_like",
    "regexp_replace",
    "replace",
    "reverse",
    "right",
    "rpad",
    "rtrim",
    "split_part",
    "starts_with",
    "strpos",
    "translate",
    "upper",
];

const WIDEST_DECIMAL: DataType = DataType::Decimal(ExactNumberInfo::PrecisionAndScale(76, 30));

/// Casts the columns among an expression's operands to what it wants. `empty` names those without a type.
pub(crate) fn prepare(whole: &mut Expr, empty: &[&str]) {
    let as_text = |operand: &mut Expr| cast_column(operand, DataType::Text);
    match whole {
        Expr::Cast { data_type, .. } => widen(data_type),
        Expr::Like { expr, .. }
        | Expr::ILike { expr, .. }
        | Expr::SimilarTo { expr, .. }
        | Expr::Substring { expr, .. }
        | Expr::Trim { expr, .. }
        | Expr::BinaryOp {
            left: expr,
            op: BinaryOperator::PGRegexMatch | BinaryOperator::PGRegexNotMatch,
            ..
        } => as_text(expr),
        Expr::BinaryOp { left, op: BinaryOperator::StringConcat, right } => {
            as_text(left);
            as_text(right);
        }
        Expr::Function(Function { name, args: FunctionArguments::List(list), .. }) => {
            let arguments = list.args.iter_mut().filter_map(|argument| match argument {
                FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => Some(expr),
                _ => None,
            });
            match &*name.to_string() {
                "concat" | "concat_ws" => arguments.for_each(as_text),
                "sum" | "avg" => arguments
                    .filter(|argument| column_name(argument).is_some_and(|name| empty.contains(&name)))
                    .for_each(|argument| cast_column(argument, WIDEST_DECIMAL)),
                "coalesce" => {
                    if let Some(case) =
                        with_default(&arguments.map(|argument| &*argument).collect::<Vec<_>>())
                    {
                        *whole = case;
                    }
                }
                name if TEXT_FUNCTIONS.contains(&name) => arguments.take(1).for_each(as_text),
                _ => {}
            }
        }
        _ => {}
    }
}

/// DataFusion keeps 10 places of a bare `numeric` and 7 digits of a `float`, which would make unlike values one.
fn widen(data_type: &mut DataType) {
    use ExactNumberInfo::{None, Precision};
    match data_type {
        DataType::Numeric(None) | DataType::Decimal(None) | DataType::Dec(None) => {
            *data_type = WIDEST_DECIMAL
        }
        DataType::Float(None | Precision(25..)) => *data_type = DataType::DoublePrecision,
        _ => {}
    }
}

/// `coalesce(column, 'text')` as a `CASE`, which is planned even for a column of times.
fn with_default(arguments: &[&Expr]) -> Option<Expr> {
    let [column, Expr::Value(default)] = arguments else { return None };
    column_name(column).filter(|_| matches!(default.value, Value::SingleQuotedString(_)))?;
    let mut case =
        Parser::new(&GenericDialect).try_with_sql("CASE WHEN a THEN a ELSE a END").ok()?.parse_expr().ok()?;
    let Expr::Case { conditions, else_result, .. } = &mut case else { return None };
    conditions[0].condition = Expr::IsNotNull(Box::new((*column).clone()));
    (conditions[0].result, *else_result) = ((*column).clone(), Some(Box::new(Expr::Value(default.clone()))));
    Some(case)
}

fn column_name(expr: &Expr) -> Option<&str> {
    match expr {
        Expr::Identifier(name) => Some(&name.value),
        Expr::CompoundIdentifier(parts) => parts.last().map(|name| &*name.value),
        _ => None,
    }
}

fn cast_column(operand: &mut Expr, data_type: DataType) {
    if column_name(operand).is_some() {
        *operand =
            Expr::Cast { kind: CastKind::Cast, expr: Box::new(operand.clone()), data_type, format: None };
    }
}
