//! What the layer learns during a call, beyond its arguments. Stored as postcard: new variants go at the end.

use serde::{Deserialize, Serialize};

/// One thing learned, stored in the stream of the thread that learned it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fact {}
