//! Tables for a terminal, which fit its width.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::colour::{FAINT, paint};

const GUTTER: &str = "  ";
/// Text is cut down to this before whole columns are left out.
const NARROWEST_TEXT: usize = 24;

/// How many columns stdout has: `COLUMNS`, or else those of its terminal. A pipe or a file has no limit.
pub fn width() -> Option<usize> {
    let given = std::env::var("COLUMNS").ok().and_then(|text| text.trim().parse().ok());
    let measured = || terminal_size::terminal_size_of(std::io::stdout()).map(|(width, _)| width.0.into());
    given.filter(|&columns| columns > 0).or_else(measured)
}

/// `text` in at most `width` columns. It loses its middle, as names often differ only at one end.
pub fn fit(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let take = |characters: &mut dyn Iterator<Item = char>, mut room: usize| -> Vec<char> {
        let fits = |character: &char| {
            room.checked_sub(character.width().unwrap_or(0)).map(|left| room = left).is_some()
        };
        characters.take_while(fits).collect()
    };
    let end = take(&mut text.chars().rev(), width.saturating_sub(1) / 3);
    let start = take(&mut text.chars(), width.saturating_sub(1) - width.saturating_sub(1) / 3);
    start.into_iter().chain(['…']).chain(end.into_iter().rev()).collect()
}

/// Lines of printable cells under a head. Each column has a heading, and says whether it is text or figures. To
/// fit `width`, text is cut, and then the last columns are left out.
pub fn text(columns: &[(&str, bool)], rows: &[Vec<String>], width: Option<usize>) -> String {
    let head: Vec<String> = columns.iter().map(|(heading, _)| (*heading).into()).collect();
    let natural = |index: usize| rows.iter().chain([&head]).map(|row| row[index].width()).max().unwrap_or(0);
    let natural: Vec<usize> = (0..columns.len()).map(natural).collect();
    let width = width.unwrap_or(usize::MAX);
    let capped = |count: usize, cap: usize| {
        std::iter::zip(&natural, columns)
            .take(count)
            .map(move |(&own, &(_, is_text))| if is_text { own.min(cap) } else { own })
    };
    let fits =
        |count, cap| capped(count, cap).sum::<usize>() + GUTTER.len() * count.saturating_sub(1) <= width;
    let count = (2..=columns.len()).rfind(|&count| fits(count, NARROWEST_TEXT)).unwrap_or(1);
    let widest = natural.iter().copied().max().unwrap_or(0).min(width);
    let cap = (1..=widest).rfind(|&cap| fits(count, cap)).unwrap_or(1);

    let line = |row: &[String]| {
        let cells = capped(count, cap).zip(row).zip(columns).map(|((room, cell), &(_, is_text))| {
            let cell = fit(cell, room);
            let padding = " ".repeat(room.saturating_sub(cell.width()));
            if is_text { cell + &padding } else { padding + &cell }
        });
        cells.collect::<Vec<_>>().join(GUTTER).trim_end().to_owned()
    };
    rows.iter().fold(paint(FAINT, line(&head)) + "\n", |text, row| text + &line(row) + "\n")
}

#[test]
fn a_table_cuts_names_and_then_columns_to_fit_any_width() {
    let rows =
        [vec!["核".repeat(30) + "end", "12345".into(), "6".into()], vec!["b".into(), "7".into(), "8".into()]];
    let table = |width| {
        crate::colour::plain(&text(&[("name", true), ("count", false), ("max", false)], &rows, width))
    };
    for width in 1..90 {
        assert!(table(Some(width)).lines().all(|line| line.width() <= width), "{width}");
    }
    assert!(!table(None).contains('…'));
    assert!(table(Some(40)).contains("核end") && table(Some(40)).contains("max"));
    assert!(table(Some(32)).contains("12345") && !table(Some(32)).contains("max"));
}
