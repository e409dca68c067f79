"""Every setting, with its default and its description."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeAlias

from pydantic import Field, ValidationError

from vividmemory.config import engine, knowledge, mechanisms
from vividmemory.config.checks import check_llm_url, named_zone
from vividmemory.config.chroma import ChromaConfig
from vividmemory.config.mood import ChemistryConfig, MoodConfig
from vividmemory.config.section import Section, setting
from vividmemory.errors import InvalidInputError

__all__ = ["Config", "Profile", "check_llm_url", "named_zone", "with_profile"]

Profile: TypeAlias = Literal["assistant", "companion"]

_PROFILES: dict[str, dict[str, dict[str, Any]]] = {
    "assistant": {},
    "companion": {
        "ranking": {"five_signal": True},
        "block": {"inner_life": True},
        "reconsolidation": {"enabled": True},
        "involuntary": {"enabled": True},
        "gist": {"enabled": True},
    },
}


def _defaults() -> Any:
    """Return a field for a section that, if not given, is validated from nothing."""
    return Field(default={}, validate_default=True)


class Config(Section):
    """All settings. Pass one as `config=`, or the same as nested dicts."""

    sync: engine.SyncConfig = _defaults()
    secrets: engine.SecretsConfig = _defaults()
    forgetting: engine.ForgettingConfig = _defaults()
    retention: engine.RetentionConfig = _defaults()
    encoder: engine.EncoderConfig = _defaults()
    recall: engine.RecallConfig = _defaults()
    ranking: engine.RankingConfig = _defaults()
    block: engine.BlockConfig = _defaults()
    cache: engine.CacheConfig = _defaults()
    chroma: ChromaConfig = _defaults()
    count_tokens: Callable[[str], int] | None = setting(
        None, "A function that counts the tokens of a text. `None` uses an estimate that errs high."
    )

    vividness: mechanisms.VividnessConfig = _defaults()
    estimates: mechanisms.EstimatesConfig = _defaults()
    flashbulb: mechanisms.FlashbulbConfig = _defaults()
    reconsolidation: mechanisms.ReconsolidationConfig = _defaults()
    state_dependence: mechanisms.StateDependenceConfig = _defaults()
    priming: mechanisms.PrimingConfig = _defaults()
    suppression: mechanisms.SuppressionConfig = _defaults()
    zeigarnik: mechanisms.ZeigarnikConfig = _defaults()
    involuntary: mechanisms.InvoluntaryConfig = _defaults()
    gist: mechanisms.GistConfig = _defaults()
    prospective: mechanisms.ProspectiveConfig = _defaults()
    imagery: mechanisms.ImageryConfig = _defaults()
    huginn: mechanisms.HuginnConfig = _defaults()
    muninn: mechanisms.MuninnConfig = _defaults()
    graph: mechanisms.GraphConfig = _defaults()
    volva: mechanisms.VolvaConfig = _defaults()
    separation: mechanisms.SeparationConfig = _defaults()
    arc: mechanisms.ArcConfig = _defaults()
    reliving: mechanisms.RelivingConfig = _defaults()
    novelty: mechanisms.NoveltyConfig = _defaults()
    drift: mechanisms.DriftConfig = _defaults()
    sleep: mechanisms.SleepConfig = _defaults()
    mood: MoodConfig = _defaults()
    chemistry: ChemistryConfig = _defaults()

    facts: knowledge.FactsConfig = _defaults()
    cross_level: knowledge.CrossLevelConfig = _defaults()
    goals: knowledge.GoalsConfig = _defaults()
    categories: knowledge.CategoriesConfig = _defaults()
    working: knowledge.WorkingConfig = _defaults()
    sessions: knowledge.SessionsConfig = _defaults()
    llm: knowledge.LlmConfig = _defaults()
    consolidation: knowledge.ConsolidationConfig = _defaults()
    inference: knowledge.InferenceConfig = _defaults()

    def __init__(self, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except ValidationError as error:
            raise InvalidInputError(
                f"Bad setting: {describe(error)}. See docs/configuration.md."
            ) from None


def with_profile(profile: Profile, config: Config | Mapping[str, Any] | None) -> Config:
    """Apply a profile's defaults. What the caller gives wins."""
    if not isinstance(profile, str) or profile not in _PROFILES:
        raise InvalidInputError(f"Unknown profile {profile!r:.40}. Use {' or '.join(_PROFILES)}.")
    if not isinstance(config, Config | Mapping | None):
        raise InvalidInputError(f"config must be a Config or a dict, not {type(config).__name__}.")
    config = config if isinstance(config, Config) else Config(**(config or {}))
    sections = {}
    for name, defaults in _PROFILES[profile].items():
        section: Section = getattr(config, name)
        unset = {key: defaults[key] for key in defaults.keys() - section.model_fields_set}
        sections[name] = section.model_copy(update=unset)
    return config.model_copy(update=sections)


def describe(error: ValidationError) -> str:
    """Return pydantic's complaints on one line, without the values, which may be private."""
    return "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
