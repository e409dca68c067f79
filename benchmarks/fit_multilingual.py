"""Find the direction that all of the multilingual encoder's vectors share.

    python benchmarks/fit_multilingual.py

Stored vectors depend on the result, so a new one needs a migration.
"""

import numpy as np
from corpus import background_chats, needs_in_passing, off_topic_prompts, parallel_sentences

from vividmemory.embedding import multilingual


def main() -> None:
    stores = needs_in_passing()[:6]
    needed = {(store.id, one.evidence[0]) for store in stores for one in store.questions}
    texts = [
        *(text for chat in background_chats() for _, text in chat),
        *off_topic_prompts("fitted"),
        *(one.question for store in stores for one in store.questions),
        *(t["text"] for store in stores for t in store.turns if (store.id, t["id"]) in needed),
        *(text for own in parallel_sentences().values() for text in own),
    ]
    mean = multilingual.raw_vectors(texts).mean(axis=0)
    np.save(multilingual.COMMON_DIRECTION, mean / np.linalg.norm(mean))
    print(f"The mean of {len(texts):,} unit vectors is {np.linalg.norm(mean):.2f} long.")


if __name__ == "__main__":
    main()
