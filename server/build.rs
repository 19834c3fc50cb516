//! On Linux, a release build puts the functions that a session runs side by side. The kernel maps code in
//! 64 KiB pieces, so scattered over the binary they would be most of the server's memory.

use std::path::PathBuf;
use std::{env, fs};

/// Written by `tests/tools/benchmark/run --link-order`. A name that is out of date only costs memory.
const ORDER: &str = "server/link-order.txt";

fn main() {
    println!("cargo::rerun-if-changed={ORDER}");
    let variable = |name| env::var(name).unwrap_or_default();
    // GNU ld and lld take the script. A linker of the user's choice may not.
    let has_own_linker =
        !variable("RUSTC_LINKER").is_empty() || !variable("CARGO_ENCODED_RUSTFLAGS").is_empty();
    if variable("PROFILE") != "release" || variable("TARGET") != "x86_64-unknown-linux-gnu" || has_own_linker
    {
        return;
    }
    let order = fs::read_to_string(ORDER).expect("the order is in the package");
    // Another compiler or lock file changes the hash that ends each name, so the bare names follow.
    let mut bare: Vec<_> =
        order.lines().filter_map(|name| Some(format!("{}17h*", name.rsplit_once("17h")?.0))).collect();
    bare.dedup();
    let sections: String = order
        .lines()
        .chain(bare.iter().map(String::as_str))
        .map(|name| format!("*(.text*.{name})\n"))
        .collect();
    let script = PathBuf::from(variable("OUT_DIR")).join("order.ld");
    fs::write(&script, format!("SECTIONS {{ .text.hot : {{\n{sections}}} }} INSERT BEFORE .text;\n"))
        .expect("Cargo's folder is writable");
    // At a fixed address, half a MiB of relocations is neither read nor written at the start.
    // With the unwinder linked in, there is one library less to load.
    let unwinder = "-Wl,--whole-archive,-l:libgcc_eh.a,--no-whole-archive";
    for argument in ["-no-pie", unwinder, "-T", &script.to_string_lossy()] {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
}
