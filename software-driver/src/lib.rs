//! A Level Zero driver on CPU threads, for the demo and as the oracle of the tests.
//!
//! A call enters through `abi`, passes the scripted faults in `call`, and reaches its handler in `api`,
//! which works on the objects of `model`. All state is behind one lock. Only `abi` has unsafe code.
//! `docs/software-driver.md` describes the settings, the faults, the module text and the log.

#![deny(unsafe_code)]

#[allow(unsafe_code)]
mod abi;
mod api;
mod call;
mod faults;
mod log;
mod model;
mod refusal;
mod settings;
