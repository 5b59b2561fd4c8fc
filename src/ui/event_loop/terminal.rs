//! The terminal in raw mode, given back however we leave.

use clap::ColorChoice;
use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{
    DisableBracketedPaste, DisableFocusChange, EnableBracketedPaste, EnableFocusChange,
};
use crossterm::terminal::{
    BeginSynchronizedUpdate, Clear, ClearType, EndSynchronizedUpdate, EnterAlternateScreen,
    LeaveAlternateScreen,
};
use crossterm::{cursor, execute, queue};
use futures::StreamExt;
use futures::stream::ReadyChunks;
use ratatui::backend::CrosstermBackend;
use ratatui::buffer::Buffer;
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::sync::Once;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use termina::{EventStream, PlatformTerminal, Terminal};

use super::keys::messages;
use super::when_woken::WhenWoken;
use crate::model::clean;
use crate::run::options::Options;
use crate::ui::message::Message;
use crate::ui::theme::{Palette, Theme};

/// The most keys that count as one burst.
const BURST_LIMIT: usize = 4_096;

const SAVE_THE_TITLE: &str = "\x1b[22;2t";
/// A terminal that keeps no saved title is left with an empty one, and not with a stale summary.
const RESTORE_THE_TITLE: &str = "\x1b]2;\x1b\\\x1b[23;2t";

/// The panic hook needs it too.
static HAS_SET_A_TITLE: AtomicBool = AtomicBool::new(false);

/// Once it is dropped, nothing of ours reads the keyboard.
pub struct Screen {
    terminal: ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>,
    /// Not crossterm's: that leaves all but 1 kB of a burst unread until the next
    /// key, and spins for ever on a terminal that has hung up.
    input: WhenWoken<ReadyChunks<EventStream>>,
    title: String,
    /// Dropping it ends raw mode.
    _device: PlatformTerminal,
}

impl Screen {
    pub fn open() -> io::Result<Self> {
        let mut device = PlatformTerminal::new()?;
        static PANIC_HOOK: Once = Once::new();
        PANIC_HOOK.call_once(|| device.set_panic_hook(|_| leave_screen()));
        // The theme decides about colour. crossterm's own reading of NO_COLOR
        // would wipe bold and reverse too.
        crossterm::style::force_color_output(true);
        let backend = CrosstermBackend::new(BufWriter::with_capacity(64 << 10, io::stdout()));
        let terminal = ratatui::Terminal::new(backend)?;
        device.enter_raw_mode()?;
        let input = EventStream::new(device.event_reader(), |_| true).ready_chunks(BURST_LIMIT);
        let screen = Self {
            terminal,
            input: WhenWoken::new(input),
            title: String::new(),
            _device: device,
        };
        execute!(io::stdout(), EnterAlternateScreen, Clear(ClearType::All))?;
        // Old Windows consoles do without.
        execute!(io::stdout(), EnableBracketedPaste, EnableFocusChange).ok();
        Ok(screen)
    }

    /// Everything that arrived together. `None` once the terminal has gone.
    pub async fn input(&mut self) -> Option<Vec<Message>> {
        let events: io::Result<Vec<_>> = self.input.next().await?.into_iter().collect();
        Some(messages(events.ok()?))
    }

    /// Terminals that can will show the frame whole, however it is cut on its way.
    pub fn draw(&mut self, draw: impl FnOnce(&mut Buffer)) -> io::Result<()> {
        queue!(self.terminal.backend_mut(), BeginSynchronizedUpdate)?;
        let drawn = self
            .terminal
            .draw(|frame| draw(frame.buffer_mut()))
            .map(drop);
        drawn.and(execute!(self.terminal.backend_mut(), EndSynchronizedUpdate))
    }

    pub fn set_title(&mut self, title: String) -> io::Result<()> {
        if title == self.title || !takes_system_commands() {
            return Ok(());
        }
        let out = self.terminal.backend_mut();
        if !HAS_SET_A_TITLE.swap(true, Relaxed) {
            write!(out, "{SAVE_THE_TITLE}")?;
        }
        write!(out, "\x1b]2;{}\x1b\\", clean(&title))?;
        self.title = title;
        Ok(())
    }

    /// The bell, and the one sequence for a notification that this terminal is likeliest to know.
    pub fn notify(&mut self, text: &str) -> io::Result<()> {
        let text = clean(text).replace(';', ",");
        let terminal = std::env::var("TERM").unwrap_or_default();
        let is_any = |names: &[&str]| names.iter().any(|name| terminal.contains(name));
        let has = |variable| std::env::var_os(variable).is_some();
        let out = self.terminal.backend_mut();
        if is_any(&["kitty"]) {
            write!(out, "\x1b]99;;rollout-top: {text}\x1b\\")?;
        } else if is_any(&["foot", "rxvt"]) || has("VTE_VERSION") || has("KONSOLE_VERSION") {
            write!(out, "\x1b]777;notify;rollout-top;{text}\x1b\\")?;
        } else if takes_system_commands() {
            write!(out, "\x1b]9;rollout-top: {text}\x1b\\")?;
        }
        write!(out, "\x07")
    }

    pub fn copy(&mut self, text: &str) -> io::Result<()> {
        execute!(
            self.terminal.backend_mut(),
            CopyToClipboard::to_clipboard_from(text)
        )
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // The hook has left it already. Leaving again would move the cursor over the report.
        if !crate::run::panic::has_panicked() {
            leave_screen();
        }
    }
}

/// These would print a title or a notification as text.
fn takes_system_commands() -> bool {
    let terminal = std::env::var("TERM").unwrap_or_default();
    !["linux", "ansi", "vt100", "vt220", "dumb"].contains(&&*terminal)
}

fn leave_screen() {
    if HAS_SET_A_TITLE.swap(false, Relaxed) {
        write!(io::stdout(), "{RESTORE_THE_TITLE}").ok();
    }
    execute!(io::stdout(), DisableBracketedPaste, DisableFocusChange).ok();
    execute!(io::stdout(), LeaveAlternateScreen, cursor::Show).ok();
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::Read;

    use portable_pty::{CommandBuilder, PtySize, native_pty_system};

    /// Runs itself again in a pseudo-terminal, where it panics with the screen open.
    #[test]
    fn a_panic_gives_the_terminal_back_before_it_is_reported() {
        if std::env::var_os("PANIC_ON_SCREEN").is_some() {
            let mut screen = super::Screen::open().unwrap();
            screen
                .draw(|buffer| _ = buffer[(0, 0)].set_char('●'))
                .unwrap();
            // Forgotten, so that only the panic hook can restore the terminal.
            std::mem::forget(screen);
            panic!("the report");
        }
        let pair = native_pty_system().openpty(PtySize::default()).unwrap();
        let mut command = CommandBuilder::new(std::env::current_exe().unwrap());
        command.args(["a_panic_gives_the_terminal_back", "--nocapture"]);
        command.env("PANIC_ON_SCREEN", "1");
        let mut child = pair.slave.spawn_command(command).unwrap();
        drop(pair.slave);
        let mut output = String::new();
        pair.master
            .try_clone_reader()
            .unwrap()
            .read_to_string(&mut output)
            .unwrap();
        assert_eq!(child.wait().unwrap().exit_code(), 101);

        let (enter, leave, show_cursor) = ("\x1b[?1049h", "\x1b[?1049l", "\x1b[?25h");
        let (begin_frame, end_frame) = ("\x1b[?2026h", "\x1b[?2026l");
        let signs = [
            enter,
            begin_frame,
            "●",
            end_frame,
            leave,
            show_cursor,
            "the report\r\n",
        ];
        let order = signs.map(|sign| output.find(sign).unwrap());
        assert!(order.is_sorted(), "{output:?}");
        assert!(format!("{:?}", pair.master.get_termios().unwrap().local_flags).contains("ICANON"));
    }
}

/// From the flags and the environment.
pub fn theme(options: &Options) -> Theme {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let color = match options.color {
        ColorChoice::Auto => {
            variable("NO_COLOR").is_none()
                && variable("TERM").is_none_or(|terminal| terminal != "dumb")
        }
        choice => choice == ColorChoice::Always,
    };
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"]
        .into_iter()
        .find_map(variable);
    let plain_locale = locale.is_some_and(|locale| locale == "C" || locale == "POSIX")
        && std::io::stdout().is_terminal();
    let is_basic = variable("TERM").is_some_and(|terminal| {
        ["linux", "ansi", "vt100", "vt220"].contains(&&*terminal) || terminal.ends_with("16color")
    });
    let palette = match (color, is_basic) {
        (false, _) => Palette::NoColor,
        (true, true) => Palette::Sixteen,
        (true, false) => Palette::Full,
    };
    Theme {
        palette,
        ascii: options.ascii || plain_locale,
    }
}
