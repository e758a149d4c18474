//! A parameter or field, and its one-line form in the model: `const ze_fence_desc_t* desc [in][optional]`.

use std::fmt;
use std::sync::LazyLock;

use anyhow::{Context, Error, Result};
use regex_lite::Regex;
use serde::{Deserialize, Serialize};

/// A declaration with the header's notes on it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Member {
    pub name: String,
    /// The type's name, without `const` and `*`.
    pub base: String,
    /// Whether `base` is `const`.
    pub constant: bool,
    pub pointers: usize,
    /// The length of an array held by value.
    pub len: Option<u32>,
    pub input: bool,
    pub output: bool,
    pub optional: bool,
    pub release: bool,
    /// The name in a `[range(..)]` note. Whether it has a `*` is often wrong, so that is left out.
    pub range: Option<String>,
}

static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\s*(const )?\s*(\w+)([\s*]+)(\w+)(?:\[(\d+)u?\])?\s*((?:\[[^\]]*\]\s*)*)$").unwrap()
});
static RANGE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^range\((?:\d,)?[*`]*(\w+)").unwrap());

impl Member {
    pub fn parse(text: &str) -> Result<Self> {
        let parts = DECLARATION.captures(text).with_context(|| format!("cannot read `{}`", text.trim()))?;
        let mut member = Self {
            name: parts[4].to_owned(),
            base: parts[2].to_owned(),
            constant: parts.get(1).is_some(),
            pointers: parts[3].matches('*').count(),
            len: parts.get(5).map(|len| len.as_str().parse()).transpose()?,
            ..Self::default()
        };
        for note in parts[6].replace(' ', "").split(['[', ']']) {
            member.input |= matches!(note, "in" | "in,out" | "in-out");
            member.output |= matches!(note, "out" | "in,out" | "in-out");
            member.optional |= note == "optional";
            member.release |= note == "release";
            if let Some(range) = RANGE.captures(note) {
                member.range = Some(range[1].to_owned());
            }
        }
        Ok(member)
    }
}

impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let constant = if self.constant { "const " } else { "" };
        write!(f, "{constant}{}{} {}", self.base, "*".repeat(self.pointers), self.name)?;
        if let Some(len) = self.len {
            write!(f, "[{len}]")?;
        }
        let notes = [
            (self.input, "[in]"),
            (self.output, "[out]"),
            (self.optional, "[optional]"),
            (self.release, "[release]"),
        ];
        let mut notes: String = notes.iter().filter(|note| note.0).map(|note| note.1).collect();
        notes.extend(self.range.iter().map(|count| format!("[range({count})]")));
        if notes.is_empty() { Ok(()) } else { write!(f, " {notes}") }
    }
}

impl TryFrom<String> for Member {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        Self::parse(&text)
    }
}

impl From<Member> for String {
    fn from(member: Member) -> Self {
        member.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_spellings_of_the_headers_have_one_form() {
        for (header, model) in [
            ("const void * pNext [in] [optional]", "const void* pNext [in][optional]"),
            ("char name[64u] [out ]", "char name[64] [out]"),
            ("uint32_t *p [in, out][range (0, *pCount)]", "uint32_t* p [in][out][range(pCount)]"),
            ("const char** p [in][range(0, `count`)]", "const char** p [in][range(count)]"),
        ] {
            let member = Member::parse(header).unwrap();
            assert_eq!(member.to_string(), model);
            assert_eq!(Member::parse(model).unwrap(), member);
        }
    }

    #[test]
    fn a_bit_field_is_refused() {
        assert_eq!(Member::parse("uint32_t a : 3").unwrap_err().to_string(), "cannot read `uint32_t a : 3`");
    }
}
