//! The values that choose what a long job records: names, ranks and a size.

use std::ffi::OsStr;
use std::ops::RangeInclusive;

use wildmatch::WildMatch;

use crate::value;

/// A smaller ring would not hold the threads' buffers.
const MIN_RING_BYTES: u64 = 1 << 20;

/// Patterns over names, in which `*` is any text and `?` any character. Letter case does not matter.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Globs(Vec<String>);

impl Globs {
    /// Commas, semicolons and spaces separate patterns, except between the brackets of a C++ name.
    pub fn parse(list: &OsStr) -> Option<Self> {
        let mut depth = 0_u32;
        let is_separator = |character: char| {
            match character {
                '<' | '(' => depth += 1,
                '>' | ')' => depth = depth.saturating_sub(1),
                _ => {}
            }
            depth == 0 && (character.is_whitespace() || ",;\"'".contains(character))
        };
        let parts = list.to_str()?.split(is_separator).filter(|part| !part.is_empty());
        let mut patterns: Vec<String> = parts.map(Into::into).collect();
        patterns.sort();
        patterns.dedup();
        Some(Self(patterns))
    }

    /// The patterns, sorted.
    pub fn patterns(&self) -> &[String] {
        &self.0
    }

    /// Whether there is no pattern.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A test of whether any pattern matches the whole of a name.
    pub fn matcher(&self) -> impl Fn(&str) -> bool + use<> {
        let patterns: Vec<_> = self.0.iter().map(|text| WildMatch::new_case_insensitive(text)).collect();
        move |name| patterns.iter().any(|pattern| pattern.matches(name))
    }
}

/// A set of ranks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ranks(Vec<RangeInclusive<u32>>);

impl Default for Ranks {
    fn default() -> Self {
        Self(vec![RangeInclusive::new(0, u32::MAX)])
    }
}

impl Ranks {
    /// Reads `0,8-15`, `4-` or `all`.
    pub fn parse(list: &OsStr) -> Option<Self> {
        let list = value::keyword(list).split('-').map(str::trim).collect::<Vec<_>>().join("-");
        let range = |part: &str| match part.split_once('-').unwrap_or((part, part)) {
            ("all" | "*", _) => Some(0..=u32::MAX),
            (first, "") => Some(first.parse().ok()?..=u32::MAX),
            (first, last) => Some(first.parse().ok()?..=last.parse().ok()?).filter(|range| !range.is_empty()),
        };
        let parts = list.split(|c: char| c.is_whitespace() || ",;[]".contains(c));
        let ranges: Vec<_> = parts.filter(|part| !part.is_empty()).map(range).collect::<Option<_>>()?;
        (!ranges.is_empty()).then_some(Self(ranges))
    }

    /// A process that no launcher has given a rank counts as rank 0.
    pub fn contains(&self, rank: Option<u32>) -> bool {
        self.0.iter().any(|range| range.contains(&rank.unwrap_or(0)))
    }
}

/// The ring's size in bytes, or `Some(None)` for no ring.
pub(crate) fn ring(text: &OsStr) -> Option<Option<u64>> {
    if value::switch(text) == Some(false) {
        return Some(None);
    }
    let bytes = parse_size::Config::new().with_binary().parse_size(text.to_str()?).ok()?;
    Some(Some(bytes.max(MIN_RING_BYTES)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_split_outside_brackets_and_match_whole_names_in_any_case() {
        let globs = Globs::parse("zeMem*, gemm<float, 4>;ze?nit".as_ref()).unwrap();
        assert_eq!(globs.patterns(), ["gemm<float, 4>", "ze?nit", "zeMem*"]);
        let names = ["zememfree", "gemm<float, 4>", "zeInit", "zeInitDrivers"];
        assert_eq!(names.map(globs.matcher()), [true, true, true, false]);
    }

    #[test]
    fn ranks_are_lists_of_ranges() {
        let chosen = |list: &str| {
            let ranks = Ranks::parse(list.as_ref())?;
            Some((0..6).filter(|&rank| ranks.contains(Some(rank))).collect::<Vec<_>>())
        };
        assert_eq!(chosen("0, 2 - 3;5-"), Some(vec![0, 2, 3, 5]));
        assert_eq!(chosen("ALL").unwrap().len(), 6);
        assert_eq!(["3-1", "-1", "x", ","].map(chosen), [const { None }; 4]);
    }

    #[test]
    fn a_ring_takes_binary_units_and_has_a_least_size() {
        let sizes = ["64M", "64 MiB", "0.0625gb", "4k", "off", "much"].map(|text| ring(text.as_ref()));
        let large = Some(Some(64 << 20));
        assert_eq!(sizes, [large, large, large, Some(Some(MIN_RING_BYTES)), Some(None), None]);
    }
}
