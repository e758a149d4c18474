//! Reads the declarations of a preprocessed section, each with the notes of the comment that follows it.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use regex_lite::Regex;

use super::compiler::Section;
use crate::member::Member;
use crate::model::{Api, Item, Kind, Named, Signature, Slot, Table};

/// The region with the tracing API's callback tables, which calls only point to.
const CALLBACKS_TOPIC: &str = "callbacks";
const CALLBACKS_STRUCT: &str = "ze_callbacks_t";

macro_rules! patterns {
    ($($name:ident = $pattern:literal;)*) => {
        $(static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).unwrap());)*
    };
}

patterns! {
    BLOCK_COMMENT = r"(?ms)^\s*/\*.*?\*/";
    COMMENTED = r"^(.*?)([\s,;)]*)//[/<\s]*((?:\[[^\]]*\]\s*)*)(?:::(\w+_t)\b)?";
    DEFINE = r"^#define (ZE[A-Z]?_\w+) +(\S.*)$";
    CAST = r"(?:static_cast<|EXTENDED_ENUM\()(\w+)";
    STATEMENT = r"(?s)[^;{]*(?:\{.*?\}[^;]*)?;";
    // Forward declarations, default descriptors, the per-API function pointer types, and the loader's own
    // struct of all tables, whose offsets change with every version.
    SKIPPED = r"^(static const |struct \w+ \{\}$|typedef struct \w+ \w+$|typedef [^{]*_pfn\w+\)|typedef struct _ze\w?_dditable_t )";
    HANDLE = r"^typedef struct \w+ ?\* ?(\w+)$";
    ALIAS = r"^typedef (\w+) (\w+)$";
    USING = r"^using (\w+) = (\w+)$";
    CONSTEXPR = r"^constexpr (\w+) (\w+) =";
    COMPOUND = r"^typedef (enum|struct|union) \w+ \{(.*)\} (\w+)$";
    CALLBACK = r"^typedef (\w+) ?\( ?\*(\w+)\)\((.*)\)$";
    FUNCTION = r"^(\w+) (\w+)\((.*)\)$";
    ENUMERATOR = r"(?:^|,) ?([A-Z]\w+)[^,@]*(?:@(\w+))?";
    MEMBER = r"(?:[^,;\[]|\[[^\]]*\])+";
    SLOT_TYPE = r"^(ze\w?)_pfn(\w+)_t$";
}

/// Adds the section's declarations to `api`. Of two with the same name, the first stands.
pub fn read(section: &Section, api: &mut Api, seen: &mut BTreeSet<String>) -> Result<()> {
    let items = if section.topic == CALLBACKS_TOPIC {
        vec![Item { name: CALLBACKS_STRUCT.to_owned(), kind: Kind::Alias { of: "void".to_owned() } }]
    } else {
        let (code, mut items) = split(&section.lines);
        for statement in STATEMENT.find_iter(&code) {
            let words: Vec<_> = statement.as_str().trim_end_matches(';').split_whitespace().collect();
            items.extend(declaration(&words.join(" ").replace("unsigned int ", "uint32_t "), api)?);
        }
        items
    };
    for item in items.into_iter().filter(|item| seen.insert(item.name.clone())) {
        api.topics.entry(section.topic.clone()).or_default().push(item);
    }
    Ok(())
}

/// Separates code from `#define`s. Of a comment only its notes are kept, moved before the `,` or `;`, and an
/// enumerator's link to a struct, as `@name`.
fn split(lines: &[String]) -> (String, Vec<Item>) {
    let (mut code, mut constants) = (String::new(), Vec::new());
    for line in BLOCK_COMMENT.replace_all(&lines.join("\n"), "").lines().map(str::trim) {
        if let Some(define) = DEFINE.captures(line) {
            constants.push(constant(&define[1], &define[2]));
        } else if line.starts_with(['#', '/']) || line.starts_with("extern \"C\"") || line.starts_with("} //")
        {
            continue;
        } else if let Some(parts) = COMMENTED.captures(line) {
            code += &match parts.get(4) {
                Some(link) if line.contains("_STRUCTURE_TYPE_") => {
                    format!("{} @{}{}\n", &parts[1], link.as_str(), &parts[2])
                }
                _ if line.starts_with("ZE") => format!("{}{}\n", &parts[1], &parts[2]),
                _ => format!("{} {}{}\n", &parts[1], &parts[3], &parts[2]),
            };
        } else {
            code += &format!("{line}\n");
        }
    }
    (code, constants)
}

fn constant(name: &str, expression: &str) -> Item {
    let kind = match expression.split('"').nth(1) {
        Some(text) => Kind::Text { value: text.to_owned() },
        None => {
            let of = CAST.captures(expression).map_or("uint32_t".to_owned(), |cast| cast[1].to_owned());
            Kind::Number { of, value: 0 }
        }
    };
    Item { name: name.to_owned(), kind }
}

/// Tables and `stype` links go straight into `api`.
fn declaration(text: &str, api: &mut Api) -> Result<Option<Item>> {
    let item = |name: &str, kind| Ok(Some(Item { name: name.to_owned(), kind }));
    if SKIPPED.is_match(text) {
        Ok(None)
    } else if let Some(parts) = HANDLE.captures(text) {
        item(&parts[1], Kind::Handle)
    } else if let Some(parts) = ALIAS.captures(text) {
        item(&parts[2], Kind::Alias { of: parts[1].to_owned() })
    } else if let Some(parts) = USING.captures(text) {
        item(&parts[1], Kind::Alias { of: parts[2].to_owned() })
    } else if let Some(parts) = CONSTEXPR.captures(text) {
        item(&parts[2], Kind::Number { of: parts[1].to_owned(), value: 0 })
    } else if let Some(parts) = COMPOUND.captures(text) {
        let (body, name) = (&parts[2], &parts[3]);
        match &parts[1] {
            "enum" => item(name, Kind::Enum { values: enumerators(body, api) }),
            "union" => item(name, Kind::Union { fields: members(body)? }),
            _ if name.ends_with("_dditable_t") => {
                let slots = members(body)?.into_iter().map(slot).collect::<Result<_>>()?;
                api.tables.push(Table { name: name.to_owned(), getter: String::new(), slots });
                Ok(None)
            }
            _ => item(name, Kind::Struct { fields: members(body)? }),
        }
    } else if let Some(parts) = CALLBACK.captures(text) {
        item(
            &parts[2],
            Kind::Callback(Signature { returns: parts[1].to_owned(), params: members(&parts[3])? }),
        )
    } else if let Some(parts) = FUNCTION.captures(text) {
        if parts[2].ends_with("ProcAddrTable") {
            api.tables.last_mut().context("a getter follows its table")?.getter = parts[2].to_owned();
            return Ok(None);
        }
        item(
            &parts[2],
            Kind::Function(Signature { returns: parts[1].to_owned(), params: members(&parts[3])? }),
        )
    } else {
        bail!("cannot read `{text}`")
    }
}

fn enumerators(body: &str, api: &mut Api) -> Vec<Named> {
    let enumerator = |parts: regex_lite::Captures| {
        api.links.extend(parts.get(2).map(|link| (parts[1].to_owned(), link.as_str().to_owned())));
        Named { name: parts[1].to_owned(), value: 0 }
    };
    ENUMERATOR.captures_iter(body).map(enumerator).collect()
}

fn members(list: &str) -> Result<Vec<Member>> {
    let texts = MEMBER.find_iter(list).map(|text| text.as_str().trim());
    texts.filter(|text| !matches!(*text, "" | "void")).map(Member::parse).collect()
}

fn slot(field: Member) -> Result<Slot> {
    let parts = SLOT_TYPE.captures(&field.base).with_context(|| format!("`{field}` is not a slot"))?;
    Ok(Slot { function: format!("{}{}", &parts[1], &parts[2]), field: field.name, since: String::new() })
}
