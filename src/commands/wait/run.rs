//! One run of `wait`, from a loaded model to its last words.

use futures::StreamExt;
use futures::future::join_all;
use std::collections::HashMap;
use std::pin::pin;
use tokio::time::{Sleep, sleep, sleep_until};

use super::args::WaitArgs;
use super::evidence::gather;
use super::rollbacks::Rollbacks;
use super::together::{Together, Unfinished};
use super::undo::send_undos;
use super::verdict::{Verdict, Wait};
use crate::cli::exit::{Exit, Failure};
use crate::cli::output::{Output, PIPE_CLOSED, Printout, closed};
use crate::commands::pace::PacerLog;
use crate::commands::write::text::Narrator;
use crate::run::connection::Connection;
use crate::run::live::Live;
use crate::run::resume::exit_or_suspend;
use crate::run::signals::Signals;
use crate::session::reader::Attention;

/// So many failed workloads have their evidence read.
const DETAILS_LIMIT: usize = 10;

/// An end with no verdict.
pub type CutShort = Result<Exit, Failure>;

pub struct Run<'a> {
    pub connection: &'a Connection,
    pub arguments: &'a WaitArgs,
    pub output: Output,
    pub live: Live,
    pub signals: Signals,
    pub wait: Wait,
    pub log: PacerLog,
}

impl Run<'_> {
    /// Returns what is left to print. A success stands only if it lasts until the other contexts
    /// have ended.
    pub async fn until_all_have_ended<'a>(
        &mut self,
        time_is_up: Sleep,
        together: &'a Together,
        mut unfinished: Unfinished<'a>,
    ) -> Result<(Printout, Exit), CutShort> {
        let deadline = time_is_up.deadline();
        loop {
            let ended = self.until_the_end(sleep_until(deadline)).await?;
            drop(unfinished);
            if ended.1 != Exit::Done || self.stays_reached(together).await? {
                return Ok(ended);
            }
            unfinished = together.unfinished();
        }
    }

    async fn stays_reached(&mut self, together: &Together) -> Result<bool, CutShort> {
        loop {
            tokio::select! {
                biased;
                () = together.all_have_finished() => return Ok(true),
                () = self.live.advance() => {}
            }
            let mut lines = Vec::new();
            let verdict = self.wait.update(&self.live.session, &mut lines);
            self.output.print_all(&lines).map_err(Err)?;
            let has_broken = match verdict {
                Some(verdict) => verdict != Verdict::Reached,
                // A watch that is lost now takes nothing from what was seen.
                None => !self.wait.unfinished().is_empty(),
            };
            if has_broken {
                return Ok(false);
            }
        }
    }

    async fn until_the_end(&mut self, time_is_up: Sleep) -> Result<(Printout, Exit), CutShort> {
        let verdict = self.until_a_verdict(time_is_up).await?;
        let conclusion = self.conclusion(&verdict).await;
        let may_have_failed = matches!(verdict, Verdict::Failed(_) | Verdict::TimedOut);
        if self.arguments.undo_on_failure && may_have_failed {
            return self.roll_back(verdict, conclusion).await;
        }
        Ok((conclusion, verdict.exit()))
    }

    async fn until_a_verdict(&mut self, time_is_up: Sleep) -> Result<Verdict, CutShort> {
        let Self {
            connection,
            output,
            live,
            signals,
            wait,
            ..
        } = self;
        let (mut time_is_up, mut closed) = (pin!(time_is_up), pin!(closed()));
        loop {
            let mut lines = self.log.lines(&mut live.session);
            let verdict = wait.update(&live.session, &mut lines);
            output.print_all(&lines).map_err(Err)?;
            if let Some(verdict) = verdict {
                return Ok(verdict);
            }
            tokio::select! {
                () = live.advance() => {}
                () = &mut closed => return Err(Ok(PIPE_CLOSED)),
                Some(signal) = signals.next() => {
                    if let Some(exit) = exit_or_suspend(signal, connection, live, signals, *output).await {
                        return Err(Ok(exit));
                    }
                }
                () = &mut time_is_up => return Ok(wait.last_verdict(&live.session)),
            }
        }
    }

    /// With the evidence of those that have failed.
    async fn conclusion(&mut self, verdict: &Verdict) -> Printout {
        let troubled = self.wait.troubled(&self.live.session).take(DETAILS_LIMIT);
        let troubled = Vec::from_iter(troubled.map(|subject| subject.workload.uid));
        if !troubled.is_empty() {
            self.live
                .attend_to(Attention::Workloads(troubled.clone()))
                .await;
        }
        let session = &self.live.session;
        let subjects = troubled
            .iter()
            .flat_map(|uid| session.world().subject(*uid));
        let gathered = subjects.map(async |subject| {
            let details = gather(self.connection, subject, self.arguments.logs).await;
            (subject.workload.uid, details)
        });
        let details_by_uid = HashMap::from_iter(join_all(gathered).await);
        self.wait.conclusion(verdict, session, &details_by_uid)
    }

    /// Those that have not ended yet are awaited meanwhile, and rolled back if they fail too.
    async fn roll_back(
        &mut self,
        first: Verdict,
        conclusion: Printout,
    ) -> Result<(Printout, Exit), CutShort> {
        let (mut rollbacks, mut narrator) =
            (Rollbacks::default(), Narrator::new(self.output, false));
        if let Printout::Text(text) = &conclusion {
            narrator.tell(text);
        }
        let mut verdict = first.clone();
        loop {
            let chosen = rollbacks.choose(&mut self.wait, &verdict, &self.live.session);
            if !chosen.is_empty() {
                let sending = send_undos(
                    &chosen,
                    &mut self.live,
                    self.connection,
                    &mut self.signals,
                    &mut narrator,
                );
                let mut written = sending.await.map_err(Ok)?;
                for (uid, _) in chosen {
                    let written = written.remove(&uid).unwrap_or(Err("it is gone".into()));
                    rollbacks.begin(uid, written, &mut self.wait, &self.live.session);
                }
            }
            if self.wait.awaited.is_empty() {
                break;
            }
            verdict = self
                .until_a_verdict(sleep(self.arguments.time_limit()))
                .await?;
            if !matches!(verdict, Verdict::Reached | Verdict::Warned(_))
                && let Printout::Text(text) = self.conclusion(&verdict).await
            {
                narrator.tell(&text);
            }
        }
        let exit = if rollbacks.have_begun() {
            Exit::Failed
        } else {
            first.exit()
        };
        let last_words = match conclusion {
            Printout::Event(mut result) | Printout::Document(mut result) => {
                result["rollbacks"] = rollbacks.json();
                if exit == Exit::Failed {
                    result["result"] = "failed".into();
                }
                Printout::Event(result)
            }
            Printout::Text(_) => Printout::Text(Vec::from_iter(rollbacks.lines()).join("\n")),
        };
        Ok((last_words, exit))
    }
}
