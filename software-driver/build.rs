//! Keeps the library mapped when the loader closes it at exit, since its engine threads may still run.

fn main() {
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
}
