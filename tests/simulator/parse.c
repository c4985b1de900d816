// Reads PTX. Functions come first, so that each entry's registers and frame can follow theirs.
#include "ptx.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPERANDS = 144, DEFAULT_SHARED = 48 << 10 };

typedef struct Piece {
    struct Piece *next;
    void *device;
    max_align_t bytes[];
} Piece;

typedef struct Parser {
    Module *module;
    const char *token, *rest;
    size_t length;
    int line, capacity, registers, frame;
    Function *function;
    int depth;
    Symbol *declared; // the latest, of those in open scopes
} Parser;

static void *own(Module *module, size_t size) {
    Piece *piece = host_allocate(sizeof *piece + size);
    piece->next = module->pieces;
    module->pieces = piece;
    return piece->bytes;
}

void module_free(Module *module) {
    for (Piece *piece = module->pieces, *next; piece; piece = next) {
        next = piece->next;
        if (piece->device)
            memory_free(piece->device);
        free(piece);
    }
    free(module->code);
    free(module);
}

// ---- Symbols. One that a scope declares hides any other of its name until the scope ends.

static Symbol **bucket_of(Module *module, const char *name, size_t length) {
    uint32_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = hash * 33 + (unsigned char)name[i];
    return &module->symbols[hash % SYMBOL_BUCKETS];
}

static Symbol *add_symbol(Module *module, const char *name, size_t length) {
    Symbol **bucket = bucket_of(module, name, length);
    Symbol *symbol = own(module, sizeof *symbol + length + 1);
    *symbol = (Symbol){memcpy(symbol + 1, name, length), .next = *bucket};
    return *bucket = symbol;
}

Symbol *module_symbol(Module *module, const char *name, size_t length) {
    for (Symbol *symbol = *bucket_of(module, name, length); symbol; symbol = symbol->next)
        if (strncmp(symbol->name, name, length) == 0 && !symbol->name[length])
            return symbol;
    return add_symbol(module, name, length);
}

static Symbol *declare(Parser *parser, const char *name) {
    Symbol *symbol = add_symbol(parser->module, name, strlen(name));
    symbol->depth = parser->depth;
    symbol->before = parser->declared;
    return parser->declared = symbol;
}

// A branch may come before its label, so those from `first` on find theirs only now.
static void end_scope(Parser *parser, int first) {
    Module *module = parser->module;
    for (int i = first; i < module->size; i++) {
        Instruction *branch = &module->code[i];
        if (!branch->label)
            continue;
        branch->target = module_symbol(module, branch->label, strlen(branch->label));
        if (branch->target->depth == parser->depth)
            branch->label = NULL;
        else if (parser->depth == 1)
            fail("line %d of the PTX branches to an unknown label", branch->line);
    }
    while (parser->declared && parser->declared->depth == parser->depth) {
        Symbol *symbol = parser->declared;
        Symbol **link = bucket_of(module, symbol->name, strlen(symbol->name));
        while (*link != symbol)
            link = &(*link)->next;
        *link = symbol->next;
        parser->declared = symbol->before;
    }
    parser->depth--;
}

// ---- Tokens: words, which may hold dots and `::`, and single marks.

static bool is_in_word(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '%' || c == '.';
}

static void advance(Parser *parser) {
    const char *at = parser->rest;
    while (isspace((unsigned char)*at) || (at[0] == '/' && at[1] == '/')) {
        parser->line += *at == '\n';
        at += *at == '/' ? strcspn(at, "\n") : 1;
    }
    const char *end = at + (*at != 0);
    while (is_in_word(*at) && (is_in_word(*end) || (end[0] == ':' && end[1] == ':')))
        end += *end == ':' ? 2 : 1;
    parser->token = at;
    parser->length = (size_t)(end - at);
    parser->rest = end;
}

static bool spells(const char *word, size_t length, const char *text) {
    return *word == *text && strncmp(word, text, length) == 0 && !text[length];
}

static bool sees(const Parser *parser, const char *text) {
    return spells(parser->token, parser->length, text);
}

static bool accept(Parser *parser, const char *text) {
    bool seen = sees(parser, text);
    if (seen)
        advance(parser);
    return seen;
}

static _Noreturn void refuse(const Parser *parser) {
    fail("line %d of the PTX is not understood at: %.60s", parser->line, parser->token);
}

static void expect(Parser *parser, const char *text) {
    if (!accept(parser, text))
        refuse(parser);
}

static void skip_line(Parser *parser) {
    parser->rest += strcspn(parser->rest, "\n");
    advance(parser);
}

static Symbol *name(Parser *parser) {
    Symbol *symbol = module_symbol(parser->module, parser->token, parser->length);
    advance(parser);
    return symbol;
}

static uint64_t number(Parser *parser) {
    bool negative = accept(parser, "-");
    const char *digits = parser->token;
    if (!isdigit((unsigned char)*digits))
        refuse(parser);
    bool is_real = parser->length > 2 && strchr("fFdD", digits[1]);
    uint64_t value = is_real ? strtoull(digits + 2, NULL, 16) : strtoull(digits, NULL, 0);
    advance(parser);
    return negative ? -value : value;
}

static bool read_type(const char *word, size_t length, Type *type) {
    bool is_bfloat = strncmp(word, "bf16", 4) == 0;
    if (spells(word, length, "pred")) {
        *type = (Type){KIND_UNSIGNED, 1};
        return true;
    }
    if (strncmp(word, "e4m3", 4) == 0 || strncmp(word, "e5m2", 4) == 0) {
        *type = (Type){word[1] == '4' ? KIND_E4M3 : KIND_E5M2, 8, length > 4};
        return true;
    }
    if (!strchr("busf", *word) || !isdigit((unsigned char)word[1 + is_bfloat]))
        return false;
    *type = (Type){is_bfloat      ? KIND_BFLOAT
                   : *word == 'f' ? KIND_FLOAT
                   : *word == 's' ? KIND_SIGNED
                                  : KIND_UNSIGNED,
                   (uint8_t)strtol(word + 1 + is_bfloat, NULL, 10), word[length - 2] == 'x'};
    return true;
}

// ---- Declarations.

static void define(Symbol *symbol, int index, uint64_t constant) {
    symbol->defined = true;
    symbol->value = (Operand){index, false, constant};
}

typedef struct Variable {
    Symbol *symbol;
    int element, size, alignment;
} Variable;

// variable = {attribute} name ["[" [length] "]"]
static Variable variable(Parser *parser) {
    Type type = {0};
    int alignment = 1;
    while (*parser->token == '.') {
        read_type(parser->token + 1, parser->length - 1, &type);
        if (accept(parser, ".align"))
            alignment = (int)number(parser);
        else
            advance(parser);
    }
    Variable declared = {name(parser), type.bits / 8, type.bits / 8, alignment};
    if (accept(parser, "[")) {
        declared.size *= sees(parser, "]") ? 0 : (int)number(parser);
        expect(parser, "]");
    }
    return declared;
}

static int reserve(Parser *parser, Variable declared) {
    int alignment = declared.alignment > 16 ? declared.alignment : 16;
    int offset = (parser->frame + alignment - 1) / alignment * alignment;
    parser->frame = offset + (declared.size + 15) / 16 * 16;
    return offset;
}

static void shared(Parser *parser) {
    Variable declared = variable(parser);
    if (declared.size)
        fail("line %d of the PTX has static shared memory, which is not simulated", parser->line);
    define(declared.symbol, SHARED_START, 0);
    if (declared.alignment > parser->module->shared_alignment)
        parser->module->shared_alignment = declared.alignment;
}

static void target(Parser *parser) {
    char *suffix;
    parser->module->capability = (int)strtol(parser->token + strlen("sm_"), &suffix, 10);
    parser->module->is_specific = *suffix == 'a';
}

static void global(Parser *parser) {
    Variable declared = variable(parser);
    own(parser->module, 0);
    // LLVM may widen a load as far as the alignment of a constant allows.
    size_t size = (size_t)(declared.size + 15) / 16 * 16;
    char *bytes = parser->module->pieces->device = memset(memory_allocate(size), 0, size);
    define(declared.symbol, ZERO, (uintptr_t)bytes);
    for (accept(parser, "="), accept(parser, "{"); !accept(parser, ";");
         bytes += declared.element) {
        uint64_t value = number(parser);
        memcpy(bytes, &value, (size_t)declared.element);
        accept(parser, sees(parser, ",") ? "," : "}");
    }
}

static void registers(Parser *parser) {
    advance(parser);
    do {
        Symbol *symbol = name(parser);
        if (!accept(parser, "<")) {
            define(declare(parser, symbol->name), parser->registers++, 0);
            continue;
        }
        for (uint64_t i = 0, count = number(parser); i < count; i++) {
            char text[64];
            snprintf(text, sizeof text, "%s%d", symbol->name, (int)i);
            define(declare(parser, text), parser->registers++, 0);
        }
        expect(parser, ">");
    } while (accept(parser, ","));
    expect(parser, ";");
}

// ---- Instructions.

static void emit(Parser *parser, Instruction instruction, const Operand *operands) {
    Module *module = parser->module;
    if (module->size == parser->capacity) {
        parser->capacity = 2 * parser->capacity + 1024;
        Instruction *larger = realloc(module->code, (size_t)parser->capacity * sizeof instruction);
        if (!larger)
            fail("the host is out of memory");
        module->code = larger;
    }
    // Spare operands read as 0.
    instruction.operands = own(module, (size_t)(instruction.count + 4) * sizeof *operands);
    for (int i = 0; i < instruction.count; i++)
        instruction.operands[i] = operands[i];
    module->code[module->size++] = instruction;
}

// product = number {("*" | "/") number}
static uint64_t product(Parser *parser) {
    uint64_t value = number(parser);
    while (sees(parser, "*") || sees(parser, "/")) {
        bool divides = sees(parser, "/");
        advance(parser);
        uint64_t other = number(parser);
        if (divides && !other)
            refuse(parser);
        value = divides ? (uint64_t)((int64_t)value / (int64_t)other) : value * other;
    }
    return value;
}

// operand = ["!"] (product | name) {("+" | "-") product}
static Operand operand(Parser *parser) {
    bool negated = accept(parser, "!");
    Operand value = {ZERO};
    if (isdigit((unsigned char)*parser->token) || sees(parser, "-"))
        value.constant = product(parser);
    else if (module_symbol(parser->module, parser->token, parser->length)->defined)
        value = name(parser)->value;
    else
        refuse(parser);
    value.negated = negated;
    while (accept(parser, "+") || sees(parser, "-"))
        value.constant += product(parser);
    return value;
}

static int find_word(const char *const *words, size_t count, const char *word, size_t length) {
    for (size_t i = 0; i < count; i++)
        if (spells(word, length, words[i]))
            return (int)i;
    return -1;
}

// Takes the longest name that fits, and gives its end.
static const char *read_opcode(const Parser *parser, Instruction *instruction) {
#define X(name) #name,
    static const char *const opcodes[] = {OPCODES(X)};
#undef X
    const char *end = NULL;
    for (size_t i = 0; i < sizeof opcodes / sizeof *opcodes; i++) {
        const char *letter = opcodes[i], *at = parser->token;
        while (*letter && (*letter == *at || (*letter == '_' && *at == '.')))
            letter++, at++;
        if (!*letter && (at == parser->rest || *at == '.') && (!end || at > end)) {
            instruction->opcode = i == OP_barrier ? OP_bar : (Opcode)i;
            end = at;
        }
    }
    if (!end)
        refuse(parser);
    return end;
}

// As in m16n8k16 or 3d.
static bool read_shape(const char *word, uint16_t *shape) {
    if (!isdigit((unsigned char)word[*word == 'm']))
        return false;
    for (int i = 0; i < 3 && (i == 0 || *word == "mnk"[i]); i++) {
        char *end;
        shape[i] = (uint16_t)strtol(word + !isdigit((unsigned char)*word), &end, 10);
        word = end;
    }
    return true;
}

// What follows `::` in a modifier makes no difference where there are no clusters and no caches.
static void mnemonic(Parser *parser, Instruction *instruction) {
#define X(name) #name,
    static const char *const modifiers[] = {MODIFIERS(X)};
#undef X
    int types = 0;
    for (const char *word = read_opcode(parser, instruction); word < parser->rest;) {
        size_t length = 0;
        for (word++; word + length < parser->rest && !strchr(".:", word[length]);)
            length++;
        int found = find_word(modifiers, sizeof modifiers / sizeof *modifiers, word, length);
        if (found >= 0) {
            instruction->modifiers |= (uint64_t)1 << found;
        } else if (read_type(word, length, &instruction->source)) {
            if (types < 3)
                *(types ? &instruction->factors[types - 1] : &instruction->type) =
                    instruction->source;
            types++;
        } else if (!read_shape(word, instruction->shape)) {
            char spaced[32];
            snprintf(spaced, sizeof spaced, " %.*s ", (int)length, word);
            if (!strstr(IDLE_MODIFIERS, spaced) ||
                (instruction->opcode == OP_bar && spells(word, length, "cluster")))
                refuse(parser);
        }
        while (word < parser->rest && *word != '.')
            word++;
    }
    advance(parser);
}

static void emit_copy(Parser *parser, Operand guard, uint64_t to, uint64_t from, int size) {
    emit(parser, (Instruction){OP_copy, .count = 3, .guard = guard},
         (Operand[]){{.constant = to}, {.constant = from}, {.constant = (uint64_t)size}});
}

// call = "(" result ")" "," function "," "(" arguments ")"
static void call(Parser *parser, Instruction instruction) {
    expect(parser, "(");
    uint64_t result = operand(parser).constant;
    expect(parser, ")");
    expect(parser, ",");
    instruction.target = name(parser);
    const Function *callee = instruction.target->function;
    expect(parser, ",");
    expect(parser, "(");
    for (int i = 1; i < callee->parameter_count; i++, advance(parser))
        emit_copy(parser, instruction.guard, (uint64_t)callee->parameters[i].offset,
                  operand(parser).constant, callee->parameters[i].size);
    instruction.opcode = strcmp(callee->name, "vprintf") == 0 ? OP_vprintf : OP_call;
    emit(parser, instruction, NULL);
    emit_copy(parser, instruction.guard, result, (uint64_t)callee->parameters[0].offset,
              callee->parameters[0].size);
}

// It becomes a test for each label in the list, whose symbol holds the list's place in the text.
static void branch_by_index(Parser *parser, Instruction instruction) {
    Operand operands[] = {operand(parser), {ZERO}};
    expect(parser, ",");
    Parser list = {parser->module, .rest = (const char *)(uintptr_t)name(parser)->value.constant};
    instruction.count = 2;
    for (advance(&list); instruction.label = name(&list)->name, true; operands[1].constant++) {
        emit(parser, instruction, operands);
        if (!accept(&list, ","))
            return;
    }
}

// item = operand ["|" operand] | "{" item {"," item} "}" | "[" item {"," item} "]"
static void item(Parser *parser, Operand *operands, int *count) {
    const char *closing = accept(parser, "{") ? "}" : accept(parser, "[") ? "]" : NULL;
    do {
        if (*count == MAX_OPERANDS)
            refuse(parser);
        if (closing)
            item(parser, operands, count);
        else
            operands[(*count)++] = operand(parser);
    } while (accept(parser, closing ? "," : "|"));
    if (closing)
        expect(parser, closing);
}

static void operation(Parser *parser, Instruction instruction) {
    Operand operands[MAX_OPERANDS];
    while (!sees(parser, ";")) {
        item(parser, operands, &instruction.count);
        instruction.results = instruction.results ? instruction.results : instruction.count;
        accept(parser, ",");
    }
    emit(parser, instruction, operands);
}

static void note_needs(Module *module, const Instruction *instruction) {
    Opcode opcode = instruction->opcode;
    if ((opcode == OP_wgmma_mma_async || opcode == OP_setmaxnreg) && !module->is_specific)
        fail("line %d of the PTX needs `.target sm_90a`", instruction->line);
    module->is_asynchronous |=
        opcode == OP_cp_async || opcode == OP_cp_async_bulk_tensor || opcode == OP_wgmma_mma_async;
}

static void instruction(Parser *parser) {
    Instruction made = {.line = parser->line, .guard = {ZERO, true}};
    if (accept(parser, "@"))
        made.guard = operand(parser);
    mnemonic(parser, &made);
    note_needs(parser->module, &made);
    if (made.opcode == OP_call) {
        call(parser, made);
    } else if (made.opcode == OP_brx) {
        branch_by_index(parser, made);
    } else if (made.opcode == OP_bra) {
        made.label = name(parser)->name;
        emit(parser, made, NULL);
    } else if (made.opcode == OP_ret) {
        made.opcode = parser->function->link ? OP_ret : OP_exit;
        made.count = 1;
        emit(parser, made, &(Operand){parser->function->link});
    } else {
        operation(parser, made);
    }
    expect(parser, ";");
}

static void label(Parser *parser) {
    Symbol *symbol = declare(parser, name(parser)->name);
    expect(parser, ":");
    define(symbol, ZERO, (uint64_t)parser->module->size);
    if (!sees(parser, ".branchtargets"))
        return;
    define(symbol, ZERO, (uintptr_t)parser->rest);
    while (!accept(parser, ";"))
        advance(parser);
}

static void block(Parser *parser) {
    int first = parser->module->size;
    parser->depth++;
    while (!accept(parser, "}")) {
        if (accept(parser, "{")) {
            block(parser);
        } else if (accept(parser, ".reg")) {
            registers(parser);
        } else if (sees(parser, ".local") || sees(parser, ".param")) {
            Variable declared = variable(parser);
            define(declare(parser, declared.symbol->name), ZERO,
                   (uint64_t)reserve(parser, declared));
            expect(parser, ";");
        } else if (sees(parser, ".pragma") || sees(parser, ".loc")) {
            skip_line(parser);
        } else {
            (parser->rest[strspn(parser->rest, " \t")] == ':' ? label : instruction)(parser);
        }
    }
    end_scope(parser, first);
}

// ---- Functions.

static void bind_parameter(Parser *parser, Function *function, int index, Variable declared) {
    if (index == MAX_PARAMETERS)
        refuse(parser);
    if (index == function->parameter_count) {
        function->parameters[index].offset = reserve(parser, declared);
        function->parameters[index].alignment = declared.alignment;
        function->parameters[function->parameter_count++].size = declared.size;
    }
    if (declared.symbol)
        define(declared.symbol, ZERO, (uint64_t)function->parameters[index].offset);
}

static void directive(Parser *parser, Function *function) {
    if (accept(parser, ".maxntid") || accept(parser, ".reqntid")) {
        for (function->max_threads = (int)number(parser); accept(parser, ",");)
            function->max_threads *= (int)number(parser);
    } else if (accept(parser, ".minnctapersm")) {
        function->resident_blocks = (int)number(parser);
    } else if (accept(parser, ".maxnreg")) {
        function->max_registers = (int)number(parser);
    } else {
        skip_line(parser);
    }
}

// function = ["(" result ")"] name "(" parameters ")" {directive} (";" | block)
static void function(Parser *parser, bool is_entry) {
    Variable result = {0};
    if (accept(parser, "(")) {
        result = variable(parser);
        expect(parser, ")");
    }
    Symbol *symbol = name(parser);
    if (!symbol->function) {
        symbol->function = own(parser->module, sizeof(Function));
        *symbol->function = (Function){parser->module, symbol->name, .max_threads = 1024,
                                       DEFAULT_SHARED, is_entry ? 0 : parser->registers++};
    }
    Function *made = parser->function = symbol->function;
    bind_parameter(parser, made, 0, result);
    expect(parser, "(");
    for (int i = 1; !accept(parser, ")"); i++, accept(parser, ","))
        bind_parameter(parser, made, i, variable(parser));
    while (!accept(parser, "{")) {
        if (accept(parser, ";"))
            return;
        directive(parser, made);
    }
    define(symbol, ZERO, (uint64_t)parser->module->size);
    block(parser);
    emit(parser, (Instruction){OP_trap, .guard = {ZERO, true}}, NULL);
    made->registers = parser->registers;
    made->frame = parser->frame;
}

static void define_builtins(Module *module) {
    static const char *const coordinates[] = {"tid", "ntid", "ctaid", "nctaid"};
    for (int i = 0; i < 12; i++) {
        char text[16];
        int length = snprintf(text, sizeof text, "%%%s.%c", coordinates[i / 3], 'x' + i % 3);
        define(module_symbol(module, text, (size_t)length), TID + i, 0);
    }
    define(module_symbol(module, "_", 1), SINK, 0);
    define(module_symbol(module, "%laneid", strlen("%laneid")), LANE, 0);
    // Time stands still, so a wait that would give up is reported as one that never ends.
    static const char *const clocks[] = {"%clock", "%clock64", "%globaltimer"};
    for (size_t i = 0; i < sizeof clocks / sizeof *clocks; i++)
        define(module_symbol(module, clocks[i], strlen(clocks[i])), ZERO, 0);
}

static void skip_entry(Parser *parser) {
    const char *at = parser->rest;
    for (int depth = 0; *at && !(*at == '}' && depth == 1); at++) {
        if (at[0] == '/' && at[1] == '/')
            at += strcspn(at, "\n") - 1;
        else
            depth += (*at == '{') - (*at == '}');
        parser->line += *at == '\n';
    }
    parser->rest = at;
    advance(parser);
}

Module *module_parse(const char *text) {
    Parser parser = {host_allocate(sizeof(Module)), .rest = text, .line = 1, .registers = FREE};
    parser.module->shared_alignment = 16;
    define_builtins(parser.module);
    for (advance(&parser); parser.length;) {
        if (sees(&parser, ".entry"))
            skip_entry(&parser);
        else if (accept(&parser, ".func"))
            function(&parser, false);
        else if (sees(&parser, ".global") || sees(&parser, ".const"))
            global(&parser);
        else if (sees(&parser, ".shared"))
            shared(&parser);
        else if (accept(&parser, ".target"))
            target(&parser);
        else
            advance(&parser);
    }
    int first_register = parser.registers;
    int first_byte = parser.frame;
    parser.rest = text;
    parser.line = 1;
    for (advance(&parser); parser.length;) {
        parser.registers = first_register;
        parser.frame = first_byte;
        if (accept(&parser, ".entry"))
            function(&parser, true);
        else
            advance(&parser);
    }
    return parser.module;
}
