"""Shrinks a program while it goes on failing in the same way."""

import itertools

import tree
from tree import SCALARS, block


def simpler(node, may_go):
    """Nodes that could stand in this one's place."""
    kind, type, _, parts = node
    if type is None and may_go and kind != "block":
        yield block()
        if kind in ("if", "switch"):
            yield from parts[1:]
    if type in SCALARS and parts:
        yield tree.constant(1, type)
        for part in parts:
            if (
                part.type in SCALARS
                and part.kind != "literal"
                and (kind, parts) != ("cast", (part,))
            ):
                yield tree.as_type(type, part)
        if kind == "cast" and parts[0].type == type:
            yield parts[0]


def edits(node, path=(), may_go=False):
    """Each as a path and a replacement, the larger parts first."""
    if node.kind == "pinned":
        return
    for replacement in simpler(node, may_go):
        yield path, replacement
    stores = node.kind in ("assign", "update", "step", "lend", "perform")
    for i, part in enumerate(node.parts):
        found = edits(part, (*path, i), node.kind == "block")
        yield from (edit for edit in found if not (stores and edit[0] == (*path, 0)))


def replaced(node, path, replacement):
    if not path:
        return replacement
    parts = list(node.parts)
    parts[path[0]] = replaced(parts[path[0]], path[1:], replacement)
    # The type of an operation on mixed signs depends on more than its operands' types.
    if node.kind == "binary" and "T" not in (node.type, parts[0].type):
        return tree.as_type(node.type, tree.binary(node.detail, *parts))
    if node.kind == "choice" and node.type in SCALARS:
        return tree.as_type(node.type, tree.choice(*parts))
    return node._replace(parts=tuple(parts))


def declares_what_it_uses(body, outer):
    nodes = list(tree.walk(body))
    kinds = ("declare", "bind", "share", "size")
    makers = [node for node in nodes if node.kind in kinds or node.detail == "auto"]
    declared = {node.parts[0].parts[0].detail for node in makers}
    used = {node.detail for node in nodes if node.kind == "name"}
    return all(name in declared for name in used if name[0] in "vw" or name in outer)


def simpler_programs(program):
    """Statements go before expressions do."""
    bodies = [program.body] + [function.body for function in program.functions]
    found = [(i, *edit) for i, body in enumerate(bodies) for edit in edits(body)]
    for i, path, replacement in sorted(found, key=lambda edit: edit[2].type is not None):
        body = replaced(bodies[i], path, replacement)
        if body == bodies[i] or not declares_what_it_uses(body, ("digest", "t", "g")):
            continue
        functions = [
            f._replace(body=body) if j == i else f for j, f in enumerate(program.functions, 1)
        ]
        made = program._replace(body=program.body if i else body, functions=tuple(functions))
        yield without_unused_functions(made)


def without_unused_functions(program):
    nodes = list(tree.walk(program.body))
    kernels = tuple(k for k in program.kernels if any(node.detail == k.name for node in nodes))
    nodes += [node for kernel in kernels for node in tree.walk(kernel.body)]
    used = {node.detail for node in nodes if node.kind == "call"}
    kept = []
    for function in reversed(program.functions):
        if function.name in used or len(function.parameters) == 1:
            used |= {node.detail for node in tree.walk(function.body) if node.kind == "call"}
            kept.insert(0, function)
    return program._replace(functions=tuple(kept), kernels=kernels)


def reduce(program, simpler, fails, attempts):
    """`simpler` lists what may replace a program, and `fails` says if that has the mismatch."""
    position, progressed = 0, False
    for _ in range(attempts):
        smaller = next(itertools.islice(simpler(program), position, None), None)
        if not smaller and not progressed:
            break
        if not smaller:
            position, progressed = 0, False
        elif fails(smaller):
            program, progressed = smaller, True
        else:
            position += 1
    return program
