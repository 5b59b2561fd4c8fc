//! Sets the demo's controllers going, and hands out its server.

use http::{Request, Response};
use kube::client::Body;
use std::convert::Infallible;
use std::time::Duration;
use tower::util::BoxService;

use super::store::Cluster;
use super::{controller, scenario, server};

pub fn start() -> BoxService<Request<Body>, Response<server::Stream>, Infallible> {
    let cluster = Cluster::new(scenario::opening(jiff::Timestamp::now().as_second()));
    let (running, opened) = (cluster.clone(), jiff::Timestamp::now().as_second());
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(Duration::from_millis(250)).await;
            let (store, now) = (&mut running.store(), jiff::Timestamp::now().as_second());
            scenario::release_the_twins(store, now - opened);
            controller::tick(store, now);
        }
    });
    BoxService::new(tower::service_fn(move |request| {
        server::answer(cluster.clone(), request)
    }))
}
