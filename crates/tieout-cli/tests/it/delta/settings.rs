//! Flags in all their spellings, the environment, and config files.

use super::{assigned, assigning, command, delta, pair, refused, run, run_pair, written};
use crate::support::{Folder, Run, file};

const OLD: &str = "Id,Unit Price,Seen\n1,5,mon\n";
const NEW: &str = "Id,Unit Price,Seen\n1,5,tue\n";
const SAME: &str = "same: 1,5,mon\n";
const CHANGED: &str = "chgold: 1,5,mon\nchgnew: 1,5,tue\n";

#[test]
fn older_and_shorter_spellings() {
    for arguments in [
        "--infiles old.csv new.csv --key-cols id --compare-cols unit_price",
        "--inf old.csv new.csv --key 0 --ignore seen --out . --t . --has-h --e ^ --no-s",
        "old.csv new.csv -k id -i 2 --nostats",
        "old.csv new.csv -k a --col_names a b c --ignore_cols c --has-no-header --has-header",
        "old.csv new.csv -k id -c id unit_price -d ; -d , --temp-dir gone",
    ] {
        let folder = pair(OLD, NEW);
        assert_eq!(written(&folder, &run(&folder, arguments), "new.csv"), SAME, "{arguments}");
    }
    for flag in ["-h", "--long-help", "-V", "--version"] {
        let run = run(&pair("", ""), flag);
        assert!(run.code == Some(0) && run.stdout.contains("tieout"), "{run:?}");
    }
}

#[test]
fn repeated_list_flags_add_up() {
    let flags = "--variables a:1 b:lost --variables b:12:30";
    assert_eq!(
        assigned("", "1,,\n", &["insert 1 special a", "insert 2 special b"], flags),
        "insert: 1,1,12:30\n"
    );
    assert_eq!(delta("1,a,x\n", "1,b,y\n", "-k 0 --ignore-cols 1 --ignore-cols 2"), "same: 1,a,x\n");
}

#[test]
fn wrong_flags_are_refused() {
    for (flags, words) in [
        ("", "needs a key"),
        ("-k Id", "the closest name is `id`"),
        ("-k 0,1", "not commas"),
        ("-k id -c 1 --ignore-cols 2", "only one of"),
        ("-k id --variables a", "NAME:VALUE"),
        ("-k id -d ab", "one ASCII character"),
        ("-k id -q none", "one of quote_none"),
        ("-k id --already-unique", "unexpected argument"),
        ("-k id -i third.csv", "two inputs"),
    ] {
        let message = refused(OLD, NEW, flags);
        assert!(message.contains(words), "{flags}: {message}");
    }
}

fn with_config(name: &str, config: &str) -> Folder {
    Folder::with([file("job/old.csv", OLD), file("job/new.csv", NEW), file(name, config)])
}

#[test]
fn flags_beat_the_environment_which_beats_the_file() {
    let config = "infiles: [old.csv, # yesterday\n  new.csv,]\nkey_cols: [0]\nignore_cols: [1]\nescapechar: \\\nout_dir: null\n";
    let folder = with_config("job/c.yml", config);
    let files = |environment: &[(&str, &str)], flags: &str| {
        let mut command = command(&folder, &format!("--config-fn job/c.yml {flags}"));
        written(&folder, &command.envs(environment.iter().copied()).output().unwrap().into(), "job/new.csv")
    };
    assert_eq!(files(&[], ""), CHANGED);
    assert_eq!(files(&[("gristle_differ_ignore_cols", "unit_price seen")], ""), SAME);
    assert_eq!(files(&[("gristle_differ_ignore_cols", "seen")], "--ignore-cols 1"), CHANGED);
}

#[test]
fn false_in_the_environment_is_false() {
    let folder = pair("2,a\n1,a\n", "");
    let sorted = |value| {
        let mut command = command(&folder, "old.csv new.csv -k 0");
        Run::from(command.env("gristle_differ_already_sorted", value).output().unwrap())
    };
    assert_eq!(sorted("false").code, Some(0));
    assert!(sorted("true").error().contains("not sorted"));
}

#[cfg(unix)]
#[test]
fn a_config_by_name() {
    let folder = with_config("gristle_differ/daily.yml", "key_cols: [id]\nignore_cols: [seen]\n");
    let mut command = command(&folder, "job/old.csv job/new.csv --config-name daily");
    let run = command.env("XDG_CONFIG_HOME", folder.path(".")).output().unwrap().into();
    assert_eq!(written(&folder, &run, "job/new.csv"), SAME);
}

#[test]
fn a_generated_config_loads_again() {
    for name in ["saved/c.yml", "saved/c.json"] {
        let folder = assigning("k\tv\n", "k\tv\n1\tx\n", &["insert v literal 007", "insert k special at"]);
        std::fs::create_dir(folder.path("saved")).unwrap();
        let flags = "--config-fn c.yml -d tab --has-header --no-doublequote --variables at:\"😀# --out-dir out -q quote_none";
        let first =
            written(&folder, &run_pair(&folder, &format!("{flags} --gen-config-fn {name}")), "out/new.csv");
        assert_eq!(first, "insert: \"😀#\t007\n");
        std::fs::remove_dir_all(folder.path("out")).unwrap();
        assert_eq!(written(&folder, &run(&folder, &format!("--config-fn {name}")), "out/new.csv"), first);
    }
}

#[test]
fn a_config_with_the_leftovers_of_a_generated_one_loads() {
    let config = r#"{"infiles": ["old.csv", "new.csv"], "key_cols": ["0"], "already_sorted": false, "help": false,
        "config_fn": null, "has_header": true, "no-skipinitialspace": "t", "variables": ["a:\ud83d\ude00"]}"#;
    let folder = with_config("job/c.json", config);
    assert_eq!(written(&folder, &run(&folder, "--config-fn job/c.json"), "job/new.csv"), CHANGED);
}

#[test]
fn wrong_configs_are_refused_with_their_line() {
    for (config, words) in [
        ("quoting: null\nkey-cols: [0]", "c.yml, line 2\n  help: the closest name is `key_cols`"),
        ("key_cols: [0\nquoting: x", "not valid"),
        ("key_cols: [0]\nkey_cols: [1]", "set twice"),
        ("has_header: true\nhas_no_header: true", "both true"),
        ("has_header: maybe", "true or false"),
        ("variables: [a: 1]", "put quotes around"),
        ("assignments:\n  - {dest: x}", "`dest` is not a key"),
        ("key_cols: [[[[[[[[[[0]]]]]]]]]]", "over the limit of 10 levels"),
        ("", "not a map"),
    ] {
        let run = run(&with_config("c.yml", config), "--config-fn c.yml");
        assert!(run.error().contains(words), "{config}: {}", run.stderr);
    }
}
