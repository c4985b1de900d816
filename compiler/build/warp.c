// Translates shuffles, which move any value as words of 32 bits.
#include "build/builder.h"

Value reinterpret(Body *body, const Value *from, Scalar type, int count) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a bitcast has its operand
    int from_bits = scalar_bits(from->lanes[0]->type);
    int to_bits = scalar_bits(type);
    Scalar from_word = unsigned_of_size(from_bits / 8);
    Scalar to_word = unsigned_of_size(to_bits / 8);
    Value to = {.count = count};
    for (int lane = 0; lane < count; lane++) {
        Inst *word = ir_zero(body, to_word);
        for (int bit = lane * to_bits; bit < (lane + 1) * to_bits && bit / from_bits < from->count;
             bit += from_bits) {
            Inst *part = ir_bitcast(body, from_word, from->lanes[bit / from_bits]);
            part = ir_convert(body, to_word, ir_with(body, OP_SHIFT_RIGHT, part, bit % from_bits));
            word = ir_binary(body, OP_OR, word, ir_with(body, OP_SHIFT_LEFT, part, bit % to_bits));
        }
        to.lanes[lane] = ir_bitcast(body, type, word);
    }
    return to;
}

typedef struct Shuffle {
    Primitive which;
    Inst *lane;
    Inst *is_there; // whether the lane that is read takes part; NULL if it is sure to
} Shuffle;

static Inst *own_lane(Builder *builder) {
    Body *body = builder->body;
    Inst *thread = ir_zero(body, SCALAR_I32);
    for (int axis = MAX_GRID_RANK - 1; axis >= 0; axis--) {
        Inst *size = ir_convert(body, SCALAR_I32, builder->block[axis]);
        thread = ir_binary(body, OP_ADD, ir_binary(body, OP_MULTIPLY, thread, size),
                           ir_coordinate(body, COORDINATE_LOCAL_ID, axis));
    }
    return ir_with(body, OP_AND, thread, WARP_SIZE - 1);
}

static Inst *source_lane(Builder *builder, Primitive which, Inst *operand) {
    Body *body = builder->body;
    Inst *step = ir_with(body, OP_AND, operand, WARP_SIZE - 1);
    if (which == PRIMITIVE_SHUFFLE)
        return step;
    Inst *own = own_lane(builder);
    if (which == PRIMITIVE_SHUFFLE_XOR)
        return ir_binary(body, OP_XOR, own, step);
    Inst *other = ir_binary(body, which == PRIMITIVE_SHUFFLE_UP ? OP_SUBTRACT : OP_ADD, own, step);
    Inst *exists = ir_with(body, OP_BELOW, ir_convert(body, SCALAR_I64, other), WARP_SIZE);
    return ir_with(body, OP_AND, ir_select(body, exists, other, own), WARP_SIZE - 1);
}

// Asking about the missing lanes lets all this fold away where there are none.
static Inst *takes_part(Builder *builder, Inst *lane, Inst *mask) {
    Body *body = builder->body;
    Inst *here = ir_sync(body, PRIMITIVE_BALLOT, SCALAR_U32, 1, (Inst *[]){ir_bool(body, true)});
    Inst *missing = ir_with(body, OP_XOR, ir_binary(body, OP_AND, here, mask), -1);
    Inst *bit = ir_binary(body, OP_SHIFT_RIGHT, missing, ir_convert(body, SCALAR_U32, lane));
    Inst *is_there = ir_with(body, OP_EQUAL, ir_with(body, OP_AND, bit, 1), 0);
    return builder->marked
               ? ir_math(body, PRIMITIVE_SHUFFLE, SCALAR_BOOL, 3, (Inst *[]){is_there, here, mask})
               : is_there;
}

static Value shuffle_lanes(Body *body, const Shuffle *shuffle, const Type *type,
                           const Value *value) {
    Value words = reinterpret(body, value, SCALAR_U32, (int)(type->size + 3) / 4);
    for (int i = 0; i < words.count; i++) {
        Inst *word =
            ir_sync(body, shuffle->which, SCALAR_U32, 2, (Inst *[]){words.lanes[i], shuffle->lane});
        words.lanes[i] = shuffle->is_there
                             ? ir_select(body, shuffle->is_there, word, ir_zero(body, SCALAR_U32))
                             : word;
    }
    return reinterpret(body, &words, lane_type(type), value->count);
}

static void shuffle_in_place(Builder *builder, const Shuffle *shuffle, const Type *type,
                             Memory *memory, int64_t offset) {
    if (lane_count(type)) {
        Place place = place_in(builder, memory, type);
        place.address[0] = ir_i64(builder->body, offset);
        Value value = read_place(builder, place);
        value = shuffle_lanes(builder->body, shuffle, type, &value);
        write_place(builder, place, &value);
        return;
    }
    LIST_EACH (field, &type->fields)
        shuffle_in_place(builder, shuffle, field->type, memory, offset + field->offset);
    for (int64_t i = 0; type->kind == TYPE_ARRAY && i < type->length; i++)
        shuffle_in_place(builder, shuffle, type->element, memory, offset + i * type->element->size);
}

Value build_shuffle(Builder *builder, const Expr *expr, const Value *arguments) {
    Shuffle shuffle = {expr->primitive.which, arguments[1].lanes[0]};
    // The prelude's reductions see to the missing lanes themselves.
    const Function *function = builder->frame->function;
    if (!function || !function->in_prelude)
        shuffle.is_there = takes_part(builder, source_lane(builder, shuffle.which, shuffle.lane),
                                      arguments[2].lanes[0]);
    if (arguments[0].count)
        return shuffle_lanes(builder->body, &shuffle, expr->type, &arguments[0]);
    Place copy = new_local(builder, expr->type, NULL);
    write_place(builder, copy, &arguments[0]);
    shuffle_in_place(builder, &shuffle, expr->type, copy.memory, 0);
    return read_place(builder, copy);
}
