#![no_main]
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tieout_db::fuzz::values(bytes));
