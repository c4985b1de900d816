// Narrows a program to the kernels that the command line names.
#include "driver/selection.h"

#include "driver/names.h"

#include <inttypes.h>
#include <string.h>

// The types are what an instance's name adds to the kernel's.
static StringList names_of(Arena *arena, const Kernel *kernel) {
    StringList names = {0};
    list_push(arena, &names, kernel->name);
    const char *types = kernel->instance_name + strlen(kernel->name);
    if (*types) {
        list_push(arena, &names, kernel->instance_name);
        list_push(arena, &names, types + 1);
    }
    return names;
}

static const char *word_for(Arena *arena, const SizeParameter *size, int64_t value) {
    return arena_printf(arena, "%s=%" PRId64, size->name, value);
}

static StringList size_words(Arena *arena, const Kernel *kernel) {
    StringList words = {0};
    LIST_EACH (size, &kernel->sizes)
        LIST_EACH (choice, &size->choices)
            list_push(arena, &words, word_for(arena, size, *choice));
    return words;
}

static bool all_are_known(Diagnostics *diagnostics, const Program *program, StringList words) {
    Arena *arena = diagnostics->arena;
    StringList known = {0};
    LIST_EACH (kernel, &program->kernels) {
        StringList names = names_of(arena, *kernel);
        StringList sizes = size_words(arena, *kernel);
        LIST_EACH (word, &sizes)
            list_push(arena, &names, *word);
        LIST_EACH (name, &names)
            if (name_position(*name, known) < 0)
                list_push(arena, &known, *name);
    }
    bool all = true;
    LIST_EACH (word, &words)
        all &= find_name(diagnostics, "value of --only", *word, known) >= 0;
    return all;
}

// Where the words name some of a size's values, the others go.
static void keep_values(Arena *arena, Kernel *chooser, int position, StringList words) {
    SizeParameter *size = &chooser->sizes.items[position];
    SizeParameter named = {size->name, size->parameter, size->axis};
    LIST_EACH (choice, &size->choices)
        if (name_position(word_for(arena, size, *choice), words) >= 0)
            list_push(arena, &named.choices, *choice);
    if (!named.choices.count)
        return;
    KernelList kept = {0};
    LIST_EACH (instance, &chooser->instances)
        LIST_EACH (choice, &named.choices)
            if ((*instance)->sizes.items[position].choices.items[0] == *choice)
                list_push(arena, &kept, *instance);
    *size = named;
    chooser->instances = kept;
}

bool keep_only(Diagnostics *diagnostics, Program *program, StringList words) {
    if (!words.count)
        return true;
    if (!all_are_known(diagnostics, program, words))
        return false;
    bool names_kernels = false;
    LIST_EACH (word, &words)
        names_kernels |= !strchr(*word, '=');
    Table kept = {0};
    LIST_EACH (kernel, &program->kernels) {
        StringList names = names_of(diagnostics->arena, *kernel);
        for (int i = 0; i < (*kernel)->sizes.count; i++)
            keep_values(diagnostics->arena, *kernel, i, words);
        bool wanted = !names_kernels;
        LIST_EACH (name, &names)
            wanted |= name_position(*name, words) >= 0;
        // Its gradients come with it.
        for (const Kernel *next = *kernel; wanted && next && !table_get(&kept, &next, sizeof next);
             next = next->backward)
            table_put(diagnostics->arena, &kept, &next, sizeof next, next);
    }
    int count = 0;
    LIST_EACH (kernel, &program->kernels)
        if (table_get(&kept, kernel, sizeof *kernel))
            program->kernels.items[count++] = *kernel;
    program->kernels.count = count;
    return true;
}
