"""What threads do together. Each operation takes the operands of the threads that have come to it,
by their places in the block, and gives a function from a place to the result there."""

import functools
import operator

from semantics import fit, greatest, least

WARP = 32
EVERY_LANE = 2**WARP - 1
WAITS = ("barrier", "sub_group_barrier", "mem_fence")
COMBINATIONS = {"sum": operator.add, "min": least, "max": greatest}
SHUFFLES = ("warp_shuffle", "warp_shuffle_up", "warp_shuffle_down", "warp_shuffle_xor")
VOTES = ("warp_ballot", "warp_any", "warp_all")
# CUDA's name for each, which takes a mask first.
MASKED = {f"__{name[5:].replace('shuffle', 'shfl')}_sync": name for name in SHUFFLES + VOTES}


def is_collective(name):
    return name.startswith(("warp_", "block_")) or name in (*WAITS, *MASKED, "__activemask")


def tree_of(values, combine, first, span=WARP):
    """A warp's lanes combine as a balanced tree, in which those that are gone are missing."""
    if span == 1:
        return values.get(first)
    left, right = (tree_of(values, combine, first + k, span // 2) for k in (0, span // 2))
    return right if left is None else left if right is None else combine(left, right)


def source_lane(name, lane, amount, width=WARP):
    first = lane - lane % width
    source, lowest = {
        "warp_shuffle": (first + amount % width, first),
        "warp_shuffle_up": (lane - amount, first),
        "warp_shuffle_down": (lane + amount, first),
        "warp_shuffle_xor": (lane ^ amount, 0),
    }[name]
    return source if lowest <= source < first + width else lane


def shuffle(name, operands, place):
    """None stands for the value of a lane that is gone."""
    mask, _, *rest = operands[place]
    lane = source_lane(name, place % WARP, *rest)
    source = place - place % WARP + lane
    return operands[source][1] if source in operands and mask >> lane & 1 else None


def vote(name, operands):
    ayes, noes = [0] * WARP, [0] * WARP
    for place, (_, condition) in operands.items():
        (ayes if condition else noes)[place // WARP] |= 1 << place % WARP

    def result(place):
        yes, no = (votes[place // WARP] & operands[place][0] for votes in (ayes, noes))
        return {"warp_ballot": yes, "warp_any": yes != 0, "warp_all": no == 0}[name]

    return result


def reduction(name, type, values):
    scope, what = name.split("_")
    if what == "scan":
        return lambda place: fit(type, sum(v for p, v in values.items() if p <= place))

    def combine(a, b):
        return fit(type, COMBINATIONS[what](a, b))

    totals = [tree_of(values, combine, first) for first in range(0, max(values) + 1, WARP)]
    if scope == "warp":
        return lambda place: totals[place // WARP]
    total = functools.reduce(combine, [total for total in totals if total is not None])
    return lambda _: total


def collective(name, type, operands):
    if name in WAITS:
        return lambda _: None
    if name == "__activemask":
        return vote("warp_ballot", dict.fromkeys(operands, (EVERY_LANE, True)))
    if name in SHUFFLES + VOTES:
        operands = {place: (EVERY_LANE, *given) for place, given in operands.items()}
    name = MASKED.get(name, name)
    if name in SHUFFLES:
        return functools.partial(shuffle, name, operands)
    if name in VOTES:
        return vote(name, operands)
    return reduction(name, type, {place: value for place, (value,) in operands.items()})
