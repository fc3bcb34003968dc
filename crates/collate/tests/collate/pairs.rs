//! What holds for every batch of pairs, and the faults that are named.

use std::cell::Cell;

use mlkit_collate::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use rstest::rstest;

use crate::{EOS, dataset, rows, seeded, sentences};

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_token_is_lost_or_invented_and_limits_hold(
        lengths in vec((1..30_usize, 1..30_usize), 0..120),
        source_padding in select(&[Side::Left, Side::Right]),
        target_padding in select(&[Side::Left, Side::Right]),
        pad_to_multiple in 1..9_usize,
        append_bos in proptest::option::of(Just(0)),
        (max_tokens, max_sentences, multiple) in (40..400_usize, 1..40_usize, 1..9_usize),
    ) {
        let collator = PairCollator { source_padding, target_padding, pad_to_multiple, ..Default::default() };
        let pairs = dataset(&lengths, PairOptions { collator, append_bos, ..Default::default() });
        let limits = Limits { max_tokens: Some(max_tokens), max_sentences: Some(max_sentences), multiple };
        let mut seen = Vec::new();
        for indices in Schedule::new(limits).epoch(&pairs, 0)?.iter() {
            let batch = pairs.collate(indices)?;
            let count = batch.nsentences();
            prop_assert!(count <= max_sentences && (count < multiple || count % multiple == 0));
            let (source, target) = (batch.net_input.unwrap().src_tokens, batch.target.unwrap());
            prop_assert!(source.len().max(target.len()) <= max_tokens);
            for (row, &id) in batch.id.iter().enumerate() {
                let item = pairs.get(id as usize).unwrap();
                for (array, tokens) in [(&source, item.source), (&target, item.target.unwrap())] {
                    let real = array.row(row).into_iter().copied().filter(|&cell| cell != 1);
                    prop_assert!(real.eq(tokens.iter().map(i64::from)));
                }
                seen.push(id as usize);
            }
        }
        seen.sort_unstable();
        prop_assert!(seen.into_iter().eq(0..lengths.len()));
    }
}

#[test]
fn wrappers_nest() {
    let inner = TransformEosLangPair::new(dataset(&[(2, 2)], PairOptions::default()));
    let outer = TransformEosLangPair::new(inner.source_eos(EOS, 90)).source_eos(90, 91);
    let input = outer.target_bos(EOS, 92).collate(&[0]).unwrap().net_input.unwrap();
    assert_eq!(rows(&input.src_tokens), [[10, 91]]);
    assert_eq!(rows(&input.prev_output_tokens.unwrap()), [[92, 10]]);
}

#[test]
fn a_batch_handed_back_keeps_its_memory() {
    let pairs = dataset(&[(9, 9), (3, 4)], PairOptions::default());
    let mut batch = pairs.collate(&[0, 1]).unwrap();
    let addresses = |batch: &Batch| {
        let input = batch.net_input.as_ref().unwrap();
        let arrays =
            [Some(&input.src_tokens), input.prev_output_tokens.as_ref(), batch.target.as_ref()];
        arrays.map(|array| array.unwrap().as_ptr())
    };
    let before = addresses(&batch);
    pairs.collate_into(&[1], &CollateOptions::default(), &mut batch).unwrap();
    assert_eq!(addresses(&batch), before);
}

#[rstest]
#[case::pad_inside(&[5, 1, 2], 90, 1, "sample 1: the source holds the pad id 1")]
#[case::wrong_eos(&[5, 6], 90, 1, "sample 1: the source has 6 where 2 is to be replaced")]
#[case::no_token(&[], 90, 1, "sample 1: the source has no token where 2")]
#[case::tag_is_pad(&[2], 1, 1, "`a language tag` must be another id")]
#[case::out_of_range(&[2], 90, 2, "there is no sample 2")]
fn faults_are_named(
    #[case] source: &[u32],
    #[case] tag: u32,
    #[case] index: usize,
    #[case] want: &str,
) {
    let sources = Sequences::from_iter([&[EOS], source]);
    let pairs = LanguagePairDataset::source_only(sources, PairOptions::default()).unwrap();
    let error =
        TransformEosLangPair::new(pairs).source_eos(EOS, tag).collate(&[0, index]).unwrap_err();
    assert!(error.to_string().starts_with(want), "{error}");
}

#[test]
fn unequal_sides_are_refused() {
    let pairs = LanguagePairDataset::new(sentences([2, 2]), sentences([2]), PairOptions::default());
    assert!(matches!(pairs, Err(Error::UnequalSides { source_len: 2, target_len: 1, .. })));
}

#[test]
fn the_budget_counts_padding_to_a_multiple_through_a_wrapper() {
    let collator = PairCollator { pad_to_multiple: 16, ..Default::default() };
    let pairs = dataset(&[(9, 9); 112], PairOptions { collator, ..Default::default() });
    let plan =
        TransformEosLangPair::new(pairs).batch_by_size((0..112).collect(), &Limits::tokens(1024));
    assert_eq!(plan.unwrap().iter().map(<[_]>::len).collect::<Vec<_>>(), [64, 48]);
}

#[test]
fn a_last_batch_short_of_the_multiple_is_kept() {
    let plan =
        batch_by_size((0..19).collect(), |_| 4, &Limits { multiple: 8, ..Limits::tokens(40) });
    assert_eq!(plan.unwrap().iter().map(<[_]>::len).collect::<Vec<_>>(), [8, 8, 3]);
}

struct Prefetching<'a>(&'a Cell<usize>);

impl Dataset for Prefetching<'_> {
    fn len(&self) -> usize {
        3
    }

    fn get(&self, _: usize) -> Option<Item<'_>> {
        None
    }

    fn size(&self, _: usize) -> Size {
        Size::both(1)
    }

    fn collate_into(&self, _: &[usize], _: &CollateOptions, batch: &mut Batch) -> Result<()> {
        batch.ntokens = 7;
        Ok(())
    }

    fn supports_prefetch(&self) -> bool {
        true
    }

    fn prefetch(&self, indices: &[usize]) -> Result<()> {
        self.0.set(indices.len());
        Ok(())
    }
}

#[test]
fn a_wrapper_forwards_prefetch_and_a_batch_with_no_input() {
    let announced = Cell::new(0);
    let wrapped = TransformEosLangPair::new(Prefetching(&announced)).source_eos(EOS, 90);
    Schedule::new(Limits::default()).epoch(&wrapped, 0).unwrap();
    assert_eq!(announced.get(), 3);
    assert_eq!(wrapped.collate(&[0]).unwrap(), Batch { ntokens: 7, ..Batch::default() });
}
