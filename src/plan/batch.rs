//! Several plans told together: a line for each workload, and each note and warning once.

use super::Plan;
use crate::model::{name_list, shorten};

const NAMES_SHOWN: usize = 3;
const STAND_INS: [&str; 4] = ["WORKLOAD", "RELEASE", "NAME", "NAMESPACE"];

pub struct BatchRow<'a> {
    pub plan: &'a Plan,
    pub name: String,
    pub action: String,
    /// How few pods stay ready, of how many now: `3 of 4`. Empty if it starts and stops none.
    pub fewest_ready: String,
}

pub fn rows<'a>(plans: &[&'a Plan], name_width: usize) -> Vec<BatchRow<'a>> {
    let labels = Vec::from_iter(plans.iter().map(|plan| label(plan, plans)));
    let row = |(plan, label): (&&'a Plan, &String)| {
        let reference = format!(" {}", plan.reference());
        let action = match (&plan.action, plan.left_out) {
            (_, None) if plan.changes_nothing() && plan.is_partial => "left on the node".into(),
            (_, None) if plan.changes_nothing() => "nothing to change".into(),
            (Some(action), _) => action.clone(),
            (None, _) => {
                let summary = plan.summary.replacen(&format!(" of{reference}"), "", 1);
                summary.replacen(&reference, "", 1)
            }
        };
        let impact = plan.impact.as_ref();
        let fewest_ready = impact.map(|it| format!("{} of {}", it.fewest_ready, it.ready_now));
        BatchRow {
            plan,
            name: shorten(label, labels.iter().map(String::as_str), name_width),
            action,
            fewest_ready: fewest_ready.unwrap_or_default(),
        }
    };
    plans.iter().zip(&labels).map(row).collect()
}

/// With its kind and namespace only where they tell it from the others.
fn label(plan: &Plan, plans: &[&Plan]) -> String {
    let mut label = String::new();
    if plans.iter().any(|it| it.namespace != plan.namespace) {
        label += &format!("{}/", plan.namespace);
    }
    if !plan.kind.is_deployment() {
        label += &format!("{}/", plan.kind.short_name());
    }
    label + &plan.name
}

pub fn notes(plans: &[&Plan]) -> Vec<String> {
    once_each(plans, |plan| plan.notes.clone())
}

pub fn warnings(plans: &[&Plan]) -> Vec<String> {
    once_each(plans, |plan| {
        plan.warnings.iter().map(|it| it.message.clone()).collect()
    })
}

/// Sentences that differ only in the workload's own names are one sentence.
fn once_each(plans: &[&Plan], of: impl Fn(&Plan) -> Vec<String>) -> Vec<String> {
    let mut groups: Vec<(String, Vec<&Plan>)> = Vec::new();
    for plan in plans {
        for sentence in of(plan) {
            let pairs = names_of(plan).into_iter().zip(STAND_INS);
            let general = pairs.fold(sentence, |text, (name, stand_in)| {
                replace_word(&text, &name, stand_in)
            });
            match groups.iter_mut().find(|(known, _)| *known == general) {
                Some((_, members)) => members.push(plan),
                None => groups.push((general, vec![plan])),
            }
        }
    }
    let tell = |(mut sentence, members): (String, Vec<&Plan>)| {
        for (index, stand_in) in STAND_INS.into_iter().enumerate() {
            let name = &names_of(members[0])[index];
            if members.iter().all(|it| names_of(it)[index] == *name) {
                sentence = replace_word(&sentence, stand_in, name);
            }
        }
        whose(&members, plans) + &sentence
    };
    groups.into_iter().map(tell).collect()
}

/// In the order of [`STAND_INS`].
fn names_of(plan: &Plan) -> [String; 4] {
    let release = plan.deployed_by.as_deref().unwrap_or_default();
    [
        plan.reference(),
        release.into(),
        plan.name.to_string(),
        plan.namespace.to_string(),
    ]
}

/// Nothing, if it holds for all.
fn whose(members: &[&Plan], plans: &[&Plan]) -> String {
    let is_a_member = |plan: &&Plan| members.iter().any(|it| it.workload == plan.workload);
    if plans
        .iter()
        .all(|it| is_a_member(it) || it.left_out.is_some())
    {
        return String::new();
    }
    let mut labels = Vec::from_iter(members.iter().map(|plan| label(plan, plans)));
    labels.dedup();
    format!("{}: ", name_list(&labels, NAMES_SHOWN))
}

fn replace_word(text: &str, word: &str, with: &str) -> String {
    let is_part_of_a_name = |it: char| it.is_alphanumeric() || it == '-';
    let (mut result, mut done) = (String::new(), 0);
    for (start, _) in text.match_indices(word).filter(|_| !word.is_empty()) {
        let end = start + word.len();
        if !text[..start].ends_with(is_part_of_a_name)
            && !text[end..].starts_with(is_part_of_a_name)
        {
            result.extend([&text[done..start], with]);
            done = end;
        }
    }
    result + &text[done..]
}

#[test]
fn only_whole_names_are_replaced() {
    let text = "web, web-2 and cobweb: revert deployment/web.";
    assert_eq!(
        replace_word(text, "web", "NAME"),
        "NAME, web-2 and cobweb: revert deployment/NAME."
    );
}
