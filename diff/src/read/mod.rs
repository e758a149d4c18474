//! Makes a [`Run`] of a recording, in one pass.

mod calls;
mod effect;
mod events;
mod fields;
mod lists;
mod markers;
mod pool;
mod tally;
mod work;

use zetrace_recording::Coverage;
use zetrace_recording::read::Recording;
use zetrace_timeline::kernels::Launch;
use zetrace_timeline::{Event, replay_calls};

use crate::run::{Run, Scope};
use crate::symbols::Interner;
use effect::Effect;

pub fn read(recording: &Recording, scope: Scope, interner: Interner) -> Run {
    let mut run = Run::default();
    (run.scope, run.rank) = (scope, recording.process().rank);
    let mut builder = fields::Builder::new(run, interner);
    let effects = effect::effects(recording.schema());
    let mut work = work::WorkReader::new(effects.len(), recording.threads().first().map(|thread| thread.tid));
    let (mut calls, mut tally) = (calls::CallReader::default(), tally::Tally::default());
    let mut pool = pool::Pool::default();
    let Ok(()) = replay_calls::<!>(recording, |event| {
        let (Event::Call(call) | Event::Hidden(call)) = event else { return Ok(()) };
        let (effect, is_hidden) = (effects[call.function_id().index()], matches!(event, Event::Hidden(_)));
        if is_hidden && effect == Effect::Commands {
            return Ok(());
        }
        if matches!(effect, Effect::Allocates | Effect::Builds | Effect::CreatesList(_)) {
            builder.note_addresses(call);
        }
        tally.track(call, effect);
        pool.track(call, effect);
        match scope {
            Scope::Work => work.track(call, effect, &tally.images, &mut builder),
            Scope::Calls if is_hidden => {}
            Scope::Calls => calls.track(call, &mut builder),
        }
        Ok(())
    });
    if scope == Scope::Work {
        work.finish(&mut builder);
    }
    let mut run = builder.run;
    (run.totals, run.gaps) = (tally.totals(), recording.gaps().iter().map(ToString::to_string).collect());
    run.has_raced_pool = scope == Scope::Work && pool.is_raced;
    // Two runs can be filtered alike, but what a ring drops is chance.
    let coverage = recording.coverage();
    run.gaps.extend(Coverage { dropped: coverage.dropped, ..Coverage::default() }.omissions());
    run.filters = Coverage { dropped: None, ..coverage }.omissions();
    run.seal();
    run
}

/// What a command that launches these kernels is called.
pub fn names_of(launches: &[Launch]) -> String {
    launches.iter().map(|launch| &*launch.kernel.description.name).collect::<Vec<_>>().join(" + ")
}
