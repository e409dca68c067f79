import pytest

from tests.mechanisms.support import DEFAULTS, OFF, a_memory, a_strength, about
from vividmemory import EMOTIONS
from vividmemory.mechanisms import drift
from vividmemory.records import Bias, Pad


def test_distance_and_speed():
    strength = a_strength(drift=(Pad(0, 0, 0), Pad(0.3, 0, 0), Pad(0.3, 0.4, 0)))
    assert drift.distance(a_memory(), strength) == about(0.5)
    assert drift.speed(strength) == about(0.35)
    assert drift.speed(a_strength()) == drift.distance(a_memory(), a_strength()) == 0


@pytest.mark.parametrize(
    ("emotions", "bias"),
    [
        ("sad sad sad sad happy", (-1, 0.8)),
        ("happy proud calm", (1, 1)),
        ("sad sad sad neutral", None),
        ("sad sad", None),
    ],
)
def test_bias_needs_over_three_quarters(emotions, bias):
    assert drift.bias([EMOTIONS[name] for name in emotions.split()], DEFAULTS.drift) == bias


@pytest.mark.parametrize(
    ("settings", "is_drifted", "is_biased"),
    [
        ({}, True, True),
        (OFF, False, False),
        ({"min_distance": 0.6}, False, True),
        ({"bias_above": 0.8}, True, False),
    ],
)
def test_the_report(configured, settings, is_drifted, is_biased):
    memory = configured("companion", drift=settings)
    for deed in ("shouted", "lied", "left", "forgot"):
        memory.remember(f"My boss Marta {deed}", emotion="hurt")
    praise = memory.remember("My boss Marta praised me", emotion="happy")
    memory.mood.override("sad", 1)
    for _ in range(7):
        memory.reinforce([praise.id])

    report = memory.reports.drift()

    # Happy is 1.793 from sad, and each recall leaves 0.95 of the way.
    distance, speed = 1.793 * (1 - 0.95**7), 1.793 * (0.95**2 - 0.95**7) / 5
    drifted = [(one.memory, one.distance, one.speed) for one in report.drifted]
    assert drifted == [(praise, about(distance), about(speed))] * is_drifted
    assert report.biases == (Bias("Marta", "negative", 0.8, 5),) * is_biased
