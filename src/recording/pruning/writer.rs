//! Writes a JSON object straight to bytes, leaving out what is empty.

use compact_str::format_compact;

use crate::kube::decode::Timestamp;

pub struct Fields<'a> {
    out: &'a mut Vec<u8>,
    start: usize,
}

pub fn object<Outcome>(out: &mut Vec<u8>, fill: impl FnOnce(&mut Fields) -> Outcome) -> Outcome {
    out.push(b'{');
    let start = out.len();
    let outcome = fill(&mut Fields { out, start });
    out.push(b'}');
    outcome
}

pub fn array<Item>(
    out: &mut Vec<u8>,
    items: impl IntoIterator<Item = Item>,
    mut each: impl FnMut(&mut Vec<u8>, Item),
) {
    out.push(b'[');
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        each(out, item);
    }
    out.push(b']');
}

pub fn string(out: &mut Vec<u8>, text: &str) {
    serde_json::to_writer(out, text).ok();
}

impl Fields<'_> {
    /// The caller writes the value.
    pub fn key(&mut self, key: &str) -> &mut Vec<u8> {
        if self.out.len() > self.start {
            self.out.push(b',');
        }
        string(self.out, key);
        self.out.push(b':');
        self.out
    }

    pub fn text(&mut self, key: &str, text: &str) {
        if !text.is_empty() {
            string(self.key(key), text);
        }
    }

    pub fn number(&mut self, key: &str, number: impl Into<i64>) {
        let number = number.into();
        if number != 0 {
            serde_json::to_writer(self.key(key), &number).ok();
        }
    }

    pub fn flag(&mut self, key: &str, holds: bool) {
        if holds {
            self.key(key).extend(b"true");
        }
    }

    pub fn time(&mut self, key: &str, time: Timestamp) {
        let moment = time
            .0
            .map(|time| jiff::Timestamp::from_millisecond(time.millis()));
        if let Some(Ok(moment)) = moment {
            string(self.key(key), &format_compact!("{moment}"));
        }
    }

    pub fn object(&mut self, key: &str, fill: impl FnOnce(&mut Fields)) {
        let before = self.out.len();
        object(self.key(key), fill);
        if self.out.ends_with(b"{}") {
            self.out.truncate(before);
        }
    }

    pub fn objects<Item>(&mut self, key: &str, items: &[Item], fill: impl Fn(&mut Fields, &Item)) {
        if !items.is_empty() {
            array(self.key(key), items, |out, item| {
                object(out, |fields| fill(fields, item))
            });
        }
    }
}
