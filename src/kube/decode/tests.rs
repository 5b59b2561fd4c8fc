//! The decoders give the same events however the bytes are cut, and bad input costs as little as it
//! can.

use fastrand::Rng;
use serde_json::{Value, json};

use super::error::{DecodeError, OBJECT_LIMIT, Status};
use super::fetched::revision_history;
use super::lines::LogDecoder;
use super::list::ListDecoder;
use super::watch::WatchDecoder;
use crate::model::{Event, Kind, Model, Object, Resource, Text, Time, Uid};

fn pod(index: u32, random: &mut Rng) -> Value {
    let noise: String = (0..random.usize(..9_000))
        .map(|_| ['a', '"', '\\', '}', ']', '\n', '日', '\u{1b}'][random.usize(..8)])
        .collect();
    let restarts = if index % 7 == 3 {
        json!("many")
    } else {
        json!(index)
    };
    json!({"metadata": {"name": format!("web-{index}"), "uid": format!("uid-{index}"),
        "resourceVersion": index.to_string(),
            "ownerReferences": [{"kind": "ReplicaSet", "name": "web", "uid": "web",
            "controller": true}]},
        "spec": {"containers": [{"name": "app", "env": [{"value": noise}]}],
        "future": [-1.5e-30, -7, true, null]},
        "status": {"phase": "Levitating", "containerStatuses": [{"name": "app",
        "restartCount": restarts}]}})
}

fn in_pieces(bytes: &[u8], random: &mut Rng, mut push: impl FnMut(&[u8])) {
    let (mut rest, longest) = (bytes, [3, 200, 40_000, 400_000][random.usize(..4)]);
    while !rest.is_empty() {
        let piece;
        (piece, rest) = rest.split_at(random.usize(1..=longest.min(rest.len())));
        push(piece);
    }
}

fn summary(events: &[Event]) -> Vec<String> {
    let summarize = |event: &Event| match event {
        Event::Applied(_, Object::Pod(pod, _)) => format!("{} {}", pod.name, pod.restarts),
        Event::Unreadable(..) => "unreadable".into(),
        other => format!("{other:?}"),
    };
    events.iter().map(summarize).collect()
}

fn expected(count: u32) -> Vec<String> {
    (0..count)
        .map(|index| {
            if index % 7 == 3 {
                "unreadable".into()
            } else {
                format!("web-{index} {index}")
            }
        })
        .collect()
}

fn decode_list(bytes: &[u8]) -> Result<Vec<Event>, DecodeError> {
    let (mut decoder, mut events) = (ListDecoder::new(Resource::Pods), Vec::new());
    decoder.push(bytes, &mut events)?;
    decoder.finish(&mut events).map(|_| events)
}

#[test]
fn a_watch_decodes_the_same_over_any_chunk_boundaries() {
    for seed in 0..60 {
        let mut random = Rng::with_seed(seed);
        let lines = (0..12).map(|index| match pod(index, &mut random) {
            object if index % 2 == 0 => format!("{{\"type\":\"ADDED\",\"object\":{object}}}\n"),
            object => format!("{{\"object\": {object}, \"type\": \"MODIFIED\"}}\r\n\n"),
        });
        let stream = lines.collect::<String>()
            + "{\"type\":\"BOOKMARK\",\"object\":{\"metadata\":{\"resourceVersion\":\"99\"}}}\n{\"type\":\"ADD";
        let (mut decoder, mut events) = (WatchDecoder::new(Resource::Pods, "0".into()), Vec::new());
        in_pieces(stream.as_bytes(), &mut random, |piece| {
            decoder.push(piece, &mut events).unwrap()
        });
        assert_eq!(
            (summary(&events), decoder.version.as_str()),
            (expected(12), "99"),
            "seed {seed}"
        );
    }
}

#[test]
fn a_list_decodes_the_same_over_any_chunk_boundaries() {
    for seed in 0..25 {
        let mut random = Rng::with_seed(seed);
        let list = json!({"items": (0..60).map(|index| pod(index, &mut random)).collect::<Vec<_>>(),
            "metadata": {"resourceVersion": "7"}, "n": 12});
        let text = if seed % 2 == 0 {
            format!("{list}")
        } else {
            format!("{list:#}\n")
        };
        let (mut decoder, mut events) = (ListDecoder::new(Resource::Pods), Vec::new());
        in_pieces(text.as_bytes(), &mut random, |piece| {
            decoder.push(piece, &mut events).unwrap()
        });
        assert_eq!(decoder.finish(&mut events).unwrap().version, "7");
        assert_eq!(summary(&events), expected(60), "seed {seed}");
    }
}

#[test]
fn a_list_cut_anywhere_is_cut_short_and_never_whole() {
    let mut short = pod(1, &mut Rng::with_seed(0));
    short["spec"]["containers"][0]["env"] = json!("日\u{1b}\\");
    let text = json!({"metadata": {"resourceVersion": "7"}, "items": [short], "kind": "PodList"})
        .to_string();
    for end in 0..text.len() {
        assert_eq!(
            decode_list(&text.as_bytes()[..end]).unwrap_err(),
            DecodeError::Truncated,
            "at {end}"
        );
    }
}

#[test]
fn an_endless_object_is_refused_at_the_limit() {
    let megabyte = vec![b'x'; 1 << 20];
    let (mut watch, mut list, mut events) = (
        WatchDecoder::new(Resource::Pods, "0".into()),
        ListDecoder::new(Resource::Pods),
        Vec::new(),
    );
    list.push(br#"{"items":[{"a":""#, &mut events).unwrap();
    assert_eq!(
        (1..).find(
            |_| watch.push(&megabyte, &mut events) == Err(DecodeError::TooLarge(OBJECT_LIMIT))
        ),
        Some(17)
    );
    assert_eq!((1..).find(|_| list.push(&megabyte, &mut events) == Err(DecodeError::TooLarge(OBJECT_LIMIT))), Some(16));
}

#[test]
fn deep_nesting_is_skipped_where_we_do_not_read_and_refused_where_we_do() {
    let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    let list = format!(
        r#"{{"metadata":{{"resourceVersion":"1"}},"items":[{{"metadata":{{"uid":"a"}},"spec":{{"future":{deep}}}}}]}}"#
    );
    assert_eq!(decode_list(list.as_bytes()).unwrap().len(), 1);
    assert_eq!(
        revision_history(Kind::Deployment, Uid::default(), deep.as_bytes(), b"{}").unwrap_err(),
        DecodeError::TooDeep
    );
}

#[test]
fn an_error_event_carries_its_status() {
    let line = br#"{"type":"ERROR","object":{"code":410,"message":"too old"}}"#;
    let error = WatchDecoder::new(Resource::Pods, "0".into())
        .push(&[&line[..], b"\n"].concat(), &mut Vec::new())
        .unwrap_err();
    assert!(matches!(
        error,
        DecodeError::Status(Status { code: 410, .. })
    ));
}

#[test]
fn an_object_quoted_in_a_refusal_is_left_out() {
    let body = json!({"message": "spec: Invalid value: {\"env\":[{\"value\":\"s3cret\"}]}: field \
                                  is immutable"})
    .to_string();
    assert_eq!(
        Status::read(422, body.as_bytes()).message,
        "spec: Invalid value: {…}: field is immutable"
    );
}

#[test]
fn a_long_log_line_is_cut_and_the_next_is_whole() {
    let mut decoder = LogDecoder::default();
    let mut lines: Vec<Text> = (0..100)
        .flat_map(|_| decoder.push(&[b'x'; 1_000]))
        .collect();
    lines.extend(decoder.push(b"\n\x1b[1mbold\x1b[0m \xff\r\nlast"));
    lines.extend(decoder.finish());
    assert_eq!(
        lines,
        [
            "x".repeat(16 << 10) + "… [cut at 16 KiB]",
            "bold �".into(),
            "last".into()
        ]
    );
}

/// The guard behind docs/performance.md. It counts bytes allocated, so it gives the same figures on
/// any machine.
#[test]
fn a_pod_costs_its_record_and_a_list_no_more_than_a_batch() {
    const PODS: u64 = 10_000;
    let pod = |index: u64| {
        let owner = json!({"kind": "ReplicaSet", "name": "checkout-7d9f55c4b8",
            "uid": (index / 50).to_string(), "controller": true});
        json!({"metadata": {"name": format!("checkout-7d9f55c4b8-{index:05}"), "namespace": "shop",
            "uid": format!("pod-{index}"), "ownerReferences": [owner]},
            "spec": {"nodeName": "ip-10-120-33-187.eu-west-1.compute.internal",
            "containers": [{"name": "app", "args": ["x".repeat(2_000)]}]},
            "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}})
    };
    let list = json!({"metadata": {"resourceVersion": "1"},
            "items": (0..PODS).map(pod).collect::<Vec<_>>()})
    .to_string();
    let mut model = Model::default();
    let mut read_the_list = || {
        let (mut decoder, mut events) = (
            ListDecoder::new(Resource::Pods),
            vec![Event::ListStarted(Resource::Pods)],
        );
        for chunk in list.as_bytes().chunks(16 << 10) {
            decoder.push(chunk, &mut events).unwrap();
            events
                .drain(..)
                .for_each(|event| model.apply(event, Time::default()));
        }
        decoder.finish(&mut events).unwrap();
        events
            .into_iter()
            .chain([Event::ListFinished(Resource::Pods)])
            .for_each(|event| model.apply(event, Time::default()));
    };
    let [first, second] = [(); 2].map(|()| allocation_counter::measure(&mut read_the_list));
    let held = first.bytes_current.unsigned_abs() / PODS;
    assert!((100..=300).contains(&held), "{held} bytes for each pod");
    assert!(
        second.bytes_max < 1 << 20 && second.bytes_current < 4_096,
        "a second list took {second:?}"
    );
}
