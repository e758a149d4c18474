//! Random valid programs. `ZETRACE_TEST_SEEDS=FIRST..END` runs other or more of them.

use std::ops::Range;

use crate::scenario::with_faults;
use crate::truth::assert_exact;

const SEEDS: Range<u64> = 0..32;
const FAULTS: [&str; 4] = ["", "reuse-handles", "finish-in-append", "stale-timestamps,reuse-handles"];

fn seeds() -> Range<u64> {
    std::env::var("ZETRACE_TEST_SEEDS").map_or(SEEDS, |range| {
        let (first, end) = range.split_once("..").expect("ZETRACE_TEST_SEEDS is FIRST..END");
        first.parse().unwrap()..end.parse().unwrap()
    })
}

#[test]
fn a_random_program_behaves_as_it_does_untraced_and_its_timeline_equals_the_drivers_log() {
    let fails = |seed: &u64| {
        let run = with_faults("random_program", FAULTS[*seed as usize % FAULTS.len()]);
        std::panic::catch_unwind(|| assert_exact(&run.env("SEED", seed.to_string()))).is_err()
    };
    assert_eq!(seeds().filter(fails).collect::<Vec<_>>(), [0; 0], "these seeds fail");
}
