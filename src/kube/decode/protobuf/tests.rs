//! Against the same pods in both encodings, as each version's API server sent them.

use super::list::PodList;
use super::watch::PodWatch;
use crate::fuzz::{cases, damaged};
use crate::kube::decode::error::{DecodeError, OBJECT_LIMIT};
use crate::kube::decode::list::ListDecoder;
use crate::model::{Event, Resource, Text};

/// A list in JSON, the same in protobuf, and a watch that adds its pods.
macro_rules! recorded {
    ($($version:literal),*) => {
        [$([
            include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/pods/", $version, ".json")),
            include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/pods/", $version, ".list.pb")),
            include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/pods/", $version, ".watch.pb")),
        ]),*]
    };
}

const RECORDED: [[&[u8]; 3]; 3] = recorded!("1.25", "1.29", "1.34");

type Read = (Vec<Event>, Result<Text, DecodeError>);

fn read_list(bytes: &[u8], size: usize) -> Read {
    let (mut decoder, mut events) = (PodList::default(), Vec::new());
    let pushed = bytes
        .chunks(size)
        .try_for_each(|chunk| decoder.push(chunk, &mut events));
    (events, pushed.and_then(|()| Ok(decoder.finish()?.version)))
}

fn read_watch(bytes: &[u8], size: usize) -> Read {
    let (mut decoder, mut version, mut events) = (PodWatch::default(), Text::default(), Vec::new());
    let pushed = bytes
        .chunks(size)
        .try_for_each(|chunk| decoder.push(chunk, &mut version, &mut events));
    (events, pushed.map(|()| version))
}

fn sorted(events: &[Event]) -> Vec<String> {
    let mut texts = Vec::from_iter(events.iter().map(|event| format!("{event:#?}")));
    texts.sort();
    texts
}

#[test]
fn both_encodings_give_the_same_records() {
    for [json, list, watch] in RECORDED {
        let (mut decoder, mut events) = (ListDecoder::new(Resource::Pods), Vec::new());
        decoder.push(json, &mut events).unwrap();
        let page = decoder.finish(&mut events).unwrap();
        assert!(
            events.len() > 10
                && events
                    .iter()
                    .all(|event| matches!(event, Event::Applied(..)))
        );
        let (listed, version) = read_list(list, usize::MAX);
        assert_eq!(
            (sorted(&listed), version),
            (sorted(&events), Ok(page.version))
        );
        assert_eq!(sorted(&read_watch(watch, usize::MAX).0), sorted(&events));
    }
}

#[test]
fn fuzzed_protobuf_gives_the_same_however_it_is_cut() {
    cases(300, |random| {
        let [_, list, watch] = RECORDED[random.usize(..RECORDED.len())];
        let readers = [
            (list, read_list as fn(&[u8], usize) -> Read),
            (watch, read_watch),
        ];
        for (sample, read) in readers {
            let mut bytes = if random.bool() {
                damaged(sample, random)
            } else {
                sample.to_vec()
            };
            // A changed length spoils all that follows. A changed byte reaches the fields.
            for _ in 0..random.usize(..12) {
                let place = random.usize(..bytes.len());
                bytes[place] = random.u8(..);
            }
            let whole = format!("{:?}", read(&bytes, usize::MAX));
            assert_eq!(format!("{:?}", read(&bytes, random.usize(1..900))), whole);
            assert!(!whole.contains("\\u{1b}"), "an escape got through");
        }
    });
}

#[test]
fn a_cut_list_is_no_list_and_a_huge_pod_is_refused_at_its_length() {
    let [_, list, _] = RECORDED[0];
    assert_eq!(
        read_list(&list[..list.len() / 2], 100).1,
        Err(DecodeError::Truncated)
    );
    let too_large = Err(DecodeError::TooLarge(OBJECT_LIMIT));
    assert_eq!(
        read_list(b"k8s\0\x12\xff\xff\xff\x7f\x12\xff\xff\xff\x0f", 1).1,
        too_large
    );
    assert_eq!(read_watch(b"\x7f\0\0\0", 1).1, too_large);
}
