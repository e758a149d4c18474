//! Serves one trace, and perhaps a copy of Perfetto's UI, and nothing else.
//!
//! Other users of the machine and pages in the browser can reach the port too. So the trace's path holds a secret,
//! only the hosted UI may read across origins, and a request for any host but the loopback one is refused.

use std::fs::File;
use std::io::{self, Read};
use std::net::TcpListener;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use tiny_http::{Header, Method, Request, Response, ResponseBox, Server, StatusCode};

pub const INDEX: &str = "index.html";
const HOSTED_UI: &str = "https://ui.perfetto.dev";
const BINARY: &str = "application/octet-stream";
/// A browser refuses these under any other type.
const CONTENT_TYPES: [(&str, &str); 6] = [
    ("html", "text/html; charset=utf-8"),
    ("css", "text/css"),
    ("js", "text/javascript"),
    ("json", "application/json"),
    ("svg", "image/svg+xml"),
    ("wasm", "application/wasm"),
];

pub struct Site {
    trace: Arc<File>,
    trace_path: String,
    /// Without symbolic links.
    ui: Option<PathBuf>,
}

impl Site {
    pub fn new(trace: File, ui: Option<PathBuf>) -> Result<Self> {
        let mut secret = [0; size_of::<u128>()];
        getrandom::fill(&mut secret).map_err(anyhow::Error::msg).context("cannot make a secret address")?;
        Ok(Self {
            trace: Arc::new(trace),
            trace_path: format!("/{:032x}/trace", u128::from_ne_bytes(secret)),
            ui,
        })
    }

    /// What to open in a browser that reaches the site through this port of its own machine.
    pub fn address(&self, port: u16) -> String {
        let origin = format!("http://127.0.0.1:{port}");
        format!("{}/#!/?url={origin}{}", if self.ui.is_some() { &origin } else { HOSTED_UI }, self.trace_path)
    }

    /// Returns only if the listener fails.
    pub fn serve(&self, listener: TcpListener) -> Result<()> {
        let server = Server::from_listener(listener, None).map_err(anyhow::Error::from_boxed)?;
        loop {
            let request = server.recv().context("cannot accept a connection")?;
            let response = self.answer(&request).unwrap_or_else(|status| Response::empty(status).boxed());
            // A slow reader holds up no other, and one that leaves is no error of ours.
            _ = std::thread::Builder::new().spawn(move || request.respond(response));
        }
    }

    fn answer(&self, request: &Request) -> Result<ResponseBox, u16> {
        let host = request.headers().iter().find(|header| header.field.equiv("Host"));
        if !host.is_some_and(|host| {
            matches!(host.value.as_str().split(':').next(), Some("127.0.0.1" | "localhost"))
        }) {
            return Err(403);
        }
        let path = request.url().split('?').next().unwrap_or_default();
        let cross_origin =
            [("Access-Control-Allow-Origin", HOSTED_UI), ("Access-Control-Allow-Private-Network", "true")];
        match request.method() {
            Method::Options if path == self.trace_path => {
                Ok(with(Response::empty(204).boxed(), &cross_origin))
            }
            Method::Get | Method::Head if path == self.trace_path => {
                let response = whole(self.trace.clone(), BINARY).ok_or(500_u16)?;
                Ok(with(response, if self.ui.is_none() { &cross_origin } else { &[] }))
            }
            Method::Get | Method::Head => self.ui_file(path).ok_or(404),
            _ => Err(405),
        }
    }

    fn ui_file(&self, path: &str) -> Option<ResponseBox> {
        let (folder, name) = (self.ui.as_ref()?, path.strip_prefix('/')?);
        let path = folder.join(if name.is_empty() { INDEX } else { name }).canonicalize().ok()?;
        if !path.starts_with(folder) || !path.is_file() {
            return None;
        }
        let known = CONTENT_TYPES.iter().find(|(known, _)| path.extension().is_some_and(|own| own == *known));
        whole(Arc::new(File::open(&path).ok()?), known.map_or(BINARY, |(_, content_type)| content_type))
    }
}

fn whole(file: Arc<File>, content_type: &str) -> Option<ResponseBox> {
    let len = file.metadata().ok()?.len() as usize;
    let response = Response::new(StatusCode(200), Vec::new(), Download { file, offset: 0 }, Some(len), None);
    // The UI shows its progress by the length, which a chunked response does not give.
    let response = response.with_chunked_threshold(usize::MAX).boxed();
    Some(with(response, &[("Content-Type", content_type), ("X-Content-Type-Options", "nosniff")]))
}

fn with(response: ResponseBox, headers: &[(&str, &str)]) -> ResponseBox {
    let headers = headers.iter().filter_map(|&(name, value)| Header::from_bytes(name, value).ok());
    headers.fold(response, Response::with_header)
}

/// One reader's place in a file that several may read at once.
struct Download {
    file: Arc<File>,
    offset: u64,
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read_at(buffer, self.offset).inspect(|&len| self.offset += len as u64)
    }
}
