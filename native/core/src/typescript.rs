//! Keeps `native/node/js/protocol.ts` equal to the Rust types. `UPDATE_TYPES=1 cargo test typescript` rewrites it.

use ts_rs::{Config, TS};

use crate::protocol::*;
use crate::settings::Settings;

#[test]
fn typescript_types_are_current() {
    let config = Config::new().with_large_int("number");
    macro_rules! declarations {
        ($($name:ty),*) => {
            [$(format!("{}export {}\n", <$name>::docs().unwrap_or_default(), <$name>::decl(&config))),*].join("\n")
        };
    }
    #[rustfmt::skip]
    let types = declarations!(
        Operation, Attribution, ToolName, Recovery, ResultKind, Status, ContentOrigin, OutputOptimization,
        PostToolCapabilities, PostToolInput, Disposition, Recoverability, ContentType, Technique, PostToolResult,
        PreToolCapabilities, PreToolInput, PreToolAction, PreToolResult, BeforeModelCapabilities, BeforeModelInput,
        BeforeModelResult, RetrieveInput, RetrieveResult, Empty, ResponseOptions, SchemaOptions, ToonOptions,
        Compressed, Settings
    );
    let generated =
        format!("// Generated from the Rust types by native/core/src/typescript.rs. Do not edit.\n\n{types}");
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../node/js/protocol.ts");
    if std::env::var_os("UPDATE_TYPES").is_some() {
        std::fs::write(path, &generated).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == generated, "run `UPDATE_TYPES=1 cargo test typescript`");
}
