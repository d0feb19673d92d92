import json
import random
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taben.engine.errors import TabenError
from taben.engine.text.books import Book, carved
from taben.engine.text.characters import everyday_characters
from taben.projects.corpus.index import Index
from taben.projects.corpus.search import search

OPENING = "天地元黃，宇宙洪荒。日月盈昃，辰宿列張。\n寒來暑往，秋收冬藏。閏餘成歲，律呂調陽。\n"
KANRIPO = """#+TITLE: 千字文
#+PROPERTY: ID KR1z0001
#+PROPERTY: ID other
<pb:KR1z0001_WYG_001-1a>¶
** 卷一
天地元黃宇宙洪荒(此言天地/開闢之初也)日月盈昃¶
<pb:KR1z0001_WYG_001-1b>¶
辰宿列張寒來&KR0001;往秋收冬藏閏餘成歲¶
"""
FILLER = "".join(random.Random(0).choices(everyday_characters()[:1500], k=20_000))


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    with Index.open(tmp_path_factory.mktemp("corpus") / "corpus.sqlite") as index:
        index.add(Book("a", "千字文", [("1a", carved(OPENING))]))
        index.add(Book("b", "雜字", [(f"page {n}", FILLER[n * 500 :][:500]) for n in range(40)]))
        yield index


@pytest.fixture
def corpus(taben):
    def run(command):
        code, errors = taben(f"corpus {command} --index corpus.sqlite")
        return code, errors, taben.output

    return run


def kanripo_zip(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("KR1z0001-master/KR1z0001_001.txt", KANRIPO)
        archive.writestr("__MACOSX/KR1z0001-master/._KR1z0001_001.txt", b"\xff\xfe")
    return path


def test_each_difference_is_named_and_the_books_spelling_is_kept(index):
    [parallel] = search(index, "□地𤣥黄，宇⿱宀由洪荒 日月盈仄辰宿列张")
    assert parallel.text == "天地元黃宇宙洪荒日月盈昃辰宿列張"
    assert parallel.differences == {
        0: "supplied",
        2: "taboo",
        3: "variant",
        5: "supplied",
        11: "different",
        15: "variant",
    }


def test_what_either_side_lacks_is_listed(index):
    [parallel] = search(index, "天地元黃宇宙荒日月盈昃辰大宿列張寒來暑往秋天")
    assert (parallel.differences, parallel.omitted) == ({12: "extra", 21: "different"}, {6: "洪"})


@given(st.integers(0, 19_000), st.integers(40, 300), st.randoms(use_true_random=True))
def test_a_passage_is_found_with_two_in_five_wrong_and_a_line_dropped(index, start, length, chance):
    places = [*range(start, start + length // 2), *range(start + length // 2 + 20, start + length + 20)]
    spoilt = [chance.choice("□龘") if n % 5 in {1, 2} else FILLER[at] for n, at in enumerate(places)]
    [parallel] = search(index, "".join(spoilt))
    assert parallel.page == f"page {start // 500}"
    assert sum(reading == FILLER[at] for reading, at in zip(parallel.readings, places, strict=True)) >= length - 4


def test_there_is_no_parallel_to_what_is_not_there(index):
    assert search(index, FILLER[200:100:-1]) == []
    assert search(index, "律呂調陽" + FILLER[400:300:-1]) == []
    assert [parallel.title for parallel in search(index, "律呂")] == ["千字文"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [('" OR *', "at least two"), ("天□元□宇", "two Chinese characters in a row"), ("天" * 3001, "over the limit")],
)
def test_a_query_out_of_bounds_is_refused(index, text, cause):
    with pytest.raises(TabenError, match=cause):
        search(index, text)


def test_add_search_list_remove(corpus, tmp_path):
    kanripo_zip(tmp_path / "books/download.zip")
    assert [corpus("add books")[:2] for _ in range(2)] == [(0, [])] * 2
    assert corpus("list")[2] == "KR1z0001\t千字文\t37 characters\n"
    assert "千字文 (KR1z0001), 001-1a: 11 of 12" in corpus("search 宇宙洪荒□月盈昃辰宿列張")[2]
    assert "001-1b: " in corpus("search 寒來暑往秋收冬藏閏餘")[2]
    assert "001-1a, note: " in corpus("search 此言天地開闢之初")[2]
    assert corpus("search 雲騰致雨露結為霜") == (1, [], "No parallel was found.\n")
    assert corpus("remove 千字文")[0] == 0
    (tmp_path / "other.txt").write_text(FILLER[:100], "utf-8")
    corpus("add other.txt")
    assert corpus("search 宇宙洪荒")[0] == 1


@pytest.mark.parametrize(("encoding", "option"), [("utf-8-sig", "utf-8"), ("gb18030", "gb18030"), ("big5", "big5")])
def test_plain_text_as_people_save_it(corpus, tmp_path, encoding, option):
    (tmp_path / "千字文.txt").write_text("\u3000\n" + OPENING, encoding, newline="\r\n")
    assert corpus(f"add 千字文.txt --encoding {option}")[:2] == (0, [])
    [parallel] = json.loads(corpus("search 秋收冬藏闰余□岁律吕 --json")[2])
    assert (parallel["page"], parallel["readings"][6]) == ("line 3", "成")


def test_bad_books_are_named_and_the_others_added(corpus, tmp_path):
    (tmp_path / "a").mkdir()
    files = {"gb.txt": OPENING.encode("gbk"), "half.zip": b"PK", "latin.txt": b"abc", "x.txt": OPENING.encode()}
    for name, data in (files | {"a/x.txt": FILLER.encode()}).items():
        (tmp_path / name).write_bytes(data)
    code, errors, listed = corpus(f"add {' '.join(files)} a gone.txt")
    causes = ["not UTF-8", "zip is broken", "no Chinese text", "another text called x", "No such file"]
    assert [cause in error for cause, error in zip(causes, errors, strict=True)] == [True] * 5
    assert (code, listed) == (1, "x\tx\t32 characters\n")


def test_a_book_is_fetched_by_its_id(corpus, tmp_path):
    kanripo_zip(tmp_path / "site/KR1z0001/archive/refs/heads/master.zip")
    quiet = type("Quiet", (SimpleHTTPRequestHandler,), {"log_message": lambda *_: None})
    with HTTPServer(("127.0.0.1", 0), partial(quiet, directory=tmp_path / "site")) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            code, [error], listed = corpus(f"add KR1z0002 KR1z0001 --server http://127.0.0.1:{server.server_port}")
        finally:
            server.shutdown()
    assert code == 1
    assert "answered 404" in error
    assert listed.startswith("KR1z0001\t千字文")
