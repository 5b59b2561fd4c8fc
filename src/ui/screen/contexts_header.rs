//! The header over several contexts: each one's link, and what is wrong in each.

use ratatui::text::{Line, Span};
use std::collections::BTreeSet;

use super::header::{alerts, link, with_counts};
use crate::model::{context_label, count_of, name_list, shorten};
use crate::session::Session;
use crate::ui::app::App;
use crate::ui::contexts::Contexts;
use crate::ui::theme::{self, BAD, CAUTION, GOOD, MUTED, PLAIN, STRONG};
use crate::ui::widgets::lines::{fit, line, span};

const NAME_WIDTH: usize = 24;
const ALERT_LINES: usize = 4;

pub fn lines(contexts: &Contexts, width: u16) -> Vec<Line<'static>> {
    let apps = &contexts.apps;
    let names = || apps.iter().map(|app| app.session.info.context.as_str());
    let labels = Vec::from_iter(names().map(|name| context_label(name, names())));
    let name = |app: &App| {
        let info = &app.session.info;
        span(
            shorten(
                context_label(&info.context, names()),
                labels.iter().copied(),
                NAME_WIDTH,
            ),
            theme::of_context_name(info.color, PLAIN),
        )
    };
    // What was last seen of a lost context is not counted.
    let live = Vec::from_iter(apps.iter().filter(|app| app.session.world().is_live()));
    let mut lines = vec![with_counts(place(apps, width), &live, width.into())];

    let mut links = Line::default();
    for app in apps {
        let mut chip = Line::from(Span::raw(" ")) + name(app) + Span::raw(" ");
        chip += if is_whole(app) {
            span("●", GOOD)
        } else {
            link(&app.session)
        };
        if app.session.info.read_only.is_some() {
            chip += span(" read-only", CAUTION);
        }
        if links.width() + chip.width() > width.into() {
            lines.push(std::mem::take(&mut links));
        }
        links.extend(chip + Span::raw(" "));
    }
    lines.push(links);

    let mut said = Vec::new();
    for app in apps {
        let lead = Line::from(Span::raw(" ")) + name(app) + span(":", PLAIN);
        let room = width.saturating_sub(lead.width() as u16);
        for mut alert in alerts(app, u16::MAX, "")
            .into_iter()
            .chain(missing(app))
            .take(1)
        {
            alert = fit(alert, room.into());
            said.push(Line::from_iter(lead.iter().cloned().chain(alert)));
        }
    }
    if said.len() > ALERT_LINES {
        let more = said.split_off(ALERT_LINES - 1).len();
        said.push(line(
            format!("There is trouble in {more} more contexts."),
            BAD,
        ));
    }
    lines.extend(said);
    if let Some(app) = apps.iter().find(|app| app.needs_a_login()) {
        lines.push(line(
            format!("Press L to log in to {}.", app.session.info.context),
            CAUTION,
        ));
    }
    lines
}

/// Its row would otherwise just be absent, as if the release had no business there.
fn missing(app: &App) -> Option<Line<'static>> {
    let Session { model, scope, .. } = &app.session;
    let named = scope.targets.iter().filter(|target| target.name.is_some());
    let absent = named.filter(|target| !model.workloads().any(|it| target.matches(it)));
    let absent = Vec::from_iter(absent.map(ToString::to_string));
    (is_whole(app) && !absent.is_empty())
        .then(|| line(format!("There is no {}.", name_list(&absent, 3)), CAUTION))
}

fn is_whole(app: &App) -> bool {
    app.session.world().is_live() && !app.session.model.is_loading()
}

fn place(apps: &[App], width: u16) -> Line<'static> {
    let namespaces = apps
        .iter()
        .map(|app| app.session.scope.namespace.as_deref());
    let namespace = match *Vec::from_iter(BTreeSet::from_iter(namespaces)) {
        [only] => only.unwrap_or("all namespaces"),
        _ => "each one's namespace",
    };
    let mut line = Line::from(span(if width >= 100 { " rollout-top " } else { "" }, MUTED));
    line += span(
        format!(" {} › {namespace}  ", count_of(apps.len(), "context")),
        STRONG,
    );
    line + match apps.iter().filter(|app| is_whole(app)).count() {
        all if all == apps.len() => span("● live", GOOD),
        some => span(format!("○ {some} live"), CAUTION),
    }
}
