//! What a recording leaves out on purpose: by a filter, during a pause, or because its ring turned.

use serde::{Deserialize, Serialize};

use crate::{Note, Ticks};

/// The globs of `ZETRACE_INCLUDE` and `ZETRACE_EXCLUDE`, sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Filter {
    /// With any, only what one of them matches is shown.
    pub include: Vec<String>,
    /// What one of them matches is not shown.
    pub exclude: Vec<String>,
}

/// What a ring has dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dropped {
    /// The calls that returned by this time are gone, or hidden.
    pub until: Ticks,
    /// How many they were.
    pub calls: u64,
}

/// A time in which nothing was to be shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pause {
    /// Its start.
    pub from: Ticks,
    /// `None` if the recording ends first.
    pub to: Option<Ticks>,
}

/// How much of its process a recording shows. The default is all of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// The filter.
    pub filter: Filter,
    /// The pauses, oldest first.
    pub pauses: Vec<Pause>,
    /// What the ring has dropped.
    pub dropped: Option<Dropped>,
}

impl Coverage {
    /// What these notes say.
    pub fn of(notes: &[Note]) -> Self {
        let mut coverage = Self::default();
        for note in notes {
            let open = coverage.pauses.last_mut().filter(|pause| pause.to.is_none());
            match (note, open) {
                (Note::Filter(filter), _) => coverage.filter = filter.clone(),
                (&Note::Dropped(dropped), _) => coverage.dropped = Some(dropped),
                (&Note::Paused(from), None) => coverage.pauses.push(Pause { from, to: None }),
                (&Note::Resumed(to), Some(open)) => open.to = Some(to),
                _ => {}
            }
        }
        coverage
    }

    /// Whether nothing is left out.
    pub fn is_whole(&self) -> bool {
        *self == Self::default()
    }

    /// Each omission in words. Runs that were filtered and paused alike give the same words.
    pub fn omissions(&self) -> Vec<String> {
        let globs = |verb, globs: &[String]| (!globs.is_empty()).then(|| format!("{verb} {globs:?}"));
        let omissions = [
            globs("includes only", &self.filter.include),
            globs("excludes", &self.filter.exclude),
            match self.pauses.len() {
                0 => None,
                1 => Some("was paused once".into()),
                count => Some(format!("was paused {count} times")),
            },
            self.dropped
                .map(|dropped| format!("lacks the first {} calls, which its ring dropped", dropped.calls)),
        ];
        omissions.into_iter().flatten().map(|omission| format!("the recording {omission}")).collect()
    }
}
