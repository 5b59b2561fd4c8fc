//! What the screen shows and what the keyboard is doing, over one session.

use std::time::Duration;
use tui_input::Input;

use super::dialog::Dialog;
use super::message::Effect;
use super::panels::contexts::ContextPicker;
use super::panels::logs::Logs;
use super::panels::namespaces::NamespacePicker;
use super::panels::releases::{key_of, recent_releases};
use super::panels::{Panel, PanelKind};
use super::paste::PasteDetector;
use super::playback::Playback;
use super::pods::PodList;
use super::widgets::cursor::Cursor;
use super::workloads::WorkloadList;
use crate::model::{Pod, Release, Scope, State, Text, Time, Uid};
use crate::plan::subject::Subject;
use crate::session::Session;
use crate::session::reader::Attention;

const NOTICE_TIME: Duration = Duration::from_secs(6);

pub struct App {
    pub session: Session,
    pub workloads: WorkloadList,
    /// Open over the workloads.
    pub pods: Option<PodList>,
    /// Open over either list.
    pub panel: Option<Panel>,
    pub keyboard: Keyboard,
    pub notice: Option<Notice>,
    /// In a replay.
    pub playback: Option<Playback>,
    pub pastes: PasteDetector,
    pub effects: Vec<Effect>,
    pub elsewhere: Elsewhere,
    /// As `@` opens it.
    pub contexts: ContextPicker,
}

/// What is going on in the other contexts in view.
#[derive(Clone, Copy, Debug, Default)]
pub struct Elsewhere {
    pub is_writing: bool,
    /// A change or a pacer, which needs its watches.
    pub is_busy: bool,
}

/// Where keys go. Only a key changes this, so that nothing in the cluster can
/// turn text that is being typed into commands.
#[derive(Debug, Default)]
pub enum Keyboard {
    #[default]
    Commands,
    /// To the filter or search of whatever is in front.
    Filter,
    Namespaces(NamespacePicker),
    Contexts(ContextPicker),
    Dialog(Box<Dialog>),
    /// Commands, of which a second `q` quits although a change is under way.
    Quitting,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub text: String,
    pub is_problem: bool,
    until: Time,
}

impl App {
    pub fn new(session: Session) -> Self {
        Self {
            session,
            workloads: WorkloadList::default(),
            pods: None,
            panel: None,
            keyboard: Keyboard::Commands,
            notice: None,
            playback: None,
            pastes: PasteDetector::default(),
            effects: Vec::new(),
            elsewhere: Elsewhere::default(),
            contexts: ContextPicker::default(),
        }
    }

    /// Brings all that is derived up to date, and hands over the effects due.
    pub fn settle(&mut self, now: Time) -> Vec<Effect> {
        let requests = self.session.settle(now);
        if !requests.is_empty() {
            self.effects.push(Effect::Dispatch(requests));
        }
        self.notice.take_if(|notice| notice.until < now);
        self.refresh_lists();
        if let Keyboard::Dialog(dialog) = &mut self.keyboard {
            dialog.refresh(self.session.world());
        }
        if let Some(Panel {
            kind: PanelKind::Why(why),
            workload: Some(uid),
            ..
        }) = &mut self.panel
            && let Ok(subject) = self.session.world().subject(*uid)
        {
            self.effects
                .extend(why.refresh(subject).map(Effect::FetchAll));
        }
        std::mem::take(&mut self.effects)
    }

    pub fn refresh_lists(&mut self) {
        self.workloads.refresh(&self.session);
        if let Some(pods) = &mut self.pods {
            pods.refresh(&self.session.model, self.session.now);
        }
    }

    /// Whether the screen changes with time alone, more than once a second.
    pub fn is_busy(&self) -> bool {
        self.session.runner.running().next().is_some()
    }

    /// Whether nothing on screen counts seconds, and no verdict waits on the clock.
    pub fn is_at_rest(&self) -> bool {
        let is_in_front = self.pods.is_none() && self.panel.is_none() && self.dialog().is_none();
        is_in_front
            && self.notice.is_none()
            && self.session.world().is_live()
            && !self.is_pacing()
            && self
                .workloads
                .states
                .keys()
                .all(|shown| shown.state == State::Complete)
    }

    pub fn needs_a_login(&self) -> bool {
        self.session.info.can_log_in && self.session.model.needs_login()
    }

    pub fn is_pacing(&self) -> bool {
        self.session.runner.pacer.workloads().next().is_some()
    }

    /// Whether the workloads are in front, with nothing open over them.
    pub fn shows_the_overview(&self) -> bool {
        let has_the_keys = matches!(
            self.keyboard,
            Keyboard::Commands | Keyboard::Quitting | Keyboard::Filter
        );
        has_the_keys && self.pods.is_none() && self.panel.is_none()
    }

    /// Starts afresh there.
    pub fn switch_to(&mut self, namespace: Option<Text>) {
        self.session.switch_to(Scope {
            namespace,
            targets: Vec::new(),
            ..self.session.scope.clone()
        });
        (self.workloads, self.pods) = (WorkloadList::default(), None);
        self.effects.push(Effect::Watch);
    }

    pub fn dialog(&self) -> Option<&Dialog> {
        if let Keyboard::Dialog(dialog) = &self.keyboard {
            Some(dialog)
        } else {
            None
        }
    }

    pub fn attention(&self) -> Attention {
        match (self.dialog(), self.panel_kind()) {
            (Some(dialog), _) if let undone @ [_, ..] = &*dialog.form.rolls_back() => {
                Attention::Workloads(undone.to_vec())
            }
            (Some(dialog), _) if dialog.plans().any(|plan| plan.starts_pods()) => {
                Attention::Workloads(dialog.plans().map(|plan| plan.workload).collect())
            }
            (Some(dialog), _) => {
                let others = self.workloads.marked.iter().copied();
                Attention::Owners([dialog.workload].into_iter().chain(others).collect())
            }
            (_, Some(PanelKind::Why(_))) => Attention::Workloads(Vec::from_iter(self.opened())),
            (_, Some(PanelKind::Releases(_))) => Attention::AllConfigMaps,
            _ => Attention::Nothing,
        }
    }

    /// The workload whose pods or panel are open. It may have gone since.
    pub fn opened(&self) -> Option<Uid> {
        let of_panel = self.panel.as_ref().and_then(|panel| panel.workload);
        of_panel.or(self.pods.as_ref().map(|pods| pods.workload))
    }

    /// The workload that keys act on.
    pub fn selected(&self) -> Option<Subject<'_>> {
        let uid = self.opened().or(self.workloads.cursor.selected)?;
        self.session.world().subject(uid).ok()
    }

    pub fn selected_pod(&self) -> Option<&Pod> {
        self.session.model.pod(self.pods.as_ref()?.cursor.selected?)
    }

    pub fn panel_kind(&self) -> Option<&PanelKind> {
        self.panel.as_ref().map(|panel| &panel.kind)
    }

    pub fn logs(&self) -> Option<&Logs> {
        if let PanelKind::Logs(logs) = &self.panel.as_ref()?.kind {
            Some(logs)
        } else {
            None
        }
    }

    pub fn logs_mut(&mut self) -> Option<&mut Logs> {
        if let PanelKind::Logs(logs) = &mut self.panel.as_mut()?.kind {
            Some(logs)
        } else {
            None
        }
    }

    /// Of the list in front.
    pub fn cursor(&mut self) -> &mut Cursor {
        self.pods
            .as_mut()
            .map_or(&mut self.workloads.cursor, |pods| &mut pods.cursor)
    }

    /// The filter or search of whatever is in front.
    pub fn filter(&mut self) -> Option<&mut Input> {
        if self.panel.is_some() {
            return Some(&mut self.logs_mut()?.search);
        }
        let cursor = self.cursor();
        cursor.outdate();
        Some(&mut cursor.filter)
    }

    pub fn open_pods(&mut self) {
        if let Some(subject) = self.selected() {
            let mut pods = PodList::new(subject.workload.uid);
            pods.cursor.selected = subject
                .rollout
                .pod_in_trouble(subject.model)
                .map(|pod| pod.uid);
            self.pods = Some(pods);
        }
    }

    pub fn close_panel(&mut self) {
        self.panel = None;
        self.effects.push(Effect::StopFetching);
    }

    /// The terminal does not say whether it did it.
    pub fn copy(&mut self, text: String) {
        self.say(format!(
            "Sent to the terminal's clipboard: {}",
            text.replace('\n', "; ")
        ));
        self.effects.push(Effect::Copy(text));
    }

    pub fn say(&mut self, text: impl ToString) {
        self.notify(text.to_string(), false);
    }

    pub fn complain(&mut self, text: impl ToString) {
        self.notify(text.to_string(), true);
    }

    fn notify(&mut self, text: String, is_problem: bool) {
        self.notice = Some(Notice {
            text,
            is_problem,
            until: self.session.now + NOTICE_TIME,
        });
    }

    pub fn acts_on_marks(&self) -> bool {
        !self.workloads.marked.is_empty() && self.opened().is_none()
    }

    pub fn node_in_view(&self) -> Option<&Text> {
        match &self.panel.as_ref()?.kind {
            PanelKind::Node(node) => Some(node),
            _ => None,
        }
    }

    pub fn may_write(&self) -> bool {
        self.session.info.read_only.is_none() && self.playback.is_none()
    }

    pub fn show_dialog(&mut self, dialog: Dialog) {
        self.close_panel();
        let workload = self.session.model.workload(dialog.workload);
        let fetch = workload.and_then(|workload| dialog.form.fetch(workload));
        self.effects.extend(fetch.map(Effect::Fetch));
        self.keyboard = Keyboard::Dialog(Box::new(dialog));
    }

    pub fn close_dialog(&mut self) {
        self.keyboard = Keyboard::Commands;
        self.effects.push(Effect::StopFetching);
    }

    /// How many of the recording's seconds pass in one.
    pub fn speed(&self) -> u32 {
        self.playback
            .map_or(0, |playback| playback.speed_at(self.session.now))
    }

    /// The selection goes to the workload that changed, unless one is open.
    pub fn note_a_jump(&mut self, changed: Option<Uid>) {
        if changed.is_some() && self.opened().is_none() {
            self.workloads.cursor.selected = changed;
        }
        // The model may be a new one, which counts its changes afresh.
        self.workloads.cursor.outdate();
        self.cursor().outdate();
    }

    /// The picked release, and those since, newest first.
    pub fn releases_in_view(&self) -> Option<Vec<Release<'_>>> {
        let PanelKind::Releases(picked) = self.panel.as_ref()?.kind else {
            return None;
        };
        let mut releases = recent_releases(&self.session);
        let place = releases
            .iter()
            .position(|release| key_of(release) == picked);
        releases.truncate(place.map_or(0, |place| place + 1));
        Some(releases)
    }
}
