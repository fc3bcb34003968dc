//! What someone who depends on this crate alone has to build.

use std::process::Command;

#[test]
fn the_learner_builds_no_arrow_and_no_other_concern() {
    let tree = Command::new(env!("CARGO"))
        .args(["tree", "--offline", "--package=mlkit-learner", "--edges=normal", "--prefix=none"])
        .output()
        .unwrap();
    let packages = String::from_utf8_lossy(&tree.stdout);
    assert!(packages.contains("mlkit-files"), "{}", String::from_utf8_lossy(&tree.stderr));
    for heavy in ["arrow", "tokenizers", "tokio", "mlkit-pipeline"] {
        assert!(!packages.lines().any(|line| line.starts_with(heavy)), "{packages}");
    }
}
