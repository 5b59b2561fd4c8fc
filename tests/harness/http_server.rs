//! Just enough of an HTTPS server to answer badly on purpose: a thread for each connection, and
//! chunked bodies.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustls::{ServerConfig, ServerConnection, StreamOwned};

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// With the query.
    pub path: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn is_watch(&self) -> bool {
        self.path.contains("watch=true")
    }

    /// Other than the Event and the note that follow a change.
    pub fn is_write(&self) -> bool {
        let body = String::from_utf8_lossy(&self.body);
        let is_a_note = ["replicas", "bounds", "paused", "policy", "revision-"]
            .iter()
            .any(|dial| body.contains(&format!("rollout-top~1{dial}")));
        self.stores() && self.resource() != "events" && !is_a_note
    }

    pub fn stores(&self) -> bool {
        self.method != "GET"
            && !self.path.contains("dryRun")
            && self.resource() != "selfsubjectreviews"
    }

    /// The last segment of the path.
    pub fn resource(&self) -> &str {
        self.path
            .split('?')
            .next()
            .unwrap()
            .rsplit('/')
            .next()
            .unwrap()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.as_str())
    }
}

pub struct Connection(StreamOwned<ServerConnection, TcpStream>);

impl Connection {
    fn request(&mut self) -> Option<Request> {
        let (mut head, mut byte) = (Vec::new(), [0]);
        while !head.ends_with(b"\r\n\r\n") {
            self.0.read_exact(&mut byte).ok()?;
            head.push(byte[0]);
        }
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut parsed = httparse::Request::new(&mut headers);
        parsed.parse(&head).ok()?;
        let headers = parsed.headers.iter().map(|header| {
            (
                header.name.to_lowercase(),
                String::from_utf8_lossy(header.value).into(),
            )
        });
        let mut request = Request {
            method: parsed.method?.into(),
            path: parsed.path?.into(),
            headers: headers.collect(),
            body: Vec::new(),
        };
        request.body = vec![
            0;
            request
                .header("content-length")
                .map_or(0, |length| length.parse().unwrap())
        ];
        self.0.read_exact(&mut request.body).ok()?;
        Some(request)
    }

    /// While it waits for an answer, a client sends nothing but its goodbye.
    pub fn has_hung_up(&self) -> io::Result<bool> {
        let socket = &self.0.sock;
        socket.set_nonblocking(true)?;
        let peeked = socket.peek(&mut [0]);
        socket.set_nonblocking(false)?;
        Ok(!peeked.is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock))
    }

    pub fn begin(&mut self, status: u16, headers: &[(&str, &str)]) -> io::Result<()> {
        let headers: String = headers
            .iter()
            .map(|(name, value)| format!("{name}: {value}\r\n"))
            .collect();
        self.0.write_all(
            format!("HTTP/1.1 {status} Status\r\ntransfer-encoding: chunked\r\n{headers}\r\n")
                .as_bytes(),
        )
    }

    pub fn chunk(&mut self, bytes: &[u8]) -> io::Result<()> {
        if bytes.is_empty() {
            Ok(())
        } else {
            self.0
                .write_all(&[format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat())
        }
    }

    pub fn end(&mut self) -> io::Result<()> {
        self.0.write_all(b"0\r\n\r\n").and_then(|()| self.0.flush())
    }

    pub fn answer(&mut self, status: u16, headers: &[(&str, &str)], body: &[u8]) -> io::Result<()> {
        self.begin(status, headers)?;
        self.chunk(body)?;
        self.end()
    }
}

pub struct Server {
    pub port: u16,
    stopped: Arc<AtomicBool>,
}

impl Server {
    /// A handler that returns an error drops the connection there and then.
    pub fn start(
        tls: Arc<ServerConfig>,
        handler: impl Fn(Request, &mut Connection) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        super::process::allow_many_open_files();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            port: listener.local_addr().unwrap().port(),
            stopped: Arc::default(),
        };
        let (handler, stopped) = (Arc::new(handler), server.stopped.clone());
        std::thread::spawn(move || {
            for socket in listener
                .incoming()
                .flatten()
                .take_while(|_| !stopped.load(Ordering::Relaxed))
            {
                socket.set_nodelay(true).ok();
                let mut connection = Connection(StreamOwned::new(
                    ServerConnection::new(tls.clone()).unwrap(),
                    socket,
                ));
                let handler = handler.clone();
                std::thread::spawn(move || {
                    while connection
                        .request()
                        .is_some_and(|request| handler(request, &mut connection).is_ok())
                    {
                    }
                });
            }
        });
        server
    }

    pub fn url(&self) -> String {
        format!("https://127.0.0.1:{}", self.port)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::Relaxed);
        TcpStream::connect(("127.0.0.1", self.port)).ok();
    }
}
