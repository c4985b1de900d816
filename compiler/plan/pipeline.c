// Plans a pipeline's stub, finds the kernels that it can reach, and explains its steps.
#include "analysis/uniformity.h"
#include "plan/explain.h"
#include "transform/transform.h"

#include <kiln/abi.h>

Body *plan_pipeline(Expansions *expansions, Diagnostics *diagnostics, const Kernel *pipeline) {
    Body *body = expand_pipeline(expansions, diagnostics, pipeline);
    if (body) {
        simplify(body, &(SimplifyOptions){0});
        lower_loops(body);
    }
    return body;
}

typedef struct Launches {
    Arena *arena;
    KernelList kernels;
} Launches;

static bool note_launch(Inst *inst, void *context) {
    Launches *launches = context;
    const Kernel *kernel = inst->op == OP_CALL ? inst->call->kernel : NULL;
    LIST_EACH (known, &launches->kernels)
        kernel = *known == kernel ? NULL : kernel;
    if (kernel)
        list_push(launches->arena, &launches->kernels, kernel);
    return false;
}

KernelList launched_kernels(const Body *stub) {
    Launches launches = {.arena = stub->arena};
    region_any(&stub->root, note_launch, &launches);
    return launches.kernels;
}

// NULL if a value in it is not a constant integer.
static const char *fill_in(Arena *arena, const Inst *check) {
    Text text = {.arena = arena};
    for (const char *at = check->text; *at; at++) {
        Wide value;
        if (*at != KILN_RT_PLACEHOLDER) {
            text_add_char(&text, *at);
        } else if (inst_constant(check->operands[1 + at[1] - 'a'], &value) && at[2] == 'd') {
            text_printf(&text, "%lld", (long long)value);
            at += 2;
        } else {
            return NULL;
        }
    }
    return text_string(&text);
}

void verify_steps(const Body *stub, Diagnostics *diagnostics) {
    LIST_EACH (item, &stub->root) {
        const Inst *check = *item;
        Wide holds;
        if (check->op != OP_CHECK || !inst_constant(check->operands[0], &holds) || holds)
            continue;
        const char *message = fill_in(stub->arena, check);
        if (message && check->site)
            note_calls(diagnostics, report_error(diagnostics, check->site->span, "%s", message),
                       check->site);
        return;
    }
}

typedef struct Steps {
    Text *text;
    const Plan *plan;
    int line;
} Steps;

static void start_source_line(Steps *steps, Span span) {
    int line = span_position(span).line;
    if (line == steps->line)
        return;
    steps->line = line;
    const SourceFile *file = span.file;
    Span whole = {file, file->line_starts[line - 1],
                  line < file->line_count ? file->line_starts[line] : file->length};
    while (whole.start < span.start && (unsigned char)file->text[whole.start] <= ' ')
        whole.start++;
    while (whole.end > span.start && (unsigned char)file->text[whole.end - 1] <= ' ')
        whole.end--;
    text_printf(steps->text, "  line %d: %s\n", line, span_excerpt(steps->text->arena, whole));
}

static const char *describe_devices(const Plan *plan, const Kernel *kernel) {
    if (!runs_on(plan, kernel, KILN_RT_CPU))
        return ", on the GPU";
    return plan->options.gpu && !runs_on(plan, kernel, KILN_RT_GPU) ? ", on the CPU" : "";
}

// The steps of a called pipeline are indented. Of one in another file, only those that cost time
// on the device are shown.
static bool explain_step(Inst *inst, void *context) {
    Steps *steps = context;
    const HostCall *call = inst->op == OP_CALL ? inst->call : NULL;
    if (!call || !call->label)
        return false;
    const Site *outermost = inst->site;
    while (outermost->caller)
        outermost = outermost->caller;
    Span span = inst->site->span;
    if (call->is_minor && span.file != outermost->span.file)
        return false;
    start_source_line(steps, outermost->span);
    text_printf(steps->text, "%*s%-10s", inst->site == outermost ? 4 : 6, "", call->label);
    if (call->kernel)
        text_printf(steps->text, "%s%s%s",
                    explained_name(steps->plan, find_kernel_plan(steps->plan, call->kernel)),
                    describe_devices(steps->plan, call->kernel), *call->remark ? ": " : "");
    text_add(steps->text, call->remark);
    if (inst->site != outermost)
        text_printf(steps->text, " (%s:%d)", span.file->name, span_position(span).line);
    text_add(steps->text, "\n");
    return false;
}

void explain_pipeline(Text *text, const Plan *plan, const Body *stub) {
    region_any(&stub->root, explain_step, &(Steps){text, plan, 0});
}
