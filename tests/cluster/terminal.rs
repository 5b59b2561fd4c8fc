//! The terminal is given back, and text stays text.

use std::io::{BufRead, BufReader};

use serde_json::json;

use crate::Cluster;
use crate::harness::{
    Deployment, Program, container_status, eventually, eventually_eq, pod_status,
};

tests![
    restored_after_every_way_out,
    suspended_and_resumed,
    ends_with_its_terminal_or_its_pipe,
    keys_answer_while_loading,
    any_size_is_safe,
    a_paste_never_writes,
    text_from_the_cluster_stays_text,
    no_color_and_ascii,
    the_demo_needs_no_cluster_and_takes_writes,
];

fn restored_after_every_way_out(cluster: &Cluster) {
    let ns = cluster.namespace();
    for (way, code) in [
        ("q", 0),
        ("/\x03", 0),
        ("TERM", 143),
        ("INT", 130),
        ("HUP", 129),
    ] {
        let mut screen = ns.dashboard("");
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

fn suspended_and_resumed(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    let screen = ns.dashboard("");
    screen.press("\x1a");
    eventually_eq(true, || {
        screen.is_restored()
            && std::fs::read_to_string(format!("/proc/{}/stat", screen.pid()))
                .unwrap()
                .contains(") T ")
    });
    ns.scale("web", 2);
    screen.signal("CONT");
    screen
        .expect_row(&["web", "2/2"])
        .expect("● live")
        .press("?")
        .expect("why it is stuck");
}

fn ends_with_its_terminal_or_its_pipe(cluster: &Cluster) {
    let ns = cluster.namespace();
    let mut piped = ns.program("status --watch").command().spawn().unwrap();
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

fn keys_answer_while_loading(cluster: &Cluster) {
    let ns = cluster.namespace();
    let relay = ns.plane.relay();
    relay.silence(true);
    let mut screen = ns
        .program_via(&relay, "--request-timeout 1h")
        .in_terminal(100, 30);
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

fn any_size_is_safe(_: &Cluster) {
    let mut screen = Program::rollout_top("demo").in_terminal(80, 24);
    screen.expect("● live").press("P").expect("most pods");
    for (columns, rows) in [(1, 1), (300, 2), (2, 90), (0, 0)] {
        screen.resize(columns, rows);
        screen.press("\t");
        screen.resize(200, 60);
        screen
            .expect("most pods")
            .expect("WORKLOAD")
            .expect_row(&["enter apply", "esc cancel"]);
        screen.resize(30, 3);
        screen.expect_that("the header, and no more than fits", |text| {
            text.lines().count() == 3
                && text.lines().next().unwrap().contains("● live")
                && text.contains("needs more room")
        });
    }
    screen.escape().press("q");
    assert_eq!(screen.exit_code(), 0);
    screen.expect_gone("Changes made");
    screen.assert_restored();
}

fn a_paste_never_writes(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2));
    let screen = ns.dashboard("");
    screen
        .press("\x1b[200~s5\r\x1b[201~")
        .expect("Pasted text was ignored");
    screen
        .press("s")
        .expect("Replicas 2")
        .press("\x1b[200~7\r\n\x1b[201~")
        .expect("replicas 2 → 7")
        .escape()
        .expect_gone("Replicas");
    // A terminal that does not mark pastes sends them as one burst of keys.
    screen
        .press("r\r\r")
        .expect("Nothing was sent")
        .escape()
        .press("m")
        .expect("You have changed nothing.");
    assert_eq!(ns.get("deployments/web")["metadata"]["generation"], 1);
}

fn text_from_the_cluster_stays_text(cluster: &Cluster) {
    let ns = cluster.namespace();
    let nasty = "日本\x1b[2J\x1b]0;title\x07\u{9b}31m\u{202e}\nend";
    let annotations =
        json!({"kubernetes.io/change-cause": nasty, "meta.helm.sh/release-name": nasty});
    ns.deploy(
        Deployment::new("web", 1)
            .with("metadata.annotations", annotations)
            .tag(nasty),
    );
    let state = json!({"waiting": {"reason": "CreateContainerConfigError", "message": nasty}});
    ns.set_status(
        &ns.active("web")[0],
        pod_status(false, vec![container_status("app", false, 0, state)]),
    );
    // Each control character becomes a replacement character, which this terminal emulator leaves
    // out.
    let shown = "日本[2J]0;title31m end";
    ns.await_state("web", "degraded");
    ns.dashboard("")
        .expect(&format!("app:{shown}"))
        .press("x")
        .expect(&format!("(container app): {shown}"));
    ns.release("web", "2");
    ns.await_available("web");
    for command in [
        "status web",
        "status -o json",
        "history web",
        "history web --diff 1 2",
        "undo web --dry-run",
        "undo web --dry-run -o json",
    ] {
        let output = ns.run(command).succeeded().said("日本").stdout;
        assert!(
            !output.contains(
                |character: char| (character.is_control() && character != '\n')
                    || character == '\u{202e}'
            ),
            "{command}: {output:?}"
        );
    }
}

fn no_color_and_ascii(_: &Cluster) {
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
                .expect(">checkout stalled")
                .press("P")
                .expect("most pods")
                .text()
                .is_ascii()
        );
    }
}

fn the_demo_needs_no_cluster_and_takes_writes(_: &Cluster) {
    let screen = Program::rollout_top("demo").in_terminal(140, 40);
    screen
        .expect_row(&["checkout", "stalled"])
        .expect("OOMKilled in 10 pods")
        .expect_row(&["search", "draining"])
        .expect_row(&["api", "progressing"])
        .expect_row(&["orders-paced", "paced", "25 25"]);
    for kind in ["sts", "ds", "job", "rs", "rc", "dc", "ro"] {
        screen.expect(&format!("\n{kind}/"));
    }
    screen
        .press("l")
        .expect("preloading price cache")
        .press("e")
        .expect("Back-off restarting");
    screen
        .press("u")
        .expect("+ image: shop/checkout:2.3.1")
        .press("\r")
        .expect("revision 3 started")
        .expect_gone("1 stalled");
    screen
        .press("H")
        .expect("Minimum")
        .press("12")
        .expect("minReplicas 10 → 12")
        .press("\r")
        .expect("HPA 12–40");
    screen
        .press("/cart\r+")
        .expect("replicas 6 → 7")
        .press("\r")
        .expect_row(&["cart", "complete", "7/7"]);
    screen
        .press("\rX")
        .expect("replicas 7 → 6")
        .press("\r")
        .expect("removed cart-")
        .escape();
    screen
        .press("P")
        .expect("Emulated")
        .press("\r")
        .expect("TerminationComplete (emulated) ── done");
}
