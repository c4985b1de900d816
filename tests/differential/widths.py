"""The type that an operation is worked out in, which depends on where its result goes."""

from tree import (
    ABOUT_TYPE,
    ARITHMETIC,
    FLOATS,
    INTEGERS,
    SELECTING,
    bare,
    bits,
    crosses_signs,
    is_fixed,
    promoted,
)


def result_type(function, operand):
    keeps = {"abs": operand[0] != "i", "negative": operand in FLOATS}
    is_kept = keeps.get(function, function in ABOUT_TYPE + SELECTING)
    return operand if is_kept else promoted(operand)


def typed_operands(node):
    """Those that convert to the operation's own type. Anything but an operation has none."""
    kind, _, detail, parts = node
    if kind == "choice":
        return parts[1:]
    if kind in ("binary", "unary") or (kind == "builtin" and detail in ARITHMETIC):
        return parts[:1] if detail in ("<<", ">>", "ldexp") else parts
    return ()


def shifts_left(node):
    kind, _, detail, parts = bare(node)
    joins = detail in ("&", "|", "^")
    return kind == "binary" and (detail == "<<" or (joins and any(map(shifts_left, parts))))


def works_on_bits(node, wanted):
    if node.detail == ">>":
        return shifts_left(node.parts[0])
    return wanted in FLOATS and node.detail in ("&", "|", "^") and shifts_left(node)


def has_integer(node):
    return any(
        part.kind != "literal" and (part.type in INTEGERS or has_integer(part))
        for part in map(bare, typed_operands(node))
    )


def products_in(node):
    """Those that an i32 is made from."""
    node = bare(node)
    parts = typed_operands(node) if node.type == "i32" else ()
    if parts and node.detail in ("*", "multiply", "square", "power"):
        yield node
    for part in parts:
        yield from products_in(part)


def has_product(node):
    return any(products_in(node))


def is_hash(node):
    factors = [bare(part) for product in products_in(node) for part in product.parts]
    return any(f.kind == "literal" and f.detail > 2**16 and f.detail % 2 for f in factors)


def is_bit_step(node):
    return node.kind in ("binary", "unary") and node.detail in ("^", "<<", "~")


def mixes_bits(node):
    return is_bit_step(bare(node)) or any(map(mixes_bits, typed_operands(bare(node))))


def scales_sum_down(node):
    if node.kind != "binary" or node.detail not in ("/", ">>") or not is_fixed(node.parts[1]):
        return False
    total = bare(node.parts[0])
    is_sum = total.kind == "binary" and total.detail in ("+", "-")
    return is_sum and not is_hash(total) and not mixes_bits(total)


def is_exact(node):
    """Whether a step of 32 bits is done in 64, wherever its result goes."""
    parts = typed_operands(node)
    if not parts or node.type not in ("i32", "u32"):
        return False
    is_function = node.kind == "builtin" and not node.detail.startswith(("warp_", "block_"))
    if node.type == "u32":
        return (is_function or node.detail == "/") and crosses_signs(node)
    if scales_sum_down(node):
        return True
    cuts = node.detail in ("%", ">>") and not is_hash(node) and not works_on_bits(node, "i32")
    return (is_function or node.detail == "/" or cuts) and any(map(has_product, parts))


def widened(node, wanted):
    """The same node, with the type that it has on its way to `wanted`.

    The compiler stays in 32 bits where ranges show that they are enough. This never does, so a
    mistake in those ranges shows.
    """
    node = bare(node)
    if is_exact(node):
        return node._replace(type="i64")
    if not typed_operands(node) or not (wanted in FLOATS or bits(wanted) == 64):
        return node
    if node.type == "f32" and wanted == "f64" and has_integer(node):
        return node._replace(type="f64")
    is_signed = node.type == "i32" and not works_on_bits(node, wanted)
    if is_signed or (node.type == "u32" and crosses_signs(node)):
        return node._replace(type="i64")
    return node
