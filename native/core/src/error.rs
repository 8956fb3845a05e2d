//! The ways an operation can fail. Each carries its wire code and its exit code.

use std::path::PathBuf;

use crate::protocol::MAX_INPUT_BYTES;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The caller's input is malformed. The message names the field or the position.
    #[error("{0}")]
    Invalid(String),
    #[error("the input is larger than {} MiB", MAX_INPUT_BYTES >> 20)]
    TooLarge,
    #[error("invalid settings: {0}")]
    Settings(String),
    #[error("{0} is not among the markers shown in this conversation")]
    Unauthorized(String),
    #[error("{0} has expired; run the tool again to get its output")]
    Expired(String),
    #[error("{0} was never stored here; check the hash and the data folder")]
    NotFound(String),
    #[error("the statistics hold no record {0}")]
    NoRecord(String),
    #[error("there is no data folder: set HOME or TOKENLESS_DATA_DIR")]
    NoDataDir,
    #[error("cannot use {}: {cause}", path.display())]
    Store { path: PathBuf, cause: String },
    #[error("`rtk rewrite` gave no answer within {0} seconds")]
    RewriteTimeout(u64),
    #[error("internal error: {0}")]
    Internal(String),
}

impl Error {
    pub fn code(&self) -> &'static str {
        match self {
            Self::Invalid(_) => "invalid_request",
            Self::TooLarge => "too_large",
            Self::Settings(_) => "invalid_settings",
            Self::Unauthorized(_) => "unauthorized",
            Self::Expired(_) => "expired",
            Self::NotFound(_) | Self::NoRecord(_) => "not_found",
            Self::NoDataDir | Self::Store { .. } => "store_unavailable",
            Self::RewriteTimeout(_) => "timeout",
            Self::Internal(_) => "internal",
        }
    }

    /// 2 for malformed input, 1 for an operation that failed.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Invalid(_) | Self::TooLarge | Self::Settings(_) => 2,
            _ => 1,
        }
    }
}

/// Turns a panic into an error, so that it cannot take a host's process down.
pub fn guard<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::Internal(message.unwrap_or("panic").to_owned()))
    })
}
