//! Installing: each form of the command, the files that it unpacks, and the activation that lasts.

mod forms;
mod lasting;
mod startup_files;
mod unpacking;

use zetrace_tests::Run;

/// A run, still without its program, in a mount namespace of its own. The program starts only if the shell
/// code `mounts` has succeeded there.
fn in_own_mounts(mounts: &str) -> Run {
    let script = format!(r#"{mounts} && exec "$@""#);
    Run::new("unshare").args(["--map-root-user", "--mount", "sh", "-c", &script, "sh"])
}
