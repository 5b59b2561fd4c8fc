//! The terminal is given back, and any terminal will do.

use std::io::{BufRead, BufReader};

use crate::harness::{DemoServer, Program, eventually, eventually_eq, process_state};

#[test]
#[cfg_attr(windows, ignore = "the harness needs a POSIX system")]
fn restored_after_every_way_out() {
    let demo = DemoServer::start();
    for (way, code) in [
        ("q", 0),
        ("/\x03", 0),
        ("TERM", 143),
        ("INT", 130),
        ("HUP", 129),
    ] {
        let mut screen = demo.dashboard("payments");
        assert!(!screen.is_restored());
        if code == 0 {
            screen.press(way);
        } else {
            screen.signal(way);
        }
        assert_eq!(screen.exit_code(), code);
        screen.assert_restored();
    }
}

#[test]
#[cfg_attr(windows, ignore = "the harness needs a POSIX system")]
fn suspended_and_resumed() {
    let demo = DemoServer::start();
    let screen = demo.dashboard("payments");
    screen.press("\x1a");
    eventually_eq(true, || {
        screen.is_restored() && process_state(screen.pid()) == Some('T')
    });
    demo.program("scale payments --replicas 5 --yes")
        .run()
        .succeeded();
    screen.signal("CONT");
    screen
        .expect_row(&["payments", "5/5"])
        .expect("● live")
        .press("?")
        .expect("why it is stuck");
}

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "elsewhere a closed pipe may show only at the next write"
)]
fn ends_with_its_pipe() {
    let demo = DemoServer::start();
    let mut piped = demo
        .program("status --watch -n empty")
        .command()
        .spawn()
        .unwrap();
    assert!(
        BufReader::new(piped.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap()
            .starts_with("No workloads")
    );
    assert_eq!(
        eventually(|| piped.try_wait().unwrap().ok_or("still running".into())).code(),
        Some(141)
    );
}

#[test]
#[cfg_attr(windows, ignore = "the harness needs a POSIX system")]
fn ends_with_its_terminal() {
    // With no controlling terminal there is no SIGHUP, and only the failing terminal can tell it.
    for controlling in [true, false] {
        let pair = portable_pty::native_pty_system()
            .openpty(portable_pty::PtySize::default())
            .unwrap();
        let mut command = portable_pty::CommandBuilder::new(Program::rollout_top("").path);
        command.arg("demo");
        command.set_controlling_tty(controlling);
        let mut child = pair.slave.spawn_command(command).unwrap();
        BufReader::new(pair.master.try_clone_reader().unwrap())
            .read_until(b'W', &mut Vec::new())
            .unwrap();
        drop(pair);
        assert!(!eventually(|| child.try_wait().unwrap().ok_or("still running".into())).success());
    }
}

#[test]
#[cfg_attr(windows, ignore = "the harness needs a POSIX system")]
fn keys_answer_while_loading() {
    let demo = DemoServer::start();
    demo.relay.silence(true);
    let mut screen = demo.program("--request-timeout 1h").in_terminal(100, 30);
    screen
        .expect("○ loading")
        .expect("Loading…")
        .press("s")
        .expect("The view is not live")
        .press("?")
        .expect("why it is stuck")
        .press("q");
    assert_eq!(screen.exit_code(), 0);
}

#[test]
#[cfg_attr(windows, ignore = "the harness needs a POSIX system")]
fn any_size_is_safe() {
    let mut screen = Program::rollout_top("demo").in_terminal(80, 24);
    screen.expect("● live").press("P").expect("Most pods");
    for (columns, rows) in [(1, 1), (300, 2), (2, 90), (0, 0)] {
        screen.resize(columns, rows);
        screen.press("\t");
        screen.resize(200, 60);
        screen
            .expect("Most pods")
            .expect("WORKLOAD")
            .expect_row(&["enter apply", "esc cancel"]);
        screen.resize(30, 3);
        screen.expect_that("the header, and no more than fits", |text| {
            text.lines().count() == 3
                && text.lines().next().unwrap().contains("● live")
                && text.contains("The terminal is too small")
        });
    }
    screen.escape().press("q");
    assert_eq!(screen.exit_code(), 0);
    assert!(!screen.text().contains("Changes made"));
    screen.assert_restored();
}

#[test]
#[cfg_attr(windows, ignore = "the harness needs a POSIX system")]
fn no_color_and_ascii() {
    let coloured_cells = |program: Program| {
        let screen = program.in_terminal(120, 30);
        screen.expect("stalled");
        let cells = (0..30).flat_map(|row| (0..120).map(move |column| (row, column)));
        screen.inspect(|screen| {
            cells
                .filter(|(row, column)| {
                    screen.cell(*row, *column).unwrap().fgcolor() != vt100::Color::Default
                })
                .count()
        })
    };
    let demo = Program::rollout_top;
    assert_eq!(
        [
            coloured_cells(demo("demo").variable("NO_COLOR", "1")),
            coloured_cells(demo("demo --color never"))
        ],
        [0, 0]
    );
    assert!(coloured_cells(demo("demo --color always").variable("NO_COLOR", "1")) > 0);
    for program in [demo("demo --ascii"), demo("demo").variable("LC_ALL", "C")] {
        let screen = program.in_terminal(120, 30);
        assert!(
            screen
                .expect(">coupons x degraded")
                .press("P")
                .expect("Most pods")
                .text()
                .is_ascii()
        );
    }
}
