//! What the C++ compiler knows of the headers: their text after preprocessing, and the value of each constant.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use regex_lite::Regex;
use tempfile::TempDir;

use crate::model::{Api, Kind, Named};

/// Under `level_zero`, the specification's before Intel's, which repeat a few declarations.
const HEADERS: [&str; 4] = ["ze_ddi_common.h", "ze_*.h", "ze[ts]_intel*.h", "driver_experimental/*.h"];
/// Replaced by empty files, so that only Level Zero's own declarations come out.
const SYSTEM_HEADERS: [&str; 3] = ["stdint.h", "stddef.h", "cstdint"];

/// The preprocessed lines of one region of a header, comments and `#define`s included.
pub struct Section {
    pub api: &'static str,
    pub topic: String,
    pub lines: Vec<String>,
}

pub struct Headers {
    include: PathBuf,
    /// An `#include` line for each header.
    includes: String,
    scratch: TempDir,
}

impl Headers {
    pub fn find(include: &Path) -> Result<Self> {
        let mut includes = String::new();
        for pattern in HEADERS {
            let folder = glob::Pattern::escape(&include.to_string_lossy());
            let paths: Vec<_> = glob::glob(&format!("{folder}/level_zero/{pattern}"))?.flatten().collect();
            ensure!(!paths.is_empty(), "{} has no level_zero/{pattern}", include.display());
            for path in paths {
                includes += &format!("#include <{}>\n", path.strip_prefix(include)?.display());
            }
        }
        Ok(Self { include: include.to_owned(), includes, scratch: tempfile::tempdir()? })
    }

    pub fn preprocess(&self) -> Result<Vec<Section>> {
        let stubs = self.scratch.path().join("stubs");
        fs::create_dir(&stubs)?;
        SYSTEM_HEADERS.iter().try_for_each(|name| fs::write(stubs.join(name), ""))?;
        // `-undef`: the headers hide their `#pragma region` lines from GCC.
        let text = run(self.compiler("")?.args(["-E", "-C", "-dD", "-undef", "-nostdinc", "-I"]).arg(stubs))?;
        let marker = Regex::new(r#"^# \d+ "(?:.*/level_zero/(?:.*/)?(\w+)\.h")?"#)?;
        let mut sections: Vec<Section> = Vec::new();
        let mut header = None;
        for line in text.lines() {
            let topic = if let Some(marker) = marker.captures(line) {
                let entered = marker.get(1).map(|stem| stem.as_str());
                if std::mem::replace(&mut header, entered) == entered {
                    continue;
                }
                entered.map(|stem| if stem.contains("_ddi") { "ddi" } else { stem })
            } else {
                line.strip_prefix("#pragma region ")
            };
            match (header, topic, sections.last_mut()) {
                (Some(header), Some(topic), _) => {
                    sections.push(Section {
                        api: api_of(header),
                        topic: snake_case(topic),
                        lines: Vec::new(),
                    });
                }
                (Some(_), None, Some(section)) => section.lines.push(line.to_owned()),
                _ => {}
            }
        }
        Ok(sections)
    }

    /// Fills in the value of every enumerator and number.
    pub fn evaluate(&self, apis: &mut [Api]) -> Result<()> {
        let mut program = String::from("#include <cstdio>\nint main() {\n");
        let print = |value: &str| format!("printf(\"%llu\\n\", (unsigned long long)({value}));\n");
        for item in apis.iter().flat_map(Api::items) {
            match &item.kind {
                Kind::Number { .. } => program += &print(&item.name),
                // Intel's headers hide a few of the specification's enumerators behind macros.
                Kind::Enum { values } => program.extend(values.iter().map(|Named { name, .. }| {
                    let print = print(&format!("(uint32_t){name}"));
                    format!("#pragma push_macro(\"{name}\")\n#undef {name}\n{print}#pragma pop_macro(\"{name}\")\n")
                })),
                _ => {}
            }
        }
        let executable = self.scratch.path().join("values");
        run(self.compiler(&(program + "}\n"))?.arg("-o").arg(&executable))?;
        let printed = run(&mut Command::new(executable))?;
        let mut printed = printed.lines();
        let mut next = || printed.next().context("a value is missing");
        for item in apis.iter_mut().flat_map(|api| api.topics.values_mut().flatten()) {
            match &mut item.kind {
                Kind::Number { of, value } => {
                    *value = next()?.parse()?;
                    if u32::try_from(*value).is_err() {
                        *of = "uint64_t".to_owned();
                    }
                }
                Kind::Enum { values } => {
                    for enumerator in values {
                        enumerator.value = next()?.parse()?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn compiler(&self, code: &str) -> Result<Command> {
        let source = self.scratch.path().join("source.cpp");
        fs::write(&source, format!("{}{code}", self.includes))?;
        let mut command = Command::new("c++");
        command.arg("-I").arg(&self.include).arg(source);
        Ok(command)
    }
}

fn run(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy_owned(output.stdout))
}

fn api_of(header: &str) -> &'static str {
    let owns = |api: &&str| {
        header.strip_prefix(api).is_some_and(|rest| rest.starts_with("_api") || rest.starts_with("_ddi"))
    };
    ["ze", "zet", "zes", "zer"].into_iter().find(owns).unwrap_or("intel")
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    let mut previous = '_';
    for letter in name.trim().chars() {
        if letter.is_ascii_uppercase() && previous.is_ascii_lowercase() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
        previous = letter;
    }
    snake
}
