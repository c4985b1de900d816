// Lets a team be several blocks, where the indices are too few to fill the GPU otherwise. In the
// phase of a loop, each block leaves its results in memory and stops. In later phases every block
// joins those in place of running the loop. The code between the loops runs again in each.
#include "schedule/indices.h"
#include "schedule/team.h"

static bool cannot_repeat(Inst *inst, void *context) {
    (void)context;
    return inst_touches(inst, SPACE_GLOBAL) &&
           (inst->memory->written || inst->memory->may_be_another);
}

bool can_have_phases(const Region *code, const InstList *loops) {
    int found = 0;
    for (int i = 0; i < code->count && found < loops->count; i++) {
        Inst *inst = code->items[i];
        // The cold version of a loop would run in every block.
        if (inst == loops->items[found] ? region_has(&inst->body, OP_CHECK)
                                        : inst_any(inst, cannot_repeat, NULL))
            return false;
        found += inst == loops->items[found];
    }
    return found == loops->count;
}

static Inst *phase(Body *body) {
    return ir_input(body, SCALAR_I64, INPUT_VALUE, PHASES_PARAMETER, 0);
}

static Inst *has_parts(Team *team) {
    return ir_binary(team->body, OP_LESS, ir_i64(team->body, 1), team->parts);
}

static Inst *result_offset(Team *team, int word, Inst *part) {
    Body *body = team->body;
    // Neighbouring threads have neighbouring indices if the team is spread, and else parts.
    Inst *place = team->is_spread
                      ? ir_binary(body, OP_ADD, ir_binary(body, OP_MULTIPLY, part, team->indices),
                                  team->number)
                      : ir_binary(body, OP_ADD,
                                  ir_binary(body, OP_MULTIPLY, team->number, team->parts), part);
    Inst *before =
        ir_with(body, OP_MULTIPLY, ir_binary(body, OP_MULTIPLY, team->indices, team->parts),
                team->words + word);
    return ir_with(body, OP_MULTIPLY, ir_binary(body, OP_ADD, before, place), PARTIAL_BYTES);
}

Inst *open_phase(Team *team, const PartialList *partials) {
    Body *body = team->body;
    Inst *is_first = ir_with(body, OP_EQUAL, ir_binary(body, OP_OR, team->member, team->part), 0);
    if (!team->results) {
        start_partials(body, partials, is_first);
        return ir_bool(body, true);
    }
    Inst *is_over = ir_binary(body, OP_LESS, ir_i64(body, team->phases), phase(body));
    Inst *is_due = ir_unary(body, OP_NOT, is_over);
    // What follows the last loop is for the first block alone.
    if (team->phases == team->loops - 1)
        ir_break_if(
            body,
            ir_binary(body, OP_AND, is_over, ir_binary(body, OP_LESS, ir_i64(body, 0), team->part)),
            team->exit);
    start_partials(body, partials, ir_binary(body, OP_AND, is_due, is_first));
    Open has_results = ir_if(body, is_over);
    Inst *part = ir_for(body, team->member, team->parts, team->size).inst;
    part->loop->unroll = 1;
    Inst **results = (Inst **)NEW_ARRAY(body->arena, Inst *, partials->count);
    for (int i = 0; i < partials->count; i++) {
        Inst *offset = result_offset(team, i, part);
        results[i] = ir_load(body, team->results, &offset, partials->items[i].reg->type, 1);
    }
    fold_partials(body, partials, results);
    ir_close(body, has_results);
    return is_due;
}

void close_phase(Team *team, const PartialList *partials) {
    Body *body = team->body;
    if (!team->results)
        return;
    Open ends = ir_if(body, ir_binary(body, OP_AND, has_parts(team),
                                      ir_with(body, OP_EQUAL, phase(body), team->phases)));
    Open first = ir_if(body, ir_with(body, OP_EQUAL, team->member, 0));
    for (int i = 0; i < partials->count; i++) {
        Inst *offset = result_offset(team, i, team->part);
        ir_store(body, team->results, &offset, (Inst *[]){ir_get(body, partials->items[i].reg)}, 1);
    }
    ir_close(body, first);
    ir_break(body, team->exit);
    ir_close(body, ends);
    team->phases++;
    team->words += partials->count;
}

void count_phases(Team *team, bool has_rest) {
    Body *body = team->body;
    Region *here = body->region;
    body->region = NEW(body->arena, Region, NULL); // only the stub runs this
    Inst *words = ir_with(body, OP_MULTIPLY,
                          ir_binary(body, OP_MULTIPLY, team->indices, team->parts), team->words);
    team->schedule->phases =
        ir_select(body, has_parts(team), ir_i64(body, team->phases + has_rest), ir_i64(body, 1));
    team->schedule->phase_bytes = ir_with(body, OP_MULTIPLY, words, PARTIAL_BYTES);
    body->region = here;
}
