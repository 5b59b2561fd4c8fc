//! Only Enter on a plan that was seen sends a write.

use crate::harness::{DemoServer, Fault, Request};

fn is_untouched(demo: &DemoServer) -> bool {
    demo.relay.requests(Request::stores).is_empty()
}

#[test]
#[cfg_attr(windows, ignore = "the harness needs a POSIX system")]
fn a_paste_never_writes() {
    let demo = DemoServer::start();
    let screen = demo.dashboard("payments");
    screen
        .press("\x1b[200~s5\r\x1b[201~")
        .expect("Pasted text was ignored");
    screen
        .press("s")
        .expect("Replicas 4")
        .press("\x1b[200~7\r\n\x1b[201~")
        .expect("replicas 4 → 7")
        .escape()
        .expect_gone("Replicas");
    // A terminal that does not mark pastes sends them as one burst of keys.
    screen
        .press("r\r\r")
        .expect("Nothing was sent")
        .escape()
        .press("m")
        .expect("You have changed nothing.");
    assert!(is_untouched(&demo));
}

#[test]
#[cfg_attr(windows, ignore = "the harness needs a POSIX system")]
fn an_unmarked_paste_of_any_length_never_writes() {
    let demo = DemoServer::start();
    for length in [900, 1_500, 5_000, 40_000] {
        let paste = format!("r{}", "12 45\r".repeat(length / 6));
        let screen = demo.dashboard("payments");
        screen.press(&paste).escape().escape();
        screen.expect_that("the list of changes", |text| {
            let is_open = text.contains("my changes");
            // A key that comes within the paste's last burst is part of it.
            if !is_open {
                screen.press("\x1b[27um");
            }
            is_open
        });
        assert!(is_untouched(&demo), "{length} bytes");
    }
}

#[test]
#[cfg_attr(windows, ignore = "the harness needs a POSIX system")]
fn enter_needs_the_whole_plan_on_screen() {
    let demo = DemoServer::start();
    let screen = demo.program("payments").in_terminal(20, 3);
    screen
        .expect("● live")
        .press("r")
        .expect("The terminal is")
        .press("\r")
        .expect("Nothing was sent");
    assert!(is_untouched(&demo));

    screen.resize(100, 30);
    screen
        .expect("Every pod is replaced")
        .escape()
        .press("s")
        .expect("Replicas 4");
    screen
        .press("7\r")
        .expect("enter came before this was on screen");
    assert!(is_untouched(&demo));
    screen.escape().expect_gone("Replicas");

    screen.resize(80, 14);
    screen
        .press("P")
        .expect("Most pods")
        .expect("enter read on");
    screen
        .press("\r")
        .expect("The policy is emulated")
        .expect("enter apply");
    assert!(is_untouched(&demo));
    screen.apply().expect("── done");
    let status = demo.program("status payments -o json").run().json();
    assert_eq!(status["workloads"][0]["emulated"], true);
}

#[test]
#[cfg_attr(windows, ignore = "the harness needs a POSIX system")]
fn a_prompt_takes_nothing_typed_before_it() {
    let demo = DemoServer::start();
    let (typed, has_typed) = std::sync::mpsc::channel::<()>();
    demo.relay.inject(move |_| {
        has_typed.recv().ok();
        Fault::None
    });
    let mut terminal = demo.program("restart payments").in_terminal(120, 30);
    terminal.press("yes\r").expect("yes");
    drop(typed);
    terminal.expect("[y/N]").press("n\r");
    assert_eq!(terminal.exit_code(), 1);
    assert!(is_untouched(&demo));
}
