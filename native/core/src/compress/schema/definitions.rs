//! What a schema's validation depends on: which of its definitions, and whether on its dialect.

use bumpalo::Bump;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{SCHEMA_MAPS, SUBSCHEMAS};
use crate::compress::json::tree::{Json, Member};

const CONTAINERS: [&str; 2] = ["$defs", "definitions"];

/// Keywords that some drafts read differently, or not at all.
const DIALECT_KEYWORDS: &[&str] = &[
    "additionalItems",
    "dependencies",
    "divisibleBy",
    "extends",
    "disallow",
    "id",
    "$recursiveRef",
    "prefixItems",
    "unevaluatedItems",
    "unevaluatedProperties",
    "dependentRequired",
    "dependentSchemas",
    "minContains",
    "maxContains",
    "$id",
];

/// Those that draft 4 does not know, or knows with another meaning.
const SINCE_DRAFT_4: &[&str] = &["const", "contains", "propertyNames", "if", "exclusiveMinimum", "exclusiveMaximum"];

const ANNOTATIONS: &[&str] =
    &["$ref", "$schema", "description", "title", "default", "examples", "$defs", "definitions"];

/// Drops the definitions that nothing refers to, directly or through others.
pub fn only_referenced<'a>(arena: &'a Bump, root: Json<'a>) -> Json<'a> {
    let members = root.members().unwrap_or_default();
    let is_container = |member: &&Member| CONTAINERS.contains(&member.0) && member.1.members().is_some();
    let pointer = |container: &str, name: &str| format!("#/{container}/{}", name.replace('~', "~0").replace('/', "~1"));
    let mut definitions: FxHashMap<String, Vec<Json>> = FxHashMap::default();
    for (container, all) in members.iter().filter(is_container) {
        for &(name, definition) in all.members().unwrap_or_default() {
            definitions.entry(pointer(container, name)).or_default().push(definition);
        }
    }
    if definitions.is_empty() {
        return root;
    }
    let mut pending: Vec<_> = members.iter().filter(|member| !is_container(member)).copied().collect();
    let mut used = FxHashSet::default();
    while let Some(member) = pending.pop() {
        for reference in references(Json::Object(arena.alloc([member]))) {
            // An anchor, a URI or an encoded name could mean any definition.
            if reference != "#" && !reference.starts_with("#/") || reference.contains(['%', '\\']) {
                return root;
            }
            let target = reference.match_indices('/').nth(2).map_or(reference, |(end, _)| &reference[..end]);
            if used.insert(target) {
                pending.extend(definitions.get(target).into_iter().flatten().map(|&definition| ("", definition)));
            }
        }
    }
    let kept = members.iter().filter_map(|member| {
        if !is_container(&member) || used.contains(format!("#/{}", member.0).as_str()) {
            return Some(*member);
        }
        let all = member.1.members()?.iter().copied();
        let referenced: Vec<_> = all.filter(|(name, _)| used.contains(pointer(member.0, name).as_str())).collect();
        (!referenced.is_empty()).then(|| (member.0, Json::Object(arena.alloc_slice_copy(&referenced))))
    });
    Json::Object(arena.alloc_slice_copy(&kept.collect::<Vec<_>>()))
}

/// Every `$ref` and its kin, and every other string that could be a pointer, as in OpenAPI's `discriminator`.
pub fn references(value: Json<'_>) -> Vec<&str> {
    fn collect<'a>(key: &str, value: Json<'a>, found: &mut Vec<&'a str>) {
        match value {
            Json::String(text) if text.starts_with("#/") || matches!(key, "$ref" | "$dynamicRef") => found.push(text),
            Json::Object(members) => members.iter().for_each(|&(key, value)| collect(key, value, found)),
            _ => value.children().for_each(|child| collect("", child, found)),
        }
    }
    let mut found = Vec::new();
    collect("", value, &mut found);
    found
}

/// Whether a schema would validate differently without its `$schema`, which makes it one of the 2020-12 draft.
pub fn depends_on_dialect(root: Json) -> bool {
    let Some(Json::String(dialect)) = root.get("$schema") else { return false };
    let is = |draft: &str| dialect.contains("json-schema.org/") && dialect.contains(draft);
    match () {
        () if is("2020-12") => false,
        () if is("draft-07") || is("2019-09") => differs(root, &[]),
        () if is("draft-06") || is("draft-04") => differs(root, SINCE_DRAFT_4),
        () => true,
    }
}

fn differs(schema: Json, unknown: &[&str]) -> bool {
    let Some(members) = schema.members() else { return schema.children().any(|inner| differs(inner, unknown)) };
    // Older drafts ignore whatever stands beside a `$ref`.
    let has_reference = schema.get("$ref").is_some();
    members.iter().any(|&(key, value)| {
        DIALECT_KEYWORDS.contains(&key)
            || unknown.contains(&key)
            || has_reference && !ANNOTATIONS.contains(&key)
            || key == "items" && matches!(value, Json::Array(_))
            || SUBSCHEMAS.contains(&key) && differs(value, unknown)
            || SCHEMA_MAPS.contains(&key) && value.children().any(|inner| differs(inner, unknown))
    })
}
