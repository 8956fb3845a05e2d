//! Flattens a shell line into its simple commands, in source order.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use tree_sitter::{Node, Parser};

/// Longer or deeper lines count as unreadable, which leaves their output exact.
const MAX_BYTES: usize = 64 << 10;
const MAX_DEPTH: usize = 200;

#[derive(Debug, Default)]
pub struct Simple {
    /// The program and its arguments, unquoted. An expansion that cannot be resolved keeps its source text.
    pub words: Vec<String>,
    /// Its output goes to the next command.
    pub piped: bool,
    /// It runs inside `$(…)` or `<(…)`.
    pub substituted: bool,
    pub reads: Option<String>,
    pub writes: Option<String>,
    /// A here-document or here-string.
    pub input: Option<String>,
}

pub fn parse(line: &str) -> Option<Vec<Simple>> {
    thread_local! {
        static PARSER: RefCell<Parser> = RefCell::new({
            let mut parser = Parser::new();
            parser.set_language(&tree_sitter_bash::LANGUAGE.into()).expect("the grammar fits the parser");
            parser
        });
    }
    if line.len() > MAX_BYTES {
        return None;
    }
    let tree =
        PARSER.with_borrow_mut(|parser| parser.parse(line, None)).filter(|tree| !tree.root_node().has_error())?;
    let mut walk = Walk { line, commands: Vec::new(), substituted: Vec::new(), variables: FxHashMap::default() };
    walk.visit(tree.root_node(), 0)?;
    walk.commands.append(&mut walk.substituted);
    Some(walk.commands)
}

struct Walk<'a> {
    line: &'a str,
    commands: Vec<Simple>,
    substituted: Vec<Simple>,
    variables: FxHashMap<&'a str, String>,
}

impl<'a> Walk<'a> {
    /// The grammar hangs pipes and redirects on whole lists, so each is given to the command that came last.
    fn visit(&mut self, node: Node, depth: usize) -> Option<()> {
        if depth > MAX_DEPTH {
            return None;
        }
        match node.kind() {
            "command" => {
                let mut cursor = node.walk();
                let words = node
                    .child_by_field_name("name")
                    .into_iter()
                    .chain(node.children_by_field_name("argument", &mut cursor));
                let words = words.map(|word| self.word(word)).collect();
                self.commands.push(Simple { words, ..Simple::default() });
            }
            "variable_assignment" => {
                if let (Some(name), Some(value)) = (node.child_by_field_name("name"), node.child_by_field_name("value"))
                {
                    self.variables.insert(self.text(name), self.word(value));
                }
            }
            "command_substitution" | "process_substitution" => {
                let outer = std::mem::take(&mut self.commands);
                self.visit_children(node, depth)?;
                let inner = std::mem::replace(&mut self.commands, outer);
                self.substituted.extend(inner.into_iter().map(|command| Simple { substituted: true, ..command }));
                return Some(());
            }
            "|" | "|&" if node.parent().is_some_and(|parent| parent.kind() == "pipeline") => self.last().piped = true,
            "file_redirect" => self.redirect(node),
            "heredoc_body" | "herestring_redirect" => self.last().input = Some(self.text(node).to_owned()),
            _ => {}
        }
        self.visit_children(node, depth)
    }

    fn visit_children(&mut self, node: Node, depth: usize) -> Option<()> {
        node.children(&mut node.walk()).try_for_each(|child| self.visit(child, depth + 1))
    }

    fn redirect(&mut self, node: Node) {
        let mut words: Vec<String> =
            node.children_by_field_name("destination", &mut node.walk()).map(|word| self.word(word)).collect();
        if words.is_empty() {
            return;
        }
        let target = Some(words.remove(0));
        let operator = self.text(node).trim_start_matches(['1', '&']);
        let to_terminal =
            target.as_deref().is_some_and(|path| ["/dev/stdout", "/dev/stderr", "/dev/tty"].contains(&path));
        let command = self.last();
        command.words.extend(words);
        if operator.starts_with('<') {
            command.reads = target;
        } else if operator.starts_with('>') && !operator.starts_with(">&") && !to_terminal {
            command.writes = target;
        }
    }

    /// A redirect with no command before it, as in `$(< file)`, acts as `cat` does.
    fn last(&mut self) -> &mut Simple {
        if self.commands.is_empty() {
            self.commands.push(Simple { words: vec!["cat".to_owned()], ..Simple::default() });
        }
        let last = self.commands.len() - 1;
        &mut self.commands[last]
    }

    fn word(&self, node: Node) -> String {
        let text = self.text(node);
        match node.kind() {
            "command_name" | "concatenation" | "string" => {
                node.named_children(&mut node.walk()).map(|part| self.word(part)).collect()
            }
            "raw_string" => text.trim_matches('\'').to_owned(),
            "word" => text.replace('\\', ""),
            "simple_expansion" | "expansion" => {
                let value = self.variables.get(text.trim_matches(['$', '{', '}', ' ']));
                // Bounded, or `A=$A$A` repeated would double without end.
                value.filter(|value| value.len() < 1024).map_or(text, String::as_str).to_owned()
            }
            _ => text.to_owned(),
        }
    }

    fn text(&self, node: Node) -> &'a str {
        self.line.get(node.byte_range()).unwrap_or_default()
    }
}
