//! The write commands: plan, show, ask, and carry out.

pub mod json;
pub mod text;

use futures::FutureExt;
use std::io::IsTerminal;

use crate::actions::shared::args::{LookedUp, Lookup, WriteArgs};
use crate::actions::shared::left_out::propose_each;
use crate::cli::exit::{Exit, Failure};
use crate::cli::flags::DryRun;
use crate::cli::output::{Output, Style};
use crate::kube::error::ApiError;
use crate::kube::fetch;
use crate::kube::watch::follow::Following;
use crate::kube::watch::resources::Watcher;
use crate::plan::change::{Intent, Proposal};
use crate::plan::refusal::Refusal;
use crate::plan::step::Ending;
use crate::plan::subject::World;
use crate::plan::{LeftOut, Plan};
use crate::run::connection::{
    Connection, cordoning, expect_the_right_to_evict, native_support, rehearse,
};
use crate::run::live::{Live, OPTIONAL_TIMEOUT};
use crate::run::options::Options;
use crate::run::scope::Wanted;
use crate::run::signals::listen;
use crate::runner::{Approved, Operation, Question};
use crate::session::Session;
use crate::session::reader::Attention;
use json::change_json;
use text::{Narrator, plans_text, results_text};

pub async fn run(
    command: &dyn WriteArgs,
    options: &Options,
    output: Output,
) -> Result<Exit, Failure> {
    command.check(options.selector.is_some())?;
    let (targets, _) = command.targets_and_flags();
    let connection = Connection::open(options, Wanted::named(targets)).await?;
    connection
        .run(output, async |it| load_and_write(it, command, output).await)
        .await
}

async fn load_and_write(
    connection: &Connection,
    command: &dyn WriteArgs,
    output: Output,
) -> Result<Exit, Failure> {
    let (_, flags) = command.targets_and_flags();
    if let (false, Err(why)) = (flags.is_dry(), connection.writer()) {
        return Err(Exit::Failed.because(why));
    }

    let user_name = async {
        if flags.is_dry() {
            None
        } else {
            connection.user_name().await
        }
    };
    let loading = Live::load(connection, Watcher::Write, Following::Watched);
    let (mut live, user) = tokio::try_join!(loading, user_name.map(Ok))?;
    live.session.info.author.user = user;
    let (targets, _) = command.targets_and_flags();
    let chosen = Vec::from_iter(live.session.shown().map(|it| it.workload.uid));
    let attention = match command.lookup(live.session.chosen())? {
        Some(Lookup::History(workload)) => Attention::Workloads(vec![workload.uid]),
        Some(Lookup::Histories(each)) => {
            Attention::Workloads(each.iter().map(|it| it.uid).collect())
        }
        _ if targets.is_empty() && connection.scope.selector.is_none() => Attention::Nothing,
        _ => Attention::Owners(chosen),
    };
    live.attend_to(attention).await;
    let ability = command.ability_of_several();
    let unread = ability.map_or(Vec::new(), |it| live.session.chosen().blind_spots(it));
    let exit = plan_and_send(live, connection, command, output).await?;
    if exit != Exit::Done || unread.is_empty() {
        return Ok(exit);
    }
    let unread = Vec::from_iter(unread.iter().map(ToString::to_string)).join(", ");
    Err(Exit::Unreadable.because(format!(
        "there may be more to change among {unread}. To leave those out, give a kind such as deploy"
    )))
}

async fn plan_and_send(
    mut live: Live,
    connection: &Connection,
    command: &dyn WriteArgs,
    output: Output,
) -> Result<Exit, Failure> {
    let (_, flags) = command.targets_and_flags();
    let looked_up = look_up(command, connection, &live.session).await?;
    let intents = command.intents(live.session.chosen(), looked_up)?;
    let is_a_batch = command.is_a_batch(live.session.chosen());
    let mut proposals = propose(intents.clone(), is_a_batch, live.session.world())?;
    if proposals.iter().any(|it| it.plan.starts_pods()) {
        let workloads = proposals.iter().map(|it| it.plan.workload).collect();
        live.source.watch_nodes();
        live.attend_to(Attention::Workloads(workloads)).await;
        live.watch_nodes(OPTIONAL_TIMEOUT).await;
        proposals = propose(intents, is_a_batch, live.session.world())?;
    }
    let plans: Vec<Plan> = proposals
        .iter()
        .map(|proposal| proposal.plan.clone())
        .collect();

    let questions = if flags.is_dry() || flags.yes {
        Vec::new()
    } else {
        Question::about(&proposals)
    };
    let mut narrator = Narrator::new(output, !questions.is_empty());
    let (context, is_wide) = (&live.session.info.context, output.style == Style::Wide);
    for text in plans_text(&plans, context, is_wide, flags.is_dry()) {
        narrator.tell(&text);
    }
    if plans.is_empty() {
        let runner = (!flags.is_dry()).then_some(&live.session.runner);
        return narrator.conclude(command.nothing_to_do(), change_json(&plans, runner));
    }
    if let Some(writer) = connection
        .writer
        .as_ref()
        .filter(|_| flags.dry_run != DryRun::Client)
    {
        expect_the_right_to_evict(writer, &plans).await?;
    }
    if flags.is_dry() {
        rehearse(connection, &plans, flags.dry_run).await?;
        let verdict = match flags.dry_run {
            DryRun::Server => "Dry run: the server would take it, and nothing was stored.",
            DryRun::Client | DryRun::None => "Dry run: nothing was sent.",
        };
        let printed = narrator.conclude(verdict, change_json(&plans, None))?;
        let is_refused = plans
            .iter()
            .any(|plan| plan.left_out == Some(LeftOut::Refused));
        return Ok(if is_refused { Exit::Failed } else { printed });
    }
    // What could not be shown is not sent.
    if narrator.printed.as_ref().ok() != Some(&Exit::Done) {
        return narrator.printed;
    }

    let approved = if flags.yes {
        Some(Approved::in_advance(proposals))
    } else {
        let answers = live.during(ask(&questions, output)).await?;
        // Each of a batch is checked when its turn comes.
        if !is_a_batch {
            for proposal in &proposals {
                proposal.intent.clone().propose(live.session.world())?;
            }
        }
        Approved::by_answers(proposals, &answers)
    };
    let approved = approved.ok_or_else(|| Exit::Failed.because("cancelled: nothing was sent"))?;
    let mut signals = listen()?;
    live.session.runner.start(approved, &[], live.source.now());
    let signal = live
        .finish(
            &mut signals,
            None,
            |_| true,
            |runner| narrator.follow(runner),
        )
        .await;

    let runner = &live.session.runner;
    let printed = narrator.conclude(&results_text(runner), change_json(&plans, Some(runner)));
    let exit = match (
        signal,
        runner.operations().filter_map(Operation::ending).max(),
    ) {
        (_, None | Some(Ending::Done)) => Exit::Done,
        (Some(number), _) => Exit::Signal(number),
        (None, Some(Ending::TimedOut)) => Exit::TimedOut,
        (None, Some(Ending::Stopped | Ending::Failed | Ending::Unknown)) => Exit::Failed,
    };
    match printed {
        Err(failure) if exit == Exit::Done => Err(Failure {
            message: format!("{}. The change was made", failure.message),
            ..failure
        }),
        Err(failure) => Err(Failure { exit, ..failure }),
        Ok(_) if exit == Exit::Done && plans.iter().any(|plan| plan.is_partial) => {
            Err(Exit::Failed
                .because("ready pods are still on the node, for the reasons that the plan gives"))
        }
        Ok(_) => Ok(exit),
    }
}

fn propose(intents: Vec<Intent>, is_a_batch: bool, world: World) -> Result<Vec<Proposal>, Refusal> {
    if is_a_batch {
        return propose_each(intents, world);
    }
    intents.into_iter().map(|it| it.propose(world)).collect()
}

async fn look_up(
    command: &dyn WriteArgs,
    connection: &Connection,
    session: &Session,
) -> Result<LookedUp, Failure> {
    let (api, writer) = (&connection.api, connection.writer.as_ref());
    let unreadable = |error: ApiError| Exit::Unreadable.because(error);
    let mut looked_up = LookedUp::default();
    match command.lookup(session.chosen())? {
        None => {}
        Some(Lookup::History(workload)) => {
            looked_up.history = connection.revision_history(workload).await?
        }
        Some(Lookup::Histories(workloads)) => {
            looked_up.histories = connection.revision_histories(workloads.into_iter()).await
        }
        Some(Lookup::NativeSupport(workload)) => {
            looked_up.support = native_support(writer, &workload.object()).await
        }
        Some(Lookup::Template(workload)) => {
            looked_up.template = fetch::template(api, &workload.object(), workload.kind)
                .await
                .map_err(unreadable)?
        }
        Some(Lookup::Annotations(objects)) => {
            looked_up.annotated = fetch::annotations(api, objects).await.map_err(unreadable)?
        }
        Some(Lookup::Cordoning(node)) => looked_up.cordoning = cordoning(api, writer, &node).await,
    }
    Ok(looked_up)
}

/// The answers, up to the first that declines.
async fn ask(questions: &[Question], output: Output) -> Result<Vec<String>, Failure> {
    let mut answers = Vec::new();
    for question in questions {
        if !std::io::stdin().is_terminal() {
            return Err(Exit::Failed
                .because("nothing was sent: there is no terminal to ask on, so pass --yes"));
        }
        // What was typed or pasted before the plan was shown is no answer to it.
        #[cfg(unix)]
        rustix::termios::tcflush(std::io::stdin(), rustix::termios::QueueSelector::IFlush).ok();
        output.warn(&question.to_string());
        let line = tokio::task::spawn_blocking(|| std::io::stdin().lines().next()).await;
        let answer = line.ok().flatten().and_then(Result::ok).unwrap_or_default();
        if !question.accepts(&answer) {
            break;
        }
        answers.push(answer);
    }
    Ok(answers)
}
