//! What a summary holds. Its JSON is these types, and `docs/answers.md` defines each field.

#![allow(missing_docs)]

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Spread, Times};
use crate::Source;

/// Where the time and the memory of some processes went. Each table of [`Row`]s has the longest total first.
#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub calls: Vec<Row>,
    pub kernels: Vec<Row>,
    pub copies: Vec<Row>,
    pub other_commands: Vec<Row>,
    pub ranges: Vec<Row>,
    pub commands: Commands,
    pub latency: Vec<Row>,
    pub modules: Vec<Row>,
    pub memory: Vec<Peak>,
    pub devices: Vec<DeviceUse>,
    pub idle_gaps: Vec<IdleGap>,
    pub processes: Vec<ProcessFigures>,
    pub spread: Vec<FigureSpread>,
    /// The rows of the other tables that have outliers, with the widest spread first.
    pub imbalance: Vec<FigureSpread>,
}

/// The durations of one function, kernel, range or kind of command.
#[derive(Debug, Serialize)]
pub struct Row {
    pub name: String,
    #[serde(flatten)]
    pub shape: Option<Shape>,
    #[serde(flatten)]
    pub times: Times,
    /// Of its table's total. Ranges have none, as they nest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub share: Option<f64>,
    /// Runs that are not in `times`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub untimed: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bandwidth_gbps: Option<f64>,
    /// Of each process's total time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spread: Option<Spread>,
}

impl Row {
    /// Its name, and its shape if it has one: `axpy 4x1x1 of 64x1x1`.
    pub fn label(&self) -> String {
        let spell = |triple: Option<[u32; 3]>| triple.map_or("?".into(), |[x, y, z]| format!("{x}x{y}x{z}"));
        match self.shape {
            Some(shape) => {
                format!("{} {} of {}", self.name, spell(shape.group_count), spell(shape.group_size))
            }
            None => self.name.clone(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Shape {
    pub group_count: Option<[u32; 3]>,
    pub group_size: Option<[u32; 3]>,
}

#[derive(Debug, Default, Serialize)]
pub struct Commands {
    pub executed: u64,
    pub timed: u64,
    pub untimed: u64,
    pub reasons: BTreeMap<String, u64>,
}

/// The most that one process had allocated at once, of one kind of memory on one device.
#[derive(Debug, Serialize)]
pub struct Peak {
    pub name: &'static str,
    pub device: Option<String>,
    pub process: String,
    pub peak_bytes: u64,
}

/// How much one process kept one device busy.
#[derive(Debug, Serialize)]
pub struct DeviceUse {
    pub name: String,
    pub process: String,
    pub busy_ns: u64,
    /// From its first command's start to its last one's end.
    pub span_ns: u64,
    pub busy_share: f64,
    pub wall_share: f64,
}

/// A time between two commands of a device, and what the thread that submitted the second did meanwhile.
#[derive(Debug, Serialize)]
pub struct IdleGap {
    pub device: String,
    pub process: String,
    pub start_ns: u64,
    pub duration_ns: u64,
    pub next: String,
    pub tid: u32,
    pub host: Vec<HostCall>,
    pub outside_ns: u64,
}

#[derive(Debug, Serialize)]
pub struct HostCall {
    pub name: &'static str,
    pub count: u64,
    pub total_ns: u64,
}

#[derive(Debug, Serialize)]
pub struct ProcessFigures {
    #[serde(flatten)]
    pub source: Source,
    pub wall_ns: u64,
    pub calls: u64,
    pub calls_ns: u64,
    pub timed: u64,
    pub untimed: u64,
    pub kernels_ns: u64,
    pub busy_ns: u64,
    pub peak_bytes: u64,
}

/// The spread of a row of a table, or with no table, of a field of [`ProcessFigures`].
#[derive(Debug, Serialize)]
pub struct FigureSpread {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table: Option<&'static str>,
    pub name: String,
    #[serde(flatten)]
    pub spread: Spread,
}
