//! Layouts, and the types of values that are held directly.

use anyhow::{Context, Result, bail, ensure};

use super::exceptions::Integer;
use super::links::{HANDLE_STEMS, SELECTORS};
use super::types::{ENUM_BYTES, Placement, primitive};
use super::{Classifier, Shape, Site, roles};
use crate::member::Member;
use crate::model::Kind;
use crate::schema::{Access, Role};

impl Shape {
    pub(super) fn plain(code: impl Into<String>) -> Self {
        Self { code: code.into(), followed: false }
    }
}

impl Site<'_> {
    pub(super) fn sibling(&self, name: &str) -> Result<usize> {
        let position = self.siblings.iter().position(|sibling| sibling.name == name);
        position.with_context(|| format!("it has no sibling called {name}"))
    }
}

impl<'a> Classifier<'a> {
    pub(super) fn layout(
        &mut self,
        owner: &'a str,
        siblings: &'a [Member],
        placement: Placement,
    ) -> Result<Shape> {
        let placed = self.types.place(siblings, placement)?;
        let (mut fields, mut followed) = (String::new(), Vec::new());
        for (index, (member, offset)) in siblings.iter().zip(placed.offsets).enumerate() {
            let site = Site { owner, placement, siblings, member };
            match self.field(site, offset) {
                Ok(field) => {
                    fields += &format!("    {},\n", field.code);
                    followed.extend(field.followed.then_some(index));
                }
                Err(error) => self.errors.push(format!("{}: {error:#}", site.path())),
            }
        }
        let code = format!("layout({}, &{followed:?}, &[\n{fields}])", placed.size);
        Ok(Shape { code, followed: !followed.is_empty() })
    }

    fn field(&mut self, site: Site<'a>, offset: u32) -> Result<Shape> {
        let Site { owner, member, .. } = site;
        let (ty, noted) = if member.pointers > 0 {
            self.pointer(site)?
        } else {
            (self.held(site)?, Some(noted_access(site).unwrap_or(Access::In)))
        };
        let access = self.exception("ACCESS", self.exceptions.access, site).or(noted);
        let access = access.context("no note says who writes it; list it in ACCESS")?;
        let role = if site.placement == Placement::Params {
            let base = self.types.resolve(&member.base);
            let handle = matches!(self.types.kind(base), Ok(Kind::Handle)).then_some(base);
            let role = self.exception("ROLES", self.exceptions.roles, site);
            role.or(roles::of(owner, member, handle, access))
                .context("is the object new? List it in ROLES")?
        } else {
            Role::Uses
        };
        Ok(Shape {
            code: format!("field({:?}, {offset}, {}, {access:?}, {role:?})", member.name, ty.code),
            ..ty
        })
    }

    fn held(&mut self, site: Site<'a>) -> Result<Shape> {
        let base = self.types.resolve(&site.member.base);
        let element = match self.types.kind(base) {
            Ok(Kind::Union { fields }) => self.union(site, base, fields)?,
            // Identifiers and IPC handles are opaque, although the latter are declared as `char`.
            _ if site.member.len.is_some() && (base == "uint8_t" || site.owner.contains("_ipc_")) => {
                Shape::plain("Byte")
            }
            _ => self.element(site)?,
        };
        Ok(match site.member.len {
            Some(len) => Shape { code: format!("Array(&{}, {len})", element.code), ..element },
            None => element,
        })
    }

    /// The member's type without its pointers and its length.
    pub(super) fn element(&mut self, site: Site<'a>) -> Result<Shape> {
        Ok(match self.exception("INTEGERS", self.exceptions.integers, site) {
            Some(Integer::Enum(name)) => Shape::plain(format!("Enum(id::{name}, {ENUM_BYTES})")),
            Some(Integer::Flags(name)) => Shape::plain(format!("Flags(id::{name}, {ENUM_BYTES})")),
            Some(Integer::Address) => Shape::plain("Address"),
            None => self.named(&site.member.base)?,
        })
    }

    pub(super) fn named(&mut self, declared: &'a str) -> Result<Shape> {
        let name = self.types.resolve(declared);
        if let Some((code, _)) = primitive(name) {
            ensure!(!declared.contains("_flags_"), "no enum has the bits of {declared}");
            return Ok(Shape::plain(code));
        }
        Ok(match self.types.kind(name)? {
            Kind::Enum { .. } => {
                let variant = if name.contains("_flag_") { "Flags" } else { "Enum" };
                let (bytes, _) = self.types.size_and_align(declared)?;
                Shape::plain(format!("{variant}(id::{name}, {bytes})"))
            }
            Kind::Handle => {
                ensure!(HANDLE_STEMS.iter().any(|entry| entry.0 == name), "list {name} in HANDLE_STEMS");
                Shape::plain(format!("Handle(id::{name})"))
            }
            Kind::Callback(_) => Shape::plain("Address"),
            Kind::Struct { fields } => {
                if !self.structs.contains_key(name) {
                    let layout = self.layout(name, fields, Placement::Struct)?;
                    self.structs.insert(name, layout);
                }
                Shape { code: format!("Struct(id::{name})"), followed: self.structs[name].followed }
            }
            _ => bail!("{name} cannot be held here"),
        })
    }

    fn union(&mut self, site: Site<'a>, owner: &'a str, siblings: &'a [Member]) -> Result<Shape> {
        let size = self.types.place(siblings, Placement::Union)?.size;
        let Some(selector) = SELECTORS.iter().find(|selector| selector.union == site.path()) else {
            return Ok(Shape::plain(format!("Union(&union({size}, None, &[]))")));
        };
        self.applied.insert(("SELECTORS", selector.union));
        let mut members = String::new();
        for (enumerator, name) in selector.members {
            let value = *self.enumerators.get(enumerator).with_context(|| format!("no {enumerator}"))?;
            let member = siblings.iter().find(|member| member.name == *name);
            let member = member.with_context(|| format!("{owner} has no {name}"))?;
            let field = self.field(Site { owner, placement: Placement::Union, siblings, member }, 0)?;
            members += &format!("        ({value}, {}),\n", field.code);
        }
        let index = site.sibling(selector.field)?;
        Ok(Shape::plain(format!("Union(&union({size}, Some({index}), &[\n{members}    ]))")))
    }
}

/// What the header's note says. A parameter that is passed by value is always the caller's.
pub(super) fn noted_access(Site { member, placement, .. }: Site) -> Option<Access> {
    match (member.input, member.output) {
        _ if placement == Placement::Params && member.pointers == 0 => Some(Access::In),
        (true, true) => Some(Access::InOut),
        (true, false) => Some(Access::In),
        (false, true) => Some(Access::Out),
        (false, false) => None,
    }
}
