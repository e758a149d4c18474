//! One self-contained HTML page. Its policy forbids scripts and requests, as a second guard behind [`escape`].

use std::borrow::Cow;

const STYLE: &str = include_str!("page.css");

/// `text` as the content of an element or of a quoted attribute.
pub fn escape(text: &str) -> Cow<'_, str> {
    html_escape::encode_quoted_attribute(text)
}

/// A whole page. `title` is text and `body` is HTML, which can use the classes of `page.css`.
pub fn page(title: &str, body: &str) -> String {
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{}</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n{body}</body>\n</html>\n",
        escape(title)
    )
}

/// A table of text. The columns after the first are aligned as figures.
pub fn table<Row: AsRef<[String]>>(head: &[&str], rows: impl IntoIterator<Item = Row>) -> String {
    let mut html = String::from("<table class=\"figures\">\n<tr>");
    html.extend(head.iter().map(|cell| format!("<th>{}</th>", escape(cell))));
    for row in rows {
        html += "</tr>\n<tr>";
        html.extend(row.as_ref().iter().map(|cell| format!("<td>{}</td>", escape(cell))));
    }
    html + "</tr>\n</table>\n"
}

#[test]
fn markup_in_text_stays_text() {
    let html = page("</title><i>", &table(&["<i>"], [["\"'<i>&".to_owned()]]));
    assert!(!html.contains("<i>"));
    assert!(html.contains("<td>&quot;&#x27;&lt;i&gt;&amp;</td>"));
}
