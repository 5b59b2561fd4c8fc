//! `cargo run --example playground`: a real control plane to try things on, until Ctrl-C or for
//! four hours.

mod harness;

use std::sync::Arc;
use std::time::Duration;

use harness::{ControlPlane, Deployment, Namespace, Options};

fn main() -> Result<(), String> {
    harness::find_or_install()?;
    let plane = ControlPlane::start(Options {
        with_scheduler: true,
        ..Options::default()
    });
    let shop = Namespace::named(&Arc::new(plane), "shop");
    for (name, replicas) in [("web", 20), ("checkout", 8), ("cart", 4)] {
        shop.deploy(
            Deployment::new(name, replicas)
                .starts_in(2_000)
                .stops_in(25_000),
        );
    }
    shop.autoscale("cart", 3, 10);
    println!(
        "export KUBECONFIG={} PATH={}:$PATH\n\n\
         Then run rollout-top, and start a rollout with one of:\n  \
         kubectl set image deploy/web app=app:2         drains slowly\n  \
         kubectl set image deploy/checkout app=app:oom  sticks; so do the tags crash and missing\n\n\
         Ctrl-C stops the cluster and removes its files.",
        shop.kubeconfig.display(),
        harness::program_folder().display()
    );
    std::thread::sleep(Duration::from_secs(4 * 3_600));
    Ok(())
}
