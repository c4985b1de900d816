// Watches a rehearsal for two threads that clash. What it does not see is the check device's to
// find.
#include "analysis/accesses.h"
#include "analysis/mistakes.h"
#include "analysis/rehearsal.h"
#include "analysis/uniformity.h"
#include "base/text.h"

#include <string.h>

enum { MAX_VISITS = 24 };

typedef struct Meeting {
    Player player;
    Touch touch;
} Meeting;
typedef LIST(Meeting) Meetings;

// Of an update, a load or a mark.
typedef struct Finding {
    const Inst *inst;
    unsigned castings; // as bits: those in which it showed
    Meeting first, second;
} Finding;

typedef struct RaceWatch {
    Body *body;
    bool sees_updates, sees_reads;
    int casting;
    Table visits;   // by element
    Table findings; // by instruction
    LIST(Finding *) in_order;
} RaceWatch;

static void note_finding(RaceWatch *watch, const Inst *inst, Meeting first, Meeting second) {
    Arena *arena = watch->body->arena;
    Finding *finding = table_get(&watch->findings, &inst->id, sizeof inst->id);
    if (!finding) {
        finding = NEW(arena, Finding, inst, 0, first, second);
        table_put(arena, &watch->findings, &inst->id, sizeof inst->id, finding);
        list_push(arena, &watch->in_order, finding);
    }
    finding->castings |= 1U << watch->casting;
}

static bool are_unordered(const Player *first, const Player *second) {
    return memcmp(first->place, second->place, sizeof first->place) != 0 &&
           (first->block != second->block || first->barriers == second->barriers);
}

static bool is_sure(const RaceWatch *watch, const Touch *touch) {
    return watch->sees_reads && !(touch->traits & (MADE_UP | UNSURE)) &&
           touch->access->memory->space == SPACE_GLOBAL;
}

static void compare_visits(RaceWatch *watch, const Meeting *earlier, const Meeting *now) {
    if (!are_unordered(&earlier->player, &now->player))
        return;
    const Inst *access = now->touch.access;
    if (earlier->touch.updates && now->touch.updates)
        note_finding(watch, access, *earlier, *now);
    else if (access->op != earlier->touch.access->op && is_sure(watch, &earlier->touch) &&
             is_sure(watch, &now->touch))
        access->op == OP_LOAD ? note_finding(watch, access, *now, *earlier)
                              : note_finding(watch, earlier->touch.access, *earlier, *now);
}

// Stand-ins from different places are equal only by chance.
static Meetings *visits_to(RaceWatch *watch, const Player *player, const Touch *touch) {
    const Memory *memory = touch->access->memory;
    int64_t key[MAX_RANK + 5] = {watch->casting, memory->id,
                                 memory->space == SPACE_SHARED ? player->block : 0,
                                 touch->traits & MADE_UP ? touch->access->id : -1};
    for (int i = 0; i <= memory->rank; i++)
        key[4 + i] = (int64_t)touch->address[i].value;
    Meetings *visits = table_get(&watch->visits, key, sizeof key);
    if (!visits) {
        visits = NEW_ARRAY(watch->body->arena, Meetings, 1);
        table_put(watch->body->arena, &watch->visits, key, sizeof key, visits);
    }
    return visits;
}

static void note_touch(void *context, const Player *player, const Touch *touch) {
    RaceWatch *watch = context;
    if (!watch->sees_updates || touch->traits & (APART | RANGED) ||
        !(touch->updates || is_sure(watch, touch)))
        return;
    Meetings *visits = visits_to(watch, player, touch);
    Meeting now = {*player, *touch};
    int alike = 0;
    LIST_EACH (earlier, visits) {
        compare_visits(watch, earlier, &now);
        alike += earlier->touch.access == touch->access;
    }
    if (alike < 2 && visits->count < MAX_VISITS)
        list_push(watch->body->arena, visits, now);
}

static void note_mark(void *context, const Inst *mark, Sample value) {
    if (mark->primitive == PRIMITIVE_UNSIGNED_IN_CUDA && value.value < 0 &&
        !(value.traits & (UNSURE | APART)))
        note_finding(context, mark, (Meeting){0}, (Meeting){0});
}

static const char *describe_player(const Body *body, const Player *player) {
    Text text = {.arena = body->arena};
    const Kernel *kernel = body->kernel;
    for (int axis = 0; axis < kernel->over.count; axis++)
        text_printf(&text, "%s%s = %lld", axis ? ", " : "", kernel->over.items[axis].index->name,
                    (long long)player->place[axis] * index_step(&kernel->over.items[axis]));
    if (kernel->over.count)
        return kernel->over.count > 1 ? arena_printf(body->arena, "(%s)", text.chars) : text.chars;
    return arena_printf(body->arena, "thread (%lld, %lld, %lld)", (long long)player->place[0],
                        (long long)player->place[1], (long long)player->place[2]);
}

static const char *players_of(const Body *body) {
    return body->kernel->is_tiled ? "tiles" : body->kernel->over.count ? "indices" : "threads";
}

static Diagnostic *report_update(const Body *body, const Finding *finding,
                                 Diagnostics *diagnostics) {
    const Inst *store = finding->inst;
    bool from_data = finding->second.touch.traits & MADE_UP;
    bool swaps = finding->second.touch.swaps;
    Diagnostic *error = report_error(
        diagnostics, store->site->span,
        "several %s may %s this element of `%s` at once, and lose each other's changes",
        players_of(body), swaps ? "swap" : "update", store->memory->name);
    add_note(diagnostics, error, (Span){0}, "%s and %s do%s",
             describe_player(body, &finding->first.player),
             describe_player(body, &finding->second.player),
             from_data ? ", where the data give them one index" : ", for example");
    if (swaps)
        add_fix(diagnostics, error,
                "have one thread swap them; or, for two arrays that take turns, write auto now = "
                "step %% 2 ? b : a");
    else if (body->kernel->is_tiled && store->site->fills_array)
        add_fix(diagnostics, error,
                "give each tile a window of its own, no longer than its step; or use an atomic, as "
                "in atomic_add(window, values)");
    else
        add_fix(diagnostics, error, "use an atomic%s%s",
                store->site->fills_array ? " for each element, as in for (i64 j = 0; j < len(row); "
                                           "j++) atomic_add(row[j], values[j])"
                                         : ", as in atomic_add(element, value)",
                from_data ? "; or, if the index never repeats, write unique(index)" : "");
    return error;
}

static Diagnostic *report_read(const Body *body, const Finding *finding, Diagnostics *diagnostics) {
    Diagnostic *error = report_error(
        diagnostics, finding->inst->site->span,
        "`%s` is read at an index that another %s may be writing; %s run in any order",
        finding->inst->memory->name, body->kernel->is_tiled ? "tile" : "thread", players_of(body));
    add_note(diagnostics, error, finding->second.touch.access->site->span,
             "it is written here: %s writes what %s reads",
             describe_player(body, &finding->second.player),
             describe_player(body, &finding->first.player));
    add_fix(diagnostics, error, "read from one buffer and write to another");
    return error;
}

static Diagnostic *report_trick(const Inst *mark, Diagnostics *diagnostics) {
    const char *text = span_excerpt(diagnostics->arena, mark->site->span);
    Diagnostic *error = report_error(
        diagnostics, mark->site->span,
        "`%s` may be negative here, but would wrap in CUDA C, whose thread ids are unsigned", text);
    add_fix(diagnostics, error, "write (u32)(%s) for CUDA's meaning, or (i32)(%s) to keep the sign",
            text, text);
    return error;
}

// An update also reads, and one error is enough for a memory.
static void report_findings(const RaceWatch *watch, Op op, bool *told, Diagnostics *diagnostics) {
    LIST_EACH (item, &watch->in_order) {
        const Finding *finding = *item;
        const Inst *inst = finding->inst;
        if (finding->castings != (1U << CASTINGS) - 1 || inst->op != op ||
            (op != OP_MATH && told[inst->memory->id]))
            continue;
        if (op != OP_MATH)
            told[inst->memory->id] = true;
        note_calls(diagnostics,
                   op == OP_MATH    ? report_trick(inst, diagnostics)
                   : op == OP_STORE ? report_update(watch->body, finding, diagnostics)
                                    : report_read(watch->body, finding, diagnostics),
                   inst->site);
    }
}

// Threads that signal to each other may be taking turns, as under a lock.
static bool signals(Inst *inst, void *context) {
    (void)context;
    return inst_does(inst, OP_SYNC, MAY_SIGNAL) || inst_does(inst, OP_ATOMIC, MAY_SIGNAL);
}

static bool is_suspect(Inst *inst, void *context) {
    (void)context;
    if (inst->op == OP_LOAD)
        return inst->memory->written &&
               (inst_touches(inst, SPACE_GLOBAL) || inst_touches(inst, SPACE_SHARED));
    return inst->op == OP_MATH && inst->primitive == PRIMITIVE_UNSIGNED_IN_CUDA;
}

void verify_threads(Body *body, Diagnostics *diagnostics) {
    if (!region_any(&body->root, is_suspect, NULL))
        return;
    RaceWatch watch = {body, !region_any(&body->root, signals, NULL),
                       !region_has(&body->root, OP_SYNC)};
    for (; watch.casting < CASTINGS && (!watch.casting || watch.in_order.count); watch.casting++)
        rehearse(body, watch.casting, &(Audience){note_touch, note_mark, &watch});
    bool *told = NEW_ARRAY(body->arena, bool, body->memories.count);
    report_findings(&watch, OP_MATH, told, diagnostics);
    report_findings(&watch, OP_STORE, told, diagnostics);
    report_findings(&watch, OP_LOAD, told, diagnostics);
}
