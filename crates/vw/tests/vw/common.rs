//! A folder in which to run flags.

use std::error::Error as _;
use std::fs;
use std::path::PathBuf;

use itertools::Itertools;
use mlkit_vw::{Run, Summary};
use tempfile::TempDir;

pub(crate) struct Folder(TempDir);

pub(crate) struct Ran {
    pub(crate) summary: Summary,
    pub(crate) log: String,
}

impl Folder {
    /// A folder with one file, `data`.
    pub(crate) fn with(data: impl AsRef<[u8]>) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("data", data);
        folder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub(crate) fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn read(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    pub(crate) fn files(&self) -> Vec<String> {
        let name = |entry: fs::DirEntry| entry.file_name().into_string().unwrap();
        fs::read_dir(self.0.path()).unwrap().flatten().map(name).sorted().collect()
    }

    /// `@` stands for the folder.
    pub(crate) fn expand(&self, flags: &str) -> String {
        flags.replace('@', &format!("{}/", self.0.path().display()))
    }

    /// Gives an error as the command shows it, less the folder.
    pub(crate) fn try_run(&self, flags: &str) -> Result<Ran, String> {
        let mut log = Vec::new();
        let run = Run::from_flags(flags.split_whitespace().map(|word| self.expand(word)));
        let summaries = run.and_then(|run| run.execute(&mut log)).map_err(|error| {
            let cause = error.source().map(|cause| format!(": {cause}")).unwrap_or_default();
            format!("{error}{cause}").replace(&self.expand("@"), "")
        })?;
        Ok(Ran { summary: summaries[0], log: String::from_utf8(log).unwrap() })
    }

    #[track_caller]
    pub(crate) fn run(&self, flags: &str) -> Ran {
        self.try_run(flags).unwrap()
    }

    #[track_caller]
    pub(crate) fn predictions(&self, flags: &str) -> String {
        self.run(&format!("{flags} -p @out"));
        self.read("out")
    }

    #[track_caller]
    pub(crate) fn assert_refuses(&self, flags: &str, expected: &str) {
        let error = self.try_run(flags).err().expect("the run should fail");
        assert!(error.contains(expected), "{error}");
    }
}

/// Seeded lines, labelled 1 or -1, that fill a batch for every few thousand.
pub(crate) fn clicks(lines: usize, seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let line = |_| {
        let (user, advert, price) = (random.u32(..40), random.u32(..900), random.f32());
        let label = if (user % 2 == 0) == (random.f32() < 0.8) { 1 } else { -1 };
        format!(
            "{label} 'a-tag-that-is-long-enough-to-fill-batches|user u{user} |ad a{advert} price:{price}\n"
        )
    };
    (0..lines).map(line).collect()
}

/// The texts are the same, but for rounding in their numbers.
#[track_caller]
pub(crate) fn assert_close(got: &str, want: &str) {
    let words = |text: &'_ str| {
        text.split_inclusive([' ', ':', ',', '@', '\t', '\n']).map(str::to_owned).collect_vec()
    };
    let number =
        |word: &str| word.trim_end_matches([' ', ':', ',', '@', '\t', '\n']).parse::<f64>().ok();
    let close = |(got, want): (&String, &String)| {
        let numbers = number(got).zip(number(want));
        got == want
            || numbers.is_some_and(|(got, want)| (got - want).abs() <= 2e-4 * want.abs().max(1.0))
    };
    let (got_words, want_words) = (words(got), words(want));
    let is_same =
        got_words.len() == want_words.len() && got_words.iter().zip(&want_words).all(close);
    assert!(is_same, "got:\n{got}\nwanted:\n{want}");
}
