//! Sets the demo's controllers going, and hands out its server.

use std::convert::Infallible;

use http::{Request, Response};
use kube::client::Body;
use tower::util::BoxService;

use super::store::Cluster;
use super::{controller, scenario, server};
use std::time::Duration;

pub fn start() -> BoxService<Request<Body>, Response<server::Stream>, Infallible> {
    let cluster = Cluster::new(scenario::opening(jiff::Timestamp::now().as_second()));
    let running = cluster.clone();
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(Duration::from_millis(250)).await;
            controller::tick(&mut running.store(), jiff::Timestamp::now().as_second());
        }
    });
    BoxService::new(tower::service_fn(move |request| {
        server::answer(cluster.clone(), request)
    }))
}
