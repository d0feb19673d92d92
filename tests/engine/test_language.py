import json

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from taben.engine.language.context import Context
from taben.engine.networks.device import choose_device
from taben.engine.networks.weights import load_weights
from taben.engine.text.variants import fold
from taben.engine.training.prepare import Sources
from taben.engine.training.texts import SHARED_RUN, prepare_text, without
from taben.resources import shipped_weights


@pytest.fixture(scope="module")
def expected():
    weights = load_weights(shipped_weights("language"), "language")
    context, words = Context(weights, choose_device("cpu")), list(weights.about["characters"])

    @torch.inference_mode()
    def expected(text, at):
        beliefs = np.array([[word == char for word in words] for char in fold(text)], np.float32)
        return dict(zip(words, context.expected(beliefs, words)[at].tolist(), strict=True))

    return expected


@pytest.mark.parametrize(
    ("text", "at", "char"), [("□秋六十有三卒于私第", 0, "春"), ("銀青光祿大□", 5, "夫"), ("嗚呼□哉", 2, "哀")]
)
def test_it_uses_what_comes_before_and_after(expected, text, at, char):
    chances = expected(text, at)
    assert max(chances, key=chances.get) == char


def test_a_place_never_sees_itself(expected):
    assert expected("天地玄黃宇宙", 2) == expected("天地山黃宇宙", 2) != expected("天地玄白宇宙", 2)


@given(st.text("天地玄黃", min_size=20, max_size=200), st.integers(0, 14))
def test_a_left_out_passage_is_cut_where_it_stood(text, start):
    passage = "宇宙洪荒日月盈"
    kept = without(text[:start] + passage[: SHARED_RUN + 1] + text[start:], [passage])
    assert not set(kept) & set(passage)
    assert without(text, [passage]) == text


def test_readings_files_are_left_out_whatever_their_spelling(tmp_path):
    (tmp_path / "book.txt").write_text("天地玄黄。" * 40 + "大唐三藏圣教序" + "宇宙洪荒。" * 40, "utf-8")
    (tmp_path / "page.json").write_text(json.dumps({"lines": [[{"char": char} for char in "唐三藏聖教序"]]}))
    pack = prepare_text(Sources(texts=[tmp_path / "book.txt"], left_out=[tmp_path / "page.json"]))
    assert sorted(pack.characters) == sorted("天地玄黄宇宙洪荒")
