//! Flattens a piece of YAML into its mappings. Aliases are not followed and nothing recurses.

use std::borrow::Cow;
use std::str::FromStr;

use saphyr_parser::{Event, Parser, ScanError};

/// The scalar values of one mapping.
pub(super) struct Mapping<'a> {
    /// The key that it, or the sequence that it is in, is the value of.
    pub under: Cow<'a, str>,
    pairs: Vec<(Cow<'a, str>, Cow<'a, str>)>,
}

impl Mapping<'_> {
    pub fn text(&self, key: &str) -> Option<&str> {
        self.pairs.iter().find(|pair| pair.0 == key).map(|pair| &*pair.1)
    }

    pub fn parsed<T: FromStr>(&self, key: &str) -> Option<T> {
        self.text(key)?.parse().ok()
    }
}

struct Open<'a> {
    mapping: Mapping<'a>,
    is_sequence: bool,
    /// The key whose value comes next.
    key: Option<Cow<'a, str>>,
}

/// The mappings in the order in which they end.
pub(super) fn mappings(text: &str) -> Result<Vec<Mapping<'_>>, ScanError> {
    /// No key that is looked for is longer, and a sequence copies its key to each of its items.
    const MAX_INHERITED_KEY_BYTES: usize = 64;
    let (mut open, mut ended) = (Vec::<Open>::new(), Vec::new());
    for event in Parser::new_from_str(text) {
        match (event?.0, open.last_mut()) {
            (Event::Scalar(value, ..), Some(parent)) if !parent.is_sequence => match parent.key.take() {
                Some(key) => parent.mapping.pairs.push((key, value)),
                None => parent.key = Some(value),
            },
            (Event::Alias(_), Some(parent)) => parent.key = None,
            (start @ (Event::MappingStart(..) | Event::SequenceStart(..)), parent) => {
                let under = parent.and_then(|parent| match parent.is_sequence {
                    true => Some(parent.mapping.under.clone()),
                    false => parent.key.take().filter(|key| key.len() <= MAX_INHERITED_KEY_BYTES),
                });
                let mapping = Mapping { under: under.unwrap_or_default(), pairs: Vec::new() };
                open.push(Open {
                    mapping,
                    is_sequence: matches!(start, Event::SequenceStart(..)),
                    key: None,
                });
            }
            (Event::MappingEnd, _) => ended.extend(open.pop().map(|closed| closed.mapping)),
            (Event::SequenceEnd, _) => _ = open.pop(),
            _ => {}
        }
    }
    Ok(ended)
}
