"""One of everything that the tools can reach, and a good call of each tool."""

from vividmemory.tools import choose_tools

ALL = {tool.name: tool for tool in choose_tools("all")}


def scripted_llm(_prompt):
    return '{"related": [], "summary": "About bees.", "memories": [], "facts": []}'


def examples(memory, words="bees"):
    """Stores `words` in every kind of record. The calls succeed one by one, or in this order."""
    note = memory.remember(f"Marta keeps hives and {words}").id
    other = memory.remember(f"Marta sells honey and {words}").id
    short = words[:100]
    fact = memory.facts.add("Marta", "keeps hives", short, sources=[note]).id
    goal, pin = memory.goals.add(words).id, memory.pins.add(words, topic=short).id
    task = memory.tasks.start(f"Paint the hives and {words}").id
    lesson = memory.lessons.add("hives", words, "go slowly").id
    reminder = memory.timeline.remind(f"Feed the hives and {words}", "2999-01-01").id
    memory.tasks.log(task, f"Sanded the hives and {words}")
    memory.tasks.add_solution("The hives leak", words)
    memory.categories.add(f"garden/{short}", note)
    memory.curate.link(note, other)
    memory.curate.dispute(other, short)
    memory.working.add(note)
    new_lesson = {"topic": "smoke", "trigger": "a windy day", "strategy": "wait"}
    return {
        "remember": {"content": "I like tea"},
        "recall": {"query": "hives", "limit": 20},
        "get": {"id": other},
        "context": {"query": "Does Marta keep hives?"},
        "add_fact": {"subject": "Marta", "predicate": "lives in", "object": "Porto"},
        "about_entity": {"entity": "Marta"},
        "add_goal": {"goal": "Run a marathon"},
        "list_goals": {},
        "link_goal": {"id": goal, "memory_id": note},
        "set_goal_status": {"id": goal, "status": "paused"},
        "pin": {"rule": "Answer briefly"},
        "list_pins": {},
        "unpin": {"id": pin},
        "categorise": {"id": other, "path": "shop"},
        "list_categories": {},
        "browse_category": {"path": "garden"},
        "summarise_category": {"path": "garden"},
        "uncategorise": {"id": other, "path": "shop"},
        "link": {"id": note, "other_id": other, "label": "gives"},
        "related": {"id": note},
        "infer_links": {"id": note},
        "unlink": {"id": note, "other_id": other},
        "dispute": {"id": note, "reason": "She denies it"},
        "restore": {"id": other, "reason": "She admits it"},
        "close_fact": {"id": fact, "reason": "She sold them"},
        "keep_at_hand": {"id": other, "hold": True},
        "list_at_hand": {},
        "put_away": {"id": note},
        "jot": {"entity": "car", "attribute": "parked at", "value": "level 3"},
        "start_task": {"description": "Buy frames"},
        "list_tasks": {},
        "log_step": {"id": task, "action": "Primed them"},
        "list_steps": {"id": task},
        "finish_task": {"id": task, "status": "done", "outcome": "All green"},
        "switch_project": {"project": "apiary"},
        "add_lesson": new_lesson,
        "list_lessons": {},
        "update_lesson": {"id": lesson, "strategy": "Go very slowly"},
        "record_attempt": {"id": lesson, "action": "Went slowly", "succeeded": False},
        "add_solution": {"problem": "Ants", "solution": "Cinnamon"},
        "find_solutions": {"problem": "The hives leak"},
        "remind": {"content": "Call the vet", "due": "2999-02-03T14:30"},
        "list_reminders": {},
        "cancel_reminder": {"id": reminder},
        "start_session": {"query": "hives"},
        "end_session": {"session": "s1", "facts": ["I own a van"], "lessons": [new_lesson]},
        "sleep": {},
        "stats": {},
        "update": {"id": note, "content": "Marta keeps hens"},
        "forget": {"id": other},
    }
