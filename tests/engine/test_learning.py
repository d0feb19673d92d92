from dataclasses import replace

import numpy as np
import pytest
import torch

from taben.engine.cinet.restorer import CinetRestorer
from taben.engine.errors import TabenError
from taben.engine.evidence.witness import Witness
from taben.engine.learning import adapters
from taben.engine.learning.hand import packed, part_for
from taben.engine.learning.learn import learn
from taben.engine.learning.values import name_of
from taben.engine.networks.weights import Weights, load_weights
from taben.engine.progress import Cancelled, watching
from taben.engine.reading.reader import Reader
from taben.engine.reading.values import Transcript
from taben.engine.restoring.page import Page
from taben.engine.restoring.values import Character, Guess, Settings, State
from taben.engine.text.readings import Readings
from taben.resources import shipped_weights

CPU = Settings(device="cpu")
TEXT = "德建名立"


@pytest.fixture(scope="module")
def turned(stele):
    """A hand that no network has met: it writes every character upside down."""

    def turned(repeats, **more):
        stone = stele([TEXT] * repeats)
        for box in stone.boxes:
            stone.pixels[box.slices] = stone.pixels[box.slices][::-1, ::-1].copy()
        characters = [Character(box, char, **more) for box, char in zip(stone.boxes, stone.text, strict=True)]
        return Witness("page", stone.pixels, Transcript.given([characters], [], stone.damage))

    return turned


def test_a_strange_hand_is_read_once_it_is_learnt(turned, reader):
    learnt, page = learn([turned(2, damaged=True), turned(3, damaged=True)], CPU), turned(1)
    assert learnt.reader.better
    assert learnt.reader.after > learnt.reader.before + 0.2
    assert (learnt.characters, learnt.restorer.trials, learnt.restorer.better) == (20, 0, False)
    taught = Reader(replace(CPU, hand=learnt.hand))
    boxes = Readings({}, [[Character(c.box) for c in page.characters.values()]])
    before, after = (
        "".join(c.taken_for(0) for c in one.read(page.pixels, page.damage, boxes).lines[0]) for one in (reader, taught)
    )
    assert before != after == TEXT
    assert taught.about["hand_sha256"] == learnt.described()["hand_sha256"] == name_of(learnt.hand)
    assert "hand_sha256" not in reader.about | CinetRestorer(replace(CPU, hand=learnt.hand)).about


def test_guesses_are_not_learnt_from(turned):
    page = turned(4)
    guessed = [Character(c.box, guess=Guess(((c.reading, 1.0),), State.CLEAR, 0)) for c in page.characters.values()]
    with pytest.raises(TabenError, match=r"needs 12 confirmed .* there are 4"):
        learn([turned(1), replace(page, transcript=replace(page.transcript, lines=[guessed]))], CPU)


def test_practice_can_be_cancelled(turned):
    def watcher(doing, share):
        if doing == "Learning to restore" and share > 0:
            raise Cancelled

    with watching(watcher), pytest.raises(Cancelled):
        learn([turned(3)], CPU)


def test_kept_adapters_give_the_network_that_was_trained():
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Conv2d(2, 6, 3), torch.nn.BatchNorm2d(6), torch.nn.Conv2d(6, 1, 1)).eval()
    weights = Weights({name: tensor.clone() for name, tensor in network.state_dict().items()}, {}, "0" * 64)
    attached = adapters.attach(network, ("0", "1.weight"))
    for adapter in attached.values():
        torch.nn.init.normal_(adapter.up)
    merged = adapters.adapted(weights, part_for(packed({weights.sha256: adapters.kept(attached)}), weights)[0]).tensors
    for name, trained in (
        ("0.weight", network[0].weight),
        ("0.bias", network[0].bias),
        ("1.weight", network[1].weight),
    ):
        assert torch.allclose(merged[name], trained, atol=0.01)
        assert not torch.allclose(merged[name], weights.tensors[name], atol=0.01)
    assert merged["2.weight"] is weights.tensors["2.weight"]


def test_a_hand_changes_only_the_weights_that_it_was_learnt_on(carve, restorer):
    stone, weights = carve(), load_weights(shipped_weights("cinet"), "cinet")
    request, name = Page(stone.pixels, stone.damage, stone.characters).request(0, 0), "fuse_32.picture.0.bias"
    bolder = {f"{name}/up": torch.full((len(weights.tensors[name]), 1), 3.0), f"{name}/down": torch.ones(1, 1)}
    own, other = (packed({sha256: bolder}) for sha256 in (weights.sha256, "0" * 64))
    plain, bold, unchanged = (
        one.restore([request])[0] for one in (restorer, *(CinetRestorer(replace(CPU, hand=h)) for h in (own, other)))
    )
    assert bold.patch.strokes.sum() > plain.patch.strokes.sum()
    assert bold.provenance == plain.provenance | {"hand_sha256": name_of(own)}
    assert np.array_equal(unchanged.patch.pixels, plain.patch.pixels)
    assert unchanged.provenance == plain.provenance


def test_a_broken_hand_is_named():
    with pytest.raises(TabenError, match="learn it again"):
        Reader(replace(CPU, hand=b"not a hand"))
