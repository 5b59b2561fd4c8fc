//! One object of a list or a watch.

use super::meta::Metadata;
use crate::model::{Event, Object, Resource, Text, Uid};

pub struct Item {
    pub uid: Uid,
    pub version: Text,
    pub content: Content,
}

pub enum Content {
    Object(Object),
    /// Nothing that we show, such as a pod with no controller.
    Irrelevant,
    Unreadable,
}

impl Item {
    pub fn new<Labels, Annotations, Managers>(
        metadata: &Metadata<Labels, Annotations, Managers>,
        object: Option<Object>,
    ) -> Self {
        let content = object.map_or(Content::Irrelevant, Content::Object);
        Self {
            uid: metadata.uid(),
            version: metadata.resource_version.text(),
            content,
        }
    }

    pub fn into_event(self, resource: Resource) -> Event {
        match self.content {
            Content::Object(object) => Event::Applied(resource, object),
            Content::Irrelevant => Event::Deleted(resource, self.uid),
            Content::Unreadable => Event::Unreadable(resource, self.uid),
        }
    }
}
