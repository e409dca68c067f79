"""The subcommands that keep a store in good order."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from vividmemory_cli import options, output
from vividmemory_cli.opening import engine_embedder, open_memory, open_without_encoder
from vividmemory_cli.settings import Settings

if TYPE_CHECKING:
    from vividmemory.records import Check


def sleep(
    settings: Settings, dry_run: options.DryRun = False, as_json: options.AsJson = False
) -> None:
    """Consolidate a user's memories, with the LLM if one is set."""
    with open_memory(settings, with_llm=True) as memory, output.working_on("Sleeping"):
        report = memory.sleep(dry_run=dry_run)
    if as_json:
        output.show_json(report)
    else:
        output.show_table(
            {
                "merged": len(report.merged),
                "strengthened": report.strengthened,
                "gone cold": report.cooled,
                "expired": report.expired,
                "replayed": report.replayed,
                "summarised": report.summarised,
                "turns the LLM would read"
                if dry_run
                else "turns the LLM read": report.consolidated,
                "links inferred": report.inferred,
                "insights": len(report.insights),
            }
        )
        for insight in report.insights:
            output.show(f"  {output.one_line(insight.text)}")
        if dry_run:
            output.tell("This was a dry run: nothing was changed.")
    for problem in report.problems:
        output.tell(f"Left for the next sleep: {output.one_line(problem)}")
    if report.problems:
        raise Exit(output.PARTLY_DONE)


def reindex(settings: Settings, as_json: options.AsJson = False) -> None:
    """Change a store's encoder, keeping every memory.

    A store has one encoder, so this covers all its users, whatever --user says.
    """
    with open_without_encoder(settings) as memory, output.working_on("Reindexing") as say:
        count = memory.admin.reindex(
            engine_embedder(settings.embedder),
            progress=lambda done, total: say(f"{done:,} of {total:,} memories"),
        )
    if as_json:
        output.show_json({"reindexed": count, "embedder": settings.embedder})
    else:
        memories = output.counted(count, "memory", "memories")
        output.show(f"Reindexed {memories} with --embedder {settings.embedder}.")


def doctor(
    settings: Settings,
    repair: Annotated[
        bool, Option("--repair", help="Rebuild what can be rebuilt. It removes no words.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Check the store, the encoder and the index, for every user."""
    with output.working_on("Checking"):
        checks = _checks(settings, repair)
    is_healthy = all(check.status != "failed" for check in checks)
    if as_json:
        output.show_json({"healthy": is_healthy, "checks": checks})
    else:
        rows = [(check.name, check.status, check.detail) for check in checks]
        output.show_columns(("check", "status", "detail"), rows)
    if not is_healthy:
        if not repair:
            output.tell("`vividmemory doctor --repair` rebuilds what can be rebuilt.")
        raise Exit(output.FAILED)


def _checks(settings: Settings, repair: bool) -> list["Check"]:
    from vividmemory import EncoderError

    try:
        with open_memory(settings) as memory:
            return memory.admin.check(repair=repair)
    except EncoderError as error:  # the rest can still be checked
        with open_without_encoder(settings) as memory:
            return [
                replace(check, status="failed", detail=str(error))
                if check.name == "encoder"
                else check
                for check in memory.admin.check(repair=repair)
            ]
