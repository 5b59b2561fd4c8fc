//! The report that the dashboard saves.

use std::io::Write;

use crate::commands::report::handover::Handover;
use crate::model::{ClusterEvent, RECENT, Text};
use crate::recording::private_file;
use crate::session::Session;

/// In the working folder, and never over another file.
pub fn save_report(
    session: &Session,
    events: Result<Vec<ClusterEvent>, Text>,
) -> Result<String, String> {
    let handover = Handover {
        session,
        since: session.now - RECENT,
        events,
        recorded: None,
    };
    let name = format!("rollout-top-{}.md", session.now.rfc3339().replace(':', ""));
    let written = private_file()
        .create_new(true)
        .open(&name)
        .and_then(|mut file| writeln!(file, "{}", handover.markdown()));
    match written {
        Ok(()) => Ok(name),
        Err(error) => Err(format!("Cannot save {name}: {error}")),
    }
}
