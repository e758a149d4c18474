//! What each pointer points to, how many, and who writes them.

use anyhow::{Context, Result, bail, ensure};

use super::enums::CHAINS;
use super::exceptions::{ADDRESS_NAMES, Points};
use super::fields::noted_access;
use super::types::{Placement, primitive};
use super::{Classifier, Shape, Site};
use crate::member::Member;
use crate::model::Kind;
use crate::schema::Access;

const UNCLASSIFIED: &str = "unclassified pointer; list it in POINTERS";

impl<'a> Classifier<'a> {
    /// The pointer's type and, unless the notes leave it open, its access.
    pub(super) fn pointer(&mut self, site: Site<'a>) -> Result<(Shape, Option<Access>)> {
        let member = site.member;
        let base = self.types.resolve(&member.base);
        let count = match (self.exception("POINTERS", self.exceptions.pointers, site), base, member.pointers)
        {
            (Some(Points::Nowhere), ..) => return Ok(address(site)),
            (Some(Points::Chain), ..) => return Ok(chain(site)),
            (Some(Points::Text), _, pointers) => {
                let code = if pointers == 1 { "String" } else { "Pointer(&String, One)" };
                return Ok((followed(code), self.access(site, true)));
            }
            (Some(Points::One), ..) => None,
            (Some(Points::Counted(count)), ..) => Some(count_in(site, count)?),
            (Some(Points::CountedByCall(function, count)), ..) => {
                let Kind::Function(signature) = self.types.kind(function)? else { bail!("no {function}") };
                Some(count_in(
                    Site { siblings: &signature.params, placement: Placement::Params, ..site },
                    count,
                )?)
            }
            (None, "void", 1) if member.name == "pNext" => return Ok(chain(site)),
            (None, "void", 1) if ADDRESS_NAMES.contains(&member.name.as_str()) => return Ok(address(site)),
            (None, "char", 1) if member.constant => return Ok((followed("String"), Some(Access::In))),
            (None, "void" | "char" | "uint8_t", 1) => bail!(UNCLASSIFIED),
            (None, ..) => match &member.range {
                Some(count) => Some(count_in(site, count).context(UNCLASSIFIED)?),
                None if self.may_be_an_array(site) => bail!(UNCLASSIFIED),
                None => None,
            },
        };
        let element = match (base, member.pointers) {
            ("void", 1) => "Byte".to_owned(),
            (_, 1) => self.element(site)?.code,
            ("void" | "uint8_t", 2) => "Address".to_owned(),
            ("char", 2) if member.constant => "String".to_owned(),
            (_, 2) if member.constant => format!("Pointer(&{}, One)", self.element(site)?.code),
            _ => bail!(UNCLASSIFIED),
        };
        let access = self.access(site, count.is_some());
        Ok((followed(format!("Pointer(&{element}, {})", count.as_deref().unwrap_or("One"))), access))
    }

    /// The headers write `[in,out]` for most things that the driver fills. Only capacities and structs with an
    /// `stype` hold anything before the call.
    fn access(&self, site: Site<'a>, array: bool) -> Option<Access> {
        let member = site.member;
        if member.constant && member.pointers == 1 {
            return Some(Access::In);
        }
        let has_stype = self.types.stype_of(self.types.resolve(&member.base)).is_some();
        Some(match noted_access(site)? {
            Access::In => Access::In,
            _ if array => Access::Out,
            _ if has_stype => Access::InOut,
            Access::InOut if is_count(member) || member.name.contains("Size") => Access::InOut,
            _ => Access::Out,
        })
    }

    /// Whether a count that no array claims stands next to the pointer, so that a range may be missing.
    fn may_be_an_array(&self, site: Site<'a>) -> bool {
        let claims = |array: &Member, count: &Member| {
            let path = Site { member: array, ..site }.path();
            array.range.as_ref() == Some(&count.name)
                || self.exceptions.pointers.iter().any(|(listed, points)| {
                    *listed == path && matches!(points, Points::Counted(name) if *name == count.name)
                })
        };
        let unclaimed =
            |count: &Member| is_count(count) && !site.siblings.iter().any(|array| claims(array, count));
        !is_count(site.member) && site.siblings.iter().any(unclaimed)
    }
}

fn is_count(member: &Member) -> bool {
    let name = member.name.to_lowercase();
    primitive(&member.base).is_some()
        && (name.ends_with("count") || name.trim_start_matches('p').starts_with("num"))
}

fn followed(code: impl Into<String>) -> Shape {
    Shape { code: code.into(), followed: true }
}

/// The address itself is the value, so as a parameter it is the caller's, whoever writes the memory.
fn address(site: Site) -> (Shape, Option<Access>) {
    let written = site.placement != Placement::Params && noted_access(site) == Some(Access::Out);
    (Shape::plain("Address"), Some(if written { Access::Out } else { Access::In }))
}

/// The caller always builds the chain; each struct in it says which of its fields the driver writes.
fn chain(site: Site) -> (Shape, Option<Access>) {
    let api = CHAINS.iter().rposition(|chain| site.owner.starts_with(&chain[..3])).unwrap_or(0);
    (followed(format!("Next(ChainId({api}))")), Some(Access::In))
}

/// The `Count` that reads the sibling `name`.
fn count_in(site: Site, name: &str) -> Result<String> {
    let index = site.sibling(name)?;
    if site.siblings[index].pointers == 0 {
        return Ok(format!("Field({index})"));
    }
    ensure!(site.placement == Placement::Params, "a struct's count cannot be behind a pointer");
    Ok(format!("BehindParam({index})"))
}
