//! Everything in Tokenless that decides. It knows neither Node nor a terminal.
//!
//! An [`Engine`] answers the operations of [`protocol`], as types or, through [`wire`], as JSON. A tool result goes
//! down the `pipeline`, which asks the compressors in `compress` for a [`view`], checks it, and keeps the original in
//! the [`store`].

mod before_model;
pub mod categories;
pub mod command;
mod compress;
mod direct;
mod engine;
mod error;
mod health;
pub mod marker;
mod memory;
mod pipeline;
pub mod protocol;
pub mod replay;
mod rewrite;
pub mod rules;
pub mod select;
pub mod settings;
pub mod stats;
mod store;
#[cfg(test)]
mod typescript;
pub mod view;
pub mod wire;

pub use tokenless_tokens::count as count_tokens;

pub use self::engine::Engine;
pub use self::error::{Error, Result, guard};
pub use self::settings::Settings;

/// A panic costs one call its savings, and must not close a store or a context to the next.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
