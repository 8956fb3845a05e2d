//! Links the standalone binary at a fixed address on Linux, as Node itself is. The tables of the regex and HTML libraries
//! hold 30,000 pointers, and moving them would take a fifth of a small call.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
