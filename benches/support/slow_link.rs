//! A TCP relay on loopback with a VPN's delay and bandwidth. Connecting to it takes no time.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

pub const ROUND_TRIP: Duration = Duration::from_millis(150);
const BYTES_A_SECOND: f64 = 20e6 / 8.0;

pub struct SlowLink {
    pub url: String,
    pub connections: Arc<AtomicUsize>,
    pub down: Arc<Direction>,
}

/// Shared by every connection.
pub struct Direction {
    free_at: Mutex<Instant>,
    pub bytes: AtomicUsize,
}

impl SlowLink {
    pub fn to(url: &str) -> Self {
        let upstream = url.trim_start_matches("https://").to_owned();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let direction = || {
            Arc::new(Direction {
                free_at: Instant::now().into(),
                bytes: 0.into(),
            })
        };
        let link = Self {
            url: format!("https://{}", listener.local_addr().unwrap()),
            connections: Arc::default(),
            down: direction(),
        };
        let (up, down, connections) = (direction(), link.down.clone(), link.connections.clone());
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                connections.fetch_add(1, Relaxed);
                let server = TcpStream::connect(&upstream).unwrap();
                carry(&client, &server, up.clone());
                carry(&server, &client, down.clone());
            }
        });
        link
    }
}

fn carry(from: &TcpStream, to: &TcpStream, direction: Arc<Direction>) {
    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    to.set_nodelay(true).ok();
    // About what a window holds in flight.
    let (sender, packets) = mpsc::sync_channel::<(Instant, Vec<u8>)>(32);
    std::thread::spawn(move || {
        let mut buffer = [0; 16 << 10];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            direction.bytes.fetch_add(length, Relaxed);
            let arrival = {
                let mut free_at = direction.free_at.lock().unwrap();
                *free_at = free_at.max(Instant::now())
                    + Duration::from_secs_f64(length as f64 / BYTES_A_SECOND);
                *free_at + ROUND_TRIP / 2
            };
            if sender.send((arrival, buffer[..length].to_vec())).is_err() {
                break;
            }
        }
    });
    std::thread::spawn(move || {
        for (arrival, packet) in packets {
            std::thread::sleep(arrival.saturating_duration_since(Instant::now()));
            if to.write_all(&packet).is_err() {
                break;
            }
        }
        to.shutdown(Shutdown::Write).ok();
    });
}
