//! Who or what will work against a change.

use std::fmt::{self, Display, Formatter};

use crate::change::opposition::Unread;

impl Display for Unread {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Forbidden => write!(
                out,
                "you are not permitted to list and watch HorizontalPodAutoscalers"
            ),
            Self::Loading => write!(out, "HorizontalPodAutoscalers are still loading"),
            Self::Failing => write!(out, "HorizontalPodAutoscalers cannot be read"),
        }
    }
}
