//! Compiles the test programs: C and C++ against the Level Zero headers, and OpenCL C to SPIR-V.

use crate::{Loader, cache, process};
use std::ffi::{OsStr, OsString};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// One compilation, with warnings as errors.
#[derive(Clone, Debug)]
#[must_use]
pub struct Compile {
    source: PathBuf,
    arguments: Vec<OsString>,
}

impl Compile {
    /// Starts from a `.c` or `.cpp` file: a path below `tests/programs/`, or an absolute one.
    pub fn new(source: impl AsRef<Path>) -> Self {
        Self { source: program_source(source), arguments: Vec::new() }
    }

    /// Links to a loader. No search path is stored, so the run chooses the loader that is used.
    pub fn link(self, loader: Loader) -> Self {
        // Sid's loader needs sid's C library, which the rig supplies at run time.
        self.arg(loader.library()).arg("-Wl,--allow-shlib-undefined")
    }

    /// Adds a flag, a further source file or a [`Compiled`] library.
    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.arguments.push(argument.as_ref().to_owned());
        self
    }

    /// Builds a program that is named as its source's stem.
    #[track_caller]
    pub fn program(self) -> Compiled {
        let name = stem(&self.source);
        self.build(&name)
    }

    /// Builds the shared library `lib<stem>.so`.
    #[track_caller]
    pub fn library(self) -> Compiled {
        let name = format!("lib{}.so", stem(&self.source));
        self.arg("-shared").arg("-fPIC").build(&name)
    }

    #[track_caller]
    fn build(self, name: &str) -> Compiled {
        let compiled = Compiled::named(name);
        let is_c = self.source.extension().is_some_and(|extension| extension == "c");
        let mut compiler = Command::new(if is_c { "cc" } else { "c++" });
        compiler.args(["-O1", "-g", "-Wall", "-Wextra", "-Werror", "-pthread"]);
        compiler.arg("-isystem").arg(cache::headers());
        // Intel's extension headers include the core ones without their folder.
        compiler.arg("-isystem").arg(cache::headers().join("level_zero"));
        compiler.arg("-I").arg(program_source(""));
        compiler.arg(&self.source).args(&self.arguments).arg("-ldl").arg("-o").arg(&compiled);
        process::stdout(&mut compiler);
        compiled
    }
}

/// Compiles OpenCL C, below `tests/programs/` or at an absolute path, with Intel's compiler.
#[track_caller]
pub fn spirv(source: impl AsRef<Path>) -> Compiled {
    let source = program_source(source);
    let compiled = Compiled::named(&format!("{}.spv", stem(&source)));
    process::stdout(Command::new(cache::file("rig/compile-kernels")).arg(source).arg(&compiled));
    compiled
}

/// The path of a compiled file, which lasts as long as this value.
#[derive(Debug)]
pub struct Compiled {
    path: PathBuf,
    _folder: TempDir,
}

impl Compiled {
    fn named(name: &str) -> Self {
        let folder = TempDir::new().expect("a temporary folder");
        Self { path: folder.path().join(name), _folder: folder }
    }
}

impl Deref for Compiled {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.path
    }
}

impl AsRef<Path> for Compiled {
    fn as_ref(&self) -> &Path {
        &self.path
    }
}

impl AsRef<OsStr> for Compiled {
    fn as_ref(&self) -> &OsStr {
        self.path.as_os_str()
    }
}

fn program_source(path: impl AsRef<Path>) -> PathBuf {
    cache::test_file("programs").join(path)
}

fn stem(source: &Path) -> String {
    source.file_stem().expect("the source has a name").to_string_lossy().into_owned()
}

#[test]
fn opencl_c_compiles_to_spirv() {
    const SPIRV_MAGIC: u32 = 0x0723_0203;
    let source = Compiled::named("fill.cl");
    std::fs::write(&source, "kernel void fill(global int *out) { *out = 1; }").unwrap();
    assert!(std::fs::read(spirv(&source)).unwrap().starts_with(&SPIRV_MAGIC.to_le_bytes()));
}
