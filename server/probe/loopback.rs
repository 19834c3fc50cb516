//! The HTTP side of the scripted model: a Responses API on a loopback port.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::Request;
use crate::pricing::Tokens;

const MOST_HEAD: u64 = 1 << 20;
const MOST_BODY: u64 = 64 << 20;
const PATIENCE: Duration = Duration::from_secs(30);

/// Listens until it is dropped.
pub(super) struct Listener {
    pub address: SocketAddr,
    closed: Arc<AtomicBool>,
}

impl Listener {
    pub fn start(deliver: impl Fn(Exchange) + Clone + Send + 'static) -> io::Result<Listener> {
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let listener = Listener { address: socket.local_addr()?, closed: Arc::default() };
        let closed = Arc::clone(&listener.closed);
        thread::spawn(move || {
            for stream in socket.incoming().take_while(|_| !closed.load(Ordering::SeqCst)).flatten() {
                let deliver = deliver.clone();
                thread::spawn(move || match read_request(&stream) {
                    Some(request) => deliver(Exchange { request, stream }),
                    None => respond(&stream, 403, ""),
                });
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

/// `None` for anything but a model request, such as a tunnel that Codex asks of its proxy.
fn read_request(stream: &TcpStream) -> Option<Request> {
    stream.set_read_timeout(Some(PATIENCE)).ok()?;
    let mut reader = BufReader::new(stream).take(MOST_HEAD);
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        reader.read_until(b'\n', &mut head).ok().filter(|&read| read > 0)?;
    }
    let mut headers = [httparse::EMPTY_HEADER; 128];
    let mut parsed = httparse::Request::new(&mut headers);
    parsed.parse(&head).ok()?;
    let header = |name: &str| {
        str::from_utf8(parsed.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name))?.value)
            .ok()
    };
    reader.set_limit(header("content-length")?.parse().ok().filter(|&length| length <= MOST_BODY)?);
    let mut body = Vec::new();
    reader.read_to_end(&mut body).ok()?;
    let is_ours = header("host")? == stream.local_addr().ok()?.to_string();
    if !is_ours || !parsed.path?.ends_with("/responses") {
        return None;
    }
    let thread = ["thread-id", "session-id", "session_id"].into_iter().find_map(header)?;
    Some(Request { thread: thread.to_owned(), body: serde_json::from_slice(&body).ok()? })
}

/// Codex may have gone by now, and the session reports that.
fn respond(mut stream: &TcpStream, status: u16, body: &str) {
    let head = format!("HTTP/1.1 {status} Scripted\r\ncontent-type: text/event-stream\r\nconnection: close");
    let _ = stream.write_all(format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes());
}

/// A request that Codex is waiting on. It may be held while others are answered.
#[derive(Debug)]
pub struct Exchange {
    pub request: Request,
    stream: TcpStream,
}

impl Exchange {
    /// Answers with these output items, and reports these tokens as used.
    pub fn reply(self, items: &[Value], tokens: Tokens) {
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
        respond(&self.stream, 200, &events.iter().map(lines).collect::<String>());
    }

    /// Answers with a status and no events. Codex tries once more after a 500, or an empty 200.
    pub fn fail(self, status: u16) {
        respond(&self.stream, status, "");
    }
}
