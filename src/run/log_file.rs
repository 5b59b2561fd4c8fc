//! `--log-file`.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, OnceLock};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::cli::exit::{Exit, Failure};
use crate::model::{Text, clean};
use crate::recording::private_file;

pub struct LogFile {
    name: Text,
    file: File,
    /// Kept for the end, since the screen may be up.
    first_error: OnceLock<String>,
}

impl LogFile {
    /// Only our own lines: kube's can hold whole responses.
    pub fn start(path: &Path) -> Result<Arc<Self>, Failure> {
        let name = clean(&path.to_string_lossy());
        let opened = private_file().create(true).append(true).open(path);
        let file = opened.map_err(|error| {
            Exit::Usage.because(format!("cannot open the log file {name}: {error}"))
        })?;
        let log = Arc::new(Self {
            name,
            file,
            first_error: OnceLock::new(),
        });
        let lines = tracing_subscriber::fmt::layer()
            .with_writer(log.clone())
            .log_internal_errors(false);
        let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), LevelFilter::INFO);
        tracing_subscriber::registry().with(lines).with(ours).init();
        tracing::info!(
            "rollout-top {} on {}",
            env!("CARGO_PKG_VERSION"),
            std::env::consts::OS
        );
        Ok(log)
    }

    pub fn warning(&self) -> Option<String> {
        let error = self.first_error.get()?;
        Some(format!(
            "warning: the log file {} is incomplete: {error}",
            self.name
        ))
    }
}

impl Write for &LogFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (&self.file).write(bytes).inspect_err(|error| {
            self.first_error.get_or_init(|| error.to_string());
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
