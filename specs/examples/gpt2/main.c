// Continues a text with GPT-2, taking the likeliest token each time. README.md says how to run it.
#include "common.h"
#include "graph.h"
#include "model.h"
#include "tokenizer.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

static const char USAGE[] =
    "usage: gpt2 [OPTION...] FOLDER PROMPT\n"
    "FOLDER has model.safetensors and merges.txt.\n"
    "  --count N      the most tokens to add (default: 40)\n"
    "  --ids          read and print the numbers of tokens, with spaces between them\n"
    "  --logits FILE  save the logits behind each new token, as rows of f32\n"
    "  --no-graph     launch each kernel by itself";

typedef struct Options {
    const char *folder, *prompt;
    FILE *logits;
    long count;
    bool ids, no_graph;
} Options;

static Options read_options(int argc, char **argv) {
    Options options = {.count = 40};
    int i = 1;
    for (; i < argc - 2; i++) {
        char *end;
        if (strcmp(argv[i], "--ids") == 0) {
            options.ids = true;
        } else if (strcmp(argv[i], "--no-graph") == 0) {
            options.no_graph = true;
        } else if (strcmp(argv[i], "--count") == 0) {
            options.count = strtol(argv[++i], &end, 10);
            if (*end || options.count < 1)
                FAIL("--count takes a positive number, not %s", argv[i]);
        } else if (strcmp(argv[i], "--logits") == 0 && !options.logits) {
            if (!(options.logits = fopen(argv[++i], "wb")))
                FAIL("cannot write %s", argv[i]);
        } else {
            FAIL("%s", USAGE);
        }
    }
    if (i != argc - 2)
        FAIL("%s", USAGE);
    options.folder = argv[i];
    options.prompt = argv[i + 1];
    return options;
}

static int32_t read_ids(const char *text, int64_t vocabulary, int32_t *ids) {
    int32_t count = 0;
    for (char *end; *(text += strspn(text, " ")); text = end) {
        long id = strtol(text, &end, 10);
        if (end == text || id < 0 || id >= vocabulary)
            FAIL("`%.20s` is not a token from 0 to %" PRId64, text, vocabulary - 1);
        ids[count++] = (int32_t)id;
    }
    return count;
}

static kiln_i32_1d some_tokens(const Model *model, int32_t start, int32_t end) {
    kiln_i32_1d view;
    require(kiln_slice(&view, model->tokens, 0, start, end));
    return view;
}

// Puts the prompt on the device, and gives its length.
static int32_t start_text(const Model *model, const Tokenizer *tokenizer, const char *prompt) {
    int32_t *ids = allocate((int64_t)strlen(prompt), sizeof *ids);
    int32_t count =
        tokenizer ? encode(tokenizer, prompt, ids) : read_ids(prompt, model->vocabulary, ids);
    if (count < 1 || count > model->context)
        FAIL("the prompt has %d tokens, and the model takes 1 to %" PRId64, count, model->context);
    require(kiln_upload(model->queue, some_tokens(model, 0, count), ids, count));
    for (int32_t i = 0; i < count; i++)
        if (tokenizer)
            print_token(tokenizer, ids[i]);
        else
            printf("%d ", ids[i]);
    free(ids);
    return count;
}

static void save_logits(const Model *model, FILE *file) {
    float *logits = allocate(model->vocabulary, sizeof *logits);
    require(kiln_download(model->queue, logits, model->logits, model->vocabulary));
    if (!fwrite(logits, sizeof *logits * model->vocabulary, 1, file) || fflush(file))
        FAIL("cannot write the logits");
    free(logits);
}

static double milliseconds(void) {
    struct timespec now = {0};
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

// Without a tokenizer, it prints numbers.
static void generate(const Model *model, const Tokenizer *tokenizer, const Options *options) {
    kiln_queue *queue = model->queue;
    int32_t given = start_text(model, tokenizer, options->prompt), added = 0;
    Graph *graph = NULL;
    if (strncmp(kiln_queue_device(queue), "cuda", 4) == 0 && !options->no_graph) {
        begin_graph(queue);
        queue_step(model);
        graph = end_graph(queue);
    }

    double spent[2] = {0}; // on the prompt, and after it
    while (added < options->count && given + added <= model->context) {
        int32_t at = given + added, token;
        double start = milliseconds();
        if (!added || model->on_cpu)
            queue_extend(model, added ? at - 1 : 0, at);
        else if (graph)
            replay_graph(queue, graph);
        else
            queue_step(model);
        require(kiln_download(queue, &token, some_tokens(model, at, at + 1), 1));
        spent[added++ > 0] += milliseconds() - start;

        if (options->logits)
            save_logits(model, options->logits);
        if (!tokenizer)
            printf("%d ", token);
        else if (token < tokenizer->count)
            print_token(tokenizer, token);
        else
            break;
        fflush(stdout);
    }
    printf("\n");
    fflush(stdout);
    fprintf(stderr, "On %s, %d tokens of prompt took %.1f ms, and %d more %.3f ms each.\n",
            kiln_queue_device(queue), given, spent[0], added - 1,
            added > 1 ? spent[1] / (added - 1) : 0);
    if (graph)
        free_graph(graph);
}

int main(int argc, char **argv) {
    Options options = read_options(argc, argv);
    kiln_queue *queue;
    require(kiln_open(&queue, NULL));
    char path[4096];
    snprintf(path, sizeof path, "%s/model.safetensors", options.folder);
    Model model = load_model(queue, path);

    Tokenizer tokenizer = {0};
    if (!options.ids) {
        snprintf(path, sizeof path, "%s/merges.txt", options.folder);
        tokenizer = read_tokenizer(path);
        if (tokenizer.count + 1 != model.vocabulary)
            FAIL("%s makes %d tokens, but the model has %" PRId64, path, tokenizer.count + 1,
                 model.vocabulary);
    }
    generate(&model, options.ids ? NULL : &tokenizer, &options);
    free_tokenizer(&tokenizer);
    if (options.logits)
        fclose(options.logits);
    require(kiln_close(queue));
    return EXIT_SUCCESS;
}
