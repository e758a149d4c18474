//! The manual says what is so: its commands run, its links lead somewhere, and it has every setting.

mod commands;
mod excused;
mod pages;
mod reference;
