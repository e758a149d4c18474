//! The `ZETRACE_*` settings. A new one is a field of [`Settings`] and a row of [`SETTINGS`].

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use crate::{Globs, Problem, Ranks, environment, report, selection, value};

const PREFIX: &str = "zetrace_";

/// What to write beside the recording at exit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Export {
    /// A Chrome trace.
    Json,
    /// A Perfetto trace.
    Pftrace,
    /// Nothing.
    None,
}

/// How a process is traced.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    /// The output folder; `None` for the folder that the process started in.
    pub output: Option<PathBuf>,
    /// What to write beside the recording at exit.
    pub export: Export,
    /// Whether to time commands on the device.
    pub device: bool,
    /// The `zet_profile_flags_t` to add to each module's build flags.
    pub profile_flags: u32,
    /// Whether the recording keeps each module's code.
    pub modules: bool,
    /// With any pattern, only the functions and kernels that match are shown.
    pub include: Globs,
    /// The functions and kernels that are not shown.
    pub exclude: Globs,
    /// The ranks that are traced.
    pub ranks: Ranks,
    /// Whether to start paused.
    pub paused: bool,
    /// The most bytes that the recording is to take.
    pub ring: Option<u64>,
    /// The functions whose calls record a backtrace.
    pub stacks: Globs,
    /// The `tracing` filter of the tool's own diagnostics.
    pub log: Option<String>,
    /// The rank that a launcher gave this process.
    pub rank: Option<u32>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            output: None,
            export: Export::Json,
            device: true,
            profile_flags: 0,
            modules: false,
            include: Globs::default(),
            exclude: Globs::default(),
            ranks: Ranks::default(),
            paused: false,
            ring: None,
            stacks: Globs::default(),
            log: None,
            rank: None,
        }
    }
}

/// One setting: a variable, and the flag of `zetrace run` that sets it.
#[derive(Debug)]
pub struct Setting {
    /// The environment variable.
    pub variable: &'static str,
    /// The long flag, without its dashes.
    pub flag: &'static str,
    /// The short flag.
    pub short: Option<char>,
    /// The value's name in the help.
    pub value_name: &'static str,
    /// What it does.
    pub help: &'static str,
    /// The values that it accepts, in words.
    pub accepts: &'static str,
    /// What holds when it is not set, in words.
    pub default: &'static str,
    store: fn(&mut Settings, &OsStr) -> Option<()>,
}

/// Every setting.
pub const SETTINGS: &[Setting] = &[
    Setting {
        variable: "ZETRACE_OUTPUT",
        flag: "output",
        short: Some('o'),
        value_name: "FOLDER",
        help: "The output folder, created if missing",
        accepts: "a folder (~ needs a home folder)",
        default: "the folder the process started in",
        store: |settings, text| value::path(text).map(|folder| settings.output = Some(folder)),
    },
    Setting {
        variable: "ZETRACE_EXPORT",
        flag: "export",
        short: None,
        value_name: "json|pftrace|none",
        help: "What to write beside the recording at exit",
        accepts: "json, pftrace or none",
        default: "json",
        store: |settings, text| export(text).map(|export| settings.export = export),
    },
    Setting {
        variable: "ZETRACE_DEVICE",
        flag: "device",
        short: None,
        value_name: "on|off",
        help: "Whether to time commands on the device; off records host calls only",
        accepts: "1 or 0 (also on/off, yes/no, true/false)",
        default: "on",
        store: |settings, text| value::switch(text).map(|on| settings.device = on),
    },
    Setting {
        variable: "ZETRACE_PROFILE_FLAGS",
        flag: "profile-flags",
        short: None,
        value_name: "HEX",
        help: "Profile flags to add to each module's build: 1 reallocates registers, 2 lists the free ones",
        accepts: "zet_profile_flags_t in hex, such as 2 or 0x3",
        default: "none",
        store: |settings, text| value::hex(text).map(|flags| settings.profile_flags = flags),
    },
    Setting {
        variable: "ZETRACE_MODULES",
        flag: "modules",
        short: None,
        value_name: "on|off",
        help: "Whether the recording keeps each module's SPIR-V and native code",
        accepts: "1 or 0 (also on/off, yes/no, true/false)",
        default: "off",
        store: |settings, text| value::switch(text).map(|on| settings.modules = on),
    },
    Setting {
        variable: "ZETRACE_INCLUDE",
        flag: "include",
        short: None,
        value_name: "GLOBS",
        help: "Show only the functions and kernels that match",
        accepts: "globs with commas between, such as zeMem*,gemm*",
        default: "all",
        store: |settings, text| Globs::parse(text).map(|globs| settings.include = globs),
    },
    Setting {
        variable: "ZETRACE_EXCLUDE",
        flag: "exclude",
        short: None,
        value_name: "GLOBS",
        help: "Do not show the functions and kernels that match",
        accepts: "globs with commas between, such as zeMem*,gemm*",
        default: "none",
        store: |settings, text| Globs::parse(text).map(|globs| settings.exclude = globs),
    },
    Setting {
        variable: "ZETRACE_RANKS",
        flag: "ranks",
        short: None,
        value_name: "LIST",
        help: "The ranks to trace",
        accepts: "ranks such as 0,8-15",
        default: "all",
        store: |settings, text| Ranks::parse(text).map(|ranks| settings.ranks = ranks),
    },
    Setting {
        variable: "ZETRACE_PAUSED",
        flag: "paused",
        short: None,
        value_name: "on|off",
        help: "Whether to start paused, until `zetrace ctl PID resume`",
        accepts: "1 or 0 (also on/off, yes/no, true/false)",
        default: "off",
        store: |settings, text| value::switch(text).map(|on| settings.paused = on),
    },
    Setting {
        variable: "ZETRACE_RING",
        flag: "ring",
        short: None,
        value_name: "SIZE",
        help: "Keep only the last so many bytes of the recording",
        accepts: "a size such as 64M",
        default: "off",
        store: |settings, text| selection::ring(text).map(|bytes| settings.ring = bytes),
    },
    Setting {
        variable: "ZETRACE_STACKS",
        flag: "stacks",
        short: None,
        value_name: "GLOBS",
        help: "The functions whose calls record a backtrace",
        accepts: "globs with commas between, such as zeMemAlloc*",
        default: "none",
        store: |settings, text| Globs::parse(text).map(|globs| settings.stacks = globs),
    },
    Setting {
        variable: "ZETRACE_LOG",
        flag: "log",
        short: None,
        value_name: "FILTER",
        help: "The tool's own diagnostics, as a `tracing` filter such as debug",
        accepts: "a filter such as debug",
        default: "off",
        store: |settings, text| text.to_str().map(|filter| settings.log = Some(filter.into())),
    },
];

fn export(text: &OsStr) -> Option<Export> {
    match (value::keyword(text).trim_start_matches('.'), value::switch(text)) {
        ("json", _) | (_, Some(true)) => Some(Export::Json),
        ("pftrace" | "perfetto" | "protobuf", _) => Some(Export::Pftrace),
        ("none", _) | (_, Some(false)) => Some(Export::None),
        _ => None,
    }
}

impl Setting {
    /// Stores `text` in `settings` and returns whether it was accepted. An empty value means "not set".
    pub fn apply(&self, settings: &mut Settings, text: &OsStr) -> bool {
        let text = value::clean(text);
        text.is_empty() || (self.store)(settings, text).is_some()
    }
}

impl Settings {
    /// Reads the settings of this process.
    pub fn from_env() -> (Self, Vec<Problem>) {
        Self::from_variables(&std::env::vars_os().collect::<Vec<_>>())
    }

    /// Reads the settings from an environment.
    pub fn from_variables(variables: &[(OsString, OsString)]) -> (Self, Vec<Problem>) {
        let mut settings = Self { rank: environment::rank(variables), ..Self::default() };
        let problems = variables.iter().filter_map(|(name, text)| settings.set(name, text).err()).collect();
        (settings, problems)
    }

    fn set(&mut self, name: &OsStr, text: &OsStr) -> Result<(), Problem> {
        match SETTINGS.iter().find(|setting| name == setting.variable) {
            Some(setting) if setting.apply(self, text) => Ok(()),
            Some(Setting { accepts, default, .. }) => Err(Problem::new(
                name,
                text,
                format_args!("is not valid: expected {accepts}; using {default}"),
            )),
            None if name != report::VARIABLE && value::keyword(name).starts_with(PREFIX) => {
                let known = SETTINGS.iter().map(|setting| setting.variable).collect::<Vec<_>>().join(", ");
                Err(Problem::new(name, text, format_args!("is not a setting: expected {known}; ignoring it")))
            }
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(name: &str, text: &str) -> (Settings, Vec<String>) {
        let (settings, problems) = Settings::from_variables(&[(name.into(), text.into())]);
        (settings, problems.iter().map(Problem::to_string).collect())
    }

    fn accepted(name: &str, text: &str) -> Settings {
        let (settings, problems) = read(name, text);
        assert_eq!(problems, [""; 0]);
        settings
    }

    #[test]
    fn values_work_as_people_type_them() {
        for off in ["0", "OFF", " no ", "\"false\"\r", "' 0 '"] {
            assert!(!accepted("ZETRACE_DEVICE", off).device, "{off:?}");
            assert_eq!(accepted("ZETRACE_EXPORT", off).export, Export::None);
        }
        assert_eq!(accepted("ZETRACE_EXPORT", "None\r").export, Export::None);
        assert_eq!(accepted("ZETRACE_EXPORT", ".JSON").export, Export::Json);
        assert_eq!(accepted("ZETRACE_OUTPUT", "\"My Traces\"\r").output, Some("My Traces".into()));
        for flags in ["1a", "0x1A", " '0X1a'\r"] {
            assert_eq!(accepted("ZETRACE_PROFILE_FLAGS", flags).profile_flags, 0x1a, "{flags:?}");
        }
        assert!(accepted("ZETRACE_MODULES", "Yes").modules);
        assert_eq!(accepted("ZETRACE_LOG", " debug").log.as_deref(), Some("debug"));
    }

    #[test]
    fn a_leading_tilde_is_the_home_folder() {
        let home = std::env::home_dir().unwrap();
        assert_eq!(accepted("ZETRACE_OUTPUT", "~/t").output, Some(home.join("t")));
        assert_eq!(accepted("ZETRACE_OUTPUT", "~").output, Some(home));
        assert_eq!(accepted("ZETRACE_OUTPUT", "~t").output, Some("~t".into()));
    }

    #[test]
    fn an_empty_value_is_not_set() {
        for setting in SETTINGS {
            assert_eq!(accepted(setting.variable, "\"\""), Settings::default());
        }
    }

    #[test]
    fn a_bad_value_keeps_the_default_and_is_named_on_one_line() {
        let line = r#"ZETRACE_EXPORT="x\nml" is not valid: expected json, pftrace or none; using json"#;
        assert_eq!(read("ZETRACE_EXPORT", "x\nml"), (Settings::default(), vec![line.into()]));
    }

    #[test]
    fn a_mistyped_name_is_a_problem() {
        for name in ["ZETRACE_OUPUT", "zetrace_output"] {
            let (settings, problems) = read(name, "x");
            assert_eq!(settings, Settings::default());
            assert!(problems[0].starts_with(name) && problems[0].contains("ZETRACE_OUTPUT"), "{problems:?}");
        }
        accepted(report::VARIABLE, "x");
    }
}
