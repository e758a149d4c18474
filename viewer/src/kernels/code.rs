//! Writes the module code that a recording keeps to files, named as the modules are. No file is overwritten.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use zetrace_recording::read::Recording;
use zetrace_recording::{CodeForm, Fact};
use zetrace_timeline::kernels::Detail;
use zetrace_timeline::show::Scalar;
use zetrace_timeline::{Event, printable, replay};

pub fn extract(recording: &Recording, folder: &Path) -> Result<()> {
    let (mut failed_builds, mut files) = (0, 0);
    replay(recording, |event| {
        let (Event::Call(call) | Event::Hidden(call)) = event else { return Ok(()) };
        let (module, is_spirv) = match call.detail {
            Some(Detail::Module(module)) => {
                failed_builds += u64::from(module.object.is_none());
                (module.object, module.format == Some(Scalar::Name("ZE_MODULE_FORMAT_IL_SPIRV")))
            }
            Some(Detail::Kernel(_)) => (call.subject(), false),
            _ => return Ok(()),
        };
        let pieces = call
            .facts
            .iter()
            .filter_map(|fact| if let Fact::Code(piece) = fact { Some(piece) } else { None });
        for pieces in pieces.collect::<Vec<_>>().chunk_by(|first, second| first.form == second.form) {
            let stem = module.map_or_else(|| format!("failed{failed_builds}"), |module| module.to_string());
            let extension = if is_spirv { "spv" } else { "bin" };
            let path = folder.join(match pieces[0].form {
                CodeForm::Input(0) => format!("{stem}.{extension}"),
                CodeForm::Input(index) => format!("{stem}.{index}.{extension}"),
                CodeForm::Native => format!("{stem}.native.bin"),
            });
            let shown = printable(&path.to_string_lossy());
            let file = fs::create_dir_all(folder).and_then(|()| File::create_new(&path));
            let written =
                file.and_then(|mut file| pieces.iter().try_for_each(|piece| file.write_all(&piece.bytes)));
            written.with_context(|| format!("cannot write {shown}"))?;
            writeln!(std::io::stdout(), "{shown}")?;
            files += 1;
        }
        anyhow::Ok(())
    })?;
    ensure!(files > 0, "the recording holds no module code; trace the program with ZETRACE_MODULES=1");
    Ok(())
}
