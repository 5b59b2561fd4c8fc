//! How a recording is being played.

use crate::model::Time;

const SPEEDS: [u32; 6] = [1, 2, 5, 10, 30, 120];

#[derive(Clone, Copy, Debug)]
pub struct Playback {
    pub start: Time,
    pub end: Time,
    pub speed: u32,
    pub is_paused: bool,
}

impl Playback {
    pub fn new((start, end): (Time, Time)) -> Self {
        Self {
            start,
            end,
            speed: SPEEDS[0],
            is_paused: false,
        }
    }

    pub fn speed_at(self, now: Time) -> u32 {
        if self.is_paused || now >= self.end {
            0
        } else {
            self.speed
        }
    }

    pub fn faster(&mut self) {
        let next = SPEEDS.into_iter().find(|next| *next > self.speed);
        self.speed = next.unwrap_or(self.speed);
    }

    pub fn slower(&mut self) {
        let next = SPEEDS.into_iter().rfind(|next| *next < self.speed);
        self.speed = next.unwrap_or(self.speed);
    }
}
