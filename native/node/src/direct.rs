//! The operations on a text by itself. The text and the output cross beside the JSON, unescaped.

use std::sync::Arc;

use napi::{Env, Task};
use serde::Deserialize;
use tokenless_core::protocol::{Attribution, ResponseOptions, SchemaOptions, ToonOptions};
use tokenless_core::{Engine, wire};

use crate::{Answer, call};

pub struct Job {
    pub engine: Arc<Engine>,
    pub request: String,
    pub text: String,
}

#[derive(Deserialize)]
struct Request {
    attribution: Attribution,
    call: Call,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Call {
    CompressResponse(ResponseOptions),
    CompressSchema(SchemaOptions),
    CompressToon(ToonOptions),
    DecompressToon {},
}

impl Task for Job {
    type Output = Answer;
    type JsValue = Answer;

    fn compute(&mut self) -> napi::Result<Answer> {
        let Self { engine, request, text } = self;
        call(|| {
            let Request { attribution: who, call } = wire::parse("", request)?;
            let mut result = match call {
                Call::CompressResponse(options) => engine.compress_response(&who, text, &options)?,
                Call::CompressSchema(options) => engine.compress_schema(&who, text, &options)?,
                Call::CompressToon(options) => engine.compress_toon(&who, text, &options)?,
                Call::DecompressToon {} => {
                    return Ok(Answer { json: "{}".to_owned(), output: Some(engine.decompress_toon(text)?) });
                }
            };
            let output = Some(std::mem::take(&mut result.output));
            Ok(Answer { json: wire::to_json(&result)?, output })
        })
    }

    fn resolve(&mut self, _: Env, answer: Answer) -> napi::Result<Answer> {
        Ok(answer)
    }
}
