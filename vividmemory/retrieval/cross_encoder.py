"""A second opinion on the best hits, from a model that reads query and passage together."""

from collections.abc import Sequence
from dataclasses import replace

from vividmemory.config.engine import RecallConfig
from vividmemory.embedding.loading import sentence_transformers_model
from vividmemory.records import Hit

_WON_AS_A_RIVAL = {"newer", "echoed"}


def reranked(query: str, hits: Sequence[Hit], config: RecallConfig) -> list[Hit]:
    model = sentence_transformers_model("CrossEncoder", config.cross_encoder)
    judged, rest = hits[: config.cross_encoder_depth], hits[config.cross_encoder_depth :]
    if not judged:
        return []
    pairs = [
        (query, f"{h.memory.speaker}: {h.excerpt}" if h.memory.speaker else h.excerpt)
        for h in judged
    ]
    logits = model.predict(pairs, activation_fn=lambda raw: raw, show_progress_bar=False)
    # Counted from the lowest, so that no judged hit sinks below the unjudged ones.
    bonuses = (config.cross_encoder_weight * (logits - logits.min())).tolist()
    for place in reversed(range(len(judged) - 1)):
        if not _WON_AS_A_RIVAL.isdisjoint(judged[place].signals):  # the model knows no dates
            bonuses[place] = max(bonuses[place : place + 2])
    rescored = [
        replace(hit, score=hit.score + bonus, signals={**hit.signals, "cross_encoder": bonus})
        for hit, bonus in zip(judged, bonuses, strict=True)
    ]
    return [*sorted(rescored, key=lambda hit: -hit.score), *rest]
