//! Whether each watch can be believed.

use std::collections::BTreeMap;

use crate::model::kinds::kind::Resource;
use crate::model::objects::text::Text;
use crate::model::objects::time::Time;

/// The state of one list and watch.
#[derive(Clone, Debug, PartialEq)]
pub enum Link {
    Loading,
    /// The list is whole and the watch is open.
    Live,
    /// `since` is when it was last known to be live. It is absent if it never was.
    Down {
        since: Option<Time>,
        why: Text,
        needs_login: bool,
    },
    Forbidden(Text),
    /// The server does not serve this resource.
    Absent,
}

/// The state of all the required links together.
#[derive(Clone, Debug, PartialEq)]
pub enum Health {
    Loading,
    Live,
    Stale {
        since: Time,
        why: Text,
    },
    Unreachable(Text),
    /// The server does not serve a resource that we cannot do without.
    Unserved(Resource),
    Forbidden(Text),
}

impl Link {
    /// Why its objects are not known, in a word or two. `None` if they are.
    pub fn why_unknown(link: Option<&Self>) -> Option<&'static str> {
        match link {
            Some(Self::Live | Self::Absent) => None,
            Some(Self::Forbidden(_)) => Some("not permitted"),
            Some(Self::Down { .. }) => Some("not readable"),
            Some(Self::Loading) | None => Some("not read in time"),
        }
    }
}

impl Health {
    /// Why the model cannot be believed, if it cannot.
    pub fn trouble(&self) -> Option<Text> {
        match self {
            Self::Live => None,
            Self::Loading => Some("loading".into()),
            Self::Unserved(resource) => {
                Some(format!("the server has no {}", resource.plural()).into())
            }
            Self::Stale { why, .. } | Self::Unreachable(why) | Self::Forbidden(why) => {
                Some(why.clone())
            }
        }
    }
}

#[derive(Debug, Default)]
pub struct Links(BTreeMap<Resource, Link>);

impl Links {
    pub fn set(&mut self, resource: Resource, link: Link) {
        self.0.insert(resource, link);
    }

    /// `None` for a resource that this run does not watch.
    pub fn get(&self, resource: Resource) -> Option<&Link> {
        self.0.get(&resource)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Resource, &Link)> {
        self.0.iter().map(|(resource, link)| (*resource, link))
    }

    /// Whether any link but the nodes' has yet to answer, be it one that the counts can do without.
    pub fn is_loading(&self) -> bool {
        let mut links = self.iter();
        links.any(|(resource, link)| *link == Link::Loading && resource != Resource::Nodes)
    }

    /// Whether a link is down for want of credentials.
    pub fn needs_login(&self) -> bool {
        let mut links = self.0.values();
        links.any(|link| {
            matches!(
                link,
                Link::Down {
                    needs_login: true,
                    ..
                }
            )
        })
    }

    pub fn health(&self) -> Health {
        let mut health = if self.0.is_empty() {
            Health::Loading
        } else {
            Health::Live
        };
        for (resource, link) in self
            .iter()
            .filter(|(resource, _)| resource.feeds_the_counts())
        {
            match (link, &health) {
                // A kind that we never had is a blind spot. One that we had and lost makes the view
                // stale.
                (Link::Forbidden(_) | Link::Absent | Link::Down { since: None, .. }, _)
                    if !resource.is_required() => {}
                (Link::Forbidden(why), _) => return Health::Forbidden(why.clone()),
                (Link::Absent, _) => {
                    return Health::Unserved(resource);
                }
                (
                    Link::Down {
                        since: None, why, ..
                    },
                    _,
                ) => health = Health::Unreachable(why.clone()),
                (Link::Down { since: Some(_), .. }, Health::Unreachable(_)) => {}
                (
                    Link::Down {
                        since: Some(since), ..
                    },
                    Health::Stale { since: earlier, .. },
                ) if earlier <= since => {}
                (
                    Link::Down {
                        since: Some(since),
                        why,
                        ..
                    },
                    _,
                ) => {
                    health = Health::Stale {
                        since: *since,
                        why: why.clone(),
                    }
                }
                (Link::Loading, Health::Live) => health = Health::Loading,
                (Link::Loading | Link::Live, _) => {}
            }
        }
        health
    }
}
