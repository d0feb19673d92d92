"""The JSON that describes a page that was read or restored. It is a readings file too."""

import copy
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from taben.engine.files import read_bytes, write_atomically
from taben.engine.reading.values import Transcript
from taben.engine.restoring.values import Candidate, Character, State
from taben.engine.text.ids import UNREAD
from taben.engine.text.readings import earlier_guess

SEAL = "content_sha256"
GUESSED = ("guess", "probability", "alternatives", "alternative_probabilities", "state", "grade", "source")
RESTORED = ("reading", "reading_from", "guides", "traces", "stroke_width", "doubt")
ALTERNATIVES = 4


def described(document: dict[str, Any], transcript: Transcript, candidates: Sequence[Candidate] = ()) -> dict[str, Any]:
    """`document`, which holds the readings file if one was given, with what was found and done."""
    document = {"lines": [[{} for _ in line] for line in transcript.lines]} | copy.deepcopy(document)
    document.pop("restoration", None)
    document.pop("holes", None)
    if transcript.blanks:
        document["blanks"] = [list(box) for box in transcript.blanks]
    entries = [entry for line in document["lines"] for entry in line]
    for entry, character in zip(entries, transcript.characters.values(), strict=True):
        for key in (*(GUESSED if earlier_guess(entry) else ()), "restored"):
            entry.pop(key, None)
        entry |= {} if character.reading else {"char": UNREAD}
        entry |= {"box": list(character.box), "damaged": character.damaged} | _guessed(character)
    for candidate in candidates:
        about = {key: candidate.provenance[key] for key in RESTORED if key in candidate.provenance}
        if candidate.character is not None:
            entry = entries[candidate.character]
            entry["restored"] = about | ({"guess": entry.pop("guess")} if "guess" in entry else {})
        elif about:
            document.setdefault("holes", []).append({"box": list(candidate.patch.box)} | about)
    return document


def write_description(path: Path, document: dict[str, Any]) -> None:
    sealed = document | {SEAL: _seal(document)}
    write_atomically(path, json.dumps(sealed, ensure_ascii=False, indent=1).encode(errors="backslashreplace"))


def source_of(path: Path) -> str | None:
    """The hash of the scan that Taben described here. None if it did not write the file, or it was edited since."""
    try:
        document = json.loads(read_bytes(path))
    except ValueError:
        return None
    match document:
        case {"content_sha256": seal} if seal != _seal(document):
            return None
        case {"restoration": {"source_sha256": str(source)}} | {"reader": {"source_sha256": str(source)}}:
            return source
    return None


def plain_lines(transcript: Transcript) -> list[str]:
    """Each column as text: □ is not read, ［］ supplied, and ? follows an unclear character."""

    def shown(character: Character) -> str:
        reading, state = (
            character.taken_for() or UNREAD,
            None if character.reading else character.guess and character.guess.state,
        )
        return f"［{reading}］" if state is State.SUPPLIED else reading + "?" * (state is State.UNCLEAR)

    return ["".join(map(shown, line)).replace("］［", "") for line in transcript.lines]


def _guessed(character: Character) -> dict[str, Any]:
    if character.reading or not (guess := character.guess):
        return {}
    ranked = ((UNREAD, 0.0), *guess.ranked) if guess.state is State.LOST else guess.ranked
    (best, probability), others = ranked[0], dict(ranked[1 : ALTERNATIVES + 1])
    found = {"char": best, "probability": probability, "alternatives": list(others)}
    found |= {"alternative_probabilities": list(others.values()), "state": guess.state, "grade": guess.grade}
    return found | ({"source": guess.source} if guess.source else {}) | {"guess": best}


def _seal(document: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps({k: v for k, v in document.items() if k != SEAL}).encode()).hexdigest()
