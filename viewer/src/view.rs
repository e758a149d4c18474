//! `zetrace view`: opens recordings in Perfetto, which fetches the trace from this machine's loopback address.

mod server;

use std::fs::File;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use zetrace_timeline::printable;
use zetrace_timeline::trace::Format;

use crate::export::{self, Content, TraceKind};
use server::Site;

/// The one local port that the hosted UI's content security policy lets it fetch from.
const HOSTED_UI_PORT: u16 = 9001;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    content: Content,
    /// Serve the copy of Perfetto's UI in this folder, instead of using ui.perfetto.dev
    #[arg(long, value_name = "DIR")]
    ui: Option<PathBuf>,
    /// The port on 127.0.0.1; 0 for any free one [default: 9001, or with --ui any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the address; do not start a browser
    #[arg(long, alias = "no-browser")]
    no_open: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let ui = args.ui.as_deref().map(ui_folder).transpose()?;
    // Before the export, which can take long.
    let wanted = args.port.unwrap_or(if ui.is_some() { 0 } else { HOSTED_UI_PORT });
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, wanted)).with_context(|| {
        format!("cannot listen on 127.0.0.1:{wanted} (another `zetrace view` may; choose a port with --port)")
    })?;
    let port = listener.local_addr()?.port();
    let is_hosted = ui.is_none();
    let site = Site::new(trace(&args.content)?, ui)?;

    // Over a tunnel, the browser's port need not be ours.
    let tunnel = std::env::var("SSH_CONNECTION").ok().filter(|connection| !connection.trim().is_empty());
    let near_port = if is_hosted && tunnel.is_some() { HOSTED_UI_PORT } else { port };
    let address = site.address(near_port);
    eprintln!("zetrace: serving on 127.0.0.1:{port} until you press Ctrl-C");
    if let Some(connection) = &tunnel {
        let command = tunnel_command(connection, near_port, port)?;
        eprintln!(
            "zetrace: on your own machine, run this and then open the address:\n{}",
            printable(&command)
        );
    } else if is_hosted && port != HOSTED_UI_PORT {
        eprintln!(
            "zetrace: ui.perfetto.dev fetches only from port {HOSTED_UI_PORT}; forward that one, or use --ui"
        );
    }
    println!("{address}");
    if tunnel.is_none()
        && !args.no_open
        && let Err(error) = open::that_detached(&address)
    {
        eprintln!("zetrace: cannot start a browser ({error}); open the address yourself");
    }
    crate::sigpipe::ignore();
    site.serve(listener)?;
    Ok(ExitCode::SUCCESS)
}

fn ui_folder(path: &Path) -> Result<PathBuf> {
    let folder = path.canonicalize().with_context(|| format!("--ui {}", path.display()))?;
    ensure!(
        folder.join(server::INDEX).is_file(),
        "--ui {}: the folder has no {}",
        path.display(),
        server::INDEX
    );
    Ok(folder)
}

/// The open trace. One that is made here has no name any more, so no end of this process leaves it behind.
fn trace(content: &Content) -> Result<File> {
    if let [path] = &content.recordings[..]
        && export::split_trace_name(path).is_some()
        && crate::recordings::find(path).is_err()
    {
        return File::open(path).with_context(|| path.display().to_string());
    }
    let folder = tempfile::tempdir()
        .context("cannot create a temporary folder; set TMPDIR to one that you can write")?;
    let path = folder.path().join("trace.pftrace");
    export::write_trace(content, TraceKind { format: Format::Protobuf, is_gzip: false }, &path)?;
    Ok(File::open(path)?)
}

/// `connection` is the client's address and port, and then ours.
fn tunnel_command(connection: &str, near_port: u16, port: u16) -> Result<String> {
    let mut ours = connection.split_whitespace().skip(2);
    let host = ours.next().unwrap_or("HOST");
    let user = nix::unistd::User::from_uid(nix::unistd::getuid()).ok().flatten();
    let login = user.map_or_else(|| host.to_owned(), |user| format!("{}@{host}", user.name));
    let ssh_port = ours.next().and_then(|port| port.parse::<u16>().ok()).filter(|&port| port != 22);
    let ssh_port = ssh_port.map_or_default(|port| format!("-p {port} "));
    Ok(format!("ssh -N -L {near_port}:127.0.0.1:{port} {ssh_port}{}", shlex::try_quote(&login)?))
}
