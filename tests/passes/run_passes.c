// Runs the cases in the files that it is given; docs/ir.md says how to write one.
//
//   run_passes FILE...             fails if a case does, or if some pass has no case
//   run_passes --print FILE        prints what each case's passes make of it
//   run_passes --read-back FILE    verifies each body, and prints it again
#include "base/file.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "plan/passes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Tester {
    Arena *arena;
    const SourceFile *file;
    uint32_t offset;
    bool only_prints;
    Table tested; // the passes that some case ends with
    int cases, failures;
} Tester;

// The rest of the next line that starts with this, if that comes before the next body.
static char *directive(Tester *tester, const char *start) {
    const char *here = tester->file->text + tester->offset;
    const char *found = strstr(here, arena_printf(tester->arena, "\n; %s", start));
    const char *body = strstr(here, "\nbody ");
    if (!found || (body && body < found))
        return NULL;
    found += strlen("\n; ") + strlen(start);
    return arena_string(tester->arena, found, strcspn(found, "\n"));
}

static void fail(Tester *tester, const char *title, const char *wanted, const char *got) {
    printf("%s: %s\n--- expected\n%s\n--- got\n%s\n", tester->file->path, title, wanted, got);
    tester->failures++;
}

static void expect_words(Tester *tester, const char *title, const char *wanted, const char *got) {
    if (tester->only_prints)
        printf("; %s\n", got ? got : "nothing");
    else if (!got || !strstr(got, wanted))
        fail(tester, title, wanted, got ? got : "nothing");
}

// Words such as `cpu` say what kind of variant it is, and the passes follow a colon.
static const char *run(Tester *tester, Variant *variant, char *line) {
    char *passes = strchr(line, ':');
    *passes++ = '\0';
    variant->target = strstr(line, "cpu") ? &cpu_target : gpu_named("sm_90");
    variant->fallback = strstr(line, "fallback");
    variant->assumptions.narrow = !variant->fallback;
    variant->assumptions.debugged = strstr(line, "debugged");
    variant->sharing = NEW(tester->arena, Sharing, NULL);
    prepare_passes(variant, &(PlanOptions){0}, strstr(line, "probed"));
    if (strstr(line, "poor"))
        variant->budget = (Budget){0};
    const char *last = "";
    for (char *name = strtok(passes, " "); name; name = strtok(NULL, " ")) {
        if (!run_named_pass(variant, name))
            return arena_printf(tester->arena, "there is no pass `%s`", name);
        const char *flaw = find_flaw(tester->arena, variant->body);
        if (flaw)
            return flaw;
        last = name;
    }
    table_put(tester->arena, &tester->tested, last, strlen(last), last);
    return NULL;
}

static void expect_body(Tester *tester, TitledBody given, const char *before) {
    Arena *arena = tester->arena;
    const char *got = print_body(arena, given.body, given.title, false);
    Diagnostics diagnostics = {.arena = arena};
    Body *wanted =
        before ? NULL : body_from_text(arena, &diagnostics, tester->file, &tester->offset).body;
    const char *expected = wanted ? print_body(arena, wanted, given.title, false) : before;
    if (tester->only_prints)
        printf("%s", got);
    else if (!expected || strcmp(expected, got) != 0)
        fail(tester, given.title, expected ? expected : "a body that can be read", got);
}

// Returns false at the file's end.
static bool run_case(Tester *tester) {
    Arena *arena = tester->arena;
    char *line = directive(tester, "run");
    const char *flaw = directive(tester, "flaw: ");
    const char *error = directive(tester, "error: ");
    Diagnostics diagnostics = {.arena = arena};
    TitledBody given = body_from_text(arena, &diagnostics, tester->file, &tester->offset);
    if (!given.title)
        return false;
    tester->cases++;
    if (error || !given.body) {
        expect_words(tester, given.title, error ? error : "no error",
                     given.body ? NULL : diagnostics.list.items[0]->message);
        const char *text = tester->file->text;
        const char *end = given.body ? NULL : strstr(text + tester->offset, "\n}");
        tester->offset = end ? (uint32_t)(end - text) + 2 : tester->offset;
        return given.body || end;
    }
    const char *found = find_flaw(arena, given.body);
    const char *before = print_body(arena, given.body, given.title, false);
    Variant variant = {.body = given.body};
    if (!found && line)
        found = run(tester, &variant, line);
    const char *schedule = directive(tester, "schedules: ");
    if (flaw || found || !line)
        expect_words(tester, given.title, flaw ? flaw : "passes to run, and no flaw", found);
    else if (schedule)
        expect_words(tester, given.title, schedule,
                     variant.schedule.reason
                         ? variant.schedule.reason
                         : (variant.target->is_gpu ? describe_threads : describe_cores)(
                               arena, &variant.schedule, given.body->kernel));
    else
        expect_body(tester, given, directive(tester, "stays as it is") ? before : NULL);
    return true;
}

static int read_back(Tester *tester) {
    Diagnostics diagnostics = {.arena = tester->arena};
    for (;;) {
        TitledBody read =
            body_from_text(tester->arena, &diagnostics, tester->file, &tester->offset);
        if (!read.title)
            return EXIT_SUCCESS;
        const char *flaw =
            read.body ? find_flaw(tester->arena, read.body) : diagnostics.list.items[0]->message;
        if (flaw) {
            fprintf(stderr, "%s, before line %d: %s\n", read.title,
                    span_position((Span){tester->file, tester->offset}).line, flaw);
            return EXIT_FAILURE;
        }
        printf("%s", print_body(tester->arena, read.body, read.title, false));
    }
}

static void open_file(Tester *tester, const char *path) {
    Bytes bytes = {"", 0};
    bool is_read = file_read(tester->arena, path, &bytes);
    tester->file = source_new(tester->arena, path, path, bytes.data, (uint32_t)bytes.size);
    tester->offset = 0;
    if (!is_read)
        fail(tester, path, "a file", "none");
}

static int run_files(Tester *tester, int count, char **paths) {
    for (int i = 0; i < count; i++)
        for (open_file(tester, paths[i]); run_case(tester);)
            continue;
    StringList names = pass_names(tester->arena, false);
    for (int i = 1; i < names.count && count > 1; i++) // the first is `build`
        if (!table_get(&tester->tested, names.items[i], strlen(names.items[i])))
            fail(tester, names.items[i], "a case that ends with this pass", "none");
    fprintf(stderr, "%d cases, %d failures\n", tester->cases, tester->failures);
    return tester->failures || !tester->cases ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int count, char **words) {
    Arena arena = {0};
    Tester tester = {&arena, .only_prints = count == 3 && strcmp(words[1], "--print") == 0};
    int status;
    if (count == 3 && strcmp(words[1], "--read-back") == 0) {
        open_file(&tester, words[2]);
        status = read_back(&tester);
    } else {
        status = run_files(&tester, count - 1 - tester.only_prints, words + 1 + tester.only_prints);
    }
    arena_release(&arena);
    return status;
}
