//! Rebuilds values from a lossless JSON view by the rules in `docs/structured.md`, with none of the product's code.

use std::collections::HashMap;

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Literal(String),
    Text(String),
    Array(Vec<Node>),
    Object(Vec<(String, Node)>),
    /// JSON inside a string.
    Embedded(Box<Node>),
    Varies,
    Pattern(String),
    Each(Box<Node>),
}

impl Node {
    /// Compact JSON, with `gap` after each comma.
    pub fn json(&self, gap: &str) -> String {
        let quote = |text: &str| serde_json::to_string(text).unwrap();
        let join = |parts: Vec<String>| parts.join(&format!(",{gap}"));
        match self {
            Self::Literal(text) => text.clone(),
            Self::Text(text) => quote(text),
            Self::Embedded(inner) => quote(&inner.json("")),
            Self::Array(items) => format!("[{}]", join(items.iter().map(|item| item.json(gap)).collect())),
            Self::Object(members) => {
                format!(
                    "{{{}}}",
                    join(members.iter().map(|it| format!("{}:{}", quote(&it.0), it.1.json(gap))).collect())
                )
            }
            _ => panic!("a template was left in a value: {self:?}"),
        }
    }

    fn has_holes(&self) -> bool {
        match self {
            Self::Varies | Self::Each(_) => true,
            Self::Embedded(inner) => inner.has_holes(),
            Self::Object(members) => members.iter().any(|member| member.1.has_holes()),
            _ => false,
        }
    }
}

/// The compact JSON that a view stands for. JSON Lines come back as an array.
pub fn read(view: &str) -> String {
    if serde_json::from_str::<serde::de::IgnoredAny>(view).is_ok() {
        return view.to_owned();
    }
    let mut reader = Reader { lines: view.split('\n').map(str::to_owned).rev().collect(), names: HashMap::new() };
    while let Some(line) = reader.lines.pop_if(|line| line.starts_with('$')) {
        let (name, rest) = line.split_at(line.find([' ', '[', ':', '(']).unwrap());
        let value = reader.after_head(rest.strip_prefix(" = ").map_or(rest.to_owned(), |it| format!(": {it}")), 0);
        reader.names.insert(name.to_owned(), value);
    }
    let first = reader.lines.last_mut().unwrap();
    *first = first.strip_prefix("JSON lines").unwrap_or(first).to_owned();
    let value = reader.item(0);
    assert_eq!(reader.lines, Vec::<String>::new());
    value.json("")
}

struct Reader {
    /// Last first.
    lines: Vec<String>,
    names: HashMap<String, Node>,
}

impl Reader {
    fn line(&mut self, indent: usize) -> Option<String> {
        let line = self.lines.pop_if(|line| line.starts_with(&"  ".repeat(indent)))?;
        Some(line[2 * indent..].to_owned())
    }

    /// A value that has no key: a list, an object's members, or one line.
    fn item(&mut self, indent: usize) -> Node {
        let line = self.lines.last().unwrap()[2 * indent..].to_owned();
        let mut rest = line.as_str();
        if line.starts_with(['[', '(']) && line.ends_with(':') {
            self.lines.pop();
            return self.after_head(line, indent);
        }
        if !line.starts_with(['[', '{', '$']) && !line.starts_with("json(") {
            key(&mut rest, ":[(");
            if rest.starts_with(':') || rest.ends_with(':') {
                return self.members(indent);
            }
        }
        self.lines.pop();
        self.value(&mut line.as_str())
    }

    fn members(&mut self, indent: usize) -> Node {
        let mut members = Vec::new();
        while let Some(line) = self.line(indent) {
            let mut rest = line.as_str();
            members.push((key(&mut rest, ":[("), self.after_head(rest.to_owned(), indent)));
        }
        Node::Object(members)
    }

    fn after_head(&mut self, head: String, indent: usize) -> Node {
        if let Some(mut value) = head.strip_prefix(": ") {
            return self.value(&mut value);
        }
        if let Some(rest) = head.strip_prefix("(json)") {
            return Node::Embedded(self.after_head(rest.to_owned(), indent).into());
        }
        let Some((length, mut rest)) = head.strip_prefix('[').and_then(|it| it.split_once(']')) else {
            return self.members(indent + 1);
        };
        let mut columns: Vec<Vec<String>> = Vec::new();
        while eat(&mut rest, "{") || eat(&mut rest, ",") {
            columns.push(vec![key(&mut rest, ".,}")]);
            while eat(&mut rest, ".") {
                columns.last_mut().unwrap().push(key(&mut rest, ".,}"));
            }
        }
        let template = self.lines.pop_if(|line| line.trim_start().starts_with("same in all (* varies): "));
        let template = template.map(|line| self.value(&mut line.split_once(": ").unwrap().1));
        let mut rows = Vec::new();
        if columns.is_empty() && length.ends_with(':') {
            let Node::Object(members) = self.members(indent + 1) else { unreachable!() };
            rows = members;
        }
        while let Some(line) = self.line(indent + 1) {
            let mut rest = line.as_str();
            if columns.is_empty() {
                self.lines.push("  ".repeat(indent + 2) + line.strip_prefix("- ").unwrap());
                rows.push((String::new(), self.item(indent + 2)));
                continue;
            }
            let label = if length.ends_with(':') { key(&mut rest, ":") } else { String::new() };
            assert!(!length.ends_with(':') || eat(&mut rest, ": "));
            let mut row = Vec::new();
            for column in &columns {
                if !rest.is_empty() && !rest.starts_with(',') {
                    insert(&mut row, column, self.value(&mut rest));
                }
                eat(&mut rest, ",");
            }
            rows.push((label, Node::Object(row)));
        }
        assert_eq!(rows.len().to_string(), length.trim_end_matches(':'));
        let rows = rows.into_iter().map(|(label, row)| (label, fill(template.as_ref().unwrap_or(&Node::Varies), row)));
        if length.ends_with(':') { Node::Object(rows.collect()) } else { Node::Array(rows.map(|it| it.1).collect()) }
    }

    fn value(&self, rest: &mut &str) -> Node {
        if rest.starts_with("json({") || rest.starts_with("json([") || rest.starts_with("json($") {
            eat(rest, "json(");
            let inner = self.value(rest);
            assert!(eat(rest, ")"));
            return Node::Embedded(inner.into());
        }
        if eat(rest, "[each ") {
            let item = self.value(rest);
            assert!(eat(rest, "]"));
            return Node::Each(item.into());
        }
        if eat(rest, "[") {
            return Node::Array(sequence(rest, "]", |rest| self.value(rest)));
        }
        if eat(rest, "{") {
            return Node::Object(sequence(rest, "}", |rest| (key(rest, ":"), (eat(rest, ":"), self.value(rest)).1)));
        }
        if eat(rest, "`") {
            return Node::Pattern((until(rest, "`").to_owned(), eat(rest, "`")).0);
        }
        if rest.starts_with(['$', '"']) {
            return self.joined(rest);
        }
        match until(rest, ",]}") {
            "*" => Node::Varies,
            word if serde_json::from_str::<serde::de::IgnoredAny>(word).is_ok() => Node::Literal(word.to_owned()),
            word => Node::Text(word.to_owned()),
        }
    }

    /// Strings and names with `+` between them, or a name and the rest of a path.
    fn joined(&self, rest: &mut &str) -> Node {
        let mut text = String::new();
        loop {
            if rest.starts_with('"') {
                text += &key(rest, "");
            } else {
                match &self.names[until(rest, "/+,]})")] {
                    Node::Text(part) => text += part,
                    whole => return whole.clone(),
                }
                if rest.starts_with('/') {
                    text += until(rest, ",]}");
                }
            }
            if !eat(rest, "+") {
                return Node::Text(text);
            }
        }
    }
}

/// Puts back into a record what its template says.
fn fill(template: &Node, row: Node) -> Node {
    match (template, row) {
        (Node::Varies, row) => row,
        (Node::Embedded(inner), row) => Node::Embedded(fill(inner, row).into()),
        (Node::Each(inner), Node::Array(items)) => Node::Array(items.into_iter().map(|it| fill(inner, it)).collect()),
        (Node::Object(fields), Node::Object(own)) => {
            let place = |key: &str| fields.iter().position(|field| field.0 == key).unwrap();
            let mut same = fields.iter().filter(|field| !field.1.has_holes()).cloned().peekable();
            let mut members = Vec::new();
            for (key, value) in own {
                members.extend(std::iter::from_fn(|| same.next_if(|field| place(&field.0) < place(&key))));
                members.push((key.clone(), fill(&fields[place(&key)].1, value)));
            }
            members.extend(same);
            Node::Object(members.iter().map(|(key, value)| (key.clone(), expand(value, &members))).collect())
        }
        (template, row) => panic!("{row:?} does not fit {template:?}"),
    }
}

fn expand(value: &Node, siblings: &[(String, Node)]) -> Node {
    let Node::Pattern(pattern) = value else { return value.clone() };
    let (before, rest) = pattern.split_once("${").unwrap();
    let (key, after) = rest.split_once('}').unwrap();
    match expand(&siblings.iter().find(|sibling| sibling.0 == key).unwrap().1, siblings) {
        Node::Text(part) | Node::Literal(part) => Node::Text(format!("{before}{part}{after}")),
        other => panic!("a pattern cannot hold {other:?}"),
    }
}

fn insert(members: &mut Vec<(String, Node)>, path: &[String], value: Node) {
    let [key, below @ ..] = path else { unreachable!() };
    if below.is_empty() {
        return members.push((key.clone(), value));
    }
    if members.last().is_none_or(|last| last.0 != *key) {
        members.push((key.clone(), Node::Object(Vec::new())));
    }
    let Some((_, Node::Object(inner))) = members.last_mut() else { unreachable!() };
    insert(inner, below, value);
}

fn sequence<T>(rest: &mut &str, close: &str, element: impl Fn(&mut &str) -> T) -> Vec<T> {
    let mut elements = Vec::new();
    while !eat(rest, close) {
        assert!(elements.is_empty() || eat(rest, ","), "expected a comma at {rest:?}");
        elements.push(element(rest));
    }
    elements
}

/// A JSON string, or the text up to one of some characters.
fn key(rest: &mut &str, ends: &str) -> String {
    if !rest.starts_with('"') {
        return until(rest, ends).to_owned();
    }
    let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
    let text = strings.next().unwrap().unwrap();
    *rest = &rest[strings.byte_offset()..];
    text
}

fn until<'a>(rest: &mut &'a str, ends: &str) -> &'a str {
    let taken;
    (taken, *rest) = rest.split_at(rest.find(|it| ends.contains(it)).unwrap_or(rest.len()));
    taken
}

fn eat(rest: &mut &str, prefix: &str) -> bool {
    rest.strip_prefix(prefix).map(|after| *rest = after).is_some()
}
