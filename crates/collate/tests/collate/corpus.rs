//! The files that `fairseq-preprocess` made from real text, and fairseq's epoch over them.

use std::path::PathBuf;
use std::sync::Arc;
use std::{env, fs};

use mlkit_collate::*;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{EOS, cases, ids};

fn path(name: &str) -> PathBuf {
    PathBuf::from(env::var_os("MLKIT_CORPUS").expect("MLKIT_CORPUS is set"))
        .join("collate")
        .join(name)
}

fn recorded() -> Value {
    serde_json::from_slice(&fs::read(path("preprocess.json")).unwrap()).unwrap()
}

fn sha256(bytes: impl Iterator<Item = u8>) -> String {
    Sha256::digest(bytes.collect::<Vec<_>>()).iter().map(|byte| format!("{byte:02x}")).collect()
}

#[test]
#[ignore = "needs the corpus"]
fn every_format_is_read() {
    for case in cases(&recorded()["datasets"]) {
        let sequences = Sequences::open(path(case["prefix"].as_str().unwrap())).unwrap();
        let hash = sha256(ids(&sequences).concat().into_iter().flat_map(u32::to_le_bytes));
        assert_eq!(
            json!([sequences.len(), sequences.num_tokens(), hash]),
            json!([case["sentences"], case["tokens"], case["sha256_u32le"]])
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn text_gives_the_same_files() {
    let folder = tempfile::tempdir().unwrap();
    for (language, name) in [("en", "../text/en-de.src.en"), ("de", "../text/en-de.ref.A.de")] {
        let (words, train) = (format!("dict.{language}.txt"), format!("train.en-de.{language}"));
        let text = fs::read_to_string(path(name)).unwrap();
        Dictionary::from_lines(text.lines().take(1800)).save(folder.path().join(&words)).unwrap();
        let dictionary = Arc::new(Dictionary::open(folder.path().join(&words)).unwrap());
        assert_eq!(dictionary.size(), recorded()["dictionary_len"][language]);

        let all =
            Sequences::from_text(path(name), dictionary.clone(), &TextOptions::default()).unwrap();
        write_indexed(folder.path().join(&train), all.iter().take(1800), dictionary.size())
            .unwrap();
        for file in [words, format!("{train}.bin"), format!("{train}.idx")] {
            let want = fs::read(path("data-bin").join(&file)).unwrap();
            assert!(fs::read(folder.path().join(&file)).unwrap() == want, "{file} differs");
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn an_epoch_is_the_same_cell_for_cell() {
    let side =
        |language| Sequences::open(path(&format!("data-bin/train.en-de.{language}"))).unwrap();
    let pairs = LanguagePairDataset::new(side("en"), side("de"), PairOptions::default()).unwrap();
    let tagged = TransformEosLangPair::new(pairs).source_eos(EOS, 20_001).target_bos(EOS, 20_002);
    let limits = Limits { multiple: 8, ..Limits::tokens(1024) };
    let epoch = Schedule { order: Order::Evaluation, ..Schedule::new(limits) }.epoch(&tagged, 0);

    let describe = |indices| {
        let batch = tagged.collate(indices).unwrap();
        let (input, target) = (batch.net_input.unwrap(), batch.target.unwrap());
        let cells =
            [&input.src_tokens, &input.prev_output_tokens.unwrap(), &target].map(Clone::clone);
        json!({
            "id": batch.id.to_vec(),
            "ntokens": batch.ntokens,
            "src_width": input.src_tokens.ncols(),
            "tgt_width": target.ncols(),
            "sha256": sha256(cells.into_iter().flatten().flat_map(i64::to_le_bytes)),
        })
    };
    let epoch = epoch.unwrap();
    assert_eq!(epoch.iter().map(describe).collect::<Value>(), recorded()["epoch"]);
}
