"""The kinds of random nest: the writer's own, and those for schedules that it seldom reaches."""

from .buffers import Axis, Buffer
from .writer import Nest

NARROW = ("i8", "u8", "u8", "i16", "u16", "f16", "bf16")


class RaggedColumns(Nest):
    """Data give each row of indices its passes, and neighbouring indices read side by side."""

    def __init__(self, seed):
        super().__init__(seed, "columns", rank=2)

    def write(self):
        self.is_plain, self.is_fast = True, self.chance(0.7)
        self.missing_loop = 0 if self.chance(0.15) else None
        for _ in range(self.pick(1, 1, 2)):
            self.loops_left = 1
            self.loop()
        self.between()
        for value, type in self.values:
            self.keep(value, type)

    def header(self, along, t):
        first, last = (self.position_from_data(along, ["m"]) for _ in range(2))
        return f"for (i32 {t} = (i32){self.pick('0', first)}; {t} < (i32){last}; {t}++) {{"

    def statement(self):
        self.pick(self.fold, self.fold, self.best)()


class Sweep(Nest):
    """It has no loop. It walks narrow elements, or rows crosswise, or it only counts."""

    def __init__(self, seed):
        self.kind = ("narrow", "turned", "counts")[seed // 16 % 3]
        super().__init__(seed, "sweep", rank=2 + seed % 7 // 6 if self.kind == "turned" else None)

    def write(self):
        self.is_fast = False
        for _ in range(self.pick(1, 1, 1, 2)):
            if self.kind == "counts":
                self.atomic()
                continue
            place, type = self.place("own")
            values = [self.place("read") for _ in range(self.pick(1, 2, 3))]
            values += [(place, type)] * self.chance(0.3)
            total = " + ".join(f"({type})({value})" for value, _ in values)
            guard = f"if ({self.condition()}) " * self.chance(0.25)
            self.lines.append(f"{guard}{place} = ({type})({total});")

    def any_type(self, *floats):
        return self.pick(*NARROW) if self.kind == "narrow" else super().any_type(*floats)

    def place(self, role):
        old = [
            buffer for buffer in self.buffers if buffer.role == role and buffer.axes[0].along == ""
        ]
        if not old or self.chance(0.4 if role == "read" else 0.1):
            names = list(self.over)
            if self.kind == "turned" and role == "read":
                self.random.shuffle(names)
            lengths = [self.extent(name) + self.pick("", "", " + 2") for name in names]
            axes = [
                Axis("", length, self.new_name("e") * self.hindrance(0.3)) for length in lengths
            ]
            old = [Buffer(self.new_name(role[0]), role, self.any_type(), axes)]
            old[0].names, old[0].offset = names, self.pick(0, 1, 2)
            self.buffers += old
        buffer = self.pick(*old)
        positions = [
            f"{self.over[name]} + {buffer.offset if role == 'own' else self.pick(0, 1, 2)}"
            if axis.length.endswith("+ 2")
            else self.over[name]
            for name, axis in zip(buffer.names, buffer.axes, strict=True)
        ]
        return buffer.element(positions), buffer.type


def nest_of(seed):
    return {0: Sweep, 12: Sweep, 15: RaggedColumns}.get(seed % 16, Nest)(seed)
