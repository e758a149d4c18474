//! Results other than success, and the reason when the caller broke a rule.

use level_zero_sys::{ZE_RESULT_ERROR_INVALID_ARGUMENT, ze_result_t};

pub type Outcome<T = ()> = Result<T, Refusal>;

/// Any result but `ZE_RESULT_SUCCESS`.
#[derive(Debug)]
pub struct Refusal {
    pub result: ze_result_t,
    /// The rule that the caller broke, for the log.
    pub misuse: Option<String>,
}

impl Refusal {
    pub fn misuse(result: ze_result_t, rule: impl Into<String>) -> Self {
        Self { result, misuse: Some(rule.into()) }
    }

    pub fn invalid(rule: impl Into<String>) -> Self {
        Self::misuse(ZE_RESULT_ERROR_INVALID_ARGUMENT, rule)
    }
}

impl From<ze_result_t> for Refusal {
    fn from(result: ze_result_t) -> Self {
        Self { result, misuse: None }
    }
}

/// Answers `result` unless the condition holds. For what a caller may well try.
pub fn ensure(condition: bool, result: ze_result_t) -> Outcome {
    if condition { Ok(()) } else { Err(result.into()) }
}

/// Refuses the call as a misuse unless the condition holds.
pub fn require(condition: bool, broken_rule: &str) -> Outcome {
    if condition { Ok(()) } else { Err(Refusal::invalid(broken_rule)) }
}
