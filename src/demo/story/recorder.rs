//! Events as client-go sends them: counted when equal, combined when many differ only in their
//! message, and dropped when there are too many.

const COMBINED_FROM: usize = 10;
const BURST: f64 = 25.0;
const SECONDS_PER_EVENT: f64 = 300.0;

pub struct Recorded {
    pub severity: &'static str,
    pub reason: String,
    pub message: String,
    pub count: u32,
    pub first: f64,
    pub last: f64,
    is_combined: bool,
}

#[derive(Default)]
pub struct Recorder {
    pub events: Vec<Recorded>,
    /// Of the burst, as of the latest Event.
    spent: f64,
    latest: f64,
}

impl Recorder {
    pub fn record(&mut self, now: f64, severity: &'static str, reason: &str, message: &str) {
        self.spent = (self.spent - (now - self.latest) / SECONDS_PER_EVENT).max(0.0);
        self.latest = now;
        if self.spent > BURST - 1.0 {
            return;
        }
        self.spent += 1.0;
        let similar = self
            .events
            .iter()
            .filter(|event| event.reason == reason && event.message != message);
        let is_combined = similar.count() + 1 >= COMBINED_FROM;
        let message = if is_combined {
            format!("(combined from similar events): {message}")
        } else {
            message.into()
        };
        let is_the_same = |event: &&mut Recorded| {
            event.reason == reason
                && (event.message == message || (is_combined && event.is_combined))
        };
        match self.events.iter_mut().find(is_the_same) {
            Some(event) => {
                (event.count, event.last, event.message) = (event.count + 1, now, message)
            }
            None => self.events.push(Recorded {
                severity,
                reason: reason.into(),
                message,
                count: 1,
                first: now,
                last: now,
                is_combined,
            }),
        }
    }
}
