//! One node's pods, across workloads, and what holds them there in a drain.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;

use crate::actions::shared::drain_blocks::drain_blocks;
use crate::model::{age, count_of, drains, shorten};
use crate::session::Session;
use crate::ui::theme::{self, CAUTION, MUTED, PLAIN};
use crate::ui::widgets::lines::{tail, text};
use crate::ui::widgets::page::{Scroll, page};
use crate::ui::widgets::table::{Column, Table, cell, count, gap};

pub fn draw(session: &Session, scroll: &Scroll, node: &str, area: Rect, buffer: &mut Buffer) {
    let Session {
        model, scope, now, ..
    } = session;
    let mut pods = Vec::new();
    for pod in model.pods.iter().filter(|pod| *pod.node == node) {
        if let Some((workload, rollout)) = model.rollout_of(pod) {
            pods.push((rollout.class_of(pod), scope.label(workload), pod));
        }
    }
    pods.sort_by(|a, b| (a.0, &a.1, &a.2.name).cmp(&(b.0, &b.1, &b.2.name)));

    let spare = usize::from(area.width).saturating_sub(1 + 11 + 4 + 3 + 5 * gap(area.width));
    let owner = pods
        .iter()
        .map(|(_, label, _)| label.len())
        .fold(8, usize::max)
        .min(spare / 4);
    let name = pods
        .iter()
        .map(|(.., pod)| pod.name.len())
        .fold(3, usize::max)
        .min(spare * 2 / 5);
    let columns = [
        Column::left("WORKLOAD", owner),
        Column::left("POD", name),
        Column::left("STATUS", 11),
        Column::right("AGE", 4),
        Column::right("RST", 3),
        Column::left("REASON", spare - owner - name),
    ];
    let table = Table::new(columns, area.width);
    let drain = drains(model).into_iter().find(|it| it.node == node);
    let mut lines = Vec::new();
    for block in drain
        .iter()
        .flat_map(|it| drain_blocks(it, session.world()))
    {
        let message = format!("{}: {}", scope.label(block.workload), block.message);
        lines.extend(text(&message, CAUTION, area.width));
        let remedy = block.remedy.map(|command| format!("Remedy: {command}"));
        lines.extend(remedy.iter().flat_map(|it| text(it, MUTED, area.width)));
        lines.push(Line::default());
    }
    lines.push(table.heading());
    let labels = pods.iter().map(|(_, label, _)| label.as_str());
    for (class, label, pod) in &pods {
        let cells = [
            cell(shorten(label, labels.clone(), owner), PLAIN),
            cell(tail(&pod.name, name), PLAIN),
            cell(class.name(), theme::of_class(*class)),
            cell(age(now.since(pod.created)), MUTED),
            count(pod.restarts.max(pod.sidecar_restarts), CAUTION),
            cell(pod.reason(*now), PLAIN),
        ];
        lines.push(table.row(false, cells));
    }
    let mut detail = format!("{} of the workloads in view", count_of(pods.len(), "pod"));
    if let Some(drain) = drain {
        detail = format!("{} · {detail}", drain.sign.words());
    }
    page(
        scroll,
        &format!("node {node}"),
        &detail,
        lines,
        area,
        buffer,
    );
}
