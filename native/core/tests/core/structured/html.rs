use super::*;
use crate::harness::{lines, shell, view};

fn page(body: &str) -> String {
    let links = lines(0..12, |n| format!("<li><a href='/section/{n}'>Section {n}</a></li>"));
    let intro = "The depot API moves parcels between depots and tells you where each one is. ".repeat(2);
    format!(
        "<!DOCTYPE html>\n<html><head><title>Depot &amp; API</title><style>p {{ color: red }}</style>\
        <script>track('visit')</script></head><body><nav><ul>{links}</ul></nav><main><p>{intro}</p>{body}</main></body></html>\n"
    )
}

fn fetched(body: &str) -> String {
    view("curl -s https://example.org/docs", &page(body))
}

#[test]
fn a_page_becomes_markdown_and_declares_the_rest() {
    let view = fetched(
        "<h2>Limits <a href='#limits'>¶</a></h2><p>Set <code>max_items[0]</code>, see <a href='/faq'>the <b>FAQ</b></a>.\
        Was <del>$9</del> 10<sup>3</sup>.</p><ol start=3><li>Pack<ul><li>tightly</li></ul></li><li><p>Send</p></li></ol>\
        <pre><code class='language-py'>if a &lt; b:\n    <span>send</span>()\n</code><button>copy</button></pre><blockquote>Mind it</blockquote>",
    );
    assert!(view.starts_with("Title: Depot & API\n"));
    assert_shows(
        &view,
        &["[12 navigation links]\n", "## Limits\n", "Set `max_items[0]`, see [the FAQ](/faq).", "~~$9~~ 10^3"],
    );
    assert_shows(
        &view,
        &["3. Pack\n  - tightly\n4. Send\n```py\nif a < b:\n    send()\n```\n> Mind it\n", "1 style, 1 script."],
    );
    assert_hides(&view, &["color", "track", "Section"]);
}

#[test]
fn cells_stay_under_their_columns() {
    let view = fetched(
        "<table><tr><th>Zone<th>Size<th>Price<tr><td rowspan=2>EU<td>S<td>4|5<tr><td>L<td>9<tr><td colspan=2>Other<td>20</table>",
    );
    assert_shows(&view, &["|Zone|Size|Price|\n|-|-|-|\n|EU|S|4\\|5|\n|EU|L|9|\n|Other||20|"]);
}

#[test]
fn content_with_the_name_of_navigation_stays() {
    let pages = lines(1..6, |n| format!("<a href='?page={n}'>{n}</a>"));
    let view = fetched(&format!(
        "<aside>Deprecated since 4.2</aside><ul class=menu><li>Soup<li>Bread<li>Tea</ul>\
        <div hidden role=tabpanel>pip install depot</div><nav class=pagination>{pages}</nav>"
    ));
    assert_shows(&view, &["Deprecated since 4.2", "- Soup", "pip install depot", "[5](?page=5)"]);

    let index = format!(
        "<html><nav>{}</nav></html>",
        lines(0..90, |n| format!("<p class='entry wide'><a href='v{n}/'>{n}</a></p>"))
    );
    assert_shows(&api(&index).output, &["[89](v89/)"]);
}

#[test]
fn response_headers_and_a_status_line_stay() {
    let view =
        view("curl -i https://example.org", &format!("HTTP/1.1 404 Not Found\r\n\r\n{}status <404>\n", page("")));
    assert!(view.starts_with("HTTP/1.1 404 Not Found\r\n\r\nTitle:"));
    assert_shows(&view, &["\nstatus <404>\n"]);
}

#[test]
fn a_printed_file_an_empty_shell_and_a_fragment_stay_as_they_are() {
    assert_eq!(view("cat index.html", &page("")), page(""));
    let shell_only =
        format!("<!doctype html><div id=root></div>\n{}", lines(0..9, |n| format!("<script src=/{n}.js></script>")));
    let fragment = lines(0..20, |n| format!("<div class='row'>{n}</div>"));
    for text in [shell_only, fragment] {
        assert_eq!(view("curl -s https://example.org", &text), text);
    }
    let off = Bench::with(Settings { html_extraction_enabled: false, ..Settings::default() });
    assert_eq!(off.post(shell("curl https://example.org", &page(""))).output, page(""));
}
