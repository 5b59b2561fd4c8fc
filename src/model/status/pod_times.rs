//! How long pods take to start and to stop, timed by the watch. The cluster's own times are in
//! whole seconds, and go with the pod.

use foldhash::HashMap;
use std::time::Duration;

use crate::model::kinds::kind::Resource;
use crate::model::objects::pod::{Class, Pod};
use crate::model::objects::time::Time;
use crate::model::objects::uid::Uid;
use crate::model::store::Store;
use crate::model::store::event::{Event, Object};

/// The cluster's times are rounded down to the second. News that is older than this was held up on
/// its way, so its arrival times nothing.
const LATE: Duration = Duration::from_millis(2_500);
const RECENT_LIMIT: usize = 9;
/// For the controllers to answer a pod's change, until that has been timed.
const USUAL_DELAY: Duration = Duration::from_millis(200);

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
    /// A pod has begun to start, or to stop.
    Begun,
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
                Some(Timed::Begun)
            }
            (Some(true), Class::Terminating) if is_fresh(deleted()) => {
                self.stopping.insert(pod.uid, now);
                Some(Timed::Begun)
            }
            (_, Class::Finished) => self.note_end(pod.uid, now),
            (_, Class::Ready) => {
                let created = self.starting.remove(&pod.uid)?;
                is_fresh(pod.ready_changed).then(|| Timed::Start(now.since(created)))
            }
            _ => None,
        }
    }

    fn note_end(&mut self, pod: Uid, now: Time) -> Option<Timed> {
        let deleted = self.stopping.remove(&pod)?;
        Some(Timed::Stop(now.since(deleted)))
    }
}

/// Those of one workload's latest pods.
#[derive(Debug, Default)]
pub struct RecentTimes {
    pub starts: Times,
    pub stops: Times,
}

#[derive(Debug, Default)]
pub struct Times {
    taken: Vec<Duration>,
    /// From the end of one until the rollout's next step.
    delays: Vec<Duration>,
    last_end: Option<Time>,
}

impl RecentTimes {
    pub fn add(&mut self, timed: Timed, now: Time) {
        match timed {
            Timed::Start(time) => self.starts.note_end(time, now),
            Timed::Stop(time) => self.stops.note_end(time, now),
            // The latest end is taken to have allowed the step.
            Timed::Begun => match (self.starts.last_end.take(), self.stops.last_end.take()) {
                (start, Some(stop)) if start < Some(stop) => self.stops.note_delay(now.since(stop)),
                (Some(start), _) => self.starts.note_delay(now.since(start)),
                (None, _) => {}
            },
        }
    }
}

impl Times {
    pub fn typical(&self) -> Option<Duration> {
        median(self.taken.clone())
    }

    pub fn shortest(&self) -> Option<Duration> {
        self.taken.iter().min().copied()
    }

    pub fn delay(&self) -> Duration {
        // One slow answer is not to outweigh the usual.
        let delays = self.delays.iter().copied();
        let even_out = self.delays.len().is_multiple_of(2).then_some(USUAL_DELAY);
        median(delays.chain(even_out).collect()).unwrap_or(USUAL_DELAY)
    }

    fn note_end(&mut self, taken: Duration, now: Time) {
        remember(&mut self.taken, taken);
        self.last_end = Some(now);
    }

    fn note_delay(&mut self, delay: Duration) {
        if delay < LATE {
            remember(&mut self.delays, delay);
        }
    }
}

fn remember(times: &mut Vec<Duration>, time: Duration) {
    times.insert(0, time);
    times.truncate(RECENT_LIMIT);
}

pub fn median(mut times: Vec<Duration>) -> Option<Duration> {
    times.sort_unstable();
    times.get(times.len() / 2).copied()
}
