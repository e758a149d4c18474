//! Terminal colour. Reports always write it, and the stream takes it out where it is not wanted.

use std::fmt::Display;
use std::io::{self, Write};

use anstream::AutoStream;
pub use anstream::ColorChoice;
use anstyle::{AnsiColor, Style};

/// What is as it should be, or was added.
pub const GOOD: Style = AnsiColor::Green.on_default();
/// What is wrong, or was removed.
pub const BAD: Style = AnsiColor::Red.on_default();
/// What needs a look.
pub const WARNING: Style = AnsiColor::Yellow.on_default();
/// A heading.
pub const STRONG: Style = Style::new().bold();
/// Context.
pub const FAINT: Style = Style::new().dimmed();

/// `text` in a style. Text from a traced program must have been made printable.
pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Standard output. With [`ColorChoice::Auto`] it keeps colour on a terminal, and follows `NO_COLOR` and
/// `CLICOLOR_FORCE`.
pub fn stdout(choice: ColorChoice) -> impl Write {
    AutoStream::new(io::stdout().lock(), choice)
}

/// `text` without its colour.
pub fn plain(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}
