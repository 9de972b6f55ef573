//! One test for each fault of `gristle_differ` that must not come back. Those of its settings are
//! in `settings`, partial files in `whole`, and large inputs in `property`.

use super::{assigned, assigning, delta, pair, refused, run, run_pair, written};
use crate::support::{Folder, file};

const BARE: &str = "-k 0 --has-no-header";

#[test]
fn sorted_unique_inputs_are_not_deleted() {
    let folder = pair("1,a\n", "1,b\n");
    let run = run_pair(&folder, "-k 0 --already-sorted --already-uniq");
    assert_eq!(written(&folder, &run, "new.csv"), "chgold: 1,a\nchgnew: 1,b\n");
    assert_eq!([folder.read("old.csv"), folder.read("new.csv")], ["1,a\n", "1,b\n"]);
}

#[test]
fn no_scratch_file_goes_beside_the_inputs() {
    let folder = Folder::with([file("in/x.csv", "2,a\n1,a\n"), file("in/x.csv.sorted", "mine")]);
    assert_eq!(run(&folder, "in/x.csv in/x.csv -k 0 --out-dir . --memory-limit 1B").code, Some(0));
    assert_eq!(folder.list("in"), ["x.csv", "x.csv.sorted"]);
    assert_eq!(folder.read("in/x.csv.sorted"), "mine");
}

#[test]
fn sorted_inputs_may_share_a_base_name() {
    let folder = Folder::with([file("jan/x.csv", "1,a\n"), file("feb/x.csv", "2,a\n")]);
    let run = run(&folder, "jan/x.csv feb/x.csv -k 0 --already-sorted");
    assert_eq!(written(&folder, &run, "feb/x.csv"), "insert: 2,a\ndelete: 1,a\n");
}

#[test]
fn a_copy_from_a_row_that_does_not_exist_is_refused() {
    for assignment in ["insert 1 copy old 1", "delete 1 copy new 1"] {
        let run = run_pair(&assigning("2,a\n9,z\n", "1,b\n9,z\n", &[assignment]), "--config-fn c.yml");
        assert!(run.error().contains("row to copy from\n  in: c.yml, line 3"), "{}", run.stderr);
    }
}

#[test]
fn sequences_with_different_starts_count_apart() {
    let assignments = ["insert 1 sequence 100", "delete 1 sequence 500"];
    assert_eq!(
        assigned("2,\n4,\n", "1,\n3,\n", &assignments, ""),
        "insert: 1,101\n3,102\ndelete: 2,501\n4,502\n"
    );
}

#[test]
fn assignments_to_chgold_do_not_leak_into_chgnew() {
    let assignments = ["chgold 2 literal closed", "chgnew 2 copy old 2"];
    assert_eq!(assigned("1,a,open\n", "1,b,\n", &assignments, ""), "chgold: 1,a,closed\nchgnew: 1,b,open\n");
}

#[test]
fn reordered_columns_pair_by_name() {
    let (old, new) = ("id,x,y\n1,a,b\n2,c,d\n", "Y,id,x\nb,1,a\nD,2,c\nf,3,e\n");
    assert_eq!(
        delta(old, new, "-k 0 --has-header"),
        "insert: 3,e,f\nsame: 1,a,b\nchgold: 2,c,d\nchgnew: 2,c,D\n"
    );
}

#[test]
fn a_narrower_new_file_is_refused_unless_the_rest_is_ignored() {
    assert!(refused("1,a,x\n", "1,a\n", BARE).contains("offset 2 is missing from the new file"));
    assert_eq!(delta("1,a,x\n", "1,a\n", "-k 0 --ignore-cols 2"), "same: 1,a,x\n");
}

#[test]
fn a_wider_new_file_is_refused_unless_the_rest_is_ignored() {
    assert!(refused("1,a\n", "1,a,x\n", BARE).contains("offset 2 is missing from the old file"));
    assert_eq!(delta("1,a\n", "1,b,x\n", "-k 0 -c 1"), "chgold: 1,a\nchgnew: 1,b,x\n");
}

#[test]
fn a_header_of_words_is_not_silently_data() {
    let words = "name,city\nAda,Lagos\nBo,Malmö Kommun\n";
    assert!(refused(words, words, "-k 0").contains("--has-header or --has-no-header"));
    assert_eq!(delta(words, words, "-k name"), "same: Ada,Lagos\nBo,Malmö Kommun\n");
    assert_eq!(delta("id,v\n1,a\n2,b\n", "id,v\n1,a\n", "-k 0"), "delete: 2,b\nsame: 1,a\n");
    let alike = "name,city\nAnna,Rome\nBert,Oslo\n";
    assert!(run_pair(&pair(alike, alike), "-k 0").stderr.contains("took the first row for data"));
}

#[test]
fn a_compare_offset_past_the_end_is_refused() {
    assert!(refused("1,a\n", "1,b\n", "-k 0 -c 5").contains("no column at offset 5"));
}

#[test]
fn a_negative_offset_is_refused() {
    assert!(refused("1,a\n", "1,b\n", "-k 0 --ignore-cols -1").contains("no column at offset -1"));
}

#[test]
fn comparing_only_the_key_compares_nothing() {
    assert_eq!(delta("1,a\n", "1,b\n", "-k 0 -c 0"), "same: 1,a\n");
}

#[test]
fn yaml_literals_keep_their_spelling() {
    let assignments = [
        "insert 1 literal 007",
        "insert 2 literal 1.50",
        "insert 3 literal true",
        "insert 4 literal 2024-01-02T03:04:05",
    ];
    assert_eq!(assigned("", "1,,,,\n", &assignments, ""), "insert: 1,007,1.50,true,2024-01-02T03:04:05\n");
}

#[test]
fn bare_numbers_keep_their_spelling() {
    assert_eq!(delta("", "1,\"a\",2.50\n", "-k 0 -q quote_nonnumeric"), "insert: 1,\"a\",2.50\n");
}

#[test]
fn crlf_inside_a_field_is_kept_and_compared() {
    assert_eq!(delta("1,\"a\r\nb\"\r\n", "1,\"a\nb\"\n", BARE), "chgold: 1,\"a\r\nb\"\nchgnew: 1,\"a\nb\"\n");
}

#[test]
fn read_counts_are_exact_and_duplicates_are_reported() {
    let folder = pair("id,v\n1,a\n1,b\n1,c\n2,d\n", "id,v\n1,a\n3,e\n");
    let run = run_pair(&folder, "-k id --verbosity high");
    assert_eq!(
        run.stderr,
        "warning: dropped 2 duplicate rows of old.csv, keeping the first row of each key\n"
    );
    insta::assert_snapshot!(run.stdout.trim(), @r"
    Read Stats:
       File0/oldfile records:  4
       File1/newfile records:  2
       old duplicates dropped: 2
       new duplicates dropped: 0

    Write Stats:
       *.delete records:       1
       *.insert records:       1
       *.same records:         1
       *.chgold records:       0
       *.chgnew records:       0
    ");
}

#[test]
fn a_sequence_from_old_passes_a_header_and_blanks() {
    let files =
        assigned("k,id\na,\nb,7\nb,41\n", "k,id\nc,\n", &["insert id sequence old id"], "--has-header");
    assert_eq!(files, "insert: c,42\ndelete: a,\nb,7\n");
}

#[test]
fn sorted_inputs_may_have_headers() {
    assert_eq!(
        delta("id,v\n1,a\n1,b\n", "id,v\n1,a\n", "-k id --has-header --already-sorted"),
        "same: 1,a\n"
    );
}

#[test]
fn assigning_to_the_key_does_not_trip_the_order_check() {
    assert_eq!(assigned("", "1,a\n2,b\n", &["insert 0 literal z"], "--already-sorted"), "insert: z,a\nz,b\n");
}

#[test]
fn blank_lines_are_skipped() {
    assert_eq!(delta("\nid,v\n \n1,a\n\r\n\n", "id,v\n,\n1,a\n  \n", "-k id"), "insert: ,\nsame: 1,a\n");
}

#[test]
fn a_byte_order_mark_is_not_part_of_a_name() {
    assert_eq!(delta("\u{FEFF}id,v\n1,a\n", "id,v\n1,a\n", "-k id"), "same: 1,a\n");
}

#[test]
fn bytes_that_are_not_utf8_pass_through() {
    let folder = pair(b"1,caf\xE9\n", b"1,caf\xE8\n");
    assert_eq!(run_pair(&folder, BARE).stderr, "");
    assert_eq!(std::fs::read(folder.path("new.csv.chgnew")).unwrap(), b"1,caf\xE8\n");
    assert!(run_pair(&pair(b"1,caf\xE9\n", "1,café\n"), BARE).stderr.contains("only one input is UTF-8"));
}

#[test]
fn a_field_may_be_long() {
    let row = format!("1,\"{}\"\n", "x,".repeat(300_000));
    assert!(delta(&row, &row, BARE) == format!("same: {row}"));
}

#[test]
fn new_may_have_quotes_that_old_lacks() {
    assert_eq!(
        delta("1,a\n2,b\n", "1,\"a\"\n2,\"b,\"\"c\"\"\"\n", "-k 0"),
        "same: 1,a\nchgold: 2,b\nchgnew: 2,\"b,\"\"c\"\"\"\n"
    );
}

#[test]
fn a_missing_output_folder_is_created() {
    let folder = pair("1,a\n", "1,a\n");
    assert_eq!(written(&folder, &run_pair(&folder, "-k 0 --out-dir a/b"), "a/b/new.csv"), "same: 1,a\n");
}

#[test]
fn one_file_may_be_both_inputs() {
    let folder = pair("", "2,b\n1,a\n");
    assert_eq!(written(&folder, &run(&folder, "-i new.csv new.csv -k 0"), "new.csv"), "same: 1,a\n2,b\n");
}
