//! Calls that failed, by function and result.

use std::collections::BTreeMap;

use serde_json::json;
use zetrace_timeline::CallView;
use zetrace_timeline::kernels::Detail;

use super::finding::{Cases, Finding, Witness};

/// `ZE_RESULT_NOT_READY`.
pub(super) const NOT_READY: u64 = 1;
/// Results that start so are a yes or a no.
const ANSWER: &str = "ZE_RESULT_QUERY_";

#[derive(Default)]
pub(super) struct Errors(BTreeMap<(&'static str, u64), (Cases, Option<String>)>);

impl Errors {
    #[inline]
    pub fn track(&mut self, call: &CallView, witness: Witness) {
        let Some(result) = call.result().filter(|&result| result != NOT_READY && !call.succeeded()) else {
            return;
        };
        let (cases, log) = self.0.entry((call.function.name, result)).or_default();
        cases.add(|| witness.of(call));
        if let (None, Some(Detail::Module(module))) = (&log, call.detail) {
            log.clone_from(&module.found.log);
        }
    }

    pub fn finish(self) -> impl Iterator<Item = Finding> {
        self.0.into_iter().filter_map(|((function, _), (cases, log))| {
            let result = cases.calls.first()?.result.clone().filter(|result| !result.starts_with(ANSWER))?;
            let message = format!("{function} returned {result} {}", cases.times());
            let details = json!({"function": function, "result": result});
            let finding = match () {
                _ if is_probe(function, &result) => Finding::advice("unsupported", message, cases, details),
                _ if !result.contains("_ERROR_") && result.starts_with("ZE_RESULT_") => {
                    Finding::advice("warning", message, cases, details)
                }
                _ => Finding::error("error", message, cases, details),
            };
            Some(Finding {
                notes: log.iter().flat_map(|log| log.lines()).map(Into::into).collect(),
                ..finding
            })
        })
    }
}

/// Whether the call asked what the driver can do, and the result is just its answer.
fn is_probe(function: &str, result: &str) -> bool {
    let asks = ["Get", "Query", "Enum"].iter().any(|word| function.contains(word));
    let declines = ["_UNSUPPORTED_FEATURE", "_NOT_AVAILABLE", "_INSUFFICIENT_PERMISSIONS"];
    function == "zeDriverGetExtensionFunctionAddress"
        || asks && declines.iter().any(|end| result.ends_with(end))
}
