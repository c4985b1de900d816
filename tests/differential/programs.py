"""Makes a whole random program from a seed."""

import random

from oracle.writer import make_sheet
from pipelines import Pipelines

ORACLE_SHARE = 0.2


def make_program(seed, oracle_share=ORACLE_SHARE):
    """One for the oracle, which is a sheet of statements, or else one for the evaluator."""
    is_sheet = random.Random(f"kind {seed}").random() < oracle_share
    return make_sheet(seed) if is_sheet else random_program(seed)


def random_program(seed):
    maker = Pipelines(seed)
    is_pipeline = maker.chance(0.1)
    # A pipeline's formulas call functions, and must not fault.
    risk, maker.risk = maker.risk, 0 if is_pipeline else maker.risk
    maker.add_declarations(is_pipeline)
    maker.risk = risk
    if is_pipeline:
        return maker.pipeline()
    return maker.group_kernel() if maker.chance(0.22) else maker.over_kernel()
