//! Which sheet is read, and what its cells mean.

use rust_xlsxwriter::{Format, Formula, Workbook};

use crate::support::write::{fill, xlsx};
use crate::support::{Run, diff, file};

const TABLE: &str = "id,v\n1,5\n2,6\n";

fn against_table(workbook: Vec<u8>, flags: &str) -> Run {
    diff(file("a.csv", TABLE), file("b.xlsx", workbook), flags)
}

#[test]
fn a_cover_sheet_is_passed_over() {
    let cover = ("Read me", "Sales report\nExported from the ledger");
    let run = against_table(xlsx(&[("Empty", ""), cover, ("Data", TABLE)]), "");
    assert_eq!(run.outcome(), "same: 2 same");
    assert_eq!(run.findings("sheet"), ["info: read the sheet `Data` and not `Read me`; choose with --sheet"]);
}

#[test]
fn one_column_is_not_a_cover_sheet() {
    let workbook = xlsx(&[("Names", "Full name\nAnn Lee"), ("Data", TABLE)]);
    assert_eq!(
        diff(file("a.csv", "Full name\nAnn Lee"), file("b.xlsx", workbook), "").outcome(),
        "same: 1 same"
    );
}

#[test]
fn a_table_left_unread_is_a_warning() {
    let run = against_table(xlsx(&[("Jan", TABLE), ("Feb", "id,v\n3,7")]), "");
    assert_eq!(run.findings("sheet"), ["warning: read the sheet `Jan` and not `Feb`; choose with --sheet"]);
}

#[test]
fn a_hidden_sheet_is_not_the_default() {
    let mut workbook = Workbook::new();
    fill(workbook.add_worksheet().set_hidden(true), "code,label\n1,x");
    fill(workbook.add_worksheet().set_active(true), TABLE);
    assert_eq!(
        against_table(workbook.save_to_buffer().unwrap(), "--fail-on warning").outcome(),
        "same: 2 same"
    );
}

#[test]
fn a_sheet_by_name_or_number() {
    for flags in ["--sheet Feb", "--sheet-b feb", "--sheet 2"] {
        let run = against_table(xlsx(&[("Jan", "id,v\n3,7"), ("Feb", TABLE)]), flags);
        assert_eq!(run.outcome(), "same: 2 same", "{flags}");
    }
}

#[test]
fn layouts() {
    for (sheet, flags) in [
        ("\n\n,,id,v\n,,1,5\n\n,,2,6", ""),
        ("id,v\n'1,'5.0\n2,' 6 ", ""),
        ("id,v\n1,5\n2,6\n\nTotal,11", "--skip-footer-b 1"),
        ("x,y\nid,v\n1,5\n2,6", "--header-line-b 2"),
        ("1,5\n2,6", "--no-header-b"),
    ] {
        assert_eq!(against_table(xlsx(&[("Data", sheet)]), flags).outcome(), "same: 2 same", "{sheet}");
    }
}

#[test]
fn cells_are_what_their_user_sees() {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    fill(sheet, "share,time,hours,sum,error,lines");
    for (column, (number, shown)) in (0..).zip([(0.15, "0%"), (0.5, "hh:mm"), (1.5, "[h]:mm")]) {
        sheet.write_number_with_format(1, column, number, &Format::new().set_num_format(shown)).unwrap();
    }
    sheet.write_formula(1, 3, Formula::new("=1+2").set_result("3")).unwrap();
    sheet.write_formula(1, 4, Formula::new("=1/0").set_result("#DIV/0!")).unwrap();
    sheet.write_string(1, 5, "a\r\nb").unwrap();
    let text = "share,time,hours,sum,error,lines\n0.15,12:00,36:00:00,3,#DIV/0!,\"a\r\nb\"\n";
    let run = diff(file("a.csv", text), file("b.xlsx", workbook.save_to_buffer().unwrap()), "");
    assert_eq!(run.outcome(), "same: 1 same");
}
