//! The fault script: what goes wrong, and on which occasion.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use ddi_tables::{FunctionId, SCHEMA};
use level_zero_sys::ze_result_t;

use crate::settings::parse_integer;

/// What happens to a call before the driver looks at it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Return(ze_result_t),
    Crash,
    Hang,
    Delay(Duration),
    LoseDevice,
}

/// A way in which some real driver has behaved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quirk {
    ZeroTimestamps,
    ReversedTimestamps,
    StaleTimestamps,
    FinishInAppend,
    NoIpcTimestamps,
    AbortAfterTeardown,
    BadTokenSize,
    BadTokenCount,
    BadTokenType,
    ReuseHandles,
    Lenient,
}

const QUIRKS: [(&str, Quirk); 11] = [
    ("zero-timestamps", Quirk::ZeroTimestamps),
    ("reversed-timestamps", Quirk::ReversedTimestamps),
    ("stale-timestamps", Quirk::StaleTimestamps),
    ("finish-in-append", Quirk::FinishInAppend),
    ("no-ipc-timestamps", Quirk::NoIpcTimestamps),
    ("abort-after-teardown", Quirk::AbortAfterTeardown),
    ("bad-token-size", Quirk::BadTokenSize),
    ("bad-token-count", Quirk::BadTokenCount),
    ("bad-token-type", Quirk::BadTokenType),
    ("reuse-handles", Quirk::ReuseHandles),
    ("lenient", Quirk::Lenient),
];

/// Every occasion, or only the Nth.
#[derive(Debug)]
struct Trigger {
    nth: Option<u64>,
    seen: AtomicU64,
}

impl Trigger {
    fn fires(&self) -> bool {
        self.nth.is_none_or(|nth| self.seen.fetch_add(1, Ordering::Relaxed) + 1 == nth)
    }
}

#[derive(Debug, Default)]
pub struct Faults {
    calls: Vec<(FunctionId, Trigger, Action)>,
    quirks: Vec<(Quirk, Trigger)>,
}

impl Faults {
    pub fn parse(script: &str) -> Result<Self, String> {
        let mut faults = Self::default();
        for fault in script.split([',', ';']).map(str::trim).filter(|fault| !fault.is_empty()) {
            if let Some((subject, action)) = fault.split_once('=') {
                let (name, trigger) = parse_subject(subject)?;
                let function = SCHEMA.function_named(name).ok_or(format!("no function is named {name:?}"))?;
                faults.calls.push((function, trigger, parse_action(action.trim())?));
            } else {
                let (name, trigger) = parse_subject(fault)?;
                let known = QUIRKS.iter().find(|quirk| quirk.0.eq_ignore_ascii_case(name));
                let (_, quirk) = known.ok_or_else(|| {
                    let names = QUIRKS.map(|quirk| quirk.0).join(", ");
                    format!("{name:?} is neither FUNCTION=ACTION nor one of {names}")
                })?;
                faults.quirks.push((*quirk, trigger));
            }
        }
        Ok(faults)
    }

    /// Counts a call and returns what is scripted for it.
    pub fn actions(&self, function: FunctionId) -> Vec<Action> {
        let fired = self.calls.iter().filter(|(subject, trigger, _)| *subject == function && trigger.fires());
        fired.map(|fault| fault.2).collect()
    }

    /// Counts an occasion for a quirk and tells whether it shows this time.
    pub fn strikes(&self, quirk: Quirk) -> bool {
        // `count`, unlike `any`, lets each trigger see the occasion.
        self.quirks.iter().filter(|(subject, trigger)| *subject == quirk && trigger.fires()).count() > 0
    }
}

fn parse_subject(text: &str) -> Result<(&str, Trigger), String> {
    let (name, nth) = match text.split_once('#') {
        Some((name, nth)) => {
            let count = parse_integer(nth.trim()).filter(|&count| count > 0);
            (name, Some(count.ok_or(format!("{nth:?} is not a count from 1"))?))
        }
        None => (text, None),
    };
    Ok((name.trim(), Trigger { nth, seen: AtomicU64::new(0) }))
}

fn parse_action(text: &str) -> Result<Action, String> {
    let lower = text.to_ascii_lowercase();
    let action = match (lower.as_str(), lower.strip_prefix("delay:")) {
        ("crash", _) => Some(Action::Crash),
        ("hang", _) => Some(Action::Hang),
        ("lose-device", _) => Some(Action::LoseDevice),
        (_, Some(time)) => parse_duration(time).map(Action::Delay),
        _ => parse_integer(text).or_else(|| result_named(text)).map(Action::Return),
    };
    action.ok_or(format!(
        "{text:?} is not a ze_result_t, crash, hang, lose-device or a delay such as delay:5ms"
    ))
}

fn parse_duration(text: &str) -> Option<Duration> {
    let (count, unit) = text.split_at(text.find(char::is_alphabetic)?);
    let count = parse_integer(count.trim())?;
    match unit {
        "us" => Some(Duration::from_micros(count)),
        "ms" => Some(Duration::from_millis(count)),
        "s" => Some(Duration::from_secs(count)),
        _ => None,
    }
}

fn result_named(name: &str) -> Option<ze_result_t> {
    let results = SCHEMA.enums.iter().find(|known| known.name == "ze_result_t")?;
    results.values.iter().find(|value| value.1.eq_ignore_ascii_case(name)).map(|value| value.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_counted_fault_strikes_once_and_an_uncounted_one_always() {
        let faults = Faults::parse(" zeInit #2 = crash; zeInit=delay:5ms, Zero-Timestamps#1,").unwrap();
        let init = SCHEMA.function_named("zeInit").unwrap();
        let delay = Action::Delay(Duration::from_millis(5));
        let actions = [(); 3].map(|()| faults.actions(init));
        assert_eq!(actions, [vec![delay], vec![Action::Crash, delay], vec![delay]]);
        assert_eq!([(); 2].map(|()| faults.strikes(Quirk::ZeroTimestamps)), [true, false]);
    }

    #[test]
    fn a_bad_script_names_the_bad_word() {
        for (script, word) in [
            ("zeInnit=crash", "zeInnit"),
            ("zeInit#0=crash", "0"),
            ("zeInit=explode", "explode"),
            ("zeInit=delay:5", "delay:5"),
            ("zeros", "zeros"),
        ] {
            let error = Faults::parse(script).unwrap_err();
            assert!(error.contains(&format!("{word:?}")), "{error}");
        }
    }
}
