//! `cargo xtask ci`: runs the checks, going on after a failure so that one run shows them all.

use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::checks::{Check, FULL, QUICK};
use crate::workspace::Workspace;

pub(crate) fn run(workspace: &Workspace, args: &[String]) -> Result<()> {
    let (mut summary, mut failed) = (Vec::new(), Vec::new());
    for (name, check) in select(args)? {
        eprintln!("\n== {name}");
        let start = Instant::now();
        let result = check(workspace);
        let verdict = if result.is_ok() { "ok" } else { "FAILED" };
        summary.push(format!("{name:<12} {verdict:<6} {:>5.0} s", start.elapsed().as_secs_f64()));
        if let Err(error) = result {
            eprintln!("error: {error:#}");
            failed.push(name);
        }
    }
    println!("\n{}", summary.join("\n"));
    ensure!(
        failed.is_empty(),
        "to run the failed checks again: cargo xtask ci {}",
        failed.join(" ")
    );
    Ok(())
}

fn select(args: &[String]) -> Result<Vec<Check>> {
    let all = [QUICK, FULL].concat();
    let find = |name: &String| {
        all.iter().copied().find(|check| check.0 == name).with_context(|| {
            let names: Vec<_> = all.iter().map(|check| check.0).collect();
            format!("there is no check `{name}`; the checks are {}", names.join(", "))
        })
    };
    match args {
        [] => Ok(QUICK.to_vec()),
        [only] if only == "--full" => Ok(all),
        _ => args.iter().filter(|&arg| arg != "--full").map(find).collect(),
    }
}
