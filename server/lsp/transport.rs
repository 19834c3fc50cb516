//! Messages in and out. It stands in for tower-lsp's own loop, which ends at the first malformed message.

use std::collections::VecDeque;
use std::io;

use futures_util::{FutureExt, SinkExt, StreamExt};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::sync::Notify;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tower_lsp_server::jsonrpc::{Error, Id, Request, Response};
use tower_lsp_server::{ClientSocket, LanguageServer, LspService};
use tower_service::Service;

use super::streams;

/// Far above the largest file that is checked, even with every byte escaped.
const MOST_MESSAGE_BYTES: u64 = 64 << 20;

/// Messages leave in the order in which they are sent, and sending never waits.
#[derive(Clone)]
pub struct Outbox(UnboundedSender<Vec<u8>>);

#[derive(Serialize)]
struct Notification<'a, P> {
    jsonrpc: &'static str,
    method: &'a str,
    params: P,
}

impl Outbox {
    pub fn new() -> (Outbox, UnboundedReceiver<Vec<u8>>) {
        let (sender, receiver) = unbounded_channel();
        (Outbox(sender), receiver)
    }

    pub fn notify(&self, method: &str, params: impl Serialize) {
        self.send(&Notification { jsonrpc: "2.0", method, params });
    }

    fn send(&self, message: &impl Serialize) {
        if let Ok(body) = serde_json::to_vec(message) {
            let _ = self.0.send(body);
        }
    }
}

/// Serves until the end. Calls `on_pause` whenever no input is waiting. Returns false for `exit` without `shutdown`.
pub async fn run<S: LanguageServer>(
    mut service: LspService<S>,
    socket: ClientSocket,
    outbox: Outbox,
    mut outgoing: UnboundedReceiver<Vec<u8>>,
    stop: &Notify,
    on_pause: impl Fn(),
) -> bool {
    let (mut requests, mut responses) = socket.split();
    let (mut input, mut output) = (BufReader::with_capacity(32 << 10, streams::input()), streams::output());
    let read = async {
        let mut is_shut_down = false;
        while let Ok(body) = next_message(&mut input).await {
            match body.as_deref().map_or(Err(Error::parse_error()), decode) {
                Ok(Incoming::Response(response)) => drop(responses.send(response).await),
                Ok(Incoming::Request(request)) if request.method() == "exit" => return is_shut_down,
                Ok(Incoming::Request(request)) => {
                    is_shut_down |= request.method() == "shutdown";
                    dispatch(&mut service, request, &outbox).await;
                }
                Err(error) => outbox.send(&Response::from_error(Id::Null, error)),
            }
            if input.buffer().is_empty() {
                on_pause();
            }
        }
        true
    };
    let forward = async {
        while let Some(request) = requests.next().await {
            outbox.send(&request);
        }
        std::future::pending().await
    };
    let mut unsent = VecDeque::new();
    let is_orderly = tokio::select! {
        biased;
        is_orderly = read => is_orderly,
        () = forward => true,
        _ = write_all(&mut output, &mut outgoing, &mut unsent) => true,
        () = stop.notified() => true,
    };
    outgoing.close();
    let _ = tokio::time::timeout(
        std::time::Duration::from_secs(1),
        write_all(&mut output, &mut outgoing, &mut unsent),
    )
    .await;
    is_orderly
}

/// A handler that doesn't wait is done before the next message is read, so messages take effect in order.
async fn dispatch<S: LanguageServer>(service: &mut LspService<S>, request: Request, outbox: &Outbox) {
    if std::future::poll_fn(|context| service.poll_ready(context)).await.is_err() {
        return;
    }
    // The router is silent on a `$/` method that it doesn't know, which is right only for a notification.
    let unknown = request.id().cloned().map(|id| Response::from_error(id, Error::method_not_found()));
    let outbox = outbox.clone();
    let mut answer = service.call(request).map(move |response| {
        if let Ok(Some(response)) = response.map(|response| response.or(unknown)) {
            outbox.send(&response);
        }
    });
    if (&mut answer).now_or_never().is_none() {
        tokio::spawn(answer);
    }
}

enum Incoming {
    Request(Request),
    Response(Response),
}

fn decode(body: &[u8]) -> Result<Incoming, Error> {
    #[derive(Deserialize)]
    struct Anything {}
    match serde_json::from_slice::<Request>(body) {
        // A response reads as a request too, with a blank method.
        Ok(request) if !request.method().is_empty() => Ok(Incoming::Request(request)),
        _ if let Ok(response) = serde_json::from_slice(body) => Ok(Incoming::Response(response)),
        _ if serde_json::from_slice::<Anything>(body).is_ok() => Err(Error::invalid_request()),
        _ => Err(Error::parse_error()),
    }
}

/// `None` for a message that is too large. Rubbish before a `Content-Length` is passed over.
async fn next_message(input: &mut BufReader<streams::Stdin>) -> io::Result<Option<Vec<u8>>> {
    let (mut line, mut length) = (Vec::new(), None::<u64>);
    loop {
        line.clear();
        if (&mut *input).take(8 << 10).read_until(b'\n', &mut line).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let header = String::from_utf8_lossy(&line).to_ascii_lowercase();
        match (header.rsplit_once("content-length:"), length) {
            (Some((_, value)), _) => length = value.trim().parse().ok(),
            (None, Some(length)) if header.trim().is_empty() => {
                let mut body = (&mut *input).take(length);
                if length > MOST_MESSAGE_BYTES {
                    return tokio::io::copy(&mut body, &mut tokio::io::sink()).await.map(|_| None);
                }
                let mut bytes = vec![0; length as usize];
                return body.read_exact(&mut bytes).await.map(|_| Some(bytes));
            }
            (None, _) => {}
        }
    }
}

async fn write_all(
    output: &mut streams::Stdout,
    outgoing: &mut UnboundedReceiver<Vec<u8>>,
    unsent: &mut VecDeque<u8>,
) -> io::Result<()> {
    loop {
        while !unsent.is_empty() {
            let written = output.write(unsent.as_slices().0).await?;
            unsent.drain(..written);
        }
        output.flush().await?;
        let Some(body) = outgoing.recv().await else { return Ok(()) };
        *unsent = [format!("Content-Length: {}\r\n\r\n", body.len()).into_bytes(), body].concat().into();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_editors_answer_is_not_taken_for_a_request() {
        for outcome in [r#""result":null"#, r#""result":[{}]"#, r#""error":{"code":-32601,"message":"no"}"#] {
            let body = format!(r#"{{"jsonrpc":"2.0","id":0,{outcome}}}"#);
            assert!(matches!(decode(body.as_bytes()), Ok(Incoming::Response(_))), "{body}");
        }
    }
}
