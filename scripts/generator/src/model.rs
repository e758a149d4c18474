//! The committed model: the names, types and notes of the headers, with none of their prose.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use crate::member::Member;

/// The files that `import` writes, in the order in which they depend on each other.
pub const IMPORTED: [&str; 5] = ["ze", "zet", "zes", "zer", "intel"];
/// The hand-written file: functions of loaders and drivers that the packaged headers lack.
pub const ADDITIONS: &str = "additions";

/// One file of the model.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Api {
    pub name: String,
    /// The declarations under each of the headers' regions.
    pub topics: BTreeMap<String, Vec<Item>>,
    /// The struct that each `stype` stands for.
    pub links: BTreeMap<String, String>,
    pub tables: Vec<Table>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Item {
    pub name: String,
    #[serde(flatten)]
    pub kind: Kind,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "is", rename_all = "lowercase")]
pub enum Kind {
    Number { of: String, value: u64 },
    Text { value: String },
    Alias { of: String },
    Handle,
    Enum { values: Vec<Named> },
    Struct { fields: Vec<Member> },
    Union { fields: Vec<Member> },
    Callback(Signature),
    Function(Signature),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Signature {
    pub returns: String,
    pub params: Vec<Member>,
}

/// An enumerator, written `NAME = 0x1`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Named {
    pub name: String,
    pub value: u32,
}

/// A dispatch table. In the additions, the slots that follow those of the headers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Table {
    pub name: String,
    pub getter: String,
    /// Each field of the C struct, in memory order, with its function.
    pub slots: Vec<Slot>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Slot {
    pub field: String,
    pub function: String,
    /// The major and minor version of the specification that added it, such as `1.10`.
    pub since: String,
}

/// Every file of the model.
pub struct Model {
    pub apis: Vec<Api>,
}

impl Api {
    pub fn save(&self, folder: &Path) -> Result<()> {
        let path = folder.join(format!("{}.json", self.name));
        fs::write(&path, serde_json::to_string_pretty(self)? + "\n")
            .with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn items(&self) -> impl Iterator<Item = &Item> {
        self.topics.values().flatten()
    }
}

impl Model {
    pub fn load(folder: &Path) -> Result<Self> {
        let load = |name: &str| {
            let path = folder.join(format!("{name}.json"));
            let read = || Ok::<Api, anyhow::Error>(serde_json::from_str(&fs::read_to_string(&path)?)?);
            read().with_context(|| format!("cannot read {}", path.display()))
        };
        let apis = IMPORTED.into_iter().chain([ADDITIONS]).map(load).collect::<Result<_>>()?;
        Ok(Self { apis })
    }

    pub fn items(&self) -> impl Iterator<Item = &Item> {
        self.apis.iter().flat_map(Api::items)
    }

    /// Every declaration by its name.
    pub fn index(&self) -> Result<BTreeMap<&str, &Kind>> {
        let mut index = BTreeMap::new();
        for item in self.items() {
            if index.insert(item.name.as_str(), &item.kind).is_some() {
                bail!("{} is declared twice; if the headers now have it, drop the addition", item.name);
            }
        }
        Ok(index)
    }

    /// The value of every enumerator.
    pub fn enumerators(&self) -> BTreeMap<&str, u32> {
        let enums = self.items().filter_map(|item| match &item.kind {
            Kind::Enum { values } => Some(values),
            _ => None,
        });
        enums.flatten().map(|one| (one.name.as_str(), one.value)).collect()
    }

    /// Every function, sorted by name: the order of `FunctionId`.
    pub fn functions(&self) -> BTreeMap<&str, &Signature> {
        self.items().filter_map(|item| Some((item.name.as_str(), item.signature()?))).collect()
    }

    /// Every table, with the added slots at its end.
    pub fn tables(&self) -> Vec<Table> {
        let mut tables: Vec<Table> = Vec::new();
        for table in self.apis.iter().flat_map(|api| &api.tables) {
            match tables.iter_mut().find(|known| known.getter == table.getter) {
                Some(known) => known.slots.extend_from_slice(&table.slots),
                None => tables.push(table.clone()),
            }
        }
        tables
    }
}

impl Item {
    /// The signature, if this is a function.
    pub fn signature(&self) -> Option<&Signature> {
        if let Kind::Function(signature) = &self.kind { Some(signature) } else { None }
    }
}

impl Slot {
    /// `since` as a `ze_api_version_t`.
    pub fn version(&self) -> Result<u32> {
        let parse = || {
            let (major, minor) = self.since.split_once('.')?;
            Some(minor.parse::<u32>().ok()? | major.parse::<u32>().ok()? << 16)
        };
        parse().with_context(|| format!("{}: `{}` is not a version", self.function, self.since))
    }
}

impl TryFrom<String> for Named {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        let (name, hex) = text.split_once(" = 0x").with_context(|| format!("cannot read `{text}`"))?;
        Ok(Self { name: name.to_owned(), value: u32::from_str_radix(hex, 16)? })
    }
}

impl From<Named> for String {
    fn from(named: Named) -> Self {
        format!("{} = {:#x}", named.name, named.value)
    }
}
