//! A program in a pseudo-terminal, and the screen that a terminal would show.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::sync::{Arc, Condvar, Mutex};
use std::thread::JoinHandle;

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::{Program, TIMEOUT, eventually};

pub struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    writer: Arc<Mutex<Box<dyn Write + Send>>>,
    screen: Arc<(Mutex<vt100::Parser>, Condvar)>,
    /// All that the program has written.
    bytes: Arc<Mutex<Vec<u8>>>,
    reading: JoinHandle<()>,
}

fn nonzero(size: u16) -> NonZeroU16 {
    NonZeroU16::new(size).unwrap()
}

/// A synchronized update is shown only once it has ended, so no test sees half of a frame.
fn end_of_whole_frames(bytes: &[u8]) -> usize {
    let begun = memchr::memmem::rfind(bytes, b"\x1b[?2026h");
    let ended = memchr::memmem::rfind(bytes, b"\x1b[?2026l");
    match begun {
        Some(start) if ended < begun => start,
        _ => bytes.len(),
    }
}

impl Terminal {
    pub fn spawn(program: &Program, columns: u16, rows: u16) -> Self {
        let pair = native_pty_system()
            .openpty(PtySize {
                rows,
                cols: columns,
                ..PtySize::default()
            })
            .unwrap();
        let mut command = CommandBuilder::new(&program.path);
        command.args(&program.arguments);
        command.env_clear();
        command.cwd(std::env::temp_dir());
        program
            .variables
            .iter()
            .for_each(|(name, value)| command.env(name, value));
        let screen = Arc::new((
            Mutex::new(vt100::Parser::new(nonzero(rows), nonzero(columns), 0)),
            Condvar::new(),
        ));
        let writer = Arc::new(Mutex::new(pair.master.take_writer().unwrap()));
        let (mut reader, shared, answers) = (
            pair.master.try_clone_reader().unwrap(),
            screen.clone(),
            writer.clone(),
        );
        let child = pair.slave.spawn_command(command).unwrap();
        let bytes = Arc::<Mutex<Vec<u8>>>::default();
        let kept = bytes.clone();
        let reading = std::thread::spawn(move || {
            let mut buffer = vec![0; 64 << 10];
            let mut unshown = Vec::new();
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                // Other dashboards ask what and where the terminal is, and wait for the answer.
                for (question, answer) in [("\x1b[c", "\x1b[?62c"), ("\x1b[6n", "\x1b[1;1R")] {
                    if memchr::memmem::find(&buffer[..length], question.as_bytes()).is_some() {
                        answers.lock().unwrap().write_all(answer.as_bytes()).ok();
                    }
                }
                kept.lock().unwrap().extend(&buffer[..length]);
                unshown.extend(&buffer[..length]);
                let whole = unshown.drain(..end_of_whole_frames(&unshown));
                shared.0.lock().unwrap().process(whole.as_slice());
                shared.1.notify_all();
            }
        });
        Self {
            child,
            bytes,
            reading,
            master: pair.master,
            writer,
            screen,
        }
    }

    /// How often the program has written this, shown or not.
    pub fn times_sent(&self, text: &str) -> usize {
        memchr::memmem::find_iter(&self.bytes.lock().unwrap(), text).count()
    }

    pub fn inspect<T>(&self, look: impl FnOnce(&vt100::Screen) -> T) -> T {
        look(self.screen.0.lock().unwrap().screen())
    }

    /// Runs of spaces are squeezed, so that tests do not depend on column widths.
    pub fn text(&self) -> String {
        self.inspect(squeezed)
    }

    /// Returns as soon as the screen changes to one that passes.
    #[track_caller]
    pub fn expect_that(&self, what: &str, passes: impl Fn(&str) -> bool) -> &Self {
        let (parser, changed) = &*self.screen;
        let (parser, outcome) = changed
            .wait_timeout_while(parser.lock().unwrap(), TIMEOUT, |parser| {
                !passes(&squeezed(parser.screen()))
            })
            .unwrap();
        let contents = parser.screen().contents();
        drop(parser);
        assert!(
            !outcome.timed_out(),
            "gave up waiting for {what} on:\n{contents}"
        );
        self
    }

    /// Text that a dialog has wrapped counts too.
    #[track_caller]
    pub fn expect(&self, text: &str) -> &Self {
        self.expect_that(&format!("{text:?}"), |screen| {
            screen.contains(text) || unwrapped(screen).contains(text)
        })
    }

    #[track_caller]
    pub fn expect_gone(&self, text: &str) -> &Self {
        self.expect_that(&format!("{text:?} to go"), |screen| !screen.contains(text))
    }

    /// One line with all of these.
    #[track_caller]
    pub fn expect_row(&self, cells: &[&str]) -> &Self {
        self.expect_that(&format!("a row with {cells:?}"), |screen| {
            screen
                .lines()
                .any(|line| cells.iter().all(|cell| line.contains(cell)))
        })
    }

    pub fn press(&self, keys: &str) -> &Self {
        self.writer
            .lock()
            .unwrap()
            .write_all(keys.as_bytes())
            .unwrap();
        self
    }

    /// Enter, and again if the plan had just changed under it.
    #[track_caller]
    pub fn apply(&self) -> &Self {
        const TOO_SOON: &str = "enter came before this was on screen";
        for _ in 0..5 {
            self.expect_gone(TOO_SOON).expect("enter apply").press("\r");
            self.expect_that("an answer to enter", |screen| {
                !screen.contains("enter apply") || !screen.contains("Nothing has been sent yet")
            });
            if !self.text().contains(TOO_SOON) {
                return self;
            }
        }
        panic!("the plan never held still:\n{}", self.text());
    }

    /// In the form that cannot be taken for the start of another key.
    pub fn escape(&self) -> &Self {
        self.press("\x1b[27u")
    }

    pub fn resize(&self, columns: u16, rows: u16) {
        self.screen
            .0
            .lock()
            .unwrap()
            .screen_mut()
            .set_size(nonzero(rows.max(2)), nonzero(columns.max(2)));
        self.master
            .resize(PtySize {
                rows,
                cols: columns,
                ..PtySize::default()
            })
            .unwrap();
    }

    pub fn pid(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    pub fn signal(&self, name: &str) {
        super::send_signal(self.pid(), name);
    }

    /// Returns once the program's last bytes are on the screen too.
    #[track_caller]
    pub fn exit_code(&mut self) -> u32 {
        let status = eventually(|| {
            let status = self.child.try_wait().unwrap();
            let ended = status.filter(|_| self.reading.is_finished());
            ended.ok_or_else(|| format!("still running:\n{}", self.text()))
        });
        status.exit_code()
    }

    #[track_caller]
    pub fn assert_restored(&self) {
        assert!(self.is_restored(), "{}", self.text());
    }

    /// Whether the terminal is as a shell needs it.
    pub fn is_restored(&self) -> bool {
        #[cfg(unix)]
        let cooked =
            format!("{:?}", self.master.get_termios().unwrap().local_flags).contains("ICANON");
        #[cfg(not(unix))]
        let cooked = true;
        cooked
            && self.inspect(|screen| {
                !screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste()
            })
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if self.child.try_wait().is_ok_and(|status| status.is_none()) {
            self.child.kill().ok();
            self.child.wait().ok();
        }
    }
}

fn squeezed(screen: &vt100::Screen) -> String {
    let rows = screen.rows(0, screen.size().1.into());
    rows.map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ") + "\n")
        .collect()
}

/// The text inside a dialog's frame, or else all of it, as one line.
fn unwrapped(screen: &str) -> String {
    let framed = screen
        .lines()
        .skip_while(|line| !line.contains('╭'))
        .take_while(|line| !line.contains('╰'));
    let framed: Vec<&str> = framed
        .filter_map(|line| line.rsplit('│').nth(1))
        .map(str::trim)
        .collect();
    if framed.is_empty() {
        screen.replace('\n', " ")
    } else {
        framed.join(" ")
    }
}
