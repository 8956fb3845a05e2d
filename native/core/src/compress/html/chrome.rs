//! Tells a site's navigation from a page's content.
//!
//! A name alone proves nothing: `<aside>` may be a warning and `class="menu"` a restaurant's. A block goes only if
//! it is mostly links as well, and never if that would leave the page without content.

use ego_tree::{NodeId, NodeRef};
use rustc_hash::FxHashMap;
use scraper::node::Element;
use scraper::{Html, Node};

const TAGS: &[&str] = &["nav", "header", "footer", "aside", "menu"];
const ROLES: &[&str] = &["navigation", "banner", "contentinfo", "complementary", "menu", "menubar", "search"];

/// Words of a class or an id.
const WORDS: &[&str] = &[
    "nav",
    "navbar",
    "navbox",
    "navigation",
    "menu",
    "sidebar",
    "breadcrumb",
    "breadcrumbs",
    "toc",
    "footer",
    "masthead",
    "dropdown",
    "social",
    "share",
];

/// Words that mark the way to the rest of the content.
const PAGING: &[&str] = &["pagination", "pager", "paging"];

/// Fewer links than this cost about as much as their gap.
const MIN_LINKS: usize = 3;

/// With less text than this besides, the navigation is what the page is for.
const MIN_CONTENT: usize = 120;

/// What a node holds. Text is counted in bytes, without white space.
#[derive(Clone, Copy, Default)]
struct Weight {
    text: usize,
    linked_text: usize,
    links: usize,
    /// The page's main element or first-level heading, code, or the links to its other pages.
    has_content: bool,
}

/// The blocks of navigation, each with the number of its links.
pub fn navigation(html: &Html) -> FxHashMap<NodeId, usize> {
    let has_main = html.tree.values().filter_map(Node::as_element).any(is_main);
    let mut found = FxHashMap::default();
    let content = weigh(html.tree.root(), has_main, &mut found).1;
    if content < MIN_CONTENT {
        found.clear();
    }
    found
}

/// Elements that show no text, with the word for them in the notice.
pub fn unseen(element: &Element) -> Option<&'static str> {
    match element.name() {
        "script" | "noscript" | "template" => Some("scripts"),
        "style" => Some("styles"),
        "svg" => Some("images"),
        "iframe" | "noframes" | "noembed" => Some("frames"),
        _ => None,
    }
}

/// Gives a node's weight and how much of its text is no navigation. `beside_main`: a main element is elsewhere.
fn weigh(node: NodeRef<Node>, beside_main: bool, found: &mut FxHashMap<NodeId, usize>) -> (Weight, usize) {
    let element = node.value().as_element();
    let mut weight = Weight::default();
    if element.is_some_and(|element| unseen(element).is_some() || element.name() == "head") {
        return (weight, 0);
    }
    weight.text = node.value().as_text().map_or(0, |text| text.split_whitespace().map(str::len).sum());
    let mut content = weight.text;
    for child in node.children() {
        let (inner, inner_content) = weigh(child, beside_main && !element.is_some_and(is_main), found);
        weight.text += inner.text;
        weight.linked_text += inner.linked_text;
        weight.links += inner.links;
        weight.has_content |= inner.has_content;
        content += inner_content;
    }
    let Some(element) = element else { return (weight, content) };
    if element.name() == "a" && element.attr("href").is_some() {
        (weight.linked_text, weight.links) = (weight.text, 1);
    }
    weight.has_content |=
        is_main(element) || matches!(element.name(), "h1" | "pre") || element.attr("rel") == Some("next");
    weight.has_content |= weight.links > 0 && is_named(element, PAGING);
    if weight.has_content || weight.links < MIN_LINKS {
        return (weight, content);
    }
    let role = element.attr("role").unwrap_or_default();
    let least_linked_percent = match element.name() {
        name if name == "nav" || role == "navigation" => 30,
        name if TAGS.contains(&name) || ROLES.contains(&role) || is_named(element, WORDS) => 50,
        "div" | "ul" if beside_main => 80,
        _ => return (weight, content),
    };
    if weight.linked_text * 100 < weight.text * least_linked_percent {
        return (weight, content);
    }
    found.insert(node.id(), weight.links);
    (weight, 0)
}

fn is_main(element: &Element) -> bool {
    element.name() == "main" || element.attr("role") == Some("main")
}

fn is_named(element: &Element, wanted: &[&str]) -> bool {
    let names = ["class", "id", "aria-label"].into_iter().filter_map(|name| element.attr(name));
    let mut words = names.flat_map(|name| name.split(|it: char| !it.is_ascii_alphabetic()));
    !matches!(element.name(), "html" | "body")
        && words.any(|word| wanted.iter().any(|it| it.eq_ignore_ascii_case(word)))
}
