//! The code generator: headers -> committed model (`import`), model -> committed code (`emit`, `check`).

#![forbid(unsafe_code)]

mod classify;
mod emit;
mod import;
mod member;
mod model;
mod output;
// The file and not its crate, which has generated code: `emit` must build while that does not.
#[allow(dead_code)]
#[path = "../../../ddi-tables/src/schema.rs"]
mod schema;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Parser;

use crate::model::Model;

/// Generates level-zero-sys, the schema and the shims. See docs/specification.md.
#[derive(Parser)]
enum Step {
    /// Rewrite the model from the headers and the specification. Needs a C++ compiler.
    Import {
        /// The folder that holds level_zero/ze_api.h and Intel's driver headers, such as /usr/include.
        #[arg(long)]
        include: PathBuf,
        /// A checkout of oneapi-src/level-zero-spec, for the version of each function.
        #[arg(long)]
        spec: PathBuf,
    },
    /// Rewrite the generated code from the model.
    Emit,
    /// Fail if the generated code differs from what `emit` would write.
    Check,
}

fn model_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("model")
}

fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn main() -> Result<()> {
    match Step::parse() {
        Step::Import { include, spec } => {
            import::read(&include, &spec)?.iter().try_for_each(|api| api.save(&model_folder()))
        }
        Step::Emit => emit::all(&Model::load(&model_folder())?)?.write(&workspace()),
        Step::Check => {
            let drift = emit::all(&Model::load(&model_folder())?)?.drift(&workspace())?;
            ensure!(
                drift.is_empty(),
                "the generated code has drifted; run `cargo run -p zetrace-generator -- emit`\n{}",
                drift.join("\n")
            );
            Ok(())
        }
    }
}
