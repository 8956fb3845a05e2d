//! Tool categories and their thresholds, from `tool_categories.json`.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::protocol::ContentOrigin;
use crate::settings;

const BUILT_IN: &str = include_str!("../../../tool_categories.json");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Category {
    Read,
    Search,
    List,
    Edit,
    Shell,
    Other,
}

/// Where JSON is cut.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct Limits {
    pub string_chars: usize,
    pub array_items: usize,
    pub depth: usize,
}

#[derive(Debug, Deserialize)]
pub struct Categories {
    content_retrieval: ContentRetrieval,
    shell: Group,
    other: Group,
}

#[derive(Debug, Deserialize)]
struct ContentRetrieval {
    read: Vec<String>,
    search: Vec<String>,
    list: Vec<String>,
    edit: Vec<String>,
}

#[derive(Debug, Deserialize)]
struct Group {
    #[serde(default)]
    tools: Vec<String>,
    limits: Limits,
}

impl Default for Categories {
    fn default() -> Self {
        serde_json::from_str(BUILT_IN).expect("the built-in categories are valid")
    }
}

impl Categories {
    /// Reads `path`, or else the installed file. A missing or invalid file gives the built-in values.
    pub fn load(path: Option<&Path>) -> Self {
        let installed = || Some(settings::home()?.join(".local/share/anolisa/adapters/tokenless/tool_categories.json"));
        path.map(PathBuf::from)
            .or_else(installed)
            .and_then(|path| std::fs::read_to_string(path).ok())
            .and_then(|text| serde_json::from_str(text.trim_start_matches('\u{feff}')).ok())
            .unwrap_or_default()
    }

    pub fn of(&self, tool: &str) -> Category {
        let ContentRetrieval { read, search, list, edit } = &self.content_retrieval;
        let groups = [
            (&self.shell.tools, Category::Shell),
            (read, Category::Read),
            (search, Category::Search),
            (list, Category::List),
            (edit, Category::Edit),
        ];
        let named = |names: &[String]| names.iter().any(|name| name.eq_ignore_ascii_case(tool));
        groups.into_iter().find(|(names, _)| named(names)).map_or(Category::Other, |(_, category)| category)
    }

    pub fn origin_of(&self, tool: &str) -> ContentOrigin {
        match self.of(tool) {
            Category::Shell => ContentOrigin::CommandOutput,
            Category::Other => ContentOrigin::ApiResponse,
            _ => ContentOrigin::FileContent,
        }
    }

    pub fn limits(&self, origin: ContentOrigin) -> Limits {
        if origin == ContentOrigin::CommandOutput { self.shell.limits } else { self.other.limits }
    }
}
