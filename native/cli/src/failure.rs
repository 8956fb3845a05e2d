//! Why a command failed.

use tokenless_core::Error;

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Core(#[from] Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("{0}")]
    Other(String),
    /// How the command of `tokenless run` ended. All that there is to say has been printed.
    #[error("exit status {0}")]
    Status(u8),
}

impl Failure {
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Core(error) => error.exit_code(),
            Self::Status(code) => *code,
            Self::Io(_) | Self::Other(_) => 1,
        }
    }
}
