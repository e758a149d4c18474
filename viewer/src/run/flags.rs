//! A flag for each setting, made from the table that the layer reads its variables by.

use std::ffi::OsString;

use anyhow::Result;
use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{Arg, ArgMatches, Command};
use zetrace_settings::{SETTINGS, Setting, Settings};

/// The settings given on the command line. They win over the environment.
pub struct Flags(Vec<(&'static Setting, OsString)>);

impl Flags {
    /// The settings that the program starts with.
    pub fn settings(&self) -> Settings {
        let (mut settings, _) = Settings::from_env();
        self.0.iter().for_each(|(setting, value)| _ = setting.apply(&mut settings, value));
        settings
    }

    /// The variables that carry them to the program.
    pub fn variables(&self) -> Result<Vec<(&'static str, OsString)>> {
        let carry = |(setting, value): &(&'static Setting, OsString)| {
            let mut alone = Settings::default();
            setting.apply(&mut alone, value);
            // A folder on our command line is relative to where we are, wherever a child starts.
            let folder = alone.output.map(std::path::absolute).transpose()?;
            Ok((setting.variable, folder.map_or_else(|| value.clone(), Into::into)))
        };
        self.0.iter().map(carry).collect()
    }
}

fn flag(setting: &'static Setting) -> Arg {
    // A switch alone means on.
    let is_switch = setting.value_name == "on|off";
    let check = move |value: OsString| match setting.apply(&mut Settings::default(), &value) {
        true => Ok(value),
        false if is_switch => Err(format!("expected {}; put `--` before the program", setting.accepts)),
        false => Err(format!("expected {}", setting.accepts)),
    };
    Arg::new(setting.flag)
        .long(setting.flag)
        .short(setting.short)
        .value_name(setting.value_name)
        .value_parser(OsStringValueParser::new().try_map(check))
        .num_args(usize::from(!is_switch)..=1)
        .default_missing_value(is_switch.then_some("on"))
        .overrides_with(setting.flag)
        .help(format!("{} [default: {}] [env: {}]", setting.help, setting.default, setting.variable))
}

impl clap::Args for Flags {
    fn augment_args(command: Command) -> Command {
        command.args(SETTINGS.iter().map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Flags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |setting: &'static Setting| Some((setting, matches.get_one(setting.flag).cloned()?));
        Ok(Self(SETTINGS.iter().filter_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| self.0.extend(flags.0))
    }
}
