//! Matches the names that a loader wants to those that a file has.

use foldhash::{HashMap, HashSet};

use super::Error;
use crate::Result;

/// A name without its case, its padding and the way it joins words.
pub(super) fn folded(name: &str) -> String {
    let words = name.split(|c: char| c.is_whitespace() || c == '_');
    words.flat_map(str::chars).flat_map(char::to_lowercase).collect()
}

/// Finds each of `wanted` among a file's `names`: by its spelling, or else by its folded form.
pub(super) fn find(
    file: &str,
    names: &[String],
    wanted: &[&str],
) -> Result<Vec<Option<usize>>, Error> {
    let spelled: HashSet<&str> = wanted.iter().copied().collect();
    let mut exact: HashMap<&str, Vec<usize>> = HashMap::default();
    let mut loose: HashMap<String, Vec<usize>> = HashMap::default();
    for (place, name) in names.iter().enumerate() {
        if spelled.contains(name.as_str()) {
            exact.entry(name).or_default().push(place);
        } else {
            loose.entry(folded(name)).or_default().push(place);
        }
    }
    let mut places = Vec::with_capacity(wanted.len());
    for &column in wanted {
        // Removing the entry keeps one column from standing in for two.
        let found = exact.get(column).cloned().or_else(|| loose.remove(&folded(column)));
        let (file, column) = (|| file.to_owned(), || column.to_owned());
        places.push(match found.as_deref() {
            Some(&[first, second, ..]) if names[first] == names[second] => {
                let (first, second) = (first + 1, second + 1);
                return Err(Error::DuplicateColumn {
                    file: file(),
                    column: column(),
                    first,
                    second,
                });
            }
            Some(&[first, second, ..]) => {
                let (first, second) = (names[first].clone(), names[second].clone());
                return Err(Error::AmbiguousColumn {
                    file: file(),
                    column: column(),
                    first,
                    second,
                });
            }
            found => found.map(|places| places[0]),
        });
    }
    Ok(places)
}

/// As [`find`], where every column must be there.
pub(super) fn bind(file: &str, names: &[String], wanted: &[&str]) -> Result<Vec<usize>> {
    let places = find(file, names, wanted)?;
    match missing(wanted, &places) {
        columns if columns.is_empty() => Ok(places.into_iter().flatten().collect()),
        columns if columns.len() == 1 => {
            let present = names.iter().map(String::as_str);
            Err(crate::Error::missing_column(format!("reading {file}"), &columns[0], present))
        }
        columns => {
            let mut present = unused(names, &places);
            present.extend(places.iter().flatten().map(|&place| names[place].clone()));
            Err(Error::MissingColumns { file: file.to_owned(), columns, present }.into())
        }
    }
}

/// The wanted names that were not found.
pub(super) fn missing(wanted: &[&str], places: &[Option<usize>]) -> Vec<String> {
    let lost = wanted.iter().zip(places).filter(|(_, place)| place.is_none());
    lost.map(|(&name, _)| name.to_owned()).collect()
}

/// The file's names that nothing was bound to.
pub(super) fn unused(names: &[String], places: &[Option<usize>]) -> Vec<String> {
    let used: HashSet<_> = places.iter().flatten().collect();
    let spare = names.iter().enumerate().filter(|(place, _)| !used.contains(place));
    spare.map(|(_, name)| name.clone()).collect()
}
