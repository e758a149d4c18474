//! Kernel descriptions, launch descriptors, profile info and queues, as the trace and `zetrace kernels` show them.

mod command;
mod intel;
mod launches;
mod modules;
mod profile;
mod scenario;
mod sycl;
