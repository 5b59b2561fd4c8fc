//! kube's client, with what kubectl can do and it cannot.

use http::{HeaderName, HeaderValue, Uri};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::SocksV5;
use hyper_util::rt::TokioExecutor;
use kube::client::{Body, ConfigExt};
use kube::{Client, Config};
use percent_encoding::percent_decode_str;
use tower::{BoxError, ServiceBuilder};

pub fn build(mut config: Config) -> Result<Client, kube::Error> {
    move_impersonation_to_headers(&mut config)?;
    let Some((proxy, (user, password))) = socks_login(&config) else {
        return Client::try_from(config);
    };
    let mut direct = HttpConnector::new();
    direct.enforce_http(false);
    let proxied = SocksV5::new(proxy, direct).with_auth(user, password);
    let connector = config.rustls_https_connector_with_connector(proxied)?;
    let pool = hyper_util::client::legacy::Client::builder(TokioExecutor::new());
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(pool.build::<_, Body>(connector));
    Ok(Client::new(service, config.default_namespace))
}

/// kube would leave the user and the password out.
fn socks_login(config: &Config) -> Option<(Uri, (String, String))> {
    let proxy = config.proxy_url.clone()?;
    proxy.scheme_str()?.strip_prefix("socks5")?;
    let (login, _) = proxy.authority()?.as_str().rsplit_once('@')?;
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let login = (decode(user), decode(password));
    Some((proxy, login))
}

/// kube takes only names in ASCII.
fn move_impersonation_to_headers(config: &mut Config) -> Result<(), kube::Error> {
    let identity = &mut config.auth_info;
    let names = [
        (
            "impersonate-user",
            Vec::from_iter(identity.impersonate.take()),
        ),
        (
            "impersonate-uid",
            Vec::from_iter(identity.impersonate_uid.take()),
        ),
        (
            "impersonate-group",
            identity.impersonate_groups.take().unwrap_or_default(),
        ),
    ];
    for (header, values) in names {
        for value in values {
            let value = HeaderValue::from_bytes(value.as_bytes());
            let value = value.map_err(|error| kube::Error::HttpError(error.into()))?;
            config
                .headers
                .push((HeaderName::from_static(header), value));
        }
    }
    Ok(())
}
