// Chooses the sizes of a rehearsal, and the threads that are most likely to clash.
#include "analysis/accesses.h"
#include "analysis/performer.h"
#include "build/build.h"

enum {
    STEPS = 1 << 19,        // of one casting
    THREAD_STEPS = 1 << 14, // so that a long body still has several threads
    MAX_DISTANCES = 12,
    MAX_REPAIRS = 8,
    SEARCH_DEPTH = 12,
};

typedef enum InputRole { ROLE_NONE, ROLE_OTHER, ROLE_DIVISOR, ROLE_GEOMETRY } InputRole;

typedef struct Company {
    Performer performer;
    Region prologue, play; // what all threads share, and what each runs
    InstList inputs, divisors;
    uint8_t *roles; // by id
    bool mentions[COORDINATE_GROUP_COUNT + 1][MAX_GRID_RANK];
    int rank;
    Wide extents[MAX_RANK], blocks[MAX_RANK]; // threads along each axis: all, and in one block
} Company;

static void give_role(Company *company, Inst *value, InputRole role) {
    if (value->op != OP_INPUT || company->roles[value->id] >= role)
        return;
    if (!company->roles[value->id])
        list_push(company->performer.body->arena, &company->inputs, value);
    company->roles[value->id] = (uint8_t)role;
}

static bool survey(Inst *inst, void *context) {
    Company *company = context;
    for (int i = 0; i < inst->count; i++)
        give_role(company, inst->operands[i], ROLE_OTHER);
    bool divides = inst_is(inst, DIVIDES);
    if ((divides || inst->op == OP_AND) && inst_is_integer(inst)) {
        Inst *divisor = plain_origin(&company->performer.copies, inst->operands[1]);
        give_role(company, divisor, divides ? ROLE_DIVISOR : ROLE_OTHER);
        if (inst_is_leaf(divisor) && divisor->op != OP_COORDINATE)
            list_push(company->performer.body->arena, &company->divisors, inst);
    }
    return false;
}

static bool note_mention(Inst *inst, void *context) {
    for (int i = 0; i < inst->count; i++) {
        const Inst *operand = inst->operands[i];
        if (operand->op == OP_COORDINATE && operand->coordinate != COORDINATE_INDEX)
            ((Company *)context)->mentions[operand->coordinate][operand->axis] = true;
    }
    return false;
}

static void note_geometry(Company *company, Inst *value, int depth) {
    value = origin(&company->performer.copies, value);
    give_role(company, value, ROLE_GEOMETRY);
    for (int i = 0; depth && i < value->count; i++)
        note_geometry(company, value->operands[i], depth - 1);
}

static void set_value(Company *company, const Inst *leaf, Wide value, unsigned traits) {
    Wide most = scalar_range(leaf->type).high;
    value = value < most ? value : most;
    company->performer.values[leaf->id] = (Sample){value, (uint64_t)value, 0, traits};
}

// Where the caller gives the geometry, only the axes that the kernel asks about are taken to be
// long. There may be just one block, unless each is one thread.
static void cast_callers_geometry(Company *company) {
    const Body *body = company->performer.body;
    bool local[MAX_GRID_RANK];
    // A warp operation works out its lane from all three axes, though most blocks have one.
    for (int axis = 0; axis < MAX_GRID_RANK; axis++)
        local[axis] =
            company->mentions[COORDINATE_LOCAL_ID][axis] && (axis == 0 || body->asks_about[axis]);
    bool has_threads = local[0] || local[1] || local[2];
    for (int axis = 0; axis < MAX_GRID_RANK; axis++) {
        set_value(company, body->block[axis], !local[axis] ? 1 : local[1] ? 4 : 16, 0);
        set_value(company, body->grid[axis],
                  !has_threads && company->mentions[COORDINATE_GROUP_ID][axis] ? 16 : 1, 0);
    }
}

static void cast_inputs(Company *company, Wide size) {
    int casting = company->performer.casting;
    for (int i = 0; i < company->inputs.count; i++) {
        const Inst *input = company->inputs.items[i];
        InputRole role = company->roles[input->id];
        bool is_shape = input->input.kind == INPUT_SHAPE;
        Wide other = casting ? size * (4 + i) : is_shape ? size : size + size / 64 * (i + 1);
        Wide value = role == ROLE_GEOMETRY ? size : role == ROLE_DIVISOR ? 8 + 4 * casting : other;
        set_value(company, input, value, 0);
        if (!inst_is_integer(input))
            company->performer.values[input->id] = (Sample){i, (uint64_t)input->id, 0, MADE_UP};
    }
    if (company->performer.body->kernel->geometry == GEOMETRY_CALLER)
        cast_callers_geometry(company);
}

// Runs the prologue, and returns how many of its conditions fail.
static int count_unmet(Company *company) {
    Performer *performer = &company->performer;
    const Inst *over = find_over(performer->body);
    performer->unmet = 0;
    perform(performer, &company->prologue);
    for (int axis = 0; axis < company->rank && !performer->stopped; axis++) {
        Sample count =
            sample_of(performer, over ? over->operands[axis] : performer->body->grid[axis]);
        Sample block = over ? (Sample){1} : sample_of(performer, performer->body->block[axis]);
        bool is_fit = count.value > 0 && count.value < EXTENT_LIMIT && block.value > 0 &&
                      block.value <= INT32_MAX && !((count.traits | block.traits) & MADE_UP);
        performer->unmet += !is_fit;
        company->blocks[axis] = block.value;
        company->extents[axis] = is_fit ? count.value * block.value : 0;
    }
    return performer->unmet + performer->stopped;
}

// Changes one input so that fewer conditions fail, and returns how many then do.
static int repair(Company *company, int unmet) {
    static const int sizes[] = {1024, 256, 64, 32, 16, 8, 4, 2, 1, 0, 1 << 16};
    LIST_EACH (input, &company->inputs) {
        Sample before = company->performer.values[(*input)->id];
        for (int i = 0; i < COUNT_OF(sizes) && !before.traits && company->performer.steps > 0;
             i++) {
            set_value(company, *input, sizes[i], 0);
            int now = count_unmet(company);
            if (now < unmet)
                return now;
        }
        company->performer.values[(*input)->id] = before;
    }
    return unmet;
}

static bool cast_sizes(Company *company) {
    static const int sizes[] = {4096, 16};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        cast_inputs(company, sizes[i]);
        int unmet = count_unmet(company);
        for (int round = 0, before = unmet + 1; round < MAX_REPAIRS && unmet && unmet < before;
             round++) {
            before = unmet;
            unmet = repair(company, unmet);
        }
        if (!unmet)
            return true;
    }
    return false;
}

static void set_coordinate(Company *company, Coordinate which, int axis, Wide value, bool varies) {
    set_value(company, ir_coordinate(company->performer.body, which, axis), value,
              varies ? VARIES | FROM_INDEX : 0);
}

static void play_thread(Company *company, const Wide *place) {
    Performer *performer = &company->performer;
    Player player = {{0}};
    for (int axis = company->rank - 1; axis >= 0; axis--) {
        Wide block = company->blocks[axis];
        Wide groups = company->extents[axis] / block;
        if (place[axis] < 0 || place[axis] >= company->extents[axis])
            return;
        player.place[axis] = (int64_t)place[axis];
        player.block = (int64_t)((player.block * groups + place[axis] / block) % INT32_MAX);
        if (find_over(performer->body)) {
            set_coordinate(company, COORDINATE_INDEX, axis, place[axis], true);
            continue;
        }
        set_coordinate(company, COORDINATE_LOCAL_ID, axis, place[axis] % block, true);
        set_coordinate(company, COORDINATE_GROUP_ID, axis, place[axis] / block, true);
        set_coordinate(company, COORDINATE_GROUP_COUNT, axis, groups, false);
    }
    int left = performer->steps > THREAD_STEPS ? performer->steps - THREAD_STEPS : 0;
    performer->steps -= left;
    performer->player = player;
    if (performer->steps > 0)
        perform(performer, &company->play);
    performer->steps += left;
}

// How far apart two threads may be that an index brings together: a block, or a divisor.
static int list_distances(const Company *company, int axis, Wide *distances) {
    int count = 0;
    distances[count++] = 2;
    distances[count++] = company->blocks[axis];
    LIST_EACH (item, &company->divisors) {
        Wide distance = sample_of(&company->performer,
                                  plain_origin(&company->performer.copies, (*item)->operands[1]))
                            .value +
                        ((*item)->op == OP_AND);
        int at = 0;
        while (at < count && distances[at] != distance)
            at++;
        if (at == count && count < MAX_DISTANCES)
            distances[count++] = distance;
    }
    return count;
}

static void play_around(Company *company, const Wide *base) {
    Wide place[MAX_RANK];
    for (int corner = 0; corner < 1 << company->rank; corner++) {
        for (int axis = 0; axis < company->rank; axis++)
            place[axis] = base[axis] + (corner >> (company->rank - 1 - axis) & 1);
        play_thread(company, place);
    }
    for (int axis = 0; axis < company->rank; axis++) {
        Wide distances[MAX_DISTANCES];
        int count = list_distances(company, axis, distances);
        for (int other = 0; other < company->rank; other++)
            place[other] = base[other];
        for (int i = 0; i < count; i++) {
            place[axis] = base[axis] + distances[i];
            if (distances[i] > 1)
                play_thread(company, place);
        }
        place[axis] = company->extents[axis] - 1 - base[axis];
        play_thread(company, place);
    }
}

// The corner, and a place that is clear of the edges, which guards often leave out.
static void play_threads(Company *company) {
    Wide base[MAX_RANK] = {0};
    play_around(company, base);
    for (int axis = 0; axis < company->rank; axis++)
        base[axis] = company->extents[axis] * 3 / 10;
    play_around(company, base);
}

static void open_company(Company *company, Body *body) {
    Inst *over = find_over(body);
    company->rank = over ? over->count : MAX_GRID_RANK;
    company->prologue = (Region){body->root.items, body->root.count - 1};
    company->play = over ? over->body : (Region){&body->root.items[body->root.count - 1], 1};
    company->roles = NEW_ARRAY(body->arena, uint8_t, body->next_id);
    company->performer.values = NEW_ARRAY(body->arena, Sample, body->next_id);
    company->performer.registers = NEW_ARRAY(body->arena, Sample, body->registers.count);
    company->performer.copies = find_copies(body);
    region_any(&body->root, survey, company);
    region_any(&company->play, note_mention, company);
    for (int axis = 0; axis < company->rank; axis++) {
        note_geometry(company, over ? over->operands[axis] : body->grid[axis], SEARCH_DEPTH);
        if (over)
            continue;
        note_geometry(company, body->block[axis], SEARCH_DEPTH);
        if (body->threads[axis])
            note_geometry(company, body->threads[axis], SEARCH_DEPTH);
        for (Coordinate which = 0; which <= COORDINATE_GROUP_COUNT; which++)
            set_coordinate(company, which, axis, 0, true);
    }
}

void rehearse(Body *body, int casting, const Audience *audience) {
    Company company = {{body, .casting = casting, .steps = STEPS}};
    open_company(&company, body);
    if (!cast_sizes(&company))
        return;
    company.performer.audience = audience;
    for (int way = 0; way < 2; way++) {
        company.performer.prefers_then = way;
        play_threads(&company);
    }
}
