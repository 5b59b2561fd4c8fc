//! Servers that cannot outlive us.

use std::fs::File;

use std::path::Path;
use std::process::{Child, Command, Stdio};

/// A shell that waits for its input to close, which happens however we end, and then cleans up.
pub struct Guard(Child);

impl Guard {
    pub fn server(program: &Path, arguments: &[String], log: &Path) -> Self {
        let log = File::options().create(true).append(true).open(log).unwrap();
        let mut shell = Self::shell(r#""$@" & read _; kill -9 $!; wait"#);
        // Nothing that we start may use a proxy from the environment.
        shell
            .env_clear()
            // The servers trade memory for CPU, which the tests are short of.
            .env("GOGC", "400")
            .arg(program)
            .args(arguments)
            .stdout(log.try_clone().unwrap())
            .stderr(log);
        Self(shell.spawn().unwrap())
    }

    pub fn folder(path: &Path) -> Self {
        Self(
            Self::shell(r#"read _; rm -rf "$1" 2>/dev/null || { sleep 1; rm -rf "$1"; }"#)
                .arg(path)
                .spawn()
                .unwrap(),
        )
    }

    fn shell(script: &str) -> Command {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", script, "guard"]).stdin(Stdio::piped());
        // A group of its own, so that Ctrl-C does not end it before it has cleaned up.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut shell, 0);
        shell
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.0.wait().ok();
    }
}

/// A figure from Linux's `/proc/PID/status`, such as `VmRSS` or `VmHWM`.
pub fn resident_kib(pid: u32, figure: &str) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status
        .lines()
        .find(|line| line.starts_with(figure))
        .unwrap();
    line.split_whitespace().nth(1).unwrap().parse().unwrap()
}

/// The letter that `ps` shows, such as `T` for stopped. `None` once the process has ended.
pub fn process_state(pid: u32) -> Option<char> {
    // A small Linux image has no `ps`.
    let state = if cfg!(target_os = "linux") {
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        stat.rsplit_once(") ")?.1.to_owned()
    } else {
        let mut ps = Command::new("ps");
        ps.args(["-o", "stat=", "-p", &pid.to_string()]);
        String::from_utf8(ps.output().unwrap().stdout).unwrap()
    };
    state.trim().chars().next().filter(|state| *state != 'Z')
}

/// Each watch through a relay takes several sockets, and macOS allows 256 files by default.
pub fn allow_many_open_files() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, getrlimit, setrlimit};
        let mut limit = getrlimit(Resource::Nofile);
        let wanted = limit.maximum.unwrap_or(u64::MAX).min(10_240);
        limit.current = limit.current.map(|current| current.max(wanted));
        setrlimit(Resource::Nofile, limit).unwrap();
    }
}
