"""A WSGI application that has used its store, the real encoder and Chroma before any fork."""

import json
import os

from tests.support import SMALL, contents, fill, wait_for_chroma, word
from vividmemory import VividMemory


def create(store):
    memory = VividMemory(store, config=SMALL | {"vividness": {"massed_within": 0}})
    memory.remember("I keep bees in the garden")
    shared = memory.remember("wording")
    fill(memory, 260)
    wait_for_chroma(memory, 256)
    memory.recall("insects that make honey")

    def write(number):
        memory.remember(word(number))
        memory.update(shared.id, f"wording {number}")
        memory.reinforce([shared.id])
        return {}

    def read(number):
        queries = word(number), "insects that make honey"
        return {
            "found": [contents(memory.recall(query, 1))[0] for query in queries],
            "recalls": memory.reports.strength(shared.id).recalls,
            "wordings": len(memory.get(shared.id).history),
        }

    def application(request, respond):
        _, verb, number = request["PATH_INFO"].split("/")
        answer = {"write": write, "read": read}[verb](int(number))
        respond("200 OK", [("Content-Type", "application/json")])
        return [json.dumps(answer | {"process": os.getpid()}).encode()]

    return application
