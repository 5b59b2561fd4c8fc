//! Every example in the README, the docs and `--help`, run as it is written.

use crate::Cluster;
use crate::harness::{Deployment, Namespace, Program, jq};
use crate::ignoring::needs;

tests![every_example_runs];

/// The lines of each shell block, and each command that is quoted in the text.
fn examples_in(page: &str) -> Vec<Vec<String>> {
    let mut examples = Vec::new();
    for (index, part) in page.split("```").enumerate() {
        if let Some(block) = part.strip_prefix("sh\n") {
            examples.push(block.lines().map(String::from).collect());
        } else if index % 2 == 0 {
            let quoted = part.split('`').skip(1).step_by(2);
            let has_a_blank = |text: &str| {
                text.split([' ', '[']).any(|word| {
                    word.len() > 1 && word.starts_with(|it: char| it.is_ascii_uppercase())
                })
            };
            let commands = quoted.filter(|it| it.starts_with("rollout-top ") && !has_a_blank(it));
            examples.extend(commands.map(|command| vec![command.into()]));
        }
    }
    examples
}

fn examples() -> Vec<Vec<String>> {
    let pages = std::fs::read_dir("docs")
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages = pages.chain(["README.md".into()]);
    let mut examples: Vec<_> = pages
        .flat_map(|page| examples_in(&std::fs::read_to_string(page).unwrap()))
        .collect();
    let help = Program::rollout_top("--help").run().stdout;
    let lines = help
        .lines()
        .filter_map(|line| line.strip_prefix("  rollout-top "));
    let commands = lines.map(|line| format!("rollout-top {}", line[..32].trim_end()));
    examples.push(commands.collect());
    // Building and installing are not for a test to do.
    examples
        .iter_mut()
        .for_each(|lines| lines.retain(|line| !line.starts_with("cargo ")));
    examples.retain(|lines| !lines.is_empty());
    examples
}

/// What the examples take for granted.
fn furnish(ns: &Namespace) {
    ns.create_workload(&Deployment::new("api", 1));
    let web = Deployment::new("web", 3).grace(1);
    ns.deploy(web.clone());
    ns.release("web", "2");
    let (ours, project) = (
        Program::rollout_top("").path,
        std::env::current_dir().unwrap(),
    );
    let script = format!(
        "mkdir -p k8s .cargo/bin .config/fish/completions .zsh
         mkdir -p .local/share/bash-completion/completions .local/share/man/man1
         ln -s {} .cargo/bin/; ln -s {}/assets .; echo '{}' > k8s/web.json
         rollout-top wait web --record rollout.jsonl",
        ours.display(),
        project.display(),
        web.tag("2").0
    );
    ns.shell(&script).run().succeeded();
}

fn run(line: &str, ns: &Namespace) {
    let line = line.split(" # ").next().unwrap().trim_end();
    let mut line = line
        .replace("shop", &ns.name)
        .replace("web-7d9f-x2x4k", &ns.active("web")[0]);
    let command = line
        .strip_prefix("rollout-top ")
        .and_then(|it| it.split(' ').next());
    // Only the help of its subcommands names their flags.
    let command = command.map(|it| if it == "set" { "set image" } else { it });
    let help = command.map(|command| Program::rollout_top(&format!("{command} --help")).run());
    if help.is_some_and(|help| help.stdout.contains("--yes")) {
        ns.run("wait web").succeeded();
        line += " --yes";
    }
    if line.contains(" pace ") {
        ns.run("policy web termination-complete --yes").succeeded();
        return ns
            .shell(&format!("exec {line}"))
            .spawn()
            .expect("pacing it");
    }
    let outcome = ns.shell(&format!("PATH=$PATH:~/.cargo/bin; {line}")).run();
    // The workloads here are too young to have run anything before.
    if line.contains("undo --since") {
        outcome.exited(1).said("it was created since");
        return;
    }
    assert_eq!(
        outcome.code, 0,
        "{line}\n{}{}",
        outcome.stdout, outcome.stderr
    );
}

fn every_example_runs(cluster: &Cluster) {
    needs("jq", jq());
    let examples = examples();
    assert!(examples.concat().len() > 40, "{examples:?}");
    for lines in examples {
        let ns = cluster.namespace();
        furnish(&ns);
        lines.iter().for_each(|line| run(line, &ns));
    }
}
