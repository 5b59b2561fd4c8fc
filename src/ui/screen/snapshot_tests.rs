//! Each screen and dialog at three sizes, with names as long as real ones.

use serde_json::{Value, json};
use std::rc::Rc;
use std::time::Duration;

use super::tests::render;
use crate::actions::policy::fields::NativeSupport;
use crate::actions::shared::cordoning::Cordoning;
use crate::actions::shared::form::{Fetch, Fetched};
use crate::kube::decode::decode_object;
use crate::model::fixtures::{NOW, ago, live, rollout, uid};
use crate::model::{
    Annotated, Class, Event, GitOps, LogTail, Object, ObjectRef, Resource, RevisionHistory,
    StoredRevision, Template, TemplateState, Text, Tool, Uid,
};
use crate::plan::subject::Histories;
use crate::ui::app::App;
use crate::ui::input;
use crate::ui::message::{Effect, Message};
use crate::ui::tests::{burst, empty_shop, events};

const SIZES: [(u16, u16); 3] = [(80, 24), (120, 35), (200, 50)];
const ROLLING: &str = "payments-reconciliation-worker";
const TAGS: [&str; 2] = [
    "4f2a9b1c3d4e5f60718293a4b5c6d7e8f9012345",
    "9b1c3d4e5f60718293a4b5c6d7e8f90123454f2a",
];
/// Each by its name and the keys that open it. The selection starts on the stalled workload.
const SCREENS: [(&str, &str); 11] = [
    ("overview", ""),
    ("overview_rolling", "j"),
    ("pods", "\n"),
    ("why", "x"),
    ("timeline", "jt"),
    ("history", "h"),
    ("logs", "l"),
    ("events", "e"),
    ("node", "v"),
    ("releases", "w"),
    ("help", "?"),
];
const DIALOGS: [(&str, &str); 17] = [
    ("scale", "Gs4"),
    ("bounds", "jH"),
    ("policy", "jP"),
    ("policy_tuning", "jP\t"),
    ("undo", "u"),
    ("undo_details", "u\x04"),
    ("undo_release", "wu"),
    ("restart", "Gr"),
    ("pause", "jZ"),
    ("image", "Ix"),
    ("resources", "F"),
    ("shutdown", "GT"),
    ("annotate", "GAteam=shop"),
    ("nudge", "n"),
    ("cost", "G\nCf"),
    ("remove", "G\nX"),
    ("replace", "\nR"),
];

fn with_long_names(mut event: Event) -> Event {
    let lengthen = |template: &mut Rc<Template>, name: &str| {
        let tag = TAGS[template.fingerprint as usize - 1];
        let image = format!("123456789012.dkr.ecr.eu-west-1.amazonaws.com/shop/{name}:{tag}");
        let template = Rc::make_mut(template);
        template.containers[0].image = image.as_str().into();
        template.images = image.into();
    };
    match &mut event {
        Event::Applied(_, Object::Workload(workload)) => {
            lengthen(&mut workload.template, &workload.name);
            workload.gitops = Some(Box::new(GitOps {
                tool: Tool::Helm,
                namespace: "shop".into(),
                name: "storefront".into(),
                exemption: None,
            }));
        }
        Event::Applied(_, Object::Revision(revision)) => {
            lengthen(
                &mut revision.template,
                revision.name.rsplit_once('-').unwrap().0,
            );
            revision.created = ago([90_000, 600][revision.template.fingerprint as usize - 1]);
        }
        Event::Applied(_, Object::Pod(pod, _)) => {
            let host = pod.node.replace("node-", "ip-10-12-34-5");
            pod.node = Text::from(host + ".eu-west-1.compute.internal").into();
        }
        _ => {}
    }
    event
}

fn autoscaler() -> Event {
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": ROLLING});
    let object = json!({"metadata": {"name": ROLLING, "namespace": "shop", "uid": "hpa"},
        "spec": {"scaleTargetRef": target, "minReplicas": 10, "maxReplicas": 40}});
    let (item, _) = decode_object(Resource::Autoscalers, object.to_string().as_bytes()).unwrap();
    item.into_event(Resource::Autoscalers)
}

/// A release of six workloads, watched for half a minute.
fn scene() -> App {
    use Class::*;
    let mut app = empty_shop();
    let stalled: [&[_]; 2] = [&[(Ready, 6)], &[(Starting, 2), (Failing, 2)]];
    let stopping: [&[_]; 2] = [&[(Terminating, 9)], &[(Ready, 12)]];
    let mut listed = [live(), vec![autoscaler()]].concat();
    listed.extend(rollout("checkout-service-eu-west-front", 8, &stalled));
    listed.extend(rollout("search-indexer-incremental-api", 12, &stopping));
    for name in [
        "checkout-service-us-west-front",
        "payments-reconciliation-api",
        "web",
    ] {
        listed.extend(rollout(name, 6, &[&[], &[(Ready, 6)]]));
    }
    for step in 0..4 {
        let (new, now) = (
            4 * step + 2,
            NOW - Duration::from_secs(28 - 8 * u64::from(step)),
        );
        let old = [(Ready, 22 - new), (Terminating, new + 2)];
        listed.extend(rollout(
            ROLLING,
            24,
            &[&old, &[(Ready, new), (Starting, 4)]],
        ));
        let lengthened = listed.drain(..).map(with_long_names).collect();
        input::update(&mut app, events(lengthened), now);
        app.settle(now);
    }
    app.settle(NOW);
    app
}

fn whole(template: &Template) -> Value {
    json!({"spec": {"containers": [{"name": "app", "image": template.images,
        "resources": {"limits": {"memory": "512Mi"}}}]}})
}

fn history(app: &App, workload: Uid) -> RevisionHistory {
    let workload = app.session.model.workload(workload).unwrap();
    let stored = |number: i64| {
        let name = format!("{}-r{number}", workload.name);
        let revision = app.session.model.revision(uid(&name)).unwrap();
        StoredRevision {
            number,
            name: name.into(),
            created: revision.created,
            summary: revision.template.clone(),
            change_cause: Text::default(),
            template: whole(&revision.template),
            annotations: Default::default(),
        }
    };
    RevisionHistory {
        present: TemplateState {
            version: workload.version,
            summary: workload.template.clone(),
            template: whole(&workload.template),
            annotations: Default::default(),
        },
        revisions: vec![stored(2), stored(1)],
    }
}

fn answer(app: &App, fetch: Fetch) -> Fetched {
    let lines = || vec!["loading prices".into(), "fatal: out of memory".into()];
    let annotated = |object: ObjectRef| Annotated {
        object,
        annotations: Default::default(),
    };
    match fetch {
        Fetch::Namespaces => Fetched::Namespaces(vec!["kube-system".into(), "shop".into()]),
        Fetch::History(query) => Fetched::History(history(app, query.workload.uid)),
        Fetch::Histories(queries) => {
            let uids = queries.iter().map(|query| query.workload.uid);
            let each = uids.map(|uid| (uid, Ok(Rc::new(history(app, uid)))));
            Fetched::Histories(Histories(each.collect()))
        }
        Fetch::NativeSupport(_) => Fetched::NativeSupport(NativeSupport::UnknownField),
        Fetch::Template(object, _) => Fetched::Template(history(app, object.uid).present),
        Fetch::Annotations(objects) => {
            Fetched::Annotations(objects.into_iter().map(annotated).collect())
        }
        Fetch::Cordoning(_) => Fetched::Cordoning(Cordoning::Needless),
        Fetch::LogTail(_) => Fetched::LogTail(Ok(LogTail {
            lines: lines(),
            is_of_previous_run: true,
        })),
        Fetch::Events { .. } => Fetched::Events(live()),
        Fetch::Log { .. } => Fetched::LogLines(lines()),
    }
}

fn after(keys: &str) -> App {
    let mut app = scene();
    for key in keys.chars() {
        input::update(&mut app, burst(&key.to_string()), NOW);
        let fetches = app.settle(NOW).into_iter().flat_map(|effect| match effect {
            Effect::Fetch(fetch) => vec![fetch],
            Effect::FetchAll(fetches) => fetches,
            _ => Vec::new(),
        });
        for fetch in fetches {
            let fetched = answer(&app, fetch);
            input::update(&mut app, Message::Fetched(fetched), NOW);
            app.settle(NOW);
        }
    }
    app
}

#[test]
fn each_screen_and_dialog_at_three_sizes() {
    let others = [
        ("changes", "m"),
        ("namespaces", "N"),
        ("replace_node", "vR"),
    ];
    for (name, keys) in SCREENS.into_iter().chain(DIALOGS).chain(others) {
        let pictures = SIZES.map(|(width, height)| {
            let screen = render(&after(keys), width, height);
            format!("{width}×{height}\n{screen}").replace(env!("CARGO_PKG_VERSION"), "x.y.z")
        });
        let mut settings = insta::Settings::clone_current();
        settings.set_prepend_module_to_snapshot(false);
        settings.bind(|| insta::assert_snapshot!(name, pictures.join("\n")));
    }
}

#[test]
fn each_dialog_answers_its_three_questions_in_order_within_80_by_24() {
    let asked_for = ["policy_tuning", "undo_details", "bounds"];
    for (name, keys) in DIALOGS.into_iter().filter(|it| !asked_for.contains(&it.0)) {
        let screen = render(&after(keys), 80, 24);
        let answers = ["What will happen", "What could go wrong", "enter apply"];
        let places = answers.map(|it| screen.find(it));
        assert!(
            places[0].is_some() && places.is_sorted(),
            "{name}:\n{screen}"
        );
        assert!(
            !screen.contains("pgdn") && !screen.contains("kubectl"),
            "{name}:\n{screen}"
        );
    }
}

#[test]
fn a_batch_has_a_line_for_each_workload_and_each_warning_once() {
    let screen = render(&after("wu"), 80, 24);
    let parts = [
        "undo to revision 1 (4f2a9b1",
        "Managed by Helm",
        "Helm's own rollback",
    ];
    assert_eq!(
        parts.map(|it| screen.matches(it).count()),
        [6, 1, 1],
        "{screen}"
    );
}
