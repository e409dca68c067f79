"""`VividMemory`: the wiring and the everyday verbs."""

import builtins
import copy
import functools
import os
from collections.abc import Callable, Coroutine, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from random import Random
from typing import Any, Literal, ParamSpec, Self, TypeVar, Unpack, cast, get_args

from vividmemory.access import validate
from vividmemory.access.access import Access
from vividmemory.access.tracking import DryRunEnded, Tracker
from vividmemory.config import Config, Profile, with_profile
from vividmemory.config.environment import check_environment
from vividmemory.context import build
from vividmemory.embedding.choose import choose_encoder
from vividmemory.embedding.multilingual import Multilingual
from vividmemory.errors import InvalidInputError
from vividmemory.llm.models import choose_llm
from vividmemory.namespaces.admin import Admin
from vividmemory.namespaces.categories import Categories
from vividmemory.namespaces.curate import Curate
from vividmemory.namespaces.documents import Documents
from vividmemory.namespaces.facts import Facts
from vividmemory.namespaces.goals import Goals
from vividmemory.namespaces.images import Images
from vividmemory.namespaces.insights import Insights
from vividmemory.namespaces.lessons import Lessons
from vividmemory.namespaces.mood import Mood
from vividmemory.namespaces.people import People
from vividmemory.namespaces.pins import Pins
from vividmemory.namespaces.profile import UserProfile
from vividmemory.namespaces.reports import Reports
from vividmemory.namespaces.retention import Retention
from vividmemory.namespaces.sessions import Sessions
from vividmemory.namespaces.tasks import Tasks
from vividmemory.namespaces.timeline import Timeline
from vividmemory.namespaces.withheld import WithheldMemories
from vividmemory.namespaces.working import Working
from vividmemory.namespaces.yggdrasil import Yggdrasil
from vividmemory.read import reader
from vividmemory.records import (
    ContextBlock,
    Details,
    Effects,
    Filters,
    Forgotten,
    Hit,
    Level,
    Memory,
    Mode,
    Page,
    Preset,
    Relived,
    SleepReport,
    Stats,
)
from vividmemory.sleep.run import sleep
from vividmemory.text.secrets import masker_for
from vividmemory.text.secrets.repeats import SeenSecrets
from vividmemory.write import erase, reinforce, writer
from vividmemory.write.catch_up import catch_up, catch_up_in_background

_P = ParamSpec("_P")
_R = TypeVar("_R")


class _DefaultUser(str):
    """A string equal to "default", yet told apart from a caller's own choice of that name."""


_DEFAULT_USER = _DefaultUser("default")
_KEY_VARIABLE = "VIVIDMEMORY_ENCRYPTION_KEY"


def in_thread(verb: Callable[_P, _R]) -> Callable[_P, Coroutine[Any, Any, _R]]:
    """Return a method's async twin, which runs the same code off the event loop."""

    @functools.wraps(verb)
    async def twin(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        import asyncio  # whoever awaits this has imported it already

        # By name, so that the twin follows a subclass's override.
        method: Callable[..., _R] = getattr(args[0], verb.__name__)
        return await asyncio.to_thread(method, *args[1:], **kwargs)

    return twin


def _namespace(namespace_type: Callable[[Access], _R]) -> _R:
    """Return a read-only property that binds a namespace to the view's `Access`."""
    return cast(
        _R, property(lambda memory: namespace_type(memory._access), doc=namespace_type.__doc__)
    )


class VividMemory:
    """Long-term memory in a folder or PostgreSQL, as one user sees it. Processes may share it."""

    def __init__(
        self,
        store: str | os.PathLike[str],
        *,
        user: str = _DEFAULT_USER,
        profile: Profile = "assistant",
        embedder: Any = None,
        llm: Any = None,
        tagger: Callable[[str], str | None] | None = None,
        chroma: Any = None,
        encryption_key: str | Literal[False] | None = None,
        timezone: str | tzinfo | None = None,
        clock: Callable[[], datetime] | None = None,
        rng: Random | None = None,
        config: Config | Mapping[str, Any] | None = None,
    ) -> None:
        """Open the store, creating it if need be. It works with `with` and `async with`.

        Args:
            store: A folder, or a `postgresql://` URL.
            user: Whose memory this is: text, an integer or a UUID. Without it, "default".
            profile: A set of default settings. With "companion", mood and fading count for more.
            embedder: The encoder: None for the default, "multilingual", a model's name, an
                embedding object, a function, or False to search by keywords and dates alone.
            llm: A model for sleep: a LangChain or LlamaIndex one, or a function of a prompt.
            tagger: A function from a text to a name in `EMOTIONS`, in place of the estimate.
            chroma: None for ChromaDB in RAM, a server's URL, a client of your own, or False to
                scan every vector.
            encryption_key: A passphrase. None reads `VIVIDMEMORY_ENCRYPTION_KEY`, and False
                means no key whatever that says.
            timezone: The zone that decides what day "yesterday" is. Without it days are the
                host's, unless a time has an offset of its own other than UTC's.
            clock: A function that returns the time as an aware `datetime`.
            rng: The source of chance for involuntary recall and dreams.
            config: The settings, as a `Config` or as nested dicts.
        """
        from vividmemory.storage.journal.location import open_database
        from vividmemory.storage.store import Store  # SQLAlchemy is a third of our import time
        from vividmemory.storage.vectors.chroma.choose import (
            check_fit_for_encryption,
            choose_chroma,
        )

        check_environment()
        settings = with_profile(profile, config)
        name, zone = str(validate.name(user, "user")), validate.time_zone(timezone)
        key = _chosen_key(encryption_key)
        for keyword, function in {"clock": clock, "tagger": tagger}.items():
            if function is not None and not callable(function):
                raise InvalidInputError(
                    f"{keyword} must be a function, not {type(function).__name__}."
                )
        if not isinstance(rng, Random | None):
            raise InvalidInputError(f"rng must be a random.Random, not {type(rng).__name__}.")
        model = choose_llm(llm)
        encoder = choose_encoder(embedder, settings.encoder)
        index = choose_chroma(chroma, settings.chroma)
        if key is not None:
            check_fit_for_encryption(index, settings.chroma)
        moved_to = Multilingual() if embedder is None else None
        self._access = Access(
            store=Store(open_database(store), key, encoder, index, settings.cache, moved_to),
            config=settings,
            clock=clock or functools.partial(datetime.now, UTC),
            rng=rng or Random(),
            tagger=tagger,
            masker=masker_for(settings.secrets.mask),
            seen_secrets=SeenSecrets(),
            llm=model,
            zone=zone,
            user=name,
            has_explicit_user=user is not _DEFAULT_USER,
            catch_up=catch_up_in_background,
        )

    def scoped(
        self,
        *,
        user: str = _DEFAULT_USER,
        session: str | None = None,
        workspace: str | None = None,
        writes_to: Level | None = None,
        shared: Iterable[str] | None = None,
        timezone: str | tzinfo | None = None,
        llm: Any = None,
        incognito: bool = False,
    ) -> Self:
        """Return a cheap view of the same store. What is not given stays as it is here.

        It reads what is global, its workspace's, its session's and the `shared` spaces'. It writes
        to its workspace if it has one, and otherwise globally, unless `writes_to` says where.
        An `incognito` view, and every view made from it, finds nothing and refuses to write.
        """
        changes: dict[str, Any] = {}
        if user is not _DEFAULT_USER:  # None is an error: a missing id must not mean "anyone"
            changes.update(user=validate.name(user, "user"), has_explicit_user=True, space=None)
        if session is not None:
            changes["session"] = validate.name(session, "session")
        if workspace is not None:
            changes["workspace"] = validate.name(workspace, "workspace")
        if timezone is not None:
            changes["zone"] = validate.time_zone(timezone)
        if writes_to is not None:
            changes["writes_to"] = validate.one_of(writes_to, "writes_to", get_args(Level))
        if shared is not None:
            changes["shared"] = tuple(
                dict.fromkeys(validate.name(n, "A space") for n in validate.ids(shared))
            )
        if llm is not None:
            changes["llm"] = choose_llm(llm)
        if validate.flag(incognito, "incognito"):
            changes["incognito"] = True
        return self._with(**changes)

    def space(self, name: str) -> Self:
        """Return a view that writes to a shared space. Users read the space through `shared`."""
        return self._with(space=validate.name(name, "A space"), shared=(), has_explicit_user=True)

    def _with(self, **changes: Any) -> Self:
        view = copy.copy(self)
        view._access = replace(self._access, **changes)
        return view

    def remember(self, content: str, **details: Unpack[Details]) -> Memory:
        """Store a note. Repeating one word for word strengthens the first."""
        return writer.remember(self._access, content, details)

    def observe(
        self,
        messages: Iterable[Any],
        *,
        session: str | None = None,
        history: Iterable[Any] | None = None,
        tool_results: Iterable[str] = (),
    ) -> builtins.list[Memory]:
        """Store the turns among messages of any known form, all or none, and return their records.

        A message may have an `id`, which makes it safe to send again, a `name`, an `at`,
        `metadata`, an `emotion`, an `importance` and a `session` of its own.

        `history` is what came before the messages, and is not stored. With it, turns that an edit
        or a regeneration has left behind are abandoned. `tool_results` names the tools whose
        results are stored too.
        """
        return writer.observe(self._access, messages, session, history, validate.ids(tool_results))

    def recall(
        self,
        query: str,
        limit: int = 10,
        *,
        preset: Preset | None = None,
        history: Iterable[Any] | None = None,
        focus: str | None = None,
        min_relevance: float = 0.0,
        **filters: Unpack[Filters],
    ) -> builtins.list[Hit]:
        """Return the best matches, best first. Looking changes nothing.

        A follow-up ("and her birthday?") is read in the light of `history` or, without that,
        of the session's last turns. With a `min_relevance` of 0.5, an off-topic query gets nothing.
        """
        access = self._access
        return reader.recall(access, query, limit, preset, history, filters, focus, min_relevance)

    def context(
        self,
        query: str,
        budget: int | None = None,
        *,
        limit: int | None = None,
        preset: Preset | None = None,
        history: Iterable[Any] | None = None,
        focus: str | None = None,
        mode: Mode | None = None,
        person: str | None = None,
        previous: ContextBlock | None = None,
        **filters: Unpack[Filters],
    ) -> ContextBlock:
        """Return what a model should know to answer `query`, in at most `budget` tokens.

        `history` holds the messages that the model can already see, which are left out. `person`
        is who is asking, if not the `name` of the last user message there. `focus` is a category
        whose members rank higher. Given the `previous` block, it says what has changed since.
        """
        asked = build.BlockRequest(
            query, budget, limit, preset, history, focus, mode, person, previous, filters
        )
        return build.context(self._access, asked)

    def get(self, id: str) -> Memory:
        """Return the memory with this id, or raise `NotFoundError`."""
        return reader.get(self._access, id)

    def list(self, *, limit: int = 50, offset: int = 0, **filters: Unpack[Filters]) -> Page:
        """Return one page of memories, newest first."""
        return reader.page(self._access, limit, offset, filters)

    def update(self, id: str, content: str | None = None, **details: Unpack[Details]) -> Memory:
        """Replace what is given. Earlier wordings stay in the memory's `history`.

        Relative dates still count from when it was said, unless `at` is given or a note gets
        wholly new ones. New text for a work record's memory sets that record's fields, read as
        "topic: trigger → strategy", "problem → solution" or "name: description (state)".
        """
        return writer.update(self._access, id, content, details)

    def reinforce(self, ids: Iterable[str]) -> None:
        """Count these memories as recalled now, so they fade more slowly and reminders fire."""
        reinforce.reinforce(self._access, ids)

    def resonate(
        self,
        query: str,
        limit: int = 10,
        *,
        preset: Preset | None = None,
        history: Iterable[Any] | None = None,
        focus: str | None = None,
        **filters: Unpack[Filters],
    ) -> builtins.list[Hit]:
        """Recall, and let it count: the best hits grow stronger, and prime the next query."""
        hits = reader.recall(self._access, query, limit, preset, history, filters, focus)
        return reinforce.resonate(self._access, hits, self._access.select(filters))

    def relive(self, id: str) -> Relived:
        """Go back to one memory: it is reinforced, and brings back the mood that it was made in."""
        return reinforce.relive(self._access, id)

    def sleep(self, *, dry_run: bool = False, every_scope: bool = False) -> SleepReport:
        """Consolidate memory. It removes only what has expired, and is safe to repeat or interrupt.

        It works on all of the user's scopes, and reports on this view's or on `every_scope`.
        """
        self._access.refuse_tracking("Sleep")
        validate.flag(every_scope, "every_scope")
        if not validate.flag(dry_run, "dry_run"):
            catch_up(self._access)
        return sleep(self._access, dry_run, every_scope)

    def forget(self, id: str, *, dry_run: bool = False) -> Forgotten:
        """Remove a memory for good, with its copies and the replies that repeat it."""
        return erase.forget(self._access, id, validate.flag(dry_run, "dry_run"))

    def track(self, change: Callable[[Self], object], *, dry_run: bool = False) -> Effects:
        """Call `change` with a view of this memory, and return what that view's calls changed.

        A dry run stores nothing and has no LLM. It ends at the first write, so give it one call.
        Imports, `retention` and `withheld.erase` take several, and so need their own `dry_run`.
        `erase`, `sleep` and the calls on the whole store cannot be tracked.
        """
        if not callable(change):
            raise InvalidInputError("change must be a function that takes a memory.")
        self._access.refuse_tracking("Tracking")
        tracker = Tracker(validate.flag(dry_run, "dry_run"))
        llm = None if dry_run else self._access.llm
        with suppress(DryRunEnded):
            result = change(self._with(tracker=tracker, llm=llm, catch_up=None))
            if isinstance(result, Coroutine):
                result.close()
                raise InvalidInputError(
                    "change must make plain calls, not async ones. atrack runs it in a thread."
                )
        return tracker.effects

    def erase(self) -> None:
        """Remove all that this user has stored, in every session and workspace."""
        self._access.refuse_tracking("Erasing a user")
        self._access.store.erase(self._access.owner)
        self._access.seen_secrets.drop(self._access.owner)

    def stats(self) -> Stats:
        """Return counts of this user's memories and sessions, and the state of the index."""
        return reader.stats(self._access)

    def close(self) -> None:
        """Close the store, for this object and for every view that shares it."""
        self._access.store.close()

    aremember = in_thread(remember)
    aobserve = in_thread(observe)
    arecall = in_thread(recall)
    acontext = in_thread(context)
    aget = in_thread(get)
    alist = in_thread(list)
    aupdate = in_thread(update)
    areinforce = in_thread(reinforce)
    aresonate = in_thread(resonate)
    arelive = in_thread(relive)
    asleep = in_thread(sleep)
    aforget = in_thread(forget)
    atrack = in_thread(track)
    aerase = in_thread(erase)
    astats = in_thread(stats)
    aclose = in_thread(close)

    @property
    def user(self) -> str:
        """The name of the user whose memory this is."""
        return self._access.user

    @property
    def has_explicit_user(self) -> bool:
        """Whether the caller chose the user. Adapters never fall back on the default one."""
        return self._access.has_explicit_user

    @property
    def session(self) -> str | None:
        """The session that this view is bound to, if any."""
        return self._access.session

    @property
    def workspace(self) -> str | None:
        """The workspace that this view is bound to, if any."""
        return self._access.workspace

    @property
    def incognito(self) -> bool:
        """Whether this view sees no record and refuses to write."""
        return self._access.incognito

    @property
    def config(self) -> Config:
        """The settings in force."""
        return self._access.config

    sessions = _namespace(Sessions)
    profile = _namespace(UserProfile)
    withheld = _namespace(WithheldMemories)
    retention = _namespace(Retention)
    facts = _namespace(Facts)
    documents = _namespace(Documents)
    people = _namespace(People)
    lessons = _namespace(Lessons)
    tasks = _namespace(Tasks)
    goals = _namespace(Goals)
    pins = _namespace(Pins)
    categories = _namespace(Categories)
    working = _namespace(Working)
    curate = _namespace(Curate)
    mood = _namespace(Mood)
    timeline = _namespace(Timeline)
    images = _namespace(Images)
    insights = _namespace(Insights)
    yggdrasil = _namespace(Yggdrasil)
    reports = _namespace(Reports)
    admin = _namespace(Admin)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_exception: object) -> None:
        await self.aclose()

    def __deepcopy__(self, _memo: object) -> Self:
        return self  # frameworks copy their state freely, and this is a handle, not a value

    def __repr__(self) -> str:
        return f"<VividMemory user={self.user!r}>"


def _chosen_key(given: str | Literal[False] | None) -> str | None:
    if given is False:
        return None
    if given is not None:
        return validate.filled_text(given, "encryption_key")
    # An empty variable is a script's slip, which must not make a store that is not encrypted.
    found = os.environ.get(_KEY_VARIABLE)
    return None if found is None else validate.filled_text(found, _KEY_VARIABLE)
