//! A cluster to talk to, and what this run may do there.

use futures::{StreamExt, stream};
use std::cell::RefCell;
use std::rc::Rc;

use super::guard::Guard;
use super::options::{Options, is_a_plugin};
use super::scope::{ScopeRequest, Wanted};
use super::signals::{Signals, listen};
use crate::actions::policy::fields::NativeSupport;
use crate::actions::shared::cordoning::Cordoning;
use crate::cli::exit::{Exit, Failure};
use crate::cli::flags::DryRun;
use crate::cli::output::Output;
use crate::demo;
use crate::kube::api::Api;
use crate::kube::connect::endpoint::Endpoint;
use crate::kube::connect::flags::ConnectionFlags;
use crate::kube::connect::oidc::tokens_are_saved;
use crate::kube::error::ApiError;
use crate::kube::fetch;
use crate::kube::write::Writer;
use crate::model::{
    Ability, HistoryQuery, ObjectRef, RevisionHistory, Scope, Text, Workload, clean,
};
use crate::plan::Plan;
use crate::plan::kubectl::Kubectl;
use crate::plan::refusal::Refusal;
use crate::plan::subject::{Author, Histories};
use crate::plan::write::Write;
use crate::recording::Recorder;
use crate::session::{Session, SessionInfo};

#[derive(Clone)]
pub struct Connection {
    pub api: Api,
    /// Absent in a read-only run.
    pub writer: Option<Writer>,
    pub scope: Scope,
    /// For a manifest that names none.
    pub usual_namespace: Text,
    pub address: String,
    pub is_the_demo: bool,
    pub recorder: Option<Rc<RefCell<Recorder>>>,
    info: SessionInfo,
    guard: Guard,
}

/// What the kubeconfig and the configuration file say of a cluster.
#[derive(Default)]
struct Place {
    context: String,
    address: String,
    usual_namespace: Text,
    kubectl: Kubectl,
    guard: Guard,
}

impl Place {
    fn of(
        endpoint: &Endpoint,
        flags: &ConnectionFlags,
        options: &Options,
        is_lifted: bool,
    ) -> Self {
        let namespace = options.namespace.as_deref().unwrap_or(endpoint.namespace());
        Self {
            // A context whose server has been overridden would name the wrong cluster.
            context: match &endpoint.context {
                Some(context) if flags.server.is_none() && flags.cluster.is_none() => {
                    context.clone()
                }
                _ => endpoint.address(),
            },
            address: endpoint.address(),
            usual_namespace: clean(namespace),
            kubectl: endpoint.kubectl(flags),
            guard: Guard::of(endpoint, flags, options, is_lifted),
        }
    }

    fn unusable(context: &str) -> Self {
        Self {
            context: context.into(),
            address: format!("context {}", clean(context)),
            usual_namespace: "default".into(),
            ..Self::default()
        }
    }
}

impl Connection {
    pub fn to_the_demo(options: &Options) -> Result<Self, Failure> {
        let api = Api::from_client(kube::Client::new(demo::start(), demo::NAMESPACE));
        let scope = Scope {
            namespace: Some(demo::NAMESPACE.into()),
            ..Scope::default()
        };
        let place = Place {
            context: "demo".into(),
            address: "the demo".into(),
            kubectl: Kubectl {
                flags: vec!["--context=demo".into()],
                ..Kubectl::default()
            },
            ..Place::default()
        };
        Ok(Self {
            is_the_demo: true,
            ..Self::new(options, api, scope, place)?
        })
    }

    pub async fn open(options: &Options, wanted: Wanted<'_>) -> Result<Self, Failure> {
        Self::open_for(options, ScopeRequest::read(options, wanted)?).await
    }

    pub async fn open_for(options: &Options, request: ScopeRequest<'_>) -> Result<Self, Failure> {
        let (flags, first_word) = (&options.connection, request.first_word().to_owned());
        let endpoint = Endpoint::resolve(flags).map_err(|why| Exit::Unreadable.because(why))?;
        let place = Place::of(&endpoint, flags, options, options.allow_writes);
        let (mut scope, kinds) = request.within(endpoint.namespace())?;
        let api = Api::connect(endpoint, flags.request_timeout).await;
        let api = api.map_err(|why| Exit::Unreadable.because(why))?;
        if let Some(kinds) = kinds
            && !fetch::has_workload_named(&api, &scope.namespace, &first_word).await
        {
            scope.targets = kinds;
        }
        Self::new(options, api, scope, place)
    }

    /// One of several. It waits for nothing, and whatever is wrong with this context shows when a
    /// request fails. `is_lifted` is whether `--allow-writes` was meant for it.
    pub fn to_context(
        options: &Options,
        request: ScopeRequest,
        context: &str,
        is_lifted: bool,
    ) -> Result<Self, Failure> {
        let flags = ConnectionFlags {
            context: Some(context.into()),
            ..options.connection.clone()
        };
        let (api, place) = match Endpoint::resolve(&flags) {
            Ok(endpoint) => {
                let place = Place::of(&endpoint, &flags, options, is_lifted);
                (
                    Api::with_credential(endpoint, None, flags.request_timeout),
                    place,
                )
            }
            Err(why) => (Err(why.into()), Place::unusable(context)),
        };
        let (mut scope, kinds) = request.within(&place.usual_namespace)?;
        scope.targets = kinds.unwrap_or(scope.targets);
        let api = api.unwrap_or_else(|why| Api::unusable(&why));
        Self::new(options, api, scope, place)
    }

    fn new(options: &Options, api: Api, scope: Scope, place: Place) -> Result<Self, Failure> {
        let by_the_flag = options.read_only.then(|| "this run is read-only".into());
        let info = SessionInfo {
            context: clean(&place.context),
            server_version: None,
            kubectl: Kubectl {
                is_our_host: is_a_plugin(),
                ..place.kubectl
            },
            author: Author {
                field_manager: clean(&options.field_manager),
                user: None,
                leaves_notes: !options.no_note,
            },
            read_only: by_the_flag.or(place.guard.why_read_only(&scope)),
            color: place.guard.color,
            can_log_in: api.has_plugin(),
            recording: None,
        };
        let writer = info
            .read_only
            .is_none()
            .then(|| Writer::new(&api, &options.field_manager));
        let recorder = match &options.record {
            Some(path) => {
                let recorder = Recorder::create(path, &info, &scope);
                Some(Rc::new(
                    recorder.map_err(|why| Exit::Usage.because(why))?.into(),
                ))
            }
            None => None,
        };
        Ok(Self {
            api,
            writer,
            usual_namespace: place.usual_namespace,
            scope,
            address: place.address,
            is_the_demo: false,
            recorder,
            info,
            guard: place.guard,
        })
    }

    /// Once it has looked at a guarded namespace, it stays read-only.
    pub fn look_at(&mut self, scope: Scope) {
        if let Some(why) = self.guard.why_read_only(&scope) {
            self.info.read_only.get_or_insert(why);
            self.writer = None;
        }
        self.scope = scope;
    }

    pub fn context(&self) -> &Text {
        &self.info.context
    }

    /// The error is why there is none.
    pub fn writer(&self) -> Result<&Writer, Text> {
        let why = || self.info.read_only.clone().unwrap_or_default();
        self.writer.as_ref().ok_or_else(why)
    }

    /// Closes the connection however `work` ends.
    pub async fn run(
        self,
        output: Output,
        work: impl AsyncFnOnce(&Self) -> Result<Exit, Failure>,
    ) -> Result<Exit, Failure> {
        let outcome = work(&self).await;
        self.end(output).await;
        outcome
    }

    pub async fn end(&self, output: Output) {
        tokens_are_saved().await;
        if let Some(why) = self.close() {
            output.warn(&format!("warning: {why}"));
        }
        if let Some(warning) = self.api.login_warning() {
            output.warn(warning);
        }
    }

    /// A signal would otherwise end the run with its last batch unwritten.
    pub fn signals_while_recording(&self) -> Result<Signals, Failure> {
        match self.recorder {
            Some(_) => listen(),
            None => Ok(stream::pending().boxed_local()),
        }
    }

    /// Returns why the recording has stopped, if it has only now.
    fn close(&self) -> Option<Text> {
        let mut recorder = self.recorder.as_ref()?.borrow_mut();
        let had_stopped = recorder.why_stopped().is_some();
        recorder.finish(self.api.now());
        if had_stopped {
            None
        } else {
            recorder.why_stopped().cloned()
        }
    }

    pub fn session(&self) -> Session {
        Session::new(self.info.clone(), self.scope.clone(), self.api.now())
    }

    /// The first request, whose failure ends the run: nothing has worked yet, so
    /// the cause is likely to be lasting.
    pub async fn greet(&self) -> Result<Option<Text>, Failure> {
        fetch::server_version(&self.api).await.map_err(|error| {
            let mut message = format!("cannot read {}: {error}", self.address);
            if let ApiError::LoginFailed(_) = error {
                message += ". If the login needs you, run this once with that --context alone";
            } else if self.api.has_a_server() && !matches!(error, ApiError::Refused(_)) {
                message += ". Check the network or VPN, or choose another --context";
            }
            Exit::Unreadable.because(message)
        })
    }

    pub async fn user_name(&self) -> Option<Text> {
        self.writer.as_ref()?.user_name().await
    }

    pub async fn revision_histories(
        &self,
        workloads: impl Iterator<Item = &Workload>,
    ) -> Histories {
        fetch::revision_histories(&self.api, workloads.map(HistoryQuery::of).collect()).await
    }

    pub async fn revision_history(&self, workload: &Workload) -> Result<RevisionHistory, Failure> {
        workload
            .kind
            .check(Ability::History)
            .map_err(Refusal::from)?;
        let history = fetch::revision_history(&self.api, &HistoryQuery::of(workload)).await;
        history
            .map_err(|error| Exit::Unreadable.because(format!("cannot read the history: {error}")))
    }
}

/// Even a dry run is a write request, so a read-only run does not ask.
pub async fn native_support(writer: Option<&Writer>, workload: &ObjectRef) -> NativeSupport {
    match writer {
        Some(writer) => writer.probe_native_policy(workload).await,
        None => NativeSupport::NotAsked,
    }
}

pub async fn cordoning(api: &Api, writer: Option<&Writer>, node: &str) -> Cordoning {
    let found = async {
        let Some(node) = fetch::schedulable_node(api, node).await? else {
            return Ok(Cordoning::Needless);
        };
        if let Some(writer) = writer {
            writer.probe_cordon(&node).await?;
        }
        Ok(Cordoning::Possible(node))
    };
    found
        .await
        .unwrap_or_else(|error: ApiError| Cordoning::Impossible(error.text()))
}

/// An eviction that follows a scale-up would otherwise be refused only once the count has risen.
pub async fn expect_the_right_to_evict(writer: &Writer, plans: &[Plan]) -> Result<(), Failure> {
    let later = plans
        .iter()
        .flat_map(|plan| plan.writes.iter().skip_while(|it| !it.scales_up()));
    let mut evictions = later.filter(|write| matches!(write, Write::Evict(_)));
    match evictions.next().map(Write::object) {
        Some(pod) if writer.may_evict(pod).await == Some(false) => {
            Err(Exit::Failed.because(format!(
                "nothing was sent: you may not create pods/eviction in namespace {}",
                pod.namespace
            )))
        }
        _ => Ok(()),
    }
}

/// For `--dry-run=server`.
pub async fn rehearse(
    connection: &Connection,
    plans: &[Plan],
    dry_run: DryRun,
) -> Result<(), Failure> {
    if dry_run != DryRun::Server {
        return Ok(());
    }
    let refused =
        |why| Exit::Failed.because(format!("the server takes a dry run as a write, and {why}"));
    let writer = connection.writer().map_err(refused)?;
    // What follows a scale-up counts on the new pods, which a dry run does not start.
    let writes = plans
        .iter()
        .filter_map(|plan| plan.writes.split_inclusive(Write::scales_up).next());
    for write in writes.flatten() {
        let refused =
            |error| Exit::Failed.because(format!("the dry run of {write} failed: {error}"));
        writer.rehearse(write).await.map_err(refused)?;
    }
    Ok(())
}
