//! How long each Service port has been seen without a serving endpoint.

use std::time::Duration;

use super::services::{PortStatus, Services};
use crate::model::objects::backend::Served;
use crate::model::objects::time::{Time, format_duration};

#[derive(Debug, Default)]
pub struct ServiceGaps(Vec<PortGaps>);

#[derive(Debug)]
pub struct PortGaps {
    /// `web:80`.
    pub address: String,
    served: Served,
    since: Time,
    /// These two leave out the time from `since`.
    without_endpoints: Duration,
    with_stopping_ones: Duration,
}

impl PortGaps {
    fn total(&self, of: Served, now: Time) -> Duration {
        let earlier = match of {
            Served::Not => self.without_endpoints,
            _ => self.with_stopping_ones,
        };
        earlier
            + if self.served == of {
                now.since(self.since)
            } else {
                Duration::ZERO
            }
    }

    fn change_to(&mut self, served: Served, now: Time) {
        self.without_endpoints = self.total(Served::Not, now);
        self.with_stopping_ones = self.total(Served::ByStoppingPods, now);
        (self.served, self.since) = (served, now);
    }

    pub fn is_open(&self) -> bool {
        self.served != Served::Fully
    }

    /// Of an open gap it gives the start, so that it does not change as time passes.
    pub fn sentence(&self) -> String {
        let (address, at) = (&self.address, self.since.time_of_day());
        match self.served {
            Served::Not => format!("Service {address} has had no endpoint since at least {at}."),
            Served::ByStoppingPods => {
                format!("Service {address} has had only stopping pods since at least {at}.")
            }
            Served::Fully => {
                let totals = self.totals(self.since);
                format!("Service {address} had {totals}, until {at}. It may have dropped requests.")
            }
        }
    }

    /// `no endpoint for 12s and only stopping pods for 3s`.
    pub fn totals(&self, now: Time) -> String {
        let kinds = [
            (Served::Not, "no endpoint"),
            (Served::ByStoppingPods, "only stopping pods"),
        ];
        let mut parts = Vec::new();
        for (served, words) in kinds {
            match self.total(served, now) {
                Duration::ZERO => {}
                length if length.as_secs() == 0 => parts.push(format!("{words} for under 1s")),
                length => parts.push(format!("{words} for {}", format_duration(length))),
            }
        }
        if parts.is_empty() {
            return "no serving endpoint for a moment".into();
        }
        parts.join(" and ")
    }
}

impl ServiceGaps {
    pub fn ports(&self) -> &[PortGaps] {
        &self.0
    }

    /// Returns each port that now fares differently, and how.
    pub fn record(&mut self, services: &Services, now: Time) -> Vec<(String, Served)> {
        let mut news = Vec::new();
        let unserved = services
            .ports()
            .filter(|it| it.for_users() != Served::Fully);
        let unserved = Vec::from_iter(unserved.map(|it| (it.address(), it.for_users())));
        for (address, _) in &unserved {
            if self.0.iter().all(|known| known.address != *address) {
                self.0.push(PortGaps {
                    address: address.clone(),
                    served: Served::Fully,
                    since: now,
                    without_endpoints: Duration::ZERO,
                    with_stopping_ones: Duration::ZERO,
                });
            }
        }
        for port in &mut self.0 {
            let found = unserved
                .iter()
                .find(|(address, _)| *address == port.address);
            let served = found.map_or(Served::Fully, |(_, served)| *served);
            if served == port.served {
                continue;
            }
            port.change_to(served, now);
            // A gap also ends when the port is deleted, or the workload is scaled to zero.
            let is_so = |it: &PortStatus| it.address() == port.address && it.served == served;
            if services.ports().any(is_so) {
                news.push((port.address.clone(), served));
            }
        }
        news
    }

    /// What we cannot see is not counted.
    pub fn stop_counting(&mut self, at: Time) {
        for port in self.0.iter_mut().filter(|port| port.is_open()) {
            port.change_to(Served::Fully, at.max(port.since));
        }
    }
}
