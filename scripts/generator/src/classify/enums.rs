//! The schema's enums and `pNext` chains, with the values of Intel's extensions merged in.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};

use super::Types;
use super::links::{EXTENDS, INTEL_CHAINED};
use crate::model::{Kind, Model};

/// Each API's enum of `stype` values, in the order of `ChainId`.
pub const CHAINS: [&str; 3] = ["ze_structure_type_t", "zet_structure_type_t", "zes_structure_type_t"];

pub type Values<'a> = BTreeMap<u32, &'a str>;

/// Every enum with one name for each value: the first, so the specification's before Intel's.
pub fn merged<'a>(model: &'a Model, types: &Types<'a>) -> Result<BTreeMap<&'a str, Values<'a>>> {
    let mut enums: BTreeMap<&str, Values> = BTreeMap::new();
    for (name, extended) in EXTENDS {
        types.kind(name)?;
        ensure!(matches!(types.kind(extended)?, Kind::Enum { .. }), "{extended} is not an enum");
    }
    for item in model.items() {
        let (own, values) = match &item.kind {
            Kind::Enum { values } => {
                (item.name.as_str(), values.iter().map(|one| (one.value, one.name.as_str())).collect())
            }
            Kind::Number { of, value } => (types.resolve(of), vec![(*value as u32, item.name.as_str())]),
            _ => continue,
        };
        let extended = EXTENDS.iter().find(|entry| entry.0 == item.name).map(|entry| entry.1);
        let is_enum = |name: &&str| matches!(types.kind(name), Ok(Kind::Enum { .. }));
        for target in extended.into_iter().chain([own]).filter(is_enum) {
            let known = enums.entry(target).or_default();
            for &(value, name) in values.iter().filter(|one| !one.1.ends_with("FORCE_UINT32")) {
                known.entry(value).or_insert(name);
            }
        }
    }
    Ok(enums)
}

/// For each of [`CHAINS`], the struct of each `stype`. A value that two structs claim has none: to read the
/// wrong one would invent fields.
pub fn chains<'a>(model: &'a Model, types: &Types<'a>) -> Result<Vec<Values<'a>>> {
    let enumerators = model.enumerators();
    let specified = model.apis.iter().flat_map(|api| &api.links).map(|(stype, name)| (&**stype, &**name));
    let mut claims = vec![BTreeMap::<u32, Option<&str>>::new(); CHAINS.len()];
    for (stype, name) in specified.chain(INTEL_CHAINED.iter().copied()) {
        let value = match (enumerators.get(stype), types.kind(stype)) {
            (Some(value), _) => *value,
            (None, Ok(Kind::Number { value, .. })) => u32::try_from(*value)?,
            _ => bail!("no stype is called {stype}"),
        };
        let name = types.resolve(name);
        // The specification links a few values to structs that it never declared, or that have no `stype`.
        let Some(head) = types.stype_of(name) else {
            ensure!(enumerators.contains_key(stype), "{name} is not a struct with an stype");
            continue;
        };
        let chain = CHAINS.iter().position(|chain| *chain == head).context("an stype of no API")?;
        let claim = claims[chain].entry(value).or_insert(Some(name));
        *claim = claim.filter(|first| *first == name);
    }
    let undisputed = |claims: BTreeMap<_, _>| {
        claims.into_iter().filter_map(|(value, name)| Some((value, name?))).collect()
    };
    Ok(claims.into_iter().map(undisputed).collect())
}
