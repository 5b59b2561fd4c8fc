//! Ports that nobody else can take meanwhile.

use std::net::SocketAddr;

use tokio::net::TcpSocket;

/// A loopback port that is bound and does not listen, so it refuses connections. A server that is
/// told this port can still listen on it, since Go's servers also set `SO_REUSEADDR`.
pub struct ReservedPort(TcpSocket);

impl ReservedPort {
    pub fn new() -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_reuseaddr(true).unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        Self(socket)
    }

    pub fn address(&self) -> SocketAddr {
        self.0.local_addr().unwrap()
    }
}
