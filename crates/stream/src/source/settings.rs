//! How remote stores are reached.

use std::fmt;
use std::time::Duration;

use super::redact;

const METADATA_SERVICE: &str = "http://169.254.169.254";

/// Who signs S3 requests.
#[derive(Clone, Default, PartialEq, Eq)]
pub enum Credentials {
    /// Nobody: the bucket is public.
    #[default]
    Unsigned,
    /// The holder of these keys.
    Keys {
        /// The access key's id.
        id: String,
        /// The secret access key.
        secret: String,
        /// The session token of temporary keys.
        token: Option<String>,
    },
    /// The role of this cloud machine, whose keys are fetched from its metadata service.
    Instance {
        /// The service's address.
        endpoint: String,
    },
}

impl Credentials {
    /// The role of this EC2 machine, at the usual address.
    pub fn instance() -> Self {
        Self::Instance { endpoint: METADATA_SERVICE.into() }
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unsigned => "Unsigned",
            Self::Keys { .. } => "Keys",
            Self::Instance { .. } => "Instance",
        })
    }
}

/// The settings of HTTP(S) and S3 sources. The default signs nothing, and reads no variable.
#[derive(Clone, PartialEq, Eq)]
pub struct Remote {
    /// How often in a row a failed request is tried again. Progress starts the count anew.
    /// Default: 6.
    pub retries: u32,
    /// The wait before the first retry, which doubles each time. Default: 0.1 s.
    pub backoff: Duration,
    /// How long a server may stay silent. Default: 30 s.
    pub timeout: Duration,
    /// The address of an S3-compatible store. Default: none, for Amazon's.
    pub endpoint: Option<String>,
    /// The S3 region to try first. Default: `us-east-1`.
    pub region: String,
    /// Who signs S3 requests. Default: nobody.
    pub credentials: Credentials,
}

impl Default for Remote {
    fn default() -> Self {
        Self {
            retries: 6,
            backoff: Duration::from_millis(100),
            timeout: Duration::from_secs(30),
            endpoint: None,
            region: "us-east-1".into(),
            credentials: Credentials::Unsigned,
        }
    }
}

impl Remote {
    /// The settings in the environment: see [`from_variables`](Self::from_variables).
    pub fn from_env() -> Self {
        Self::from_variables(|name| std::env::var(name).ok())
    }

    /// The settings in `AWS_ENDPOINT_URL_S3` or `AWS_ENDPOINT_URL`, `AWS_REGION` or
    /// `AWS_DEFAULT_REGION`, `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and `AWS_SESSION_TOKEN`.
    ///
    /// With no keys, requests are unsigned. Only `MLKIT_INSTANCE_CREDENTIALS=1` asks the metadata
    /// service, which `AWS_EC2_METADATA_SERVICE_ENDPOINT` may place.
    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Self {
        let get = |name| variable(name).filter(|value| !value.is_empty());
        let credentials = match (get("AWS_ACCESS_KEY_ID"), get("AWS_SECRET_ACCESS_KEY")) {
            (Some(id), Some(secret)) => {
                Credentials::Keys { id, secret, token: get("AWS_SESSION_TOKEN") }
            }
            _ if get("MLKIT_INSTANCE_CREDENTIALS").is_some_and(|value| value == "1") => {
                get("AWS_EC2_METADATA_SERVICE_ENDPOINT")
                    .map_or_else(Credentials::instance, |endpoint| Credentials::Instance {
                        endpoint,
                    })
            }
            _ => Credentials::Unsigned,
        };
        let defaults = Self::default();
        Self {
            endpoint: get("AWS_ENDPOINT_URL_S3").or_else(|| get("AWS_ENDPOINT_URL")),
            region: get("AWS_REGION")
                .or_else(|| get("AWS_DEFAULT_REGION"))
                .unwrap_or(defaults.region),
            credentials,
            ..defaults
        }
    }
}

impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Remote")
            .field("retries", &self.retries)
            .field("endpoint", &self.endpoint.as_deref().map(redact))
            .field("region", &self.region)
            .field("credentials", &self.credentials)
            .finish_non_exhaustive()
    }
}
