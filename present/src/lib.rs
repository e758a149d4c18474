//! What zetrace's reports share: units, terminal colour, an HTML page and charts.

#![forbid(unsafe_code)]

pub mod chart;
pub mod colour;
pub mod html;
pub mod progress;
pub mod table;
pub mod units;
