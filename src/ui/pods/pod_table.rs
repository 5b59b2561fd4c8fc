//! Pods in columns, which share the width out by what matters most.

use foldhash::HashMap;
use ratatui::text::Line;
use std::collections::BTreeSet;
use unicode_width::UnicodeWidthStr;

use crate::model::{Class, Place, Pod, Uid, age, shorten};
use crate::plan::subject::Subject;
use crate::ui::app::App;
use crate::ui::theme::{self, ACCENT, BAD, CAUTION, MUTED, PLAIN};
use crate::ui::widgets::lines::{rule, span, tail};
use crate::ui::widgets::table::{Column, Table, cell, count, gap};

const NAME: usize = 0;
const CONTAINERS: usize = 2;
const REASON: usize = 3;
const SERVES: usize = 4;
const NODE: usize = 5;
const RESTARTS: usize = 7;
const COST: usize = 8;
const PLACE: usize = 9;
/// Enough for `CrashLoopBackOff`.
const SHORT_REASON: usize = 17;

type Places = HashMap<Uid, Place>;

pub struct PodTable<'a> {
    app: &'a App,
    table: Table<10>,
    places: Option<&'a Places>,
    pub explains_places: bool,
    nodes: BTreeSet<String>,
}

impl<'a> PodTable<'a> {
    pub fn new(app: &'a App, pods: &[&Pod], places: Option<&'a Places>, width: u16) -> Self {
        let longest =
            |of: &dyn Fn(&Pod) -> usize| pods.iter().map(|pod| of(pod)).max().unwrap_or(0);
        let place_of = |pod: &Pod| places?.get(&pod.uid);
        let name = longest(&|pod| pod.name.len()).max(4) + 1;
        // The revision's name says all but the last part.
        let last_part = longest(&|pod| pod.name.rsplit('-').next().map_or(0, str::len)) + 3;
        let reason = longest(&|pod| pod.reason(app.session.now).width());
        let reason = if reason > 0 { reason.max(6) } else { 0 };
        let serves = longest(&|pod| serves(app, pod).map_or(0, |ports| ports.len().max(6)));
        let node = longest(&|pod| pod.node.len()).max(4);
        let cost = longest(&|pod| pod.cost_text().map_or(0, |cost| cost.len().clamp(4, 11)));
        let turn = longest(&|pod| place_of(pod).map_or(0, |it| it.turn().width()));
        let turn = if places.is_some() { turn.max(10) } else { 0 };
        let place = longest(&|pod| place_of(pod).map_or(0, |it| explained(it).width()));

        let columns = [
            Column::left(" POD", last_part.clamp(5, 16).min(name)),
            Column::left("STATUS", 11),
            Column::right("CONTAINERS", 0),
            Column::left("REASON", reason.min(SHORT_REASON)),
            Column::left("SERVES", 0),
            Column::left("NODE", node.min(8)),
            Column::right("AGE", 3),
            Column::right("RESTARTS", 8),
            Column::right("COST", cost),
            Column::left("SCALE-DOWN", turn),
        ];
        let mut table = Table::new(columns, width);
        if table.spare(width) == 0 || width < 100 {
            table.columns[RESTARTS] = Column::right("RST", 3);
        }
        let mut widen = |column: usize, wanted: usize, or_as_far_as_it_goes: bool| {
            let has = table.columns[column].width;
            let room = match (has, table.spare(width + gap(width) as u16)) {
                (0, spare) => spare.saturating_sub(gap(width)),
                (_, spare) => has + spare,
            };
            if wanted <= room || or_as_far_as_it_goes {
                table.columns[column].width = wanted.min(room).max(has);
            }
            wanted <= room
        };
        widen(SERVES, serves.min(14), true);
        widen(NODE, node.min(17), true);
        widen(REASON, reason.min(40), true);
        widen(NAME, name, false);
        widen(REASON, reason.min(60), true);
        widen(SERVES, serves.min(40), true);
        let explains_places = widen(PLACE, place, false);
        widen(NODE, node, true);
        widen(COST, 4, false);
        widen(CONTAINERS, 10, false);
        Self {
            app,
            table,
            places,
            explains_places,
            nodes: pods.iter().map(|pod| pod.node.to_string()).collect(),
        }
    }

    pub fn heading(&self) -> Line<'static> {
        self.table.heading()
    }

    pub fn row(&self, pod: &Pod, is_selected: bool, is_marked: bool) -> Line<'static> {
        let (model, now) = (&self.app.session.model, self.app.session.now);
        let class = model
            .rollout_of(pod)
            .map_or(pod.class(), |(_, rollout)| rollout.class_of(pod));
        let is_bad = class == Class::Failing || pod.due().is_some_and(|due| due <= now);
        let name = tail(&pod.name, self.table.columns[NAME].width - 1);
        let place = self.places.and_then(|places| places.get(&pod.uid));
        let nodes = self.nodes.iter().map(String::as_str);
        let cells = [
            cell(if is_marked { "●" } else { " " }, ACCENT)
                + span(name, if pod.is_active() { PLAIN } else { MUTED }),
            cell(class.name(), theme::of_class(class)),
            cell(
                format!("{}/{}", pod.containers_ready, pod.containers),
                MUTED,
            ),
            cell(pod.reason(now), if is_bad { BAD } else { PLAIN }),
            match serves(self.app, pod) {
                Some(ports) if ports == "none" => cell(ports, CAUTION),
                ports => cell(ports.unwrap_or_default(), MUTED),
            },
            cell(
                shorten(&pod.node, nodes, self.table.columns[NODE].width),
                MUTED,
            ),
            cell(age(now.since(pod.created)), MUTED),
            count(pod.restarts.max(pod.sidecar_restarts), CAUTION),
            pod.cost_text()
                .map_or(cell("·", MUTED), |cost| cell(cost, ACCENT)),
            match place {
                Some(place) if pod.is_active() => self.place(place),
                _ => Line::default(),
            },
        ];
        self.table.row(is_selected, cells)
    }

    fn place(&self, place: &Place) -> Line<'static> {
        let mut line = cell(
            place.turn(),
            if place.range.earliest == 0 {
                CAUTION
            } else {
                PLAIN
            },
        );
        if self.explains_places {
            line += span(format!(": {}", place.reason), MUTED);
        }
        line
    }
}

fn serves(app: &App, pod: &Pod) -> Option<String> {
    let (_, rollout) = app.session.model.rollout_of(pod)?;
    rollout.services.of_pod(pod)
}

pub fn explained(place: &Place) -> String {
    format!("{}: {}", place.turn(), place.reason)
}

/// As many as fit under a rule, and how many more there are.
pub fn pane(
    app: &App,
    title: &str,
    pods: &[&Pod],
    total: usize,
    width: u16,
    height: u16,
) -> Vec<Line<'static>> {
    let room = usize::from(height).saturating_sub(2);
    if room == 0 || pods.is_empty() {
        return Vec::new();
    }
    let shown = &pods[..pods.len().min(room)];
    let detail = match total - shown.len() {
        0 => String::new(),
        _ => format!("{} of {total}", shown.len()),
    };
    let table = PodTable::new(app, shown, None, width);
    let rows = shown.iter().map(|pod| table.row(pod, false, false));
    [rule(title, &detail, width), table.heading()]
        .into_iter()
        .chain(rows)
        .collect()
}

/// Those that are not ready come first.
pub fn most_telling(app: &App, subject: Subject, width: u16, height: u16) -> Vec<Line<'static>> {
    let Subject { rollout, model, .. } = subject;
    let mut pods: Vec<&Pod> = rollout.all_pods(model).collect();
    let (total, room) = (pods.len(), usize::from(height));
    let order = |a: &&Pod, b: &&Pod| {
        (rollout.class_of(a).cmp(&rollout.class_of(b))).then_with(|| a.name.cmp(&b.name))
    };
    if total > room {
        pods.select_nth_unstable_by(room, order);
        pods.truncate(room);
    }
    pods.sort_unstable_by(order);
    pane(app, "pods", &pods, total, width, height)
}
