//! The tests of `mlkit-decode`, in one program.

mod agreement;
#[cfg(feature = "hub")]
mod corpus;
mod files;
mod loading;
mod samples;
mod shapes;
mod switches;
