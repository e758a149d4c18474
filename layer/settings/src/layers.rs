//! The list in `ZE_ENABLE_LAYERS`.

use std::ffi::OsStr;

use crate::{Problem, value};

/// The layers that the user asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layers {
    /// This tool.
    pub trace: bool,
    /// The loader's own validation layer.
    pub validation: bool,
}

impl Layers {
    /// The variable that holds the list.
    pub const VARIABLE: &str = "ZE_ENABLE_LAYERS";

    /// Reads the list of this process.
    pub fn from_env() -> (Self, Option<Problem>) {
        Self::parse(&std::env::var_os(Self::VARIABLE).unwrap_or_default())
    }

    /// Reads a list. Unknown names, however many, make one problem and leave the known ones in force.
    pub fn parse(list: &OsStr) -> (Self, Option<Problem>) {
        let mut layers = Self::default();
        let mut unknown = Vec::new();
        for name in value::keyword(list).split(|c: char| c.is_whitespace() || ",:;\"'".contains(c)) {
            match name {
                "" => {}
                "trace" => layers.trace = true,
                "validation" => layers.validation = true,
                _ => unknown.push(format!("{name:?}")),
            }
        }
        let problem = (!unknown.is_empty()).then(|| {
            let unknown = unknown.join(", ");
            let complaint =
                format_args!("names an unknown layer: expected trace or validation; ignoring {unknown}");
            Problem::new(Self::VARIABLE.as_ref(), list, complaint)
        });
        (layers, problem)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_case_and_separator_is_accepted() {
        for list in
            ["trace,validation", "Validation:TRACE", " trace ; validation\r", "\"trace\" 'validation',"]
        {
            assert_eq!(Layers::parse(list.as_ref()), (Layers { trace: true, validation: true }, None));
        }
        assert_eq!(Layers::parse(" ".as_ref()), (Layers::default(), None));
    }

    #[test]
    fn unknown_names_make_one_problem_and_spare_the_rest() {
        let (layers, problem) = Layers::parse("tracing,trace,x".as_ref());
        assert_eq!(layers, Layers { trace: true, validation: false });
        assert!(problem.unwrap().to_string().ends_with(r#"ignoring "tracing", "x""#));
    }
}
