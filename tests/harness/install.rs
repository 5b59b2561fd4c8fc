//! Where the control plane's programs come from.

use std::path::{Path, PathBuf};
use std::process::Command;

const FOLDER_VARIABLE: &str = "ROLLOUT_TOP_CONTROL_PLANE";
const VERSION_VARIABLE: &str = "ROLLOUT_TOP_KUBERNETES";
const PROGRAMS: [&str; 5] = [
    "etcd",
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
    "kubectl",
];

fn version() -> String {
    std::env::var(VERSION_VARIABLE).unwrap_or("1.34.3".into())
}

fn prefix() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("target/control-plane")
        .join(version())
}

pub fn program_folder() -> PathBuf {
    std::env::var_os(FOLDER_VARIABLE).map_or(prefix().join("bin"), PathBuf::from)
}

/// The error says why there is no control plane to be had. A folder that was named and is wrong is
/// a panic.
pub fn find_or_install() -> Result<(), String> {
    let missing = PROGRAMS
        .into_iter()
        .find(|program| !program_folder().join(program).exists());
    let Some(missing) = missing else {
        return Ok(());
    };
    assert!(
        std::env::var_os(FOLDER_VARIABLE).is_none(),
        "{FOLDER_VARIABLE} names a folder with no {missing}"
    );
    let packages = ["kubernetes-server", "kubernetes-client"]
        .map(|package| format!("{package}={}", version()));
    install(&prefix(), &[&packages[0], &packages[1], "etcd"]).map_err(|()| {
        format!(
            "micromamba is not installed, and {FOLDER_VARIABLE} does not name a folder with {}",
            PROGRAMS.join(", ")
        )
    })
}

/// `None` without micromamba.
pub fn helm(version: &str) -> Option<PathBuf> {
    tool("helm", "kubernetes-helm", version)
}

pub fn jq() -> Option<PathBuf> {
    which::which("jq").ok().or_else(|| tool("jq", "jq", "1"))
}

fn tool(name: &str, package: &str, version: &str) -> Option<PathBuf> {
    let prefix = prefix().with_file_name(format!("{name}-{version}"));
    let program = prefix.join("bin").join(name);
    if !program.exists() {
        install(&prefix, &[&format!("{package}={version}")]).ok()?;
    }
    Some(program)
}

fn install(prefix: &Path, packages: &[&str]) -> Result<(), ()> {
    let mut install = Command::new("micromamba");
    install.args([
        "create",
        "--yes",
        "--quiet",
        "--override-channels",
        "--channel",
        "conda-forge",
        "--prefix",
    ]);
    let status = install.arg(prefix).args(packages).status().map_err(drop)?;
    assert!(
        status.success(),
        "micromamba could not install {packages:?}: {status}"
    );
    Ok(())
}
