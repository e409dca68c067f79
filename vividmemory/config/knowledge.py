"""Settings for facts, work, organisation and the LLM."""

from vividmemory.config.section import Count, Factor, Positive, Section, Share, Weight, setting


class FactsConfig(Section):
    """Facts about people and things."""

    short_half_life_hours: Positive = setting(
        12.0, "The half-life of a short-lived fact, in hours."
    )


class CrossLevelConfig(Section):
    """Links between work and memories."""

    enabled: bool = setting(True, "Link each task and lesson to the memories behind it.")
    task_weight: Share = setting(0.75, "The weight of a task's link in the graph.")
    lesson_weight: Share = setting(0.65, "The weight of a lesson's link in the graph.")
    success_gain: Factor = setting(
        1.15, "When a lesson works, the stability of the memory behind it is multiplied by this."
    )


class GoalsConfig(Section):
    """How goals affect recall."""

    boost: Weight = setting(
        0.5, "How much a goal of the highest priority lifts its memories in ranking."
    )
    replay: bool = setting(True, "Reinforce the memories of active goals during sleep.")


class CategoriesConfig(Section):
    """How categories affect recall."""

    focus_boost: Weight = setting(
        0.3, "How much a memory in the focus category is lifted in ranking."
    )
    out_of_focus: Share = setting(
        0.8, "Multiplies the weighted signals of memories outside the focus category."
    )
    summarise_from: Count = setting(
        10, "Sleep summarises a category once it has this many memories."
    )


class WorkingConfig(Section):
    """Working memory: the few memories that are in use now."""

    capacity: Count = setting(7, "How many memories working memory has room for.")
    ttl_minutes: Positive = setting(
        60.0, "A memory that is not held leaves after this many minutes without use."
    )
    half_life_minutes: Positive = setting(
        15.0, "The half-life of a memory's activation, in minutes."
    )


class SessionsConfig(Section):
    """What `sessions.end` accepts as a fact or a lesson."""

    max_length: Count = setting(500, "The most characters in one fact or lesson.")
    repeat_overlap: Share = setting(
        0.8, "One that shares this much of its wording with a memory, and adds nothing, is refused."
    )


class LlmConfig(Section):
    """The optional LLM."""

    timeout_seconds: Positive = setting(120.0, "How long to wait for the model's reply.")
    context_tokens: Count = setting(
        4_096, "The size of the model's context, which a prompt and its reply must fit."
    )


class ConsolidationConfig(Section):
    """Consolidation, which needs an LLM."""

    enabled: bool = setting(
        True, "During sleep, have the LLM draw facts and summaries from recent turns."
    )
    first_after: Count = setting(
        6,
        "A new user's first sleep starts at this many memories, and another each time that they "
        "double, up to `sleep.after_memories`.",
    )
    turns: Count = setting(200, "The most turns in one prompt.")
    characters: Count = setting(24_000, "The most characters of those turns in one prompt.")


class InferenceConfig(Section):
    """Inferred relations, which need an LLM."""

    enabled: bool = setting(
        True, "During sleep, have the LLM link memories that are related but share no words."
    )
    memories: Count = setting(
        5, "How many of the most important new memories it examines in one sleep."
    )
    compared: Count = setting(10, "How many earlier memories each is compared with.")
    weight: Share = setting(0.6, "The weight of an inferred link in the graph.")
