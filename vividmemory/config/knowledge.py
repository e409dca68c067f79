"""Settings for facts, work, organisation and the LLM."""

from vividmemory.config.section import Count, Factor, Mechanism, Positive, Section, Share, Weight


class FactsConfig(Section):
    short_half_life_hours: Positive = 12.0


class CrossLevelConfig(Mechanism):
    task_weight: Share = 0.75
    lesson_weight: Share = 0.65
    success_gain: Factor = 1.15


class GoalsConfig(Section):
    boost: Weight = 0.5
    replay: bool = True


class CategoriesConfig(Section):
    focus_boost: Weight = 0.3
    out_of_focus: Share = 0.8
    summarise_from: Count = 10


class WorkingConfig(Section):
    capacity: Count = 7
    ttl_minutes: Positive = 60.0
    half_life_minutes: Positive = 15.0


class SessionsConfig(Section):
    max_length: Count = 500
    repeat_overlap: Share = 0.8


class LlmConfig(Section):
    timeout_seconds: Positive = 120.0
    context_tokens: Count = 4_096


class ConsolidationConfig(Mechanism):
    first_after: Count = 6
    turns: Count = 200
    characters: Count = 24_000


class InferenceConfig(Mechanism):
    memories: Count = 5
    compared: Count = 10
    weight: Share = 0.6
