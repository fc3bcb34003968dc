import json
from itertools import islice

import pytest
from mlkit import CausalCollator, SettingError, Shards, ShardWriter, TokenBatches

torch = pytest.importorskip("torch")
from mlkit.torch import DataLoader  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Shards of unequal size, so that workers run out at different times."""
    folder = tmp_path_factory.mktemp("shards")
    with ShardWriter(folder / "%d.tar") as writer:
        for number in range(90):
            writer.write({"cls": number, "json": [number] * (1 + number % 5)})
            if number in (9, 59):
                writer.end_shard()
    return folder


def samples(folder):
    return Shards(folder, seed=1, shuffle_buffer=8).decode().to_tuple("cls")


def tokens(folder):
    collator, options = CausalCollator(0), {"max_tokens": 16, "window_tokens": 300, "seed": 1}
    return TokenBatches("json", shards=folder, collator=collator, **options)


def plain(batches):
    return [(it["labels"] if isinstance(it, dict) else it[0]).tolist() for it in batches]


@pytest.mark.parametrize(("data", "batch_size"), [(samples, 4), (tokens, None)])
@pytest.mark.parametrize(("workers", "persistent"), [(0, False), (3, False), (2, True)])
def test_a_loader_resumes_exactly_after_any_batch(folder, data, batch_size, workers, persistent):
    options = {"batch_size": batch_size, "num_workers": workers, "persistent_workers": persistent}
    first = DataLoader(data(folder), **options)
    first.set_epoch(3)
    states, whole = [first.state_dict()], []
    for batch in first:
        whole += plain([batch])
        states.append(json.loads(json.dumps(first.state_dict())))
    for taken in [0, 1, 2, 11, len(whole) - 1, len(whole)]:
        second, third = DataLoader(data(folder), **options), data(folder)
        second.load_state_dict(states[taken])
        second.set_epoch(3)
        head = plain(islice(second, 2))
        third.load_state_dict(second.state_dict())
        assert head + plain(torch.utils.data.DataLoader(third, **options)) == whole[taken:]
    assert plain(second) == whole


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_persistent_workers_of_torchs_loader_follow_the_epoch(folder, monkeypatch, start):
    monkeypatch.setenv("RANK", "1")
    monkeypatch.setenv("WORLD_SIZE", "2")
    data, fresh = samples(folder), samples(folder)
    options = {"persistent_workers": True, "multiprocessing_context": start}
    loader = torch.utils.data.DataLoader(data, 100, num_workers=2, **options)
    epochs = []
    for epoch in range(2):
        data.set_epoch(epoch)
        fresh.set_epoch(epoch)
        epochs.append(plain(loader))
        assert epochs[-1] == plain(DataLoader(fresh, 100, num_workers=2))
    assert epochs[0] != epochs[1]
    assert sum(map(len, epochs[0])) == 45
    with pytest.raises(SettingError, match=r"use mlkit\.torch\.DataLoader"):
        data.state_dict()
    data.load_state_dict(fresh.state_dict())
    with pytest.raises(SettingError, match="make a new loader"):
        next(iter(loader))


def test_an_epoch_that_a_worker_sets_holds_until_its_parent_sets_one(folder):
    def set_five(_):
        torch.utils.data.get_worker_info().dataset.set_epoch(5)

    data, fresh = samples(folder), samples(folder)
    loader = DataLoader(data, 9, num_workers=1, persistent_workers=True, worker_init_fn=set_five)
    for epoch in [5, 6]:
        fresh.set_epoch(epoch)
        assert plain(loader) == plain(DataLoader(fresh, 9))
        data.set_epoch(6)


def test_spawned_workers_resume_token_batches(folder):
    first = DataLoader(tokens(folder), num_workers=1)
    second = DataLoader(tokens(folder), num_workers=1, multiprocessing_context="spawn")
    batches = iter(first)
    next(batches)
    second.load_state_dict(first.state_dict())
    assert plain(second) == plain(batches)


def test_a_state_is_refused_by_another_number_of_workers(folder):
    first, second = (DataLoader(samples(folder), num_workers=count) for count in (2, 0))
    next(iter(first))
    second.load_state_dict(first.state_dict())
    with pytest.raises(SettingError, match="saved with 2 workers"):
        next(iter(second))


def test_a_collator_is_a_collate_fn():
    rows = [torch.tensor([5, 6]), torch.tensor([7])]
    [batch] = torch.utils.data.DataLoader(rows, 2, collate_fn=CausalCollator(0), num_workers=1)
    assert torch.equal(batch["labels"], torch.tensor([[5, 6], [7, -100]]))
