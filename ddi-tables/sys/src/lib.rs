//! The types, constants and function signatures of the Level Zero ABI.
