//! The software driver through real loaders, untraced: what other tests take as the truth.

mod behaviour;
mod faults;
mod loaders;
mod scenario;
