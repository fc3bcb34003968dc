//! Paths and URLs as text.

/// Whether `name` starts with a scheme, such as `https://`.
pub(crate) fn is_url(name: &str) -> bool {
    name.split_once("://").is_some_and(|(scheme, _)| {
        !scheme.is_empty() && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    })
}

/// What a web URL has before its query, and the query. In other names `?` is an ordinary letter.
fn split_query(name: &str) -> (&str, &str) {
    let has_query = is_url(name) && !name.starts_with("s3://");
    name.split_at(name.find(['?', '#']).filter(|_| has_query).unwrap_or(name.len()))
}

/// `path` under `root`. The query of a URL stays at the end.
pub(crate) fn join(root: &str, path: &str) -> String {
    let (root, query) = split_query(root);
    let slash = if root.is_empty() || root.ends_with('/') { "" } else { "/" };
    format!("{root}{slash}{path}{query}")
}

/// The name without what may be secret: a URL's user, password and query, or a command's words.
pub(crate) fn redact(name: &str) -> String {
    if name.starts_with("pipe:") {
        return "pipe:…".into();
    }
    let Some((scheme, rest)) = split_query(name).0.split_once("://") else { return name.into() };
    let authority = rest.split('/').next().unwrap_or(rest);
    // A password may hold a slash that nobody escaped. What precedes that is then no port.
    let is_cut = authority.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err());
    let secret = if is_cut && !authority.ends_with(']') { rest } else { authority };
    match secret.rfind('@') {
        Some(at) => format!("{scheme}://{}", &rest[at + 1..]),
        None if is_cut && name.contains('@') => format!("{scheme}://…"),
        None => format!("{scheme}://{rest}"),
    }
}
