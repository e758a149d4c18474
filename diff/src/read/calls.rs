//! Reads every call of a run, in one stream for each thread.

use ddi_tables::Access;
use rustc_hash::FxHashMap;
use zetrace_timeline::CallView;
use zetrace_timeline::kernels::Detail;
use zetrace_timeline::show::Scalar;

use super::fields::Builder;
use crate::run::Stream;
use crate::symbols::{Kind, LabelId, RESULT_TEXT};

#[derive(Default)]
pub struct CallReader {
    /// The index of each thread's stream.
    streams: FxHashMap<u32, usize>,
    /// Each function's label, and whether it reads a clock.
    functions: FxHashMap<usize, (LabelId, bool)>,
}

impl CallReader {
    #[inline]
    pub fn track(&mut self, call: &CallView, builder: &mut Builder) {
        let name = call.function.name;
        let (label, reads_clock) = *self.functions.entry(call.function_id().index()).or_insert_with(|| {
            (
                builder.interner.label(Kind::Call, "", name),
                name.contains("Timestamp") && !name.contains("Append"),
            )
        });
        let mut fields = builder.visitor(call);
        match call.detail {
            Some(Detail::Module(module)) => fields.put_module(module),
            Some(Detail::Launches(launches)) if let [launch] = &launches[..] => {
                fields.put("kernel", Scalar::text(&launch.kernel.description.name));
                if name.ends_with("WithArguments") {
                    fields.put_launch(launch);
                }
            }
            _ => {}
        }
        let params = call.function.params.fields.iter().filter(|param| param.name != "pArguments");
        params
            .filter(|param| !reads_clock || param.access == Access::In)
            .for_each(|param| call.show_param(param, &mut fields));
        if call.result() != Some(0) {
            fields.put(RESULT_TEXT, call.shown_result());
        }
        let id = builder.push(label);
        let streams = &mut builder.run.streams;
        let index = *self.streams.entry(call.thread.tid).or_insert_with(|| {
            streams.push(Stream {
                name: format!("thread{}", streams.len() + 1),
                entries: Vec::new(),
                thread: None,
            });
            streams.len() - 1
        });
        streams[index].entries.push(id);
    }
}
