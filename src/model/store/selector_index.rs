//! Finds the selectors that match some labels, in a time that does not grow with their number.

use foldhash::HashMap;

use crate::model::objects::text::Text;
use crate::model::objects::uid::Uid;

/// A tree with a level for each label of a selector, in the order of their keys.
#[derive(Debug, Default)]
pub struct SelectorIndex {
    /// Those whose selector ends here.
    owners: Vec<Uid>,
    longer: HashMap<(Text, Text), SelectorIndex>,
}

impl SelectorIndex {
    pub fn insert(&mut self, selector: &[(Text, Text)], owner: Uid) {
        match selector.split_first() {
            Some((label, rest)) => self
                .longer
                .entry(label.clone())
                .or_default()
                .insert(rest, owner),
            None => self.owners.push(owner),
        }
    }

    /// `labels` are sorted by key.
    pub fn find(&self, labels: &[(Text, Text)], found: &mut impl FnMut(Uid)) {
        self.owners.iter().for_each(|owner| found(*owner));
        if self.longer.is_empty() {
            return;
        }
        for (place, label) in labels.iter().enumerate() {
            if let Some(longer) = self.longer.get(label) {
                longer.find(&labels[place + 1..], found);
            }
        }
    }
}

#[test]
fn it_finds_what_trying_each_selector_would() {
    crate::fuzz::cases(300, |random| {
        let mut labels = || -> Vec<(Text, Text)> {
            let chosen = ["a", "b", "c", "d"].map(|key| (key, random.u8(..3)));
            let present = chosen.into_iter().filter(|(_, value)| *value > 0);
            present
                .map(|(key, value)| (key.into(), value.to_string().into()))
                .collect()
        };
        let selectors = Vec::from_iter((0..20).map(|it| (Uid::parse(&it.to_string()), labels())));
        let (mut index, pod) = (SelectorIndex::default(), labels());
        let (mut expected, mut found) = (Vec::new(), Vec::new());
        for (uid, selector) in &selectors {
            index.insert(selector, *uid);
            expected.extend(selector.iter().all(|it| pod.contains(it)).then_some(*uid));
        }
        index.find(&pod, &mut |uid| found.push(uid));
        found.sort();
        expected.sort();
        assert_eq!(found, expected);
    });
}
