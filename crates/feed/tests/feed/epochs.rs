//! Nothing is lost or invented, limits hold, and ranks stay in step.

use std::collections::BTreeSet;

use mlkit_collate::{Limits, PairCollator, Sequences};
use mlkit_feed::*;
use mlkit_stream::{Split, Tail};
use proptest::prelude::*;
use rstest::rstest;

use crate::{Shards, all, formats, number, rows, seeded, sentence, sentences, settings, varied};

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn ranks_take_equal_steps_and_every_kept_token_once(
        lengths in proptest::collection::vec((1..25_usize, 1..25_usize), 1..150),
        format in proptest::sample::select(formats().to_vec()),
        (ranks, workers, multiple) in (prop_oneof![Just(8), 1..4_usize], 1..4_usize, 1..4_usize),
        kept_from in 0..40_usize,
    ) {
        let shards = Shards::of_pairs(&lengths);
        let input = shards.input_for(format).filter(move |sample| Ok(number(sample) >= kept_from));
        let limits = Limits { max_sentences: Some(9), multiple, ..Limits::tokens(60) };
        let settings = Settings { limits, max_length: Some(20), too_long: TooLong::Skip, ..settings(format) };
        let feed = Feed::new(input, settings)?.shuffle(3).tail(Tail::Uneven).threads(0);
        let is_paired = matches!(format, Format::Fairseq(_) | Format::Seq2Seq(_));

        let (mut given, mut filtered, mut too_long) = (Vec::new(), 0, 0);
        for worker in 0..workers {
            let mut steps = BTreeSet::new();
            for rank in 0..ranks {
                let mut batches = feed.clone().split(Split::rank(rank, ranks).worker(worker, workers)).epoch(1)?;
                for batch in all(&mut batches) {
                    let numbers: Vec<usize> = batch.keys.iter().map(|key| key.to_string().parse().unwrap()).collect();
                    let want = |len: fn((usize, usize)) -> usize| Vec::from_iter(numbers.iter().map(|&at| sentence(at, len(lengths[at]))));
                    prop_assert_eq!(sentences(&batch, &["src_tokens", "input_ids"]), want(|pair| pair.0));
                    if is_paired {
                        prop_assert_eq!(sentences(&batch, &["target", "labels"]), want(|pair| pair.1));
                    }
                    let count = rows(&batch, &["src_tokens", "input_ids"]).len();
                    prop_assert!(count <= 9 && (count < multiple || count.is_multiple_of(multiple)));
                    prop_assert!(batch.named_arrays().iter().all(|(_, array)| array.ndim() == 1 || array.len() <= 60));
                    given.extend(numbers);
                }
                steps.insert(batches.state().steps());
                if rank == 0 {
                    filtered += batches.tally().filtered as usize;
                    too_long += batches.tally().too_long as usize;
                }
            }
            prop_assert_eq!(steps.len(), 1);
        }
        given.sort_unstable();
        let fits = |&at: &usize| lengths[at].0 <= 20 && (!is_paired || lengths[at].1 <= 20);
        prop_assert_eq!(&given, &Vec::from_iter((kept_from..lengths.len()).filter(fits)));
        prop_assert_eq!((filtered, too_long), (kept_from.min(lengths.len()), lengths.len() - filtered - given.len()));
    }
}

#[rstest]
fn threads_and_reused_memory_change_nothing(#[values(1, 2, 7, 32)] threads: usize) {
    let shards = Shards::of_pairs(&varied(400));
    for format in formats() {
        let feed = Feed::new(shards.input_for(format), settings(format)).unwrap().shuffle(1);
        let mut batches = feed.clone().threads(threads).epoch(0).unwrap();
        for want in all(&mut feed.threads(0).epoch(0).unwrap()) {
            let batch = batches.next().unwrap().unwrap();
            assert_eq!(batch, want);
            batches.recycle(batch);
        }
        assert!(batches.next().is_none());
    }
}

#[rstest]
#[case::divided(8, Tail::Drop, [vec![2], vec![2], vec![2], vec![2]], (0, 0))]
#[case::padded(3, Tail::Pad, [vec![1], vec![1], vec![1], vec![1]], (1, 0))]
#[case::dropped(3, Tail::Drop, [vec![], vec![], vec![], vec![]], (0, 3))]
#[case::uneven(3, Tail::Uneven, [vec![1], vec![1], vec![1], vec![0]], (0, 0))]
fn the_last_step_is_shared_out(
    #[case] samples: usize,
    #[case] tail: Tail,
    #[case] want: [Vec<usize>; 4],
    #[case] repeated_and_dropped: (u64, u64),
) {
    let shards = Shards::of_pairs(&vec![(3, 3); samples]);
    let feed = Feed::new(shards.input("a"), settings(formats()[2])).unwrap().tail(tail);
    for (rank, want) in want.into_iter().enumerate() {
        let mut batches = feed.clone().split(Split::rank(rank, 4)).epoch(0).unwrap();
        assert_eq!(Vec::from_iter(all(&mut batches).iter().map(|batch| batch.id.len())), want);
        assert_eq!((batches.tally().repeated, batches.tally().dropped), repeated_and_dropped);
    }
}

#[test]
fn a_data_sets_seed_and_split_are_the_feeds() {
    let (shards, split) = (Shards::of_pairs(&varied(100)), Split::rank(1, 2));
    let dataset = mlkit_stream::Dataset::open([shards.0.path()]).unwrap().shuffle(5).split(split);
    let feed = |input| Feed::new(input, settings(formats()[2])).unwrap();
    let epoch = |feed: Feed, number| all(&mut feed.epoch(number).unwrap());
    let want = epoch(feed(shards.input("a")).shuffle(5).split(split), 0);
    assert_eq!(epoch(feed(ShardInput::new(dataset.clone(), "a")), 0), want);
    assert_ne!(epoch(feed(ShardInput::new(dataset, "a")), 1), want);
}

#[test]
fn sequences_go_once_to_all_ranks_and_workers() {
    let side = || Sequences::from_iter((0..200).map(|at| sentence(at, 2 + at % 9)));
    let input = SequenceInput::new(side()).target(side());
    let feed = Feed::new(input, settings(formats()[0])).unwrap().shuffle(2).tail(Tail::Uneven);
    let mut ids = Vec::new();
    for reader in 0..6 {
        let split = Split::rank(reader % 3, 3).worker(reader / 3, 2);
        for batch in all(&mut feed.clone().split(split).epoch(0).unwrap()) {
            let want = batch.id.iter().map(|&at| sentence(at as usize, 2 + at as usize % 9));
            assert_eq!(sentences(&batch, &["target"]), Vec::from_iter(want));
            ids.extend(batch.id);
        }
    }
    ids.sort_unstable();
    assert_eq!(ids, Vec::from_iter(0..200));
}

#[test]
fn endless_ranks_each_go_round_their_own_share() {
    let (shards, mut keys) = (Shards::of_pairs(&varied(101)), Vec::new());
    let settings = Settings { endless: true, ..settings(formats()[2]) };
    let feed = Feed::new(shards.input("a"), settings.clone()).unwrap().shuffle(1);
    for rank in 0..4 {
        let mut batches = feed.clone().split(Split::rank(rank, 4)).epoch(0).unwrap();
        while let (batch, 0..2) = (batches.next().unwrap().unwrap(), batches.state().epoch()) {
            assert!(batches.tally().samples <= 26);
            keys.extend(batch.keys);
        }
    }
    keys.sort();
    assert_eq!(Vec::from_iter(keys.chunk_by(PartialEq::eq).map(<[_]>::len)), [2; 101]);

    let feed = Feed::new(shards.input("a").filter(|_| Ok(false)), settings).unwrap();
    assert!(matches!(feed.epoch(0).unwrap().next(), Some(Err(Error::NothingToRepeat(0)))));
}

#[test]
fn windows_pad_less_than_fairseqs_order() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut pair = || (random.usize(10..70), random.usize(0..30));
    let lengths = Vec::from_iter((0..4000).map(|_| pair()).map(|(len, more)| (len, len + more)));
    let side = |len: fn(&(usize, usize)) -> usize| {
        Sequences::from_iter(lengths.iter().map(|pair| sentence(0, len(pair))))
    };
    let padding = |input: Input| {
        let settings =
            Settings::new(Format::Fairseq(PairCollator::default()), Limits::tokens(4096));
        let mut totals = Totals::default();
        all(&mut Feed::new(input, settings).unwrap().epoch(0).unwrap())
            .iter()
            .for_each(|batch| totals.add(Totals::of(batch)));
        totals.padding()
    };
    let shards = Shards::of_pairs(&lengths);
    let plain = padding(SequenceInput::new(side(|pair| pair.0)).target(side(|pair| pair.1)).into());
    assert!(padding(shards.input("a").target("b").into()) < 0.6 * plain);
}
