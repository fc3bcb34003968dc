//! The table loaders, on files of the tests' own making.

mod bad_rows;
mod binding;
mod dialects;
mod fasttext;
mod inputs;
mod json;
mod kinds;
mod oracle;
#[cfg(feature = "parquet")]
mod parquet;
mod skim;
mod support;
