//! Model files and the readable dump.

use mlkit_files::ModelKind;
use mlkit_learner::problem::{Classification, Regression};
use mlkit_learner::{
    Binary, Container, Learner, LinearSettings, Model, OneAgainstAll, Registry, Result,
    StackSettings,
};
use rstest::rstest;

use crate::common::{assert_fails, linear, small, trained};
use crate::layers::CountFeature;

fn load(bytes: &[u8]) -> Result<Model<Regression>> {
    Model::from_bytes(bytes, &Registry::default())
}

#[test]
fn a_file_holds_the_whole_model() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (model, path) =
        (trained(LinearSettings { l1: 0.01, ..small() }), folder.path().join("model"));
    model.save(&path)?;
    assert_eq!(StackSettings::from_container(&Container::open(&path)?)?, model.settings()?);

    let loaded = Model::<Regression>::load(&path, &Registry::default())?;
    assert_eq!((loaded.to_bytes()?, loaded.progress()), (model.to_bytes()?, model.progress()));
    assert_fails(Model::<Classification>::load(&path, &Registry::default()), "top layer, `linear`");
    Ok(())
}

#[test]
fn zero_weights_are_not_stored() -> Result<()> {
    let size =
        |bits| trained(LinearSettings { bits, ..small() }).to_bytes().map(|bytes| bytes.len());
    assert!(size(16)? < size(7)? + 10);
    Ok(())
}

#[test]
fn a_cut_or_changed_file_is_refused() -> Result<()> {
    let bytes = trained(small()).to_bytes()?;
    for at in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[at] ^= 0x10;
        assert!(load(&bytes[..at]).is_err() && load(&changed).is_err(), "byte {at}");
    }
    assert_fails(load(&Container::new(ModelKind::Table).to_bytes()), "a table model");
    Ok(())
}

#[rstest]
#[case::past_the_table("linear.slots", &[0xff, 0x7f, 1, 0, 0, 0x80, 0x3f], "do not fit their table")]
#[case::nan_weight("linear.slots", &[0, 1, 0, 0, 0xc0, 0x7f], "out of range")]
#[case::negative_accumulator("linear.slots", &[1, 1, 0, 0, 0x80, 0xbf], "out of range")]
#[case::no_state("linear.state", b"{}", "missing field")]
fn a_section_that_makes_no_sense_is_refused(
    #[case] section: &str,
    #[case] content: &[u8],
    #[case] message: &str,
) {
    let mut container = trained(small()).to_container().unwrap();
    container.insert(section, content.to_vec());
    assert_fails(load(&container.to_bytes()), message);
}

#[test]
fn the_readable_dump_shows_every_layer() -> Result<()> {
    let stack =
        linear().then(CountFeature { seen: 7.0 })?.then(Binary)?.then(OneAgainstAll::new(3))?;
    let (mut model, mut text) = (Model::new(stack), Vec::new());
    model.stack_mut().set_weight(5, 2, 0.25)?;
    model.write_readable(&mut text)?;

    let text = String::from_utf8(text).unwrap();
    let lines: Vec<_> = text.lines().collect();
    let reductions = [
        r#"layer one_against_all {"classes":3}"#,
        "layer binary null",
        r#"layer count_feature {"seen":7.0}"#,
    ];
    assert_eq!(lines[..3], reductions);
    assert!(lines[3].starts_with(r#"layer linear {"bits":10,"#), "{text}");
    assert_eq!(
        lines[4..],
        ["importance 0", "scores 0 0", "slot:weight squared_gradients scale", "22:0.25 0 0"]
    );
    Ok(())
}
