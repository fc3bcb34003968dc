//! Expands braces as a shell does: `{a,b}`, `{000..120}`, `{0..100..5}` and `{a..f}`.

use itertools::Itertools;

const MOST_NAMES: usize = 10_000_000;
const DEEPEST: usize = 64;

/// Braces that hold neither a list nor a range stay as they are.
pub(super) fn expand(pattern: &str) -> Result<Vec<String>, String> {
    expand_within(pattern, 0)
}

fn expand_within(pattern: &str, depth: usize) -> Result<Vec<String>, String> {
    if depth > DEEPEST {
        return Err(format!("has braces nested over {DEEPEST} deep"));
    }
    let (mut names, mut rest) = (vec![String::new()], pattern);
    while let Some((before, after)) = rest.split_once('{') {
        let (items, after) = split_group(after).ok_or("has a `{` that is never closed")?;
        let choices = choices(&items, depth)?;
        ensure_few(names.len().saturating_mul(choices.len()))?;
        let pairs = names.iter().cartesian_product(&choices);
        names = pairs.map(|(name, choice)| format!("{name}{before}{choice}")).collect();
        rest = after;
    }
    Ok(names.into_iter().map(|name| name + rest).collect())
}

/// The comma-separated items up to the closing brace, and the text after it.
fn split_group(text: &str) -> Option<(Vec<&str>, &str)> {
    let (mut items, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, letter) in text.char_indices() {
        match letter {
            '{' => depth += 1,
            '}' if depth > 0 => depth -= 1,
            ',' | '}' if depth == 0 => {
                items.push(&text[start..at]);
                start = at + 1;
                if letter == '}' {
                    return Some((items, &text[start..]));
                }
            }
            _ => {}
        }
    }
    None
}

fn choices(items: &[&str], depth: usize) -> Result<Vec<String>, String> {
    if let [only] = items {
        return range(only).unwrap_or_else(|| {
            Ok(expand_within(only, depth + 1)?.iter().map(|inner| format!("{{{inner}}}")).collect())
        });
    }
    let mut choices = Vec::new();
    for item in items {
        choices.extend(expand_within(item, depth + 1)?);
        ensure_few(choices.len())?;
    }
    Ok(choices)
}

fn range(text: &str) -> Option<Result<Vec<String>, String>> {
    let (first, last, step) = match text.split("..").collect_vec()[..] {
        [first, last] => (first, last, 1),
        [first, last, step] => (first, last, step.parse::<i64>().ok()?.unsigned_abs().max(1)),
        _ => return None,
    };
    let walk = |from: i64, to: i64, show: &dyn Fn(i128) -> String| {
        let steps = from.abs_diff(to) / step;
        ensure_few(usize::try_from(steps).unwrap_or(usize::MAX))?;
        let stride = if from <= to { i128::from(step) } else { -i128::from(step) };
        Ok((0..=steps).map(|count| show(i128::from(from) + stride * i128::from(count))).collect())
    };
    if let (&[from], &[to]) = (first.as_bytes(), last.as_bytes())
        && [from, to].iter().all(u8::is_ascii_alphabetic)
    {
        return Some(walk(from.into(), to.into(), &|code| char::from(code as u8).into()));
    }
    let is_padded = |end: &str| end.len() > 1 && end.trim_start_matches('-').starts_with('0');
    let width = if is_padded(first) || is_padded(last) { first.len().max(last.len()) } else { 0 };
    Some(walk(first.parse().ok()?, last.parse().ok()?, &|number| format!("{number:0width$}")))
}

fn ensure_few(count: usize) -> Result<(), String> {
    if count > MOST_NAMES {
        return Err(format!("stands for over {MOST_NAMES} names; check its ranges"));
    }
    Ok(())
}
