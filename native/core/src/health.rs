//! What `tokenless doctor` asks of the stores. The pipeline hides their faults, since it fails open.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::Engine;
use crate::marker::Hash;

#[derive(Serialize)]
pub struct Health {
    /// Why originals cannot be stored, if they cannot.
    stash_error: Option<String>,
    /// When each agent's last result went through, in Unix seconds.
    last_results: BTreeMap<String, i64>,
}

impl Engine {
    pub fn health(&self) -> Health {
        let probe = "tokenless doctor";
        Health {
            stash_error: self.stash.put(&Hash::of(probe), probe, None).err().map(|error| error.to_string()),
            last_results: self.stats().summary(&Default::default()).map(|all| all.last_result_at).unwrap_or_default(),
        }
    }
}
