// Declares what a host's unit gets only when the units are joined: texts, steps and GPU images.
#include "lower/unit.h"

const char unit_entry_symbol[] = "kiln.entry", unit_messages_symbol[] = "kiln.messages";

const char *unit_image_symbol(Arena *arena, int index) {
    return arena_printf(arena, "kiln.image%d", index);
}

// Being hidden, it is reached with no table of addresses in between.
static Ref declare_bytes(const Unit *unit, const char *name) {
    Ref global = LLVMAddGlobal(unit->module, LLVMArrayType2(unit->i8, 0), name);
    LLVMSetVisibility(global, LLVMHiddenVisibility);
    LLVMSetGlobalConstant(global, true);
    return global;
}

Ref import_text(Unit *unit, Bytes text) {
    const char *name = arena_printf(unit->arena, "kiln.text%d", unit->imports.count);
    list_push(unit->arena, &unit->imports, (Resolution){name, .bytes = text});
    return declare_bytes(unit, name);
}

Ref import_messages(const Unit *unit) {
    return declare_bytes(unit, unit_messages_symbol);
}

Ref import_step(Unit *unit, const Kernel *kernel) {
    const char *name = arena_printf(unit->arena, "kiln.step%d", unit->imports.count);
    list_push(unit->arena, &unit->imports,
              (Resolution){name, .symbol = find_kernel_plan(unit->plan, kernel)->symbol});
    Ref function = add_stub_function(unit, name);
    LLVMSetVisibility(function, LLVMHiddenVisibility);
    return function;
}

Ref import_images(Unit *unit, ImageKindList images) {
    Ref *records = NEW_ARRAY(unit->arena, Ref, images.count);
    for (int i = 0; i < images.count; i++) {
        Ref members[] = {declare_bytes(unit, unit_image_symbol(unit->arena, i)),
                         constant_i32(unit, images.items[i].capability),
                         constant_i32(unit, images.items[i].is_ptx)};
        records[i] = constant_record(unit, members, COUNT_OF(members));
    }
    return constant_array(unit, records, images.count);
}
