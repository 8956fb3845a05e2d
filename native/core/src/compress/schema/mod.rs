//! Tool definitions in the shapes of OpenAI, Anthropic, Gemini and MCP: one, an array, or those of a request.
//!
//! What changes without being declared keeps the meaning: a validator accepts the same instances, and `prose` keeps
//! every word. Only when asked does `truncate` shorten descriptions.

mod definitions;
mod prose;
mod truncate;

use bumpalo::Bump;

use super::json::compact::{AFTER_GAP, compact};
use super::json::tree::{Json, Member, Missing, escape, unescape};
use crate::protocol::{ContentType, Technique};
use crate::view::{Part, View};

/// The characters that a truncated description may have.
const TOOL_CHARS: usize = 256;
const PARAMETER_CHARS: usize = 160;

/// A tool that would lose fewer bytes than this keeps its descriptions: the notice would cost more.
const MIN_CUT: usize = 150;

/// Keys that lead from a request or a reply to its tools, and from a tool's wrapper to the tool.
const HOLDERS: &[&str] = &[
    "tools",
    "functions",
    "function",
    "functionDeclarations",
    "function_declarations",
    "toolSpec",
    "toolConfig",
    "config",
    "result",
];

const TOOL_SCHEMAS: &[&str] =
    &["parameters", "input_schema", "inputSchema", "outputSchema", "parametersJsonSchema", "parameters_json_schema"];

/// Keywords whose value is a schema or an array of them. The values of all others, such as `default`, are data.
const SUBSCHEMAS: &[&str] = &[
    "items",
    "prefixItems",
    "additionalItems",
    "unevaluatedItems",
    "contains",
    "additionalProperties",
    "unevaluatedProperties",
    "propertyNames",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
    "contentSchema",
];

/// Keywords whose value maps the author's own names to schemas.
const SCHEMA_MAPS: &[&str] =
    &["properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"];

pub fn view<'a>(arena: &'a Bump, tools: Json<'a>, may_truncate: bool) -> View {
    let mut pass = Pass { arena, may_truncate, truncates: false, bytes_cut: 0, annotations_are_targets: false };
    let text = compact(pass.tools(tools));
    let mut view = View::of_text(ContentType::Json, Technique::SchemaCompression, text.clone());
    if text.contains(AFTER_GAP) {
        view.parts = text.split(AFTER_GAP).flat_map(|text| [Part::Notice, Part::Gapped(text.into())]).skip(1).collect();
        view.techniques.push(Technique::SchemaTruncation);
    }
    view
}

struct Pass<'a> {
    arena: &'a Bump,
    may_truncate: bool,
    /// Whether descriptions are being truncated, and what the tool at hand has lost by it.
    truncates: bool,
    bytes_cut: usize,
    /// Some `$ref` of the schema at hand points into an annotation.
    annotations_are_targets: bool,
}

impl<'a> Pass<'a> {
    fn tools(&mut self, value: Json<'a>) -> Json<'a> {
        let has = |keys: &[&str]| keys.iter().any(|key| value.get(key).is_some());
        match value {
            Json::Array(_) => value.map(self.arena, |_, tool| self.tools(tool)),
            _ if has(HOLDERS) && !has(TOOL_SCHEMAS) => value.map(self.arena, |key, inner| match key {
                Some(key) if HOLDERS.contains(&key) => self.tools(inner),
                _ => inner,
            }),
            _ if has(&["name"]) || has(TOOL_SCHEMAS) => self.truncated_if_worthwhile(|pass| pass.tool(value)),
            _ if has(&["properties"]) => self.truncated_if_worthwhile(|pass| pass.root(value)),
            _ => value,
        }
    }

    fn truncated_if_worthwhile(&mut self, compress: impl Fn(&mut Self) -> Json<'a>) -> Json<'a> {
        (self.truncates, self.bytes_cut) = (self.may_truncate, 0);
        let compressed = compress(self);
        self.truncates = false;
        if (1..MIN_CUT).contains(&self.bytes_cut) { compress(self) } else { compressed }
    }

    fn tool(&mut self, tool: Json<'a>) -> Json<'a> {
        // A title is for people to see; the model calls a tool by its name.
        let is_described = tool.get("description").is_some();
        self.rebuild(tool, |pass, (key, value)| match key {
            "title" if is_described => None,
            "description" => Some(pass.description(value, TOOL_CHARS)),
            _ if TOOL_SCHEMAS.contains(&key) => Some(pass.root(value)),
            _ => Some(value),
        })
    }

    fn root(&mut self, schema: Json<'a>) -> Json<'a> {
        // Some APIs take a plain map of parameters here, in which `title` is a parameter's name.
        let is_keyword = |(key, value): &Member| *key != "title" || matches!(value, Json::String(_));
        if !schema.members().is_some_and(|members| members.iter().all(is_keyword)) {
            return schema;
        }
        let schema = definitions::only_referenced(self.arena, schema);
        let needs_dialect = definitions::depends_on_dialect(schema);
        self.annotations_are_targets = definitions::references(schema).iter().any(|it| it.contains("/examples/"));
        let schema = self.rebuild(schema, |_, (key, value)| (key != "$schema" || needs_dialect).then_some(value));
        self.schema(schema)
    }

    fn schema(&mut self, schema: Json<'a>) -> Json<'a> {
        if let Json::Array(_) = schema {
            return schema.map(self.arena, |_, inner| self.schema(inner));
        }
        // In `oneOf: [{const: 1, title: "Low"}, …]` the title is all that says what the value means.
        let names_a_value = schema.get("const").is_some() && schema.get("description").is_none();
        self.rebuild(schema, |pass, (key, value)| match (key, value) {
            ("title", Json::String(_)) if !names_a_value => None,
            ("examples", Json::Array(_)) if !pass.annotations_are_targets => None,
            ("description", _) => Some(pass.description(value, PARAMETER_CHARS)),
            _ if SUBSCHEMAS.contains(&key) => Some(pass.schema(value)),
            _ if SCHEMA_MAPS.contains(&key) => Some(value.map(pass.arena, |_, inner| pass.schema(inner))),
            _ => Some(value),
        })
    }

    fn description(&mut self, value: Json<'a>, max_chars: usize) -> Json<'a> {
        let Json::String(written) = value else { return value };
        let Some(text) = unescape(written).map(|text| prose::tidy(&text)) else { return value };
        let has_notice = self.bytes_cut == 0;
        let cut = self.truncates.then(|| truncate::truncate(&text, max_chars, has_notice)).flatten();
        let store = |text: &str| &*self.arena.alloc_str(&escape(text));
        let Some((kept, gap)) = cut else { return Json::String(store(&text)) };
        let value = match has_notice {
            true => {
                let note = self.arena.alloc_str(&format!(" {gap}"));
                Json::Gap(self.arena.alloc(Missing { start: store(&kept), note, items: 0 }))
            }
            false => Json::String(store(&format!("{kept} {gap}"))),
        };
        self.bytes_cut += text.len() - kept.len();
        value
    }

    /// An object with each member changed or dropped. Anything else stays as it is.
    fn rebuild(&mut self, value: Json<'a>, change: impl Fn(&mut Self, Member<'a>) -> Option<Json<'a>>) -> Json<'a> {
        let Some(members) = value.members() else { return value };
        let kept: Vec<_> = members.iter().filter_map(|&member| Some((member.0, change(self, member)?))).collect();
        Json::Object(self.arena.alloc_slice_copy(&kept))
    }
}
