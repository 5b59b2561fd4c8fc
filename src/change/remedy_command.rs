//! A remedy as a command of ours.

use super::changes::set_containers::ContainerEdit;
use super::forecast::Forecast;
use super::kubectl::ShellCommand;
use super::pace_fields::PaceFields;
use super::subject::{Subject, World};
use crate::model::{Amounts, Cause, ImageEdit, Remedy};

impl Subject<'_> {
    /// The policy is one only where its forecast beats that of doing nothing.
    pub fn remedy_for(self, cause: &Cause) -> Option<Remedy> {
        let remedy = self.model.remedy_for(cause)?;
        if remedy == Remedy::AwaitTermination {
            let switched = Forecast::of(&PaceFields::emulating(self, None).ok()?, self);
            let as_it_is = Forecast::of(&PaceFields::of(self.workload), self);
            return switched.finishes_before(&as_it_is).then_some(remedy);
        }
        Some(remedy)
    }

    /// `None` if there is no remedy, or it lacks a value that only a person can give.
    pub fn remedy_command(self, cause: &Cause) -> Option<ShellCommand> {
        let reference = self.workload.reference();
        let on_it = |verb: &str, rest: &[&str]| {
            let words = [&[verb, &reference], rest].concat();
            Vec::from_iter(words.into_iter().map(String::from))
        };
        let set = |edit: ContainerEdit| [vec!["set".into()], edit.arguments(&reference)].concat();
        let arguments = match self.remedy_for(cause)? {
            Remedy::Undo { revision } => {
                let mut words = on_it("undo", &["--to-revision", &revision.to_string()]);
                words.extend(self.workload.paused.then(|| "--resume".into()));
                words
            }
            Remedy::SetImage { container, image } => set(ContainerEdit::Images(vec![ImageEdit {
                container,
                image: image?,
            }])),
            Remedy::SetMemory { container, limit } => set(ContainerEdit::Resources {
                container,
                limits: Amounts([("memory".into(), limit)].into()),
                requests: Amounts::default(),
            }),
            Remedy::ReplacePods | Remedy::Unblock => {
                let pods = cause.pods.iter().map(ToString::to_string);
                ["replace".into()].into_iter().chain(pods).collect()
            }
            Remedy::LeaveNode(node) => leaving(&node).map(String::from).to_vec(),
            Remedy::Recreate => on_it("policy", &["recreate"]),
            Remedy::StopOneFirst => {
                let limits = ["--max-surge", "0", "--max-unavailable", "1"];
                on_it("policy", &[&["rolling-update"], &limits[..]].concat())
            }
            Remedy::AwaitTermination => on_it("policy", &["termination-complete"]),
            Remedy::Nudge => on_it("nudge", &[]),
            Remedy::RaiseMaximum(max) => on_it("bounds", &["--max", &max.to_string()]),
        };
        let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
        Some(self.own_command(&arguments))
    }
}

impl World<'_> {
    pub fn leave_node_command(self, namespace: Option<&str>, node: &str) -> ShellCommand {
        self.kubectl.own_command(namespace, &leaving(node))
    }
}

fn leaving(node: &str) -> [&str; 4] {
    ["replace", "--node", node, "--cordon"]
}
