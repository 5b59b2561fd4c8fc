//! Stands between a client and the real API server, and injects faults.

use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::{Client, Connection, Pki, Request, Server};

const POLL: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub enum Fault {
    None,
    /// Answers by itself, with `Retry-After: 1` on a 429.
    Answer(u16, String),
    /// Closes the connection after so many bytes of the body.
    CutAfter(usize),
    /// Holds each piece of the body back for so long.
    Lag(Duration),
    /// Neither answers nor closes, until the relay is cut.
    Hold,
    /// The server gets the request, and the client no answer.
    LoseAnswer,
    LoseRequest,
    /// Changes each line of the body.
    Rewrite(fn(String) -> String),
    /// Sets the `Date` header so many seconds off.
    ShiftClock(i64),
    /// Sets the `Date` header to this time, however long the client has taken to ask.
    StopClock(jiff::Timestamp),
    /// Makes a list's pages this short, and answers so much later.
    Pages {
        size: usize,
        delay: Duration,
    },
}

impl Fault {
    pub fn status(code: u16) -> Self {
        Self::Answer(
            code,
            format!(r#"{{"kind":"Status","code":{code},"message":"injected {code}"}}"#),
        )
    }

    /// How a watch learns that its version is too old.
    pub fn expired() -> Self {
        Self::Answer(200, "{\"type\":\"ERROR\",\"object\":{\"kind\":\"Status\",\"code\":410,\"message\":\"too old resource version\"}}\n".into())
    }
}

type Rule = Box<dyn FnMut(&Request) -> Fault + Send>;

#[derive(Default)]
struct Shared {
    rule: Mutex<Option<Rule>>,
    requests: Mutex<Vec<(Instant, Request)>>,
    bytes: AtomicUsize,
    silent: AtomicBool,
    cuts: AtomicUsize,
}

pub struct Relay {
    server: Server,
    shared: Arc<Shared>,
}

impl Relay {
    pub fn start(upstream: &Client, pki: &Pki, certificate_name: &str) -> Self {
        let (upstream, shared) = (upstream.clone(), Arc::<Shared>::default());
        let state = shared.clone();
        Self {
            server: Server::start(
                pki.server_config(certificate_name),
                move |request, connection| state.serve(&upstream, request, connection),
            ),
            shared,
        }
    }

    pub fn url(&self) -> String {
        self.server.url()
    }

    /// Decides the fate of each request from now on.
    pub fn inject(&self, rule: impl FnMut(&Request) -> Fault + Send + 'static) {
        *self.shared.rule.lock().unwrap() = Some(Box::new(rule));
    }

    /// Stops forwarding and closes nothing, as a dropped VPN does. What it silences stays silent.
    pub fn silence(&self, silent: bool) {
        self.shared.silent.store(silent, Relaxed);
    }

    /// Closes every answer under way.
    pub fn cut(&self) {
        self.shared.cuts.fetch_add(1, Relaxed);
    }

    pub fn requests(&self, wanted: impl Fn(&Request) -> bool) -> Vec<(Instant, Request)> {
        self.shared
            .requests
            .lock()
            .unwrap()
            .iter()
            .filter(|(_, request)| wanted(request))
            .cloned()
            .collect()
    }

    /// Body bytes sent to clients.
    pub fn bytes(&self) -> usize {
        self.shared.bytes.load(Relaxed)
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.cut();
    }
}

impl Shared {
    fn serve(
        &self,
        upstream: &Client,
        request: Request,
        connection: &mut Connection,
    ) -> io::Result<()> {
        let cuts = self.cuts.load(Relaxed);
        self.requests
            .lock()
            .unwrap()
            .push((Instant::now(), request.clone()));
        self.check(cuts)?;
        let fault = self
            .rule
            .lock()
            .unwrap()
            .as_mut()
            .map_or(Fault::None, |rule| rule(&request));
        let response = match &fault {
            Fault::Answer(429, body) => {
                return connection.answer(429, &[("retry-after", "1")], body.as_bytes());
            }
            Fault::Answer(code, body) => return connection.answer(*code, &[], body.as_bytes()),
            Fault::LoseRequest => return Err(io::Error::other("lost")),
            Fault::Hold => return self.hold(cuts),
            Fault::Pages { size, delay } => {
                std::thread::sleep(*delay);
                let path = request
                    .path
                    .replacen("limit=", &format!("limit={size}&was="), 1);
                forward(
                    upstream,
                    &Request {
                        path,
                        ..request.clone()
                    },
                )?
            }
            // It works on JSON, as some proxies do.
            Fault::Rewrite(_) => {
                let mut request = request.clone();
                request
                    .headers
                    .retain(|(name, _)| !name.starts_with("accept"));
                forward(upstream, &request)?
            }
            _ => forward(upstream, &request)?,
        };
        let mut headers: Vec<(String, String)> =
            ["content-type", "content-encoding", "date", "retry-after"]
                .iter()
                .filter_map(|name| {
                    Some((
                        name.to_string(),
                        response.headers().get(*name)?.to_str().ok()?.to_owned(),
                    ))
                })
                .collect();
        let date = match fault {
            Fault::LoseAnswer => return Err(io::Error::other("lost")),
            Fault::ShiftClock(seconds) => {
                Some(jiff::Timestamp::now() + jiff::SignedDuration::from_secs(seconds))
            }
            Fault::StopClock(time) => Some(time),
            _ => None,
        };
        if let Some(date) = date {
            headers.retain(|(name, _)| name != "date");
            let date = date.strftime("%a, %d %b %Y %H:%M:%S GMT");
            headers.push(("date".into(), date.to_string()));
        }
        connection.begin(
            response.status().as_u16(),
            &headers
                .iter()
                .map(|(name, value)| (&**name, &**value))
                .collect::<Vec<_>>(),
        )?;
        self.copy_body(read_ahead(response), &fault, cuts, connection)
    }

    fn copy_body(
        &self,
        pieces: Receiver<(Instant, io::Result<Vec<u8>>)>,
        fault: &Fault,
        cuts: usize,
        connection: &mut Connection,
    ) -> io::Result<()> {
        let (mut sent, mut unfinished) = (0, Vec::new());
        loop {
            let received = pieces.recv_timeout(POLL);
            self.check(cuts)?;
            let (arrived, mut piece) = match received {
                Ok((arrived, piece)) => (arrived, piece?),
                Err(RecvTimeoutError::Timeout) if connection.has_hung_up()? => {
                    return Err(io::Error::other("the client has gone"));
                }
                Err(RecvTimeoutError::Timeout) => continue,
                Err(RecvTimeoutError::Disconnected) => {
                    return connection
                        .chunk(&unfinished)
                        .and_then(|()| connection.end());
                }
            };
            match fault {
                Fault::Lag(lag) => std::thread::sleep(lag.saturating_sub(arrived.elapsed())),
                Fault::CutAfter(limit) if sent + piece.len() > *limit => {
                    return connection
                        .chunk(&piece[..limit - sent])
                        .and(Err(io::Error::other("cut")));
                }
                Fault::Rewrite(rewrite) => {
                    unfinished.append(&mut piece);
                    let whole = unfinished
                        .iter()
                        .rposition(|byte| *byte == b'\n')
                        .map_or(0, |end| end + 1);
                    piece =
                        rewrite(String::from_utf8(unfinished.drain(..whole).collect()).unwrap())
                            .into_bytes();
                }
                _ => {}
            }
            sent += piece.len();
            self.bytes.fetch_add(piece.len(), Relaxed);
            connection.chunk(&piece)?;
        }
    }

    fn check(&self, cuts: usize) -> io::Result<()> {
        if self.silent.load(Relaxed) || self.cuts.load(Relaxed) != cuts {
            return self.hold(cuts);
        }
        Ok(())
    }

    /// Fails once the relay has been cut.
    fn hold(&self, cuts: usize) -> io::Result<()> {
        while self.cuts.load(Relaxed) == cuts {
            std::thread::sleep(POLL);
        }
        Err(io::Error::other("cut"))
    }
}

fn forward(upstream: &Client, request: &Request) -> io::Result<http::Response<ureq::Body>> {
    let mut builder = http::Request::builder()
        .method(&*request.method)
        .uri(format!("{}{}", upstream.url, request.path));
    for (name, value) in request
        .headers
        .iter()
        .filter(|(name, _)| !["host", "content-length", "connection"].contains(&&**name))
    {
        builder = builder.header(name, value);
    }
    let sent = match request.body.is_empty() {
        true => upstream.agent.run(builder.body(()).unwrap()),
        false => upstream.agent.run(builder.body(&request.body).unwrap()),
    };
    sent.map_err(io::Error::other)
}

/// Each piece with the time that it arrived, so that a lag delays the stream and does not slow it.
fn read_ahead(response: http::Response<ureq::Body>) -> Receiver<(Instant, io::Result<Vec<u8>>)> {
    let (sender, pieces) = channel();
    std::thread::spawn(move || {
        let (mut reader, mut buffer) = (response.into_body().into_reader(), vec![0; 64 << 10]);
        loop {
            let piece = reader
                .read(&mut buffer)
                .map(|length| buffer[..length].to_vec());
            let failed = piece.is_err();
            if piece.as_ref().is_ok_and(Vec::is_empty)
                || sender.send((Instant::now(), piece)).is_err()
                || failed
            {
                return;
            }
        }
    });
    pieces
}
