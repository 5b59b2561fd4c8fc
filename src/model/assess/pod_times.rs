//! How long pods take to start and to stop, timed by the watch. The cluster's own times are in
//! whole seconds, and go with the pod.

use crate::model::kinds::Resource;
use crate::model::objects::{Class, Pod, Time, Uid};
use crate::model::store::{Event, Object, Store};
use foldhash::HashMap;
use std::time::Duration;

/// The cluster's times are rounded down to the second. News that is older than this was held up on
/// its way, so its arrival times nothing.
const LATE: Duration = Duration::from_millis(2_500);
const RECENT_LIMIT: usize = 9;

/// The pods that were seen to be created, or deleted, and when. Feed it only from a live view.
#[derive(Debug, Default)]
pub struct PodTimer {
    pub starting: HashMap<Uid, Time>,
    pub stopping: HashMap<Uid, Time>,
}

#[derive(Clone, Copy)]
pub enum Timed {
    Start(Duration),
    Stop(Duration),
}

impl PodTimer {
    /// Call it before the store applies the event. Returns the workload whose pod has been timed.
    pub fn note(&mut self, event: &Event, store: &Store, now: Time) -> Option<(Uid, Timed)> {
        let (pod, timed) = match event {
            Event::Applied(_, Object::Pod(pod, _)) => (&**pod, self.note_pod(pod, store, now)?),
            Event::Deleted(Resource::Pods, uid) => {
                self.starting.remove(uid);
                let timed = self.note_end(*uid, now)?;
                (store.pod(*uid)?, timed)
            }
            _ => return None,
        };
        Some((store.claimants(pod.owner).next()?, timed))
    }

    fn note_pod(&mut self, pod: &Pod, store: &Store, now: Time) -> Option<Timed> {
        let is_fresh = |stamp: Option<Time>| stamp.is_some_and(|stamp| now.since(stamp) < LATE);
        let deleted = || Some(pod.due()? - store.revision(pod.owner)?.template.grace);
        match (store.pod(pod.uid).map(Pod::is_active), pod.class()) {
            (None, Class::Starting | Class::Failing) if is_fresh(Some(pod.created)) => {
                self.starting.insert(pod.uid, now);
            }
            (Some(true), Class::Terminating) if is_fresh(deleted()) => {
                self.stopping.insert(pod.uid, now);
            }
            (_, Class::Finished) => return self.note_end(pod.uid, now),
            (_, Class::Ready) => {
                let created = self.starting.remove(&pod.uid)?;
                return is_fresh(pod.ready_changed).then(|| Timed::Start(now.since(created)));
            }
            _ => {}
        }
        None
    }

    fn note_end(&mut self, pod: Uid, now: Time) -> Option<Timed> {
        let deleted = self.stopping.remove(&pod)?;
        Some(Timed::Stop(now.since(deleted)))
    }
}

/// Those of one workload's latest pods.
#[derive(Debug, Default)]
pub struct RecentTimes {
    starts: Vec<Duration>,
    stops: Vec<Duration>,
}

impl RecentTimes {
    pub fn add(&mut self, timed: Timed) {
        let (times, time) = match timed {
            Timed::Start(time) => (&mut self.starts, time),
            Timed::Stop(time) => (&mut self.stops, time),
        };
        times.insert(0, time);
        times.truncate(RECENT_LIMIT);
    }

    pub fn start(&self) -> Option<Duration> {
        median(self.starts.clone())
    }

    pub fn stop(&self) -> Option<Duration> {
        median(self.stops.clone())
    }
}

pub fn median(mut times: Vec<Duration>) -> Option<Duration> {
    times.sort_unstable();
    times.get(times.len() / 2).copied()
}
