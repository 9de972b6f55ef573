//! Random rows that every store holds exactly. A cell is its text, and NULL is the empty one.

use fastrand::Rng;

pub(super) type Row = Vec<String>;

pub(super) struct Column {
    pub name: &'static str,
    pub sql: &'static str,
    pub arrow: &'static str,
    value: fn(&mut Rng) -> String,
}

const fn column(
    name: &'static str,
    sql: &'static str,
    arrow: &'static str,
    value: fn(&mut Rng) -> String,
) -> Column {
    Column { name, sql, arrow, value }
}

pub(super) const COLUMNS: [Column; 10] = [
    column("id", "integer", "Int32", |_| String::new()),
    // Too long for a float to tell from its neighbours.
    column("account", "bigint", "Int64", |random| random.i64(1 << 60..1 << 62).to_string()),
    column("amount", "decimal(12, 4)", "Decimal128(12, 4)", |random| {
        format!("{}.{:04}", random.u32(1..100_000_000), random.u32(..10_000))
    }),
    // So large that its last bit is beyond a suite's `float_tolerance`.
    column("weight", "double precision", "Float64", |random| (1e8 + random.f64() * 1e9).to_string()),
    column("name", "varchar(200)", "Utf8", words),
    column("note", "varchar(200)", "Utf8", words),
    column("code", "varchar(10)", "Utf8", |random| format!("00{}", random.u32(1..1000))),
    column("due", "date", "Date32", date),
    column("seen", "timestamp(6)", "Timestamp(µs)", |random| {
        let [hour, minute, second] = [24, 60, 60].map(|end| random.u32(..end));
        format!("{} {hour:02}:{minute:02}:{second:02}.{:06}", date(random), random.u32(..1_000_000))
    }),
    column("paid", "boolean", "Boolean", |random| random.u8(..2).to_string()),
];

pub(super) fn position(column: &str) -> usize {
    COLUMNS.iter().position(|known| known.name == column).unwrap()
}

/// In key order. The keys are even, so that an odd one is new. The second row is all NULLs, and the
/// first and the last have none.
pub(super) fn random(count: usize, random: &mut Rng) -> Vec<Row> {
    let mut id = 0;
    let mut row = |at| {
        let may_lack = at != 0 && at != count - 1;
        let cell = |column: &Column| {
            if at == 1 || (may_lack && random.u8(..8) == 0) { String::new() } else { (column.value)(random) }
        };
        let mut row: Row = COLUMNS.iter().map(cell).collect();
        id += 2 * random.u32(1..20);
        row[0] = id.to_string();
        row
    };
    (0..count).map(&mut row).collect()
}

fn words(random: &mut Rng) -> String {
    let awkward = ["o'clock", "a,b", "\"so\"", "two\nlines", "c:\\tmp", "x|y", "null", "東京", "😀", "plain"];
    let middle: Vec<_> = (0..random.usize(..4)).map(|_| random.choice(awkward).unwrap()).collect();
    format!("café {}{}{}", middle.join(" "), random.lowercase(), random.lowercase())
}

fn date(random: &mut Rng) -> String {
    format!("{}-{:02}-{}", random.u32(1971..2038), random.u32(1..=12), random.u32(12..28))
}
