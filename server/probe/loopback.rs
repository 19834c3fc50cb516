//! The HTTP side of the scripted model: a Responses API on a loopback port.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::ModelRequest;
use crate::pricing::Tokens;

const MAX_HEAD_BYTES: u64 = 1 << 20;
const MAX_BODY_BYTES: u64 = 64 << 20;
const READ_TIMEOUT: Duration = Duration::from_secs(30);

/// Listens until it is dropped.
pub struct Listener {
    pub address: SocketAddr,
    closed: Arc<AtomicBool>,
}

impl Listener {
    /// Listens on `port`, or with 0 on any free port.
    pub fn start(port: u16, deliver: impl Fn(HttpRequest) + Clone + Send + 'static) -> io::Result<Listener> {
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        let listener = Listener { address: socket.local_addr()?, closed: Arc::default() };
        let closed = Arc::clone(&listener.closed);
        thread::spawn(move || {
            for stream in socket.incoming().take_while(|_| !closed.load(Ordering::SeqCst)).flatten() {
                let deliver = deliver.clone();
                thread::spawn(move || HttpRequest::read(stream).map(deliver));
            }
        });
        Ok(listener)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.closed.store(true, Ordering::SeqCst);
        // Wakes the thread that is waiting for a connection.
        let _ = TcpStream::connect(self.address);
    }
}

pub struct HttpRequest {
    pub path: String,
    headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    stream: TcpStream,
}

impl HttpRequest {
    fn read(stream: TcpStream) -> Option<HttpRequest> {
        stream.set_read_timeout(Some(READ_TIMEOUT)).ok()?;
        let mut reader = BufReader::new(stream.try_clone().ok()?).take(MAX_HEAD_BYTES);
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            reader.read_until(b'\n', &mut head).ok().filter(|&read| read > 0)?;
        }
        let mut headers = [httparse::EMPTY_HEADER; 128];
        let mut parsed = httparse::Request::new(&mut headers);
        parsed.parse(&head).ok()?;
        let owned = |header: &httparse::Header| {
            (header.name.to_ascii_lowercase(), String::from_utf8_lossy(header.value).into_owned())
        };
        let mut request = HttpRequest {
            path: parsed.path?.to_owned(),
            headers: parsed.headers.iter().map(owned).collect(),
            body: Vec::new(),
            stream,
        };
        let length = request.header("content-length").unwrap_or("0").parse().ok();
        reader.set_limit(length.filter(|&length| length <= MAX_BODY_BYTES)?);
        reader.read_to_end(&mut request.body).ok()?;
        Some(request)
    }

    /// `name` must be in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    pub fn respond(&self, status: u16, body: &str) {
        respond(&self.stream, status, "", body);
    }

    /// Refuses anything but a request to this model, such as a tunnel that Codex asks of its proxy.
    pub fn into_exchange(self) -> Option<Exchange> {
        let Some(request) = self.model_request() else {
            self.respond(403, "");
            return None;
        };
        Some(Exchange { request, stream: self.stream })
    }

    fn model_request(&self) -> Option<ModelRequest> {
        let is_ours = self.header("host")? == self.stream.local_addr().ok()?.to_string();
        if !is_ours || !self.path.ends_with("/responses") {
            return None;
        }
        let thread =
            ["thread-id", "session-id", "session_id"].into_iter().find_map(|name| self.header(name))?;
        Some(ModelRequest { thread: thread.to_owned(), body: serde_json::from_slice(&self.body).ok()? })
    }
}

/// Codex may have gone by now, and an `ExecEvent::Exited` reports that.
fn respond(mut stream: &TcpStream, status: u16, headers: &str, body: &str) {
    let head = format!(
        "HTTP/1.1 {status} Scripted\r\n{headers}content-type: text/event-stream\r\nconnection: close"
    );
    let _ = stream.write_all(format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes());
}

/// A request that Codex is waiting on. It may be held while others are answered.
#[derive(Debug)]
pub struct Exchange {
    pub request: ModelRequest,
    stream: TcpStream,
}

impl Exchange {
    /// Answers with these output items, and reports these tokens as used.
    pub fn reply(self, items: &[Value], tokens: Tokens) {
        self.reply_with_headers("", items, tokens);
    }

    /// Like `reply`. Each line of `headers` must end in CRLF.
    pub fn reply_with_headers(self, headers: &str, items: &[Value], tokens: Tokens) {
        let id = format!("resp_{}", self.stream.peer_addr().map_or(0, |peer| peer.port()));
        let usage = json!({
            "input_tokens": tokens.input,
            "input_tokens_details": {"cached_tokens": tokens.cached, "cache_write_tokens": tokens.cache_write},
            "output_tokens": tokens.output,
            "total_tokens": tokens.total(),
        });
        let mut events = vec![json!({"type": "response.created", "response": {"id": id}})];
        events.extend(items.iter().map(|item| json!({"type": "response.output_item.done", "item": item})));
        events.push(json!({"type": "response.completed", "response": {"id": id, "usage": usage}}));
        let lines = |event: &Value| {
            format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or_default())
        };
        respond(&self.stream, 200, headers, &events.iter().map(lines).collect::<String>());
    }

    /// Answers with a status and no events. Codex tries once more after a 500, or an empty 200.
    pub fn fail(self, status: u16) {
        self.fail_with(status, "");
    }

    pub fn fail_with(self, status: u16, body: &str) {
        respond(&self.stream, status, "", body);
    }
}
