//! Where the control plane's programs, and the tools that tests run beside it, come from.

use std::env::consts::{ARCH, OS};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

const FOLDER_VARIABLE: &str = "ROLLOUT_TOP_CONTROL_PLANE";
const VERSION_VARIABLE: &str = "ROLLOUT_TOP_KUBERNETES";
const CONDA_CLIENTS: [&str; 3] = ["micromamba", "mamba", "conda"];
const PROGRAMS: [&str; 5] = [
    "etcd",
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
    "kubectl",
];

pub const HELM_3: &str = "3.19.0";
pub const HELM_4: &str = "4.2.0";

fn version() -> String {
    std::env::var(VERSION_VARIABLE).unwrap_or("1.34.3".into())
}

fn prefix(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("target/control-plane")
        .join(name)
}

pub fn program_folder() -> PathBuf {
    std::env::var_os(FOLDER_VARIABLE).map_or(prefix(&version()).join("bin"), PathBuf::from)
}

/// The error says why there is no control plane to be had, and what to install. A folder that was
/// named and is wrong is a panic, and so is an installation that fails.
pub fn find_or_install() -> Result<(), String> {
    if std::env::var_os(FOLDER_VARIABLE).is_some() {
        for program in PROGRAMS {
            let exists = program_folder().join(program).exists();
            assert!(exists, "{FOLDER_VARIABLE} names a folder with no {program}");
        }
        return Ok(());
    }
    let version = version();
    let server = format!("kubernetes-server={version}");
    let client = format!("kubernetes-client={version}");
    install(&version, &[&server, &client, "etcd"]).map(drop)
}

pub fn helm(version: &str) -> Result<PathBuf, String> {
    let package = format!("kubernetes-helm={version}");
    Ok(install(&format!("helm-{version}"), &[&package])?.join("helm"))
}

pub fn jq() -> Result<PathBuf, String> {
    which::which("jq").or_else(|_| Ok(install("jq-1", &["jq=1"])?.join("jq")))
}

/// Returns the folder with the packages' programs.
fn install(name: &str, packages: &[&str]) -> Result<PathBuf, String> {
    let prefix = prefix(name);
    // Written last, so that an installation that was interrupted is made again.
    let marker = prefix.join("installed");
    if marker.exists() {
        return Ok(prefix.join("bin"));
    }
    let client = conda_client()?;
    std::fs::create_dir_all(prefix.with_file_name("")).unwrap();
    let lock = File::create(prefix.with_file_name("lock")).unwrap();
    lock.lock().unwrap();
    if !marker.exists() {
        eprintln!("installing {} from conda-forge", packages.join(" "));
        std::fs::remove_dir_all(&prefix).ok();
        let status = Command::new(&client)
            .args(["create", "--yes", "--quiet", "--override-channels"])
            .args(["--channel", "conda-forge", "--prefix"])
            .arg(&prefix)
            .args(packages)
            .status()
            .unwrap();
        let client = client.display();
        assert!(status.success(), "{client} could not install {packages:?}");
        File::create(marker).unwrap();
    }
    Ok(prefix.join("bin"))
}

fn conda_client() -> Result<PathBuf, String> {
    if (OS, ARCH) != ("linux", "x86_64") {
        return Err(format!(
            "conda-forge has no Kubernetes servers for {OS} on {ARCH}. \
             Use Linux on x86-64, and install micromamba, mamba or conda there"
        ));
    }
    let mut found = CONDA_CLIENTS.into_iter().flat_map(which::which);
    let advice = "no conda client is on PATH. \
                  Install micromamba (https://mamba.readthedocs.io), mamba or conda";
    found.next().ok_or(advice.into())
}
