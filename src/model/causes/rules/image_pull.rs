//! An image cannot be pulled.

use crate::model::causes::{Course, Detail, Diagnosis, Evidence, Patience, Remedy, Rule, Waiting};

const REASONS: &[&str] = &[
    "ErrImagePull",
    "ImagePullBackOff",
    "InvalidImageName",
    "ErrImageNeverPull",
    "ImageInspectError",
];

pub struct ImagePull;

impl Rule for ImagePull {
    fn patience(&self) -> Patience {
        Patience::None
    }

    fn remedy(&self) -> Remedy {
        Remedy::Undo
    }

    fn in_status(&self, pod: &Evidence) -> Option<Diagnosis> {
        let Waiting {
            container,
            reason,
            message,
        } = pod.waiting_for(REASONS)?;
        let diagnosis = Diagnosis::new(Course::Failing, reason, message).in_container(container);
        Some(diagnosis.with(Detail::names(&[container.image])))
    }
}
