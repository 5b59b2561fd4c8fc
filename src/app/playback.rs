//! How a recording is being played.

use super::message::{Effect, Jump};
use super::state::{App, Playback};
use crate::model::{Time, Uid};

const SPEEDS: [u32; 6] = [1, 2, 5, 10, 30, 120];

impl Playback {
    pub fn new((start, end): (Time, Time)) -> Self {
        Self {
            start,
            end,
            speed: SPEEDS[0],
            is_paused: false,
        }
    }
}

impl App {
    /// How many of the recording's seconds pass in one.
    pub fn speed(&self) -> u32 {
        match self.playback {
            Some(playback) if !playback.is_paused && self.session.now < playback.end => {
                playback.speed
            }
            _ => 0,
        }
    }

    pub(super) fn play_or_pause(&mut self) {
        match &mut self.playback {
            Some(playback) if self.session.now < playback.end => playback.is_paused ^= true,
            _ => self.say("This is the end of the recording. [ goes back."),
        }
    }

    pub(super) fn change_speed(&mut self, faster: bool) {
        if let Some(Playback { speed, .. }) = &mut self.playback {
            let mut speeds = SPEEDS.into_iter();
            let next = match faster {
                true => speeds.find(|next| next > speed),
                false => speeds.rfind(|next| next < speed),
            };
            *speed = next.unwrap_or(*speed);
        }
    }

    pub(super) fn jump(&mut self, jump: Jump) {
        if let Some(playback) = &mut self.playback {
            playback.is_paused = true;
            self.effects.push(Effect::Jump(jump));
        }
    }

    /// The selection goes to the workload that changed, unless one is open.
    pub fn note_a_jump(&mut self, changed: Option<Uid>) {
        if changed.is_some() && self.opened().is_none() {
            self.workloads.cursor.selected = changed;
        }
        // The model may be a new one, which counts its changes afresh.
        self.workloads.cursor.outdate();
        self.cursor().outdate();
    }
}
