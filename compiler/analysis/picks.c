// Finds a loop's searches for the best value, in the form that the simplifier leaves them:
// `best = select(best < value, value, best)`, and other registers that the same condition selects.
#include "analysis/motion.h"

typedef struct Tally {
    Map counts; // uses of each value; reads and writes of each register
} Tally;

static void mention(Tally *mentions, const void *thing) {
    map_put_number(&mentions->counts, thing, map_number(&mentions->counts, thing) + 1);
}

static bool count_mentions(Inst *inst, void *mentions) {
    for (int i = 0; i < inst->count; i++)
        mention(mentions, inst->operands[i]);
    if (op_info[inst->op].detail == DETAIL_REGISTER)
        mention(mentions, inst->reg);
    return false;
}

static bool is_mentioned(const Tally *mentions, const void *thing, int times) {
    return map_number(&mentions->counts, thing) == times;
}

// The select that a register is set to, if it otherwise keeps its value and nothing else looks at
// it but so many comparisons.
static const Inst *replacement(const Tally *mentions, const Inst *set, int comparisons) {
    const Inst *select = set->op == OP_SET ? set->operands[0] : NULL;
    if (!select || select->op != OP_SELECT)
        return NULL;
    const Inst *old = select->operands[2];
    bool keeps = old->op == OP_GET && old->reg == set->reg && is_mentioned(mentions, set->reg, 2);
    return keeps && is_mentioned(mentions, select, 1) &&
                   is_mentioned(mentions, old, 1 + comparisons)
               ? select
               : NULL;
}

static bool find_pick(const LoopView *view, const Tally *mentions, const Inst *set, Pick *pick) {
    const Inst *select = replacement(mentions, set, 1);
    Inst *wins = select ? select->operands[0] : NULL;
    if (!wins || !inst_is(wins, ORDERS) || !set_has(&view->contents, select->operands[2]))
        return false;
    bool greater = wins->operands[0] == select->operands[2];
    if (wins->operands[!greater] != select->operands[2] ||
        wins->operands[greater] != select->operands[1])
        return false;
    *pick = (Pick){set->reg, wins, greater, wins->op == OP_LESS_EQUAL};
    LIST_EACH (other, &view->loop->body) {
        const Inst *its = replacement(mentions, *other, 0);
        if (its && its->operands[0] == wins && set_has(&view->contents, its->operands[2]))
            list_push(view->body->arena, &pick->companions, (*other)->reg);
    }
    return is_mentioned(mentions, wins, 1 + pick->companions.count);
}

PickList find_picks(const LoopView *view) {
    Tally mentions = {{view->body->arena}};
    region_any(&view->loop->body, count_mentions, &mentions);
    PickList picks = {0};
    LIST_EACH (set, &view->loop->body) {
        Pick pick;
        if (find_pick(view, &mentions, *set, &pick))
            list_push(view->body->arena, &picks, pick);
    }
    return picks;
}
