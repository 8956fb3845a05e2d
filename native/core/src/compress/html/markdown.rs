//! Writes a page as Markdown for a model to read.
//!
//! Nothing will render it, so nothing is escaped or padded: `snake_case` and `a[0]` stay as the page shows them.

use ego_tree::{NodeId, NodeRef};
use rustc_hash::FxHashMap;
use scraper::node::Element;
use scraper::{Html, Node};

use super::{chrome, table};
use crate::view::{Amount, Gap};

const BLOCKS: &[&str] = &[
    "address",
    "article",
    "aside",
    "body",
    "caption",
    "center",
    "dd",
    "details",
    "dialog",
    "div",
    "dl",
    "dt",
    "fieldset",
    "figcaption",
    "figure",
    "footer",
    "form",
    "header",
    "hr",
    "legend",
    "main",
    "nav",
    "section",
    "summary",
    "table",
    "tr",
];

/// Deeper lists and quotations are indented no further.
const MAX_MARGIN: usize = 24;

/// The Markdown, and what was left out all over it.
pub fn render(html: &Html) -> (String, Vec<Amount>) {
    let tags = html.tree.values().filter(|node| node.is_element()).count();
    let mut page = Page { navigation: chrome::navigation(html), trimmed: vec![Amount::new(tags, "HTML tags")] };
    let mut writer = Writer::new(&mut page, false);
    writer.children(html.tree.root());
    writer.declare_navigation();
    (writer.out, page.trimmed)
}

pub struct Page {
    navigation: FxHashMap<NodeId, usize>,
    trimmed: Vec<Amount>,
}

pub struct Writer<'p> {
    page: &'p mut Page,
    out: String,
    /// In a heading, a link or a cell, a line break is a space.
    is_inline: bool,
    /// What starts each line inside the open lists and quotations.
    margin: String,
    /// What is owed before the next word: line breaks, a list's bullet, a space, a gap.
    breaks: usize,
    bullet: Option<String>,
    space: bool,
    skipped_links: usize,
}

impl<'p> Writer<'p> {
    fn new(page: &'p mut Page, is_inline: bool) -> Self {
        let (out, margin) = Default::default();
        Self { page, out, is_inline, margin, breaks: 0, bullet: None, space: false, skipped_links: 0 }
    }

    /// What a node holds, on one line.
    pub fn line_of(&mut self, node: NodeRef<Node>) -> String {
        let mut writer = Writer::new(self.page, true);
        writer.children(node);
        writer.declare_navigation();
        writer.out
    }

    fn children(&mut self, node: NodeRef<Node>) {
        for child in node.children() {
            match child.value() {
                Node::Text(text) => self.text(text),
                Node::Element(element) => self.element(child, element),
                _ => {}
            }
        }
    }

    fn element(&mut self, node: NodeRef<Node>, element: &Element) {
        if let Some(kind) = chrome::unseen(element) {
            return Amount::new(1, kind).add_to(&mut self.page.trimmed);
        }
        if let Some(links) = self.page.navigation.get(&node.id()) {
            self.skipped_links += links;
            return;
        }
        let attribute = |name| element.attr(name).map(str::trim).filter(|value| !value.is_empty());
        match element.name() {
            "title" => self.heading("Title:", node),
            "meta" if attribute("http-equiv").is_some_and(|it| it.eq_ignore_ascii_case("refresh")) => {
                self.block(1, |writer| writer.text(&format!("Refresh: {}", attribute("content").unwrap_or_default())));
            }
            "base" => {
                attribute("href").into_iter().for_each(|base| self.block(1, |it| it.word(&format!("Base: {base}"))))
            }
            name @ ("h1" | "h2" | "h3" | "h4" | "h5" | "h6") => {
                self.heading(&"#".repeat(usize::from(name.as_bytes()[1] - b'0')), node);
            }
            "p" => self.block(if self.margin.is_empty() { 2 } else { 1 }, |writer| writer.children(node)),
            "br" => self.breaks = self.breaks.max(1),
            "ul" | "ol" | "menu" => self.block(1, |writer| writer.list(node, element)),
            "li" => self.item("- ".to_owned(), node),
            "blockquote" => self.indented("> ", |writer| writer.children(node)),
            "pre" | "textarea" | "xmp" | "plaintext" => self.code_block(node),
            "code" | "kbd" | "samp" | "tt" if !node.descendants().any(|it| is(it, &["pre", "a", "br", "div"])) => {
                self.wrapped("`", node, "`");
            }
            "del" | "s" | "strike" => self.wrapped("~~", node, "~~"),
            "sup" if !node.descendants().any(|it| is(it, &["a"])) => self.wrapped("^", node, ""),
            "a" => self.link(node, attribute("href")),
            "img" => match (attribute("alt"), attribute("src").filter(|source| !source.starts_with("data:"))) {
                (Some(alt), Some(source)) if !self.is_inline => self.text(&format!("![{alt}]({source})")),
                (Some(alt), _) => self.text(&format!("![{alt}]")),
                (None, _) => Amount::new(1, "images").add_to(&mut self.page.trimmed),
            },
            "input" => self.input(element),
            // The formula's source says in a few tokens what its elements say in many.
            "math" if element.attr("alttext").is_some() => self.text(attribute("alttext").unwrap_or_default()),
            "table" if !self.is_inline && table::holds_data(node) => {
                let rows = table::rows(self, node);
                self.block(2, |writer| writer.lines(&rows));
            }
            "td" | "th" | "option" | "button" | "label" => self.block(0, |writer| writer.children(node)),
            name if BLOCKS.contains(&name) => self.block(1, |writer| writer.children(node)),
            _ => self.children(node),
        }
    }

    fn heading(&mut self, mark: &str, node: NodeRef<Node>) {
        let text = self.line_of(node);
        if !text.is_empty() {
            self.block(2, |writer| writer.word(&if writer.is_inline { text } else { format!("{mark} {text}") }));
            self.breaks = 1;
        }
    }

    fn list(&mut self, node: NodeRef<Node>, list: &Element) {
        let number = |element: &Element, name| element.attr(name).and_then(|it| it.trim().parse::<i32>().ok());
        let mut next = i64::from(number(list, "start").unwrap_or(1));
        for child in node.children() {
            match child.value() {
                Node::Element(item) if item.name() == "li" && list.name() == "ol" => {
                    next = number(item, "value").map_or(next, i64::from);
                    self.item(format!("{next}. "), child);
                    next += 1;
                }
                Node::Element(element) => self.element(child, element),
                Node::Text(text) => self.text(text),
                _ => {}
            }
        }
    }

    fn item(&mut self, bullet: String, node: NodeRef<Node>) {
        self.bullet = Some(format!("{}{bullet}", self.margin));
        self.indented("  ", |writer| writer.children(node));
        self.bullet = None;
    }

    fn link(&mut self, node: NodeRef<Node>, target: Option<&str>) {
        let leads_away = |target: &&str| !["#", "javascript:", "data:"].iter().any(|it| target.starts_with(it));
        let is_card = || node.descendants().any(|it| is(it, &["h1", "h2", "h3", "h4", "p", "pre", "table", "ul"]));
        match target.filter(leads_away) {
            Some(target) if is_card() => {
                self.children(node);
                self.word(&format!("({target})"));
            }
            Some(target) if text_of(node).trim() == target => self.children(node),
            Some(target) => self.wrapped("[", node, &format!("]({target})")),
            // The mark beside a heading that links to that heading.
            None if target.is_some() && matches!(text_of(node).trim(), "#" | "¶" | "§" | "^" | "↑" | "🔗") => {}
            None => self.children(node),
        }
    }

    fn input(&mut self, input: &Element) {
        match (input.attr("type").unwrap_or("text"), input.attr("name"), input.attr("value")) {
            ("checkbox" | "radio", ..) if input.attr("checked").is_some() => self.word("[x]"),
            ("checkbox" | "radio", ..) => {}
            (kind, Some(name), Some(value)) if !value.is_empty() => self.text(&format!(" <{kind} {name}={value}> ")),
            (kind, Some(name), _) | (kind, None, Some(name)) => self.text(&format!(" <{kind} {name}> ")),
            _ => {}
        }
    }

    fn code_block(&mut self, node: NodeRef<Node>) {
        let code = text_of(node);
        if self.is_inline || code.trim().is_empty() {
            return self.wrapped("`", node, "`");
        }
        let elements = [Some(node), node.first_child(), node.parent()].into_iter().flatten();
        let mut classes = elements.filter_map(|it| it.value().as_element()).flat_map(Element::classes);
        let language = classes.find_map(|class| class.strip_prefix("language-")).unwrap_or_default();
        let fence = "`".repeat(code.split(|it| it != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
        let block = format!("{fence}{language}\n{}\n{fence}", code.trim_start_matches('\n').trim_end());
        self.block(1, |writer| writer.lines(&block));
    }

    /// Puts marks around an element's text, and keeps the spaces at its edges outside them.
    fn wrapped(&mut self, open: &str, node: NodeRef<Node>, close: &str) {
        let is_space = |edge: Option<NodeRef<Node>>, test: fn(&str) -> bool| {
            edge.and_then(|it| it.value().as_text().map(|text| test(text))).unwrap_or(false)
        };
        let text = self.line_of(node);
        self.space |= is_space(node.first_child(), |text| text.starts_with(char::is_whitespace));
        if !text.is_empty() {
            self.word(&format!("{open}{text}{close}"));
        }
        self.space |= is_space(node.last_child(), |text| text.ends_with(char::is_whitespace));
    }

    fn indented(&mut self, margin: &str, write: impl FnOnce(&mut Self)) {
        let outer = self.margin.len();
        if outer < MAX_MARGIN {
            self.margin.push_str(margin);
        }
        self.block(1, write);
        self.margin.truncate(outer);
    }

    /// Sets something off by so many line breaks, or by spaces.
    fn block(&mut self, breaks: usize, write: impl FnOnce(&mut Self)) {
        (self.breaks, self.space) = (self.breaks.max(breaks), true);
        write(self);
        (self.breaks, self.space) = (self.breaks.max(breaks), true);
    }

    fn lines(&mut self, text: &str) {
        self.word("");
        let line_break = format!("\n{}", self.margin);
        self.out.push_str(&text.replace('\n', &line_break));
    }

    fn text(&mut self, text: &str) {
        for (nth, word) in text.split(char::is_whitespace).enumerate() {
            self.space |= nth > 0;
            if !word.is_empty() {
                self.word(word);
            }
        }
    }

    fn word(&mut self, word: &str) {
        self.declare_navigation();
        if self.breaks > 0 && !self.is_inline {
            self.out.push_str(&"\n".repeat(if self.out.is_empty() { 0 } else { self.breaks }));
            self.out.push_str(&self.bullet.take().unwrap_or_else(|| self.margin.clone()));
        } else if (self.space || self.breaks > 0) && !self.out.is_empty() {
            self.out.push_str(if self.bullet.take().is_some() { "; " } else { " " });
        }
        (self.breaks, self.space) = (0, false);
        self.out.push_str(word);
    }

    /// Blocks of navigation with no text between them share one gap.
    fn declare_navigation(&mut self) {
        let links = std::mem::take(&mut self.skipped_links);
        if links > 0 {
            let gap = Gap { what: vec![Amount::new(links, "navigation links")], place: None, detail: None };
            let (bullet, breaks) = (self.bullet.take(), self.breaks);
            self.block(1, |writer| writer.word(&gap.to_string()));
            (self.bullet, self.breaks) = (bullet, breaks.max(1));
        }
    }
}

pub fn is(node: NodeRef<Node>, names: &[&str]) -> bool {
    node.value().as_element().is_some_and(|element| names.contains(&element.name()))
}

/// The text below a node, with its white space. Highlighters put each line of code in an element of its own.
fn text_of(node: NodeRef<Node>) -> String {
    fn collect(node: NodeRef<Node>, text: &mut String) {
        match node.value() {
            Node::Text(part) => text.push_str(part),
            // A button in a block of code is its "Copy".
            Node::Element(element) if chrome::unseen(element).is_some() || element.name() == "button" => return,
            _ => node.children().for_each(|child| collect(child, text)),
        }
        let ends_line = !text.ends_with('\n') && !node.next_sibling().is_some_and(starts_line);
        if is(node, &["br"]) || is(node, &["div", "p", "tr", "li"]) && ends_line {
            text.push('\n');
        }
    }
    fn starts_line(node: NodeRef<Node>) -> bool {
        node.value().as_text().is_some_and(|text| text.starts_with('\n'))
    }
    let mut text = String::new();
    collect(node, &mut text);
    text
}
