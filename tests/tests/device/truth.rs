//! Holds a timeline against a driver's own log of what ran.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use zetrace_tests::{Log, Outcome, Run};

use crate::scenario::{DRIVER_LOG, RIG_LOG};
use crate::timeline::{Command, Timeline, number, text};

/// The rate of both drivers' clocks.
pub const HERTZ: u64 = 19_200_000;
pub const TICK_NS: u64 = 1_000_000_000_u64.div_ceil(HERTZ);
const START_TOLERANCE_NS: u64 = 5_000;
/// The depth of the groups of the scenarios' kernels, which no built-in kernel has.
const OWN_GROUP_DEPTH: u64 = 2;
const STAMPS_ITSELF: &str = "3";
const INDIRECT: &str = "zeCommandListAppendLaunchKernelIndirect";

pub fn ticks_to_ns(ticks: u64) -> u64 {
    ticks * 1_000_000_000 / HERTZ
}

/// A command as a driver logged it.
#[derive(Debug)]
pub struct Ran {
    /// All that tells it from a command of another kind or shape.
    pub what: Value,
    pub groups: u64,
    pub start_ns: u64,
    pub duration_ns: u64,
    pub ticks: [u64; 2],
    /// Intel's driver stamps an indirect launch with commands around the kernel, whose time is then in the slice.
    is_stamped_from_outside: bool,
}

pub fn driver_log(outcome: &Outcome, kind: &str) -> Vec<Value> {
    let mut lines = Log::parse(&outcome.read(DRIVER_LOG)).lines;
    lines.retain(|line| line["type"] == kind);
    lines
}

/// The commands that get a slice. Those that only wait, signal or run others do not.
pub fn ran_on_software_driver(outcome: &Outcome) -> Vec<Ran> {
    let lines = driver_log(outcome, "command");
    let is_work = |line: &&Value| {
        !["signal", "wait", "reset", "hint", "lists", "graph"].contains(&text(&line["kind"]).as_str())
    };
    let ran = |line: &Value| {
        let function = text(&line["function"]);
        let details = match line["kind"] == "kernel" {
            true => shape(&function, &line["kernel"], line),
            false => line["bytes"].clone(),
        };
        let engine = format!("{} {}.{}", text(&line["engine"]), line["ordinal"], line["index"]);
        Ran {
            what: json!([function, engine, details]),
            groups: line["group_count"][0].as_u64().unwrap_or(0),
            start_ns: number(&line["start_ns"]),
            duration_ns: number(&line["end_ns"]) - number(&line["start_ns"]),
            ticks: [number(&line["start_tick"]), number(&line["end_tick"])],
            is_stamped_from_outside: false,
        }
    };
    lines.iter().filter(is_work).map(ran).collect()
}

fn describe_as_software_driver(command: &Command) -> Value {
    let function = text(&command.args["function"]);
    let details = match command.category == "kernel" {
        true => shape(&function, &json!(command.name), &command.args),
        false => command.args["bytes"].clone(),
    };
    json!([function, command.engine, details])
}

/// Only the device knows an indirect launch's group count, and how many kernels a multiple one runs.
fn shape(function: &str, name: &Value, launch: &Value) -> Value {
    match function {
        "zeCommandListAppendLaunchMultipleKernelsIndirect" => Value::Null,
        INDIRECT => json!([name, launch["group_size"]]),
        _ => json!([name, launch["group_count"], launch["group_size"], launch["global_offset"]]),
    }
}

/// Every kernel in the rig's log.
pub fn all_that_ran_on_rig(outcome: &Outcome) -> Vec<Ran> {
    let parse = |line: &str| {
        let fields: BTreeMap<_, _> = line.split(' ').filter_map(|field| field.split_once('=')).collect();
        let numbers = |name| fields[name].split(',').map(|word| word.parse().unwrap()).collect::<Vec<u64>>();
        let ticks = [numbers("start")[0], numbers("end")[0]];
        Ran {
            what: json!({"group_count": numbers("groups"), "group_size": numbers("local")}),
            groups: numbers("groups")[0],
            start_ns: numbers("start_ns")[0],
            duration_ns: ticks_to_ns(ticks[1] - ticks[0]),
            ticks,
            is_stamped_from_outside: fields["postsync"] != STAMPS_ITSELF,
        }
    };
    outcome.read(RIG_LOG).lines().map(parse).collect()
}

/// The scenario's kernels, without the driver's built-in ones.
pub fn ran_on_rig(outcome: &Outcome) -> Vec<Ran> {
    let mut log = all_that_ran_on_rig(outcome);
    log.retain(|ran| ran.what["group_size"][2] == OWN_GROUP_DEPTH);
    log
}

/// An indirect launch has no group count, and the rig sees only the group sizes that the hardware has to know.
pub fn is_like_on_rig(command: &Command, ran: &Ran) -> bool {
    let agree = |field| command.args[field] == ran.what[field];
    (command.args["function"] == INDIRECT || agree("group_count") && !ran.is_stamped_from_outside)
        && (agree("group_size") || ran.what["group_size"] == json!([1, 1, 1]))
}

/// Gives each timed command a line of its own in a driver's log, and returns the lines that are left.
#[track_caller]
pub fn match_timed<'a>(
    commands: impl Iterator<Item = &'a Command>,
    is_like: fn(&Command, &Ran) -> bool,
    mut log: Vec<Ran>,
) -> Vec<Ran> {
    let mut timed: Vec<_> =
        commands.filter_map(|command| Some((command.span.clone().ok()?, command))).collect();
    timed.sort_by_key(|&(span, _)| std::cmp::Reverse(span));
    log.sort_by_key(|ran| ran.start_ns);
    for ((start_ns, end_ns), command) in timed {
        let found = log.iter().rposition(|ran| {
            let is_equal = ran.start_ns.abs_diff(start_ns) <= START_TOLERANCE_NS
                && ran.duration_ns.abs_diff(end_ns - start_ns) <= TICK_NS;
            let is_inside = start_ns <= ran.start_ns + START_TOLERANCE_NS
                && ran.start_ns + ran.duration_ns <= end_ns + START_TOLERANCE_NS;
            (is_equal || ran.is_stamped_from_outside && is_inside) && is_like(command, ran)
        });
        let Some(index) = found else {
            let alike = log.iter().filter(|ran| is_like(command, ran));
            let nearest = alike.min_by_key(|ran| ran.start_ns.abs_diff(start_ns));
            panic!("untrue: {command:?}\nnearest in the log: {nearest:?}");
        };
        log.remove(index);
    }
    log
}

/// The lines of a scenario's output that are the same in each run.
fn results(outcome: &Outcome) -> Vec<&str> {
    outcome
        .stdout
        .lines()
        .filter(|line| !line.starts_with("ticks") && !line.starts_with("finished"))
        .collect()
}

/// Checks the lines `ticks GROUPS START END` and `finished GROUPS NOW` that a scenario prints.
#[track_caller]
fn assert_program_saw_the_truth(outcome: &Outcome, log: &[Ran]) {
    // Some devices give events only the low half of the clock.
    let low = |ticks: [u64; 2]| ticks.map(|tick| tick as u32);
    let mut finished = BTreeMap::<u64, usize>::new();
    for line in outcome.stdout.lines() {
        let numbers: Vec<u64> = line.split(' ').filter_map(|word| word.parse().ok()).collect();
        let mut launches = log.iter().filter(|ran| Some(&ran.groups) == numbers.first());
        if line.starts_with("ticks") {
            assert!(launches.any(|ran| low(ran.ticks) == low([numbers[1], numbers[2]])), "untrue: {line}");
        } else if line.starts_with("finished") {
            let earlier = finished.entry(numbers[0]).or_default();
            let launch = launches.nth(*earlier).unwrap();
            assert!(launch.start_ns + launch.duration_ns <= numbers[1], "{line} before {launch:?}");
            *earlier += 1;
        }
    }
}

/// Runs a scenario untraced and traced. It must behave alike, and each slice must be true.
#[track_caller]
pub fn trace_on_software_driver(run: &Run) -> (Outcome, Timeline) {
    let (untraced, traced) = (run.succeed(), run.clone().traced().succeed());
    assert_eq!(results(&traced), results(&untraced));
    let misuses = |outcome| driver_log(outcome, "misuse");
    assert_eq!(misuses(&traced).len(), misuses(&untraced).len(), "{:?}", misuses(&traced));

    let (timeline, log) = (Timeline::of(&traced), ran_on_software_driver(&traced));
    assert_program_saw_the_truth(&traced, &log);
    match_timed(
        timeline.commands.iter(),
        |command, ran| describe_as_software_driver(command) == ran.what,
        log,
    );
    // The traced run's log also has the layer's commands, so the other tells which are the program's.
    let mut missing = BTreeMap::<String, i64>::new();
    for ran in ran_on_software_driver(&untraced) {
        *missing.entry(ran.what.to_string()).or_default() += 1;
    }
    for command in &timeline.commands {
        let count = missing.entry(describe_as_software_driver(command).to_string()).or_default();
        *count -= i64::from(*count > 0 || command.span.is_ok());
    }
    missing.retain(|_, count| *count != 0);
    assert!(missing.is_empty(), "ran more often than the timeline says: {missing:?}");
    (traced, timeline)
}

/// [`trace_on_software_driver`], where the timeline must equal the driver's log.
#[track_caller]
pub fn assert_exact(run: &Run) -> Timeline {
    let (_kept_on_failure, timeline) = trace_on_software_driver(run);
    timeline.assert_all_timed();
    timeline
}

/// Runs a scenario untraced and traced. It must behave alike, and its kernel slices must equal the rig's log.
#[track_caller]
pub fn assert_exact_on_rig(run: &Run) -> (Outcome, Timeline) {
    let (untraced, traced) = (run.succeed(), run.clone().traced().succeed());
    assert_eq!(results(&traced), results(&untraced));
    assert_eq!(ran_on_rig(&traced).len(), ran_on_rig(&untraced).len());
    let (timeline, log) = (Timeline::of(&traced), ran_on_rig(&traced));
    assert_program_saw_the_truth(&traced, &log);
    timeline.assert_all_timed();
    let kernels = timeline.commands.iter().filter(|command| command.category == "kernel");
    let left = match_timed(kernels, is_like_on_rig, log);
    assert!(left.is_empty(), "not in the timeline: {left:?}");
    (traced, timeline)
}
