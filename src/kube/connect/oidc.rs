//! The `oidc` auth-provider. An issuer may take each refresh token only once, so the kubeconfig,
//! which kubectl shares with us, must always hold the latest.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use signal_hook::consts::TERM_SIGNALS;
use signal_hook::{flag, low_level};
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::error::Error;
use std::fs::{File, TryLockError};
use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock, Once};
use std::time::Duration;
use tokio::sync::{RwLock, RwLockReadGuard};
use tokio::time::sleep;

use super::issuer::{self, RequestError, Settings};
use super::kubeconfig::{Entry, Kubeconfig, User, find};
use super::login::Credential;
use crate::kube::yaml;
use crate::model::{Text, clean_message};

const ID_TOKEN: &str = "id-token";
const REFRESH_TOKEN: &str = "refresh-token";
/// A token counts as expired so much sooner, as in kubectl.
const MARGIN: SignedDuration = SignedDuration::from_secs(10);
const LOCK_POLL: Duration = Duration::from_millis(50);

pub struct Oidc {
    file: PathBuf,
    user: String,
    settings: RefCell<Settings>,
    /// As the file last had them. Ours are newer if they could not be saved.
    stored: RefCell<Settings>,
    /// A refresh token that was refused, and why.
    refused: RefCell<Option<(String, String)>>,
    pub warning: OnceCell<Text>,
}

impl Oidc {
    pub fn new(entry: &Entry<User>, settings: HashMap<String, String>) -> Self {
        Self {
            file: entry.file.clone(),
            user: entry.name().into(),
            settings: Settings(settings.clone()).into(),
            stored: Settings(settings).into(),
            refused: RefCell::default(),
            warning: OnceCell::new(),
        }
    }

    /// It runs to its end even if the caller leaves, or the new refresh token would be lost.
    pub async fn credential(self: Rc<Self>) -> Result<Credential, Text> {
        let renewal = tokio::task::spawn_local(async move { self.renew().await }).await;
        let renewed = renewal.unwrap_or_else(|error| Err(error.to_string()));
        renewed.map_err(|why| clean_message(&format!("login needed: {why}")))
    }

    async fn renew(&self) -> Result<Credential, String> {
        let _turn = wait_for_other_runs(&self.file).await;
        self.adopt_the_files();
        let mut settings = self.settings.borrow().clone();
        if let Some(current) = credential_in(&settings).filter(|current| !current.has_expired()) {
            return Ok(current);
        }
        let token = settings.get(REFRESH_TOKEN).unwrap_or_default().to_owned();
        if let Some((refused, why)) = &*self.refused.borrow()
            && *refused == token
        {
            return Err(why.clone());
        }
        let endpoint = issuer::token_endpoint(&settings).await?;
        let _in_flight = TokenInFlight::begin().await;
        let answer = match issuer::refresh(&settings, &endpoint).await {
            Ok(answer) => answer,
            Err(RequestError::Other(why)) => return Err(why),
            Err(RequestError::Refused(why)) => {
                self.refused.replace(Some((token, why.clone())));
                return Err(why);
            }
        };
        let has_an_id_token = answer.id_token.is_some();
        for (key, token) in [
            (ID_TOKEN, answer.id_token),
            (REFRESH_TOKEN, answer.refresh_token),
        ] {
            let token = token.filter(|token| !token.is_empty());
            settings.0.extend(token.map(|token| (key.into(), token)));
        }
        self.settings.replace(settings.clone());
        if let Err(why) = self.save(&settings).await {
            self.warning.get_or_init(|| {
                clean_message(&format!(
                    "warning: kubectl may need a new login: the refreshed token was not saved to \
                     {}: {why}",
                    self.file.display()
                ))
            });
        }
        let renewed = credential_in(&settings).filter(|_| has_an_id_token);
        renewed.ok_or(
            "the issuer gave no id_token: the first login must ask for the scope openid".into(),
        )
    }

    /// kubectl, or a new login, may have changed them.
    fn adopt_the_files(&self) {
        let entry = Kubeconfig::read(std::slice::from_ref(&self.file))
            .and_then(|kubeconfig| find("user", &self.user, &kubeconfig.users));
        if let Some(provider) = entry.ok().and_then(|entry| entry.user().auth_provider) {
            let stored = Settings(provider.config);
            if self.stored.replace(stored.clone()) != stored {
                self.settings.replace(stored);
            }
        }
    }

    async fn save(&self, settings: &Settings) -> Result<(), Box<dyn Error>> {
        let _lock = KubectlsLock::take(&self.file).await?;
        let config_of_the_user = |document: &Value| {
            let mut users = document["users"].as_array()?.iter();
            let index = users.position(|user| user["name"] == self.user)?;
            Some(format!("/users/{index}/user/auth-provider/config"))
        };
        let tokens = [ID_TOKEN, REFRESH_TOKEN].map(|key| Some((key, settings.get(key)?)));
        let tokens = Vec::from_iter(tokens.into_iter().flatten());
        let text = yaml::read_file(&self.file)?;
        let text = yaml::with_values(&text, config_of_the_user, &tokens)?;
        Ok(overwrite(&self.file, text)?)
    }
}

/// In place, which keeps its owner and its links. It is never shorter than what it holds, so
/// neither a full disk nor a reader finds half a file.
fn overwrite(path: &Path, text: String) -> std::io::Result<()> {
    let mut file = File::options().write(true).open(path)?;
    let (old, new) = (file.seek(SeekFrom::End(0))? as usize, text.len());
    file.write_all(&b"\n".repeat(new.saturating_sub(old)))?;
    file.rewind()?;
    file.write_all((text + &"\n".repeat(old.saturating_sub(new))).as_bytes())?;
    file.set_len(new as u64)?;
    file.sync_all()
}

fn credential_in(settings: &Settings) -> Option<Credential> {
    let token = settings.get(ID_TOKEN)?;
    let claims = BASE64_URL_SAFE_NO_PAD
        .decode(token.split('.').nth(1)?)
        .ok()?;
    let expiry = serde_json::from_slice::<Value>(&claims).ok()?["exp"].as_f64()?;
    let expiry = Timestamp::from_second(expiry as i64).ok()?;
    Some(Credential::bearer(token, expiry.checked_sub(MARGIN).ok()?))
}

/// The lock goes with the process. On Windows it would keep us from reading the file too.
async fn wait_for_other_runs(file: &Path) -> Option<File> {
    if cfg!(windows) {
        return None;
    }
    let file = File::open(file).ok()?;
    for _ in 0..400 {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => sleep(LOCK_POLL).await,
            _ => break,
        }
    }
    Some(file)
}

/// The file that kubectl creates while it writes a kubeconfig.
struct KubectlsLock(PathBuf);

impl KubectlsLock {
    async fn take(kubeconfig: &Path) -> Result<Self, String> {
        let lock = kubeconfig.with_added_extension("lock");
        for _ in 0..40 {
            if lock.exists() {
                sleep(LOCK_POLL).await;
            }
        }
        File::create_new(&lock).map_err(|error| format!("{}: {error}", lock.display()))?;
        Ok(Self(lock))
    }
}

impl Drop for KubectlsLock {
    fn drop(&mut self) {
        std::fs::remove_file(&self.0).ok();
    }
}

static UNSAVED: RwLock<()> = RwLock::const_new(());

static RUN_HANDLES_SIGNALS: AtomicBool = AtomicBool::new(false);

static SIGNAL_ENDS_THE_RUN: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

static DELAYED_SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// While it lives, a signal that would end the run is delayed.
pub struct TokenInFlight {
    _unsaved: RwLockReadGuard<'static, ()>,
}

impl TokenInFlight {
    pub async fn begin() -> Self {
        static REGISTER: Once = Once::new();
        SIGNAL_ENDS_THE_RUN.store(false, SeqCst);
        REGISTER.call_once(|| {
            for &signal in TERM_SIGNALS {
                flag::register_conditional_default(signal, SIGNAL_ENDS_THE_RUN.clone()).ok();
                flag::register_usize(signal, DELAYED_SIGNAL.clone(), signal as usize).ok();
            }
        });
        Self {
            _unsaved: UNSAVED.read().await,
        }
    }
}

impl Drop for TokenInFlight {
    fn drop(&mut self) {
        if RUN_HANDLES_SIGNALS.load(SeqCst) {
            return;
        }
        SIGNAL_ENDS_THE_RUN.store(true, SeqCst);
        if let signal @ 1.. = DELAYED_SIGNAL.load(SeqCst) {
            low_level::emulate_default_handler(signal as i32).ok();
        }
    }
}

/// The run then ends by itself, after [`tokens_are_saved`].
pub fn leave_signals_to_the_run() {
    RUN_HANDLES_SIGNALS.store(true, SeqCst);
    SIGNAL_ENDS_THE_RUN.store(false, SeqCst);
}

pub async fn tokens_are_saved() {
    drop(UNSAVED.write().await);
}
