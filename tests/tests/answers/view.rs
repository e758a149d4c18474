//! `zetrace view`, on the loopback address only.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use zetrace_tests::{perfetto, product};

use crate::scenario;

const LOOPBACK: &str = "127.0.0.1";

/// A running `zetrace view`, which ends when this is dropped.
struct View {
    child: Child,
    address: String,
    port: String,
}

impl View {
    fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut address, mut serving) = (String::new(), String::new());
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut address).unwrap();
        BufReader::with_capacity(1, child.stderr.as_mut().unwrap()).read_line(&mut serving).unwrap();
        let port = serving.split_once("127.0.0.1:").and_then(|(_, rest)| rest.split(' ').next());
        let view = Self { child, address: address.trim().into(), port: port.unwrap_or_default().into() };
        assert!(port.is_some(), "{serving}");
        view
    }

    fn trace_path(&self) -> &str {
        let (_, url) = self.address.split_once("?url=http://").unwrap();
        &url[url.find('/').unwrap()..]
    }

    /// The response's status, head and body.
    fn get(&self, path: &str, host: &str) -> (u16, String, Vec<u8>) {
        let mut stream = TcpStream::connect(format!("{LOOPBACK}:{}", self.port)).unwrap();
        write!(stream, "GET {path} HTTP/1.1\r\nHost: {host}:{}\r\nConnection: close\r\n\r\n", self.port)
            .unwrap();
        let mut response = Vec::new();
        stream.read_to_end(&mut response).unwrap();
        let body =
            response.split_off(response.windows(4).position(|window| window == b"\r\n\r\n").unwrap() + 4);
        let head = String::from_utf8(response).unwrap();
        (head.split(' ').nth(1).unwrap().parse().unwrap(), head, body)
    }
}

impl Drop for View {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn view(recording: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = product::zetrace();
    command.args(["view", "--no-open", "--port", "0"]).arg(recording);
    command
}

#[test]
fn only_the_trace_is_served_and_only_under_its_secret_on_loopback() {
    let outcome = scenario("tidy").env("GROUPS", "4").succeed();
    let view = View::start(view(outcome.recording()).current_dir(outcome.folder()));
    assert!(
        view.address.starts_with("https://ui.perfetto.dev/#!/?url=http://127.0.0.1:"),
        "{}",
        view.address
    );
    let port: u16 = view.port.parse().unwrap();
    assert!(
        fs::read_to_string("/proc/net/tcp")
            .unwrap()
            .contains(&format!(" 0100007F:{port:04X} 00000000:0000 0A"))
    );

    let (status, head, trace) = view.get(view.trace_path(), LOOPBACK);
    assert!(
        status == 200 && head.contains("Access-Control-Allow-Origin: https://ui.perfetto.dev\r\n"),
        "{head}"
    );
    let served = outcome.folder().join("served.pftrace");
    fs::write(&served, trace).unwrap();
    assert_eq!(perfetto::query(&served, "select count(*) from slice where name = 'shaped'")[0][0], 31);

    for path in ["/", "/trace", "/served.pftrace"] {
        assert_eq!(view.get(path, LOOPBACK).0, 404, "{path}");
    }
    assert_eq!(view.get(view.trace_path(), "other.invalid").0, 403);
}

#[test]
fn a_local_ui_is_served_and_nothing_beside_it() {
    let outcome = scenario("tidy").env("GROUPS", "4").succeed();
    let ui = outcome.folder().join("ui");
    fs::create_dir(&ui).unwrap();
    fs::write(ui.join("index.html"), "the page").unwrap();
    fs::write(outcome.folder().join("beside"), "private").unwrap();
    std::os::unix::fs::symlink("../beside", ui.join("link")).unwrap();
    let view = View::start(view(outcome.recording()).arg("--ui").arg(&ui));
    assert!(
        view.address.starts_with(&format!("http://127.0.0.1:{}/#!/?url=", view.port)),
        "{}",
        view.address
    );

    assert_eq!(view.get("/", LOOPBACK).2, b"the page");
    for path in ["/../beside", "/link", &format!("/{}", outcome.folder().join("beside").display())] {
        assert_eq!(view.get(path, LOOPBACK).0, 404, "{path}");
    }
    assert!(!view.get(view.trace_path(), LOOPBACK).1.contains("Access-Control"));
}

#[test]
fn over_ssh_the_tunnel_command_is_printed() {
    let outcome = scenario("tidy").env("GROUPS", "4").succeed();
    let mut view =
        View::start(view(outcome.recording()).env("SSH_CONNECTION", "192.0.2.1 50000 192.0.2.7 2222"));
    let command = BufReader::new(view.child.stderr.as_mut().unwrap()).lines().nth(1).unwrap().unwrap();
    let start = format!("ssh -N -L 9001:127.0.0.1:{} -p 2222 ", view.port);
    assert!(command.starts_with(&start) && command.contains("192.0.2.7"), "{command}");
    assert!(view.address.contains("?url=http://127.0.0.1:9001/"), "{}", view.address);
}
