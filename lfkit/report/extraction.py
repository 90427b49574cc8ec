"""The page's contents for entities and relations."""

from typing import Any

import polars as pl

from lfkit.crowd.questions import Card
from lfkit.extraction.entities.estimator import EntityExtractor
from lfkit.extraction.extractor import NONE, read_columns, read_spans
from lfkit.extraction.relations.estimator import RelationExtractor, RelationOracle
from lfkit.report.contents import Contents, Listing, Tally
from lfkit.report.decided import DecidedItems
from lfkit.report.tasks import sampled_decisions
from lfkit.report.truth import judge
from lfkit.tables.frames import as_text
from lfkit.tables.reading import Source

_SPANS = pl.Schema({"id": pl.String(), "start": pl.Int64(), "end": pl.Int64(), "label": pl.String()})
_LABELS = pl.Schema({"id": pl.String(), "label": pl.String()})


def of_entity_extractor(extractor: EntityExtractor, truth: Source | None) -> Contents:
    task: Any = extractor.learner_.task_
    texts = task.texts.select(id=as_text(task.texts["id"]), text="text")
    keys = task.spans.select(texts["id"].gather(task.spans["row"]), pl.col("start", "end").cast(pl.Int64))
    subject, verdict = DecidedItems.of(extractor.learner_, "candidate spans", keys), None
    found = pl.DataFrame(read_spans(extractor.entities_, "result"), _SPANS, orient="row")

    def card(id: str, start: int, end: int, label: str, **_: object) -> Card | None:
        records = tuple({"text": text, "type": label} for text in texts.filter(id=id)["text"])
        return Card((id, str(start), str(end)), records, (("text", start, end),)) if records else None

    if truth is not None:
        true = pl.DataFrame(read_spans(truth, "truth"), _SPANS, orient="row")
        verdict = judge(subject, "Names", found, true, {"id": texts["id"]}, card)
    name = pl.col("text").str.slice("start", pl.col("end") - pl.col("start"))
    names = found.join(texts, "id").group_by(name=name, type="label").len("mentions")
    names = names.sort("mentions", "name", "type", descending=[True, False, False])
    nameless = texts.join(found, "id", "anti", maintain_order="left")
    return Contents(
        "Names in texts",
        {
            "names found": found.height,
            "different names": names.height,
            f"of {texts.height:,} texts have none": len(nameless),
        },
        [sampled_decisions(subject, extractor.learner_)],
        verdict,
        [Tally.of("Names, by type", found["label"])],
        [Listing("The commonest names", "names", names)],
        [Listing("Texts in which no name was found", "nameless", nameless)],
    )


def of_relation_extractor(extractor: RelationExtractor, truth: Source | None) -> Contents:
    task: Any = extractor.learner_.task_
    sentences = task.sentences.select(as_text(task.sentences["id"]).alias("id"), head="head_text", tail="tail_text")
    subject, verdict = DecidedItems.of(extractor.learner_, "sentences", sentences.select("id")), None
    found = read_columns(extractor.relations_, "result", list(_LABELS))
    if truth is not None:
        labels = pl.DataFrame(list(RelationOracle(truth).labels.items()), _LABELS, orient="row")
        verdict = judge(subject, "Relations", found, labels, {"id": sentences["id"]}, none=NONE)
    sentences = sentences.with_columns(probability=subject.scores, text=task.sentences["text"])
    sentences = sentences.sort("probability", descending=True, maintain_order=True)
    stated = sentences.join(found, "id", maintain_order="left").select(
        "id", "head", "label", "tail", "probability", "text"
    )
    others = sentences.join(found, "id", "anti", maintain_order="left")
    return Contents(
        "Relations in sentences",
        {"relations": found.height, f"of {sentences.height:,} sentences have none": others.height},
        [sampled_decisions(subject, extractor.learner_)],
        verdict,
        [Tally.of("Relations, by label", found["label"])],
        [Listing("Relations", "relations", stated)],
        [Listing("Sentences in which none was found", "unrelated", others)],
    )
