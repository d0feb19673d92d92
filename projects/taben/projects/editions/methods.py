"""A paragraph for an article, in Chinese and English, that says what was restored and how."""

from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.metadata import version

from taben.engine.restoring.values import State
from taben.projects.editions.record import Record
from taben.projects.store.candidates import is_contradicted

PAPERS = {
    "cinet": ("CINet", "Liu et al., npj Heritage Science, 2025. doi:10.1038/s40494-025-02059-1"),
    "ciri": ("CIRI", "Zhu et al., ACM Multimedia, 2024. doi:10.1145/3664647.3680587"),
    "orpaint": ("Orpaint", "Meng et al., Science China Information Sciences 68, 2025. doi:10.1007/s11432-024-4493-4"),
}


def methods(record: Record) -> str:
    written = [entry for entry in record.entries if entry.state is not State.BLANK]
    restored = [entry.restored for entry in written if entry.restored and not entry.attested]
    attested = Counter(entry.attested for entry in written if entry.attested)
    models = Counter((about["model"], about["weights_sha256"][:8]) for about in restored)
    used = [about["model"] for about in (*restored, record.unboxed) if about]
    papers = {model: number for number, model in enumerate(dict.fromkeys(used), 1)}
    total, damaged, release = len(written), sum(entry.damaged for entry in written), version("taben")
    guessed = sum(bool(entry.guess and entry.reading) for entry in written)
    given, unread = sum(bool(e.reading and not e.guess) for e in written), sum(not e.reading for e in written)

    chinese = [f"《{record.title}》拓本以 Taben {release} 處理，共著錄 {total} 字，其中殘損 {damaged} 字。"]
    english = [f"{record.title} was processed with Taben {release}. Characters recorded: {total}; damaged: {damaged}."]
    chinese.append(f"整理者釋定 {given} 字，程式釋讀而未經核定 {guessed} 字，未釋 {unread} 字。")
    english.append(f"Read by the editor: {given}; read by the program and not confirmed: {guessed}; unread: {unread}.")
    if record.sources:
        chinese.append(f"釋讀參校：{'；'.join(record.sources)}。")
        english.append(f"The readings draw on {'; '.join(record.sources)}.")
    for rubbing, count in attested.items():
        chinese.append(f"據同石他本《{rubbing}》補 {count} 字，所補為該本所存，非模型生成。")
        english.append(f"Filled from {rubbing}, another rubbing of the stone, and so attested, not generated: {count}.")
    deeds = [(*key, f"修復 {count} 字", f"restored {count}") for key, count in models.items()]
    if about := record.unboxed:
        deeds.append(
            (
                about["model"],
                about["weights_sha256"][:8],
                "填補字框以外之殘損",
                "filled damage outside any character's box",
            )
        )
    for model, weights, in_chinese, in_english in deeds:
        chinese.append(f"以依 {PAPERS[model][0]}［{papers[model]}］改作之模型（權重 {weights}）{in_chinese}。")
        english.append(f"A model adapted from {PAPERS[model][0]} [{papers[model]}] (weights {weights}) {in_english}.")
    if restored:
        own = sum(any("same_hand" in guide for guide in about["guides"]) for about in restored)
        unguided = sum(not about["guides"] for about in restored)
        parts = sum(any("borrowed" in guide for guide in about["guides"]) for about in restored)
        font = len(restored) - own - parts - unguided
        chinese.append(
            f"其中參照同碑完好之字者 {own} 字，借用同碑部件者 {parts} 字，"
            f"參照字型者 {font} 字，僅據殘畫者 {unguided} 字。"
        )
        english.append(
            f"Sound instances on the same stone guided {own} of them, components of its other characters {parts}, "
            f"a font {font}, and the traces alone {unguided}."
        )
    if taught := sum("hand_sha256" in about for about in restored):
        chinese.append(f"其中 {taught} 字所用之模型，先以本碑已釋定之字微調。")
        english.append(f"For {taught} of them, the model was first fitted to the stone's confirmed characters.")
    if tested := [is_contradicted(about) for about in restored if "traces" in about]:
        chinese.append(f"所補之字僅以殘畫驗之，凡 {len(tested)} 字，不合者 {sum(tested)} 字。")
        english.append(f"Readings checked against the traces alone: {len(tested)}; contradicted: {sum(tested)}.")
    if deeds:
        chinese.append("模型所補筆畫係生成，非原石所存。")
        english.append("The strokes that a model supplied are generated, not attested.")
    if deeds or attested:
        chinese.append("修復範圍以外之像素一概未改。")
        english.append("No pixel outside the repaired areas was changed.")
    else:
        chinese.append("未修復任何字。")
        english.append("No character was restored.")
    for in_chinese, in_english in _self_tests(record):
        chinese.append(in_chinese)
        english.append(in_english)
    cited = "\n".join(f"[{number}] {PAPERS[model][1]}" for model, number in papers.items())
    return "\n\n".join(filter(None, ("".join(chinese), " ".join(english), cited))) + "\n"


def _self_tests(record: Record) -> Iterator[Sequence[str]]:
    """The page's, and then those of single characters."""
    if None in record.self_tests:
        yield record.self_tests[None]
    for line, place, entry in record.numbered():
        if entry.key is not None and entry.key in record.self_tests:
            chinese, english = record.self_tests[entry.key]
            yield f"第 {line} 行第 {place} 字，{chinese}", f"For line {line}, place {place}: {english}"
