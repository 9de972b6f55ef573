//! Lets macOS link the module outside maturin too, as `cargo build --workspace` does.

fn main() {
    pyo3_build_config::add_extension_module_link_args();
}
