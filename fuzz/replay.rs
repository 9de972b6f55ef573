//! Runs a fuzz target's property on its seeds, as a unit test of the crate that holds the property.

use std::path::Path;

/// `property` is the function `fuzz::NAME` of the crate under test.
pub(super) fn replay(name: &str, property: fn(&[u8])) {
    let read = |file: String| {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fuzz");
        std::fs::read_to_string(folder.join(&file)).unwrap_or_else(|error| panic!("fuzz/{file}: {error}"))
    };
    // No other build compiles the target, so it is held to the one line that is known to be right.
    let call = format!("{}::fuzz::{name}(bytes)", env!("CARGO_CRATE_NAME"));
    let target = format!("#![no_main]\nlibfuzzer_sys::fuzz_target!(|bytes: &[u8]| {call});\n");
    assert_eq!(read(format!("src/bin/{name}.rs")).replace('\r', ""), target);
    assert!(read("Cargo.toml".to_owned()).contains(&format!("\"src/bin/{name}.rs\"")));

    let seeds = read(format!("seeds/{name}.txt"));
    assert!(!seeds.is_empty());
    for seed in seeds.lines() {
        println!("{seed}");
        property(&unescaped(seed.as_bytes()));
    }
}

/// A seed is one line, in which `\n`, `\r`, `\t`, `\\` and `\xFF` mean what they do to `printf`.
fn unescaped(mut line: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    loop {
        let (byte, length) = match line {
            [] => return bytes,
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b'r', ..] => (b'\r', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', b'x', rest @ ..] => {
                (u8::from_str_radix(str::from_utf8(&rest[..2]).unwrap(), 16).unwrap(), 4)
            }
            [b'\\', ..] => panic!("a backslash in a seed is written twice"),
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        line = &line[length..];
    }
}
