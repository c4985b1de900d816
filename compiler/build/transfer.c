// Reads, writes, copies and clears places.
#include "build/builder.h"

// An aggregate of up to this many scalars moves one scalar at a time, so it can live in registers.
enum { MAX_SCALARISED = 256 };

typedef struct Leaf {
    Scalar type;
    int64_t offset;
} Leaf;

typedef struct Leaves {
    Leaf items[MAX_SCALARISED];
    int count;
} Leaves;

// Returns false if there are too many.
static bool collect_leaves(const Type *type, int64_t offset, Leaves *leaves) {
    if (lane_count(type) == 1) {
        if (leaves->count == MAX_SCALARISED)
            return false;
        leaves->items[leaves->count++] = (Leaf){lane_type(type), offset};
        return true;
    }
    LIST_EACH (field, &type->fields)
        if (!collect_leaves(field->type, offset + field->offset, leaves))
            return false;
    for (int64_t i = 0; type->kind != TYPE_STRUCT && i < type->length; i++)
        if (!collect_leaves(type->element, offset + i * type->element->size, leaves))
            return false;
    return true;
}

static Place displaced(Builder *builder, Place place, Inst *bytes) {
    Inst **offset = &place.address[place.memory->rank];
    *offset = ir_binary(builder->body, OP_ADD, *offset, bytes);
    return place;
}

static Inst *load_at(Builder *builder, Place place, Inst *offset, Scalar type) {
    return load_scalar(builder, displaced(builder, place, offset), type);
}

static void store_at(Builder *builder, Place place, Inst *offset, Inst *value) {
    store_scalar(builder, displaced(builder, place, offset), value);
}

Value read_place(Builder *builder, Place place) {
    if (place.fixed || place.reg)
        return scalar_value(place.fixed ? place.fixed : ir_get(builder->body, place.reg));
    Value value = {.count = place.rank ? 0 : lane_count(place.element), .place = place};
    for (int lane = 0; lane < value.count; lane++) {
        Scalar type = lane_type(place.element);
        Inst *offset = ir_i64(builder->body, (int64_t)lane * scalar_info[type].size);
        value.lanes[lane] = load_at(builder, place, offset, type);
    }
    return value;
}

// With no source, stores zeros.
static void copy_in_words(Builder *builder, Place target, const Place *source) {
    Body *body = builder->body;
    int64_t size = target.element->alignment < 8 ? target.element->alignment : 8;
    Scalar word = unsigned_of_size(size);
    Open loop =
        ir_for(body, ir_i64(body, 0), ir_i64(body, target.element->size / size), ir_i64(body, 1));
    Inst *offset = ir_with(body, OP_MULTIPLY, loop.inst, size);
    Inst *value = source ? load_at(builder, *source, offset, word) : ir_zero(body, word);
    store_at(builder, target, offset, value);
    ir_close(body, loop);
}

static void copy_aggregate(Builder *builder, Place target, const Place *source) {
    Body *body = builder->body;
    Leaves leaves = {.count = 0};
    if (!collect_leaves(target.element, 0, &leaves)) {
        copy_in_words(builder, target, source);
        return;
    }
    Inst *values[MAX_SCALARISED];
    for (int i = 0; i < leaves.count; i++) {
        Leaf leaf = leaves.items[i];
        values[i] = source ? load_at(builder, *source, ir_i64(body, leaf.offset), leaf.type)
                           : ir_zero(body, leaf.type);
    }
    for (int i = 0; i < leaves.count; i++)
        store_at(builder, target, ir_i64(body, leaves.items[i].offset), values[i]);
}

void write_place(Builder *builder, Place place, const Value *value) {
    if (place.reg) {
        ir_set(builder->body, place.reg, value->lanes[0]);
        return;
    }
    if (!value->count)
        copy_aggregate(builder, place, &value->place);
    for (int lane = 0; lane < value->count; lane++) {
        int64_t size = scalar_info[value->lanes[lane]->type].size;
        store_at(builder, place, ir_i64(builder->body, lane * size), value->lanes[lane]);
    }
}

void clear_place(Builder *builder, Place place) {
    if (place.reg)
        ir_set(builder->body, place.reg, ir_zero(builder->body, place.reg->type));
    else
        copy_aggregate(builder, place, NULL);
}

static Place as_lanes(Builder *builder, Place place, const Expr *array, int lanes) {
    place = with_rank(builder, place, 1);
    Inst *extent = present_count(&place.axes[0]);
    locate(builder, array->span);
    build_check(builder, ir_with(builder->body, OP_EQUAL, extent, lanes),
                arena_printf(builder->arena, "%s has %s elements, but the vector has %d lanes",
                             quote(builder, array->span),
                             placeholder(builder->arena, 0, SCALAR_I64), lanes),
                1, &extent);
    return place;
}

Value read_as_vector(Builder *builder, const Expr *array, const Type *type) {
    Value value = {.count = lane_count(type)};
    Place place = as_lanes(builder, build_place(builder, array), array, value.count);
    for (int lane = 0; lane < value.count; lane++) {
        Place element = step_along(builder, place, 0, ir_i64(builder->body, lane));
        value.lanes[lane] = load_scalar(builder, element, lane_type(type));
    }
    return value;
}

void write_as_vector(Builder *builder, Place place, const Expr *array, const Value *value) {
    place = as_lanes(builder, place, array, value->count);
    for (int lane = 0; lane < value->count; lane++) {
        Place element = step_along(builder, place, 0, ir_i64(builder->body, lane));
        store_scalar(builder, element, value->lanes[lane]);
    }
}
