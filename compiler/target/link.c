// Every address is also an offset in the file. The tables of the dynamic linker come last, in a
// segment of their own, so that nothing moves while they grow.
#include "target/link.h"

#include "target/relocation.h"

#include <elf.h>
#include <string.h>

enum { SEGMENT_CODE, SEGMENT_DATA, SEGMENT_TABLES, SEGMENT_DYNAMIC, SEGMENT_STACK, SEGMENT_COUNT };
enum { WORD_BYTES = 8, MOST_DYNAMIC_TAGS = 16 };

// The sections that follow the object's own.
enum { OWN_PLT, OWN_GOT, OWN_DYNAMIC, OWN_IMPORTS, OWN_NAMES, OWN_SYMBOLS, OWN_HASH, OWN_RELA };
static const struct {
    const char *name;
    uint32_t type;
    uint64_t flags, entry_size;
    int link; // 0 for none
} own_sections[] = {
    [OWN_PLT] = {".plt", SHT_PROGBITS, SHF_EXECINSTR},
    [OWN_GOT] = {".got", SHT_PROGBITS, SHF_WRITE},
    [OWN_DYNAMIC] = {".dynamic", SHT_DYNAMIC, SHF_WRITE, sizeof(Elf64_Dyn), OWN_NAMES},
    [OWN_IMPORTS] = {".kiln.imports", SHT_PROGBITS},
    [OWN_NAMES] = {".dynstr", SHT_STRTAB},
    [OWN_SYMBOLS] = {".dynsym", SHT_DYNSYM, 0, sizeof(Elf64_Sym), OWN_NAMES},
    [OWN_HASH] = {".hash", SHT_HASH, 0, sizeof(Elf64_Word), OWN_SYMBOLS},
    [OWN_RELA] = {".rela.dyn", SHT_RELA, 0, sizeof(Elf64_Rela), OWN_SYMBOLS},
};

typedef struct LinkedSymbol {
    uint32_t slot;    // from 1, in the table of addresses and among the jumps through it; or 0
    uint32_t dynamic; // its index among the dynamic symbols, or 0
} LinkedSymbol;

typedef struct WantedImport {
    const char *name;
    uint64_t place;
} WantedImport;

typedef struct Linker {
    Arena *arena;
    const HostLinking *host;
    const char *object, *names;
    const Elf64_Shdr *given; // the object's sections; those of relocations are last
    int given_count, kept_count;
    Elf64_Shdr *sections, *own;
    Elf64_Sym *symbols;
    LinkedSymbol *linked;
    uint32_t symbol_count, slot_count;
    Elf64_Phdr segments[SEGMENT_COUNT];
    Text file, dynamic_names;
    LIST(Elf64_Sym) dynamic_symbols;
    LIST(Elf64_Rela) relocations;
    LIST(WantedImport) imports;
    bool needs_libgcc;
} Linker;

// ---- The layout.

// Returns where the bytes start. With no data, they are zeros.
static uint64_t extend_file(Linker *linker, const void *data, size_t size, uint64_t alignment) {
    size_t padding = alignment > 1 ? -linker->file.length % alignment : 0;
    size_t zeros = padding + (data ? 0 : size);
    text_append(&linker->file, arena_allocate(linker->arena, zeros + 1), zeros);
    if (data)
        text_append(&linker->file, data, size);
    return linker->file.length - size;
}

static void place_section(Linker *linker, Elf64_Shdr *section, const void *data, size_t size) {
    section->sh_offset = extend_file(linker, data, size, section->sh_addralign);
    section->sh_addr = section->sh_flags & SHF_ALLOC ? section->sh_offset : 0;
    section->sh_size = size;
}

static void place_given(Linker *linker, uint64_t flags) {
    for (int i = 1; i < linker->kept_count; i++) {
        Elf64_Shdr *section = &linker->sections[i];
        if ((section->sh_flags & (SHF_ALLOC | SHF_WRITE | SHF_EXECINSTR)) != flags ||
            section->sh_type == SHT_SYMTAB || section->sh_type == SHT_STRTAB)
            continue;
        bool is_zeros = section->sh_type == SHT_NOBITS;
        section->sh_type = is_zeros ? SHT_PROGBITS : section->sh_type;
        place_section(linker, section, is_zeros ? NULL : linker->object + section->sh_offset,
                      section->sh_size);
    }
}

static uint64_t start_page(Linker *linker) {
    return extend_file(linker, NULL, 0, linker->host->page_bytes);
}

static Elf64_Phdr segment_of(uint32_t type, uint32_t flags, uint64_t start, uint64_t size,
                             uint64_t alignment) {
    return (Elf64_Phdr){type, flags, start, start, start, size, size, alignment};
}

static void end_segment(Linker *linker, int which, uint32_t flags, uint64_t start) {
    linker->segments[which] =
        segment_of(PT_LOAD, flags, start, linker->file.length - start, linker->host->page_bytes);
}

// What is only for debuggers lies between two segments.
static void place_contents(Linker *linker) {
    extend_file(linker, NULL, sizeof(Elf64_Ehdr) + sizeof linker->segments, 1);
    place_given(linker, SHF_ALLOC | SHF_EXECINSTR);
    place_section(linker, &linker->own[OWN_PLT], NULL, (size_t)linker->slot_count * JUMP_BYTES);
    place_given(linker, SHF_ALLOC);
    end_segment(linker, SEGMENT_CODE, PF_R | PF_X, 0);
    uint64_t start = start_page(linker);
    place_given(linker, SHF_ALLOC | SHF_WRITE);
    place_section(linker, &linker->own[OWN_GOT], NULL, (size_t)linker->slot_count * WORD_BYTES);
    place_section(linker, &linker->own[OWN_DYNAMIC], NULL, MOST_DYNAMIC_TAGS * sizeof(Elf64_Dyn));
    end_segment(linker, SEGMENT_DATA, PF_R | PF_W, start);
    place_given(linker, 0);
    for (Elf64_Sym *symbol = linker->symbols; symbol < linker->symbols + linker->symbol_count;
         symbol++)
        if (symbol->st_shndx != SHN_UNDEF && symbol->st_shndx < SHN_LORESERVE)
            symbol->st_value += linker->sections[symbol->st_shndx].sh_addr;
}

// ---- Symbols and relocations.

static uint32_t append_name(Text *names, const char *name) {
    text_append(names, name, strlen(name) + 1);
    return (uint32_t)(names->length - strlen(name) - 1);
}

static uint32_t add_dynamic_symbol(Linker *linker, const char *name, Elf64_Sym symbol) {
    symbol.st_name = append_name(&linker->dynamic_names, name);
    symbol.st_other = STV_DEFAULT;
    list_push(linker->arena, &linker->dynamic_symbols, symbol);
    return (uint32_t)linker->dynamic_symbols.count - 1;
}

// Has the symbol's address stored at `place` when the library is loaded.
static void fill_at_load(Linker *linker, uint64_t place, uint32_t index, int64_t addend) {
    const Elf64_Sym *symbol = &linker->symbols[index];
    const char *name = linker->names + symbol->st_name;
    LinkedSymbol *linked = &linker->linked[index];
    if (symbol->st_shndx != SHN_UNDEF) {
        list_push(linker->arena, &linker->relocations,
                  (Elf64_Rela){place, ELF64_R_INFO(0, linker->host->relative),
                               (int64_t)symbol->st_value + addend});
    } else if (strncmp(name, "kiln_", strlen("kiln_")) == 0) {
        list_push(linker->arena, &linker->imports, (WantedImport){name, place});
    } else {
        if (!linked->dynamic)
            linked->dynamic = add_dynamic_symbol(linker, name, *symbol);
        linker->needs_libgcc |= strncmp(name, "__", 2) == 0;
        list_push(
            linker->arena, &linker->relocations,
            (Elf64_Rela){place, ELF64_R_INFO(linked->dynamic, linker->host->absolute), addend});
    }
}

static uint64_t slot_address(const Linker *linker, int table, uint32_t index) {
    uint64_t size = table == OWN_PLT ? JUMP_BYTES : WORD_BYTES;
    return linker->own[table].sh_addr + size * (linker->linked[index].slot - 1);
}

static void fill_slots(Linker *linker) {
    for (uint32_t i = 0; i < linker->symbol_count; i++) {
        if (!linker->linked[i].slot)
            continue;
        uint64_t jump = slot_address(linker, OWN_PLT, i), slot = slot_address(linker, OWN_GOT, i);
        fill_at_load(linker, slot, i, 0);
        linker->host->write_jump(linker->file.chars + jump, jump, slot);
    }
}

static bool claim_slot(Linker *linker, const Elf64_Shdr *section, const Elf64_Rela *entry) {
    (void)section;
    uint32_t index = ELF64_R_SYM(entry->r_info);
    RelocationRoute route = linker->host->route(ELF64_R_TYPE(entry->r_info));
    bool is_outside = linker->symbols[index].st_shndx == SHN_UNDEF;
    if ((route == ROUTE_SLOT || (route == ROUTE_CALL && is_outside)) && !linker->linked[index].slot)
        linker->linked[index].slot = ++linker->slot_count;
    return true;
}

static bool apply_relocation(Linker *linker, const Elf64_Shdr *section, const Elf64_Rela *entry) {
    uint32_t index = ELF64_R_SYM(entry->r_info), type = ELF64_R_TYPE(entry->r_info);
    uint64_t place = section->sh_offset + entry->r_offset, target = linker->symbols[index].st_value;
    if (type == linker->host->absolute && section->sh_flags & SHF_ALLOC) {
        fill_at_load(linker, place, index, entry->r_addend);
        return section->sh_flags & SHF_WRITE;
    }
    RelocationRoute route = linker->host->route(type);
    bool is_outside = linker->symbols[index].st_shndx == SHN_UNDEF;
    if (route == ROUTE_SLOT || (route == ROUTE_CALL && is_outside))
        target = slot_address(linker, route == ROUTE_SLOT ? OWN_GOT : OWN_PLT, index);
    else if (is_outside)
        return false;
    return linker->host->patch(linker->file.chars + place, type, place,
                               target + (uint64_t)entry->r_addend);
}

// Returns the first that `visit` fails for, or NULL.
static const Elf64_Rela *visit_relocations(Linker *linker,
                                           bool (*visit)(Linker *linker, const Elf64_Shdr *section,
                                                         const Elf64_Rela *entry)) {
    for (int i = linker->kept_count; i < linker->given_count; i++) {
        const Elf64_Shdr *table = &linker->given[i];
        const Elf64_Rela *entries = (const Elf64_Rela *)(linker->object + table->sh_offset);
        for (size_t j = 0; j < table->sh_size / sizeof *entries; j++)
            if (!visit(linker, &linker->sections[table->sh_info], &entries[j]))
                return &entries[j];
    }
    return NULL;
}

// ---- The tables.

static void place_imports(Linker *linker) {
    Elf64_Shdr *section = &linker->own[OWN_IMPORTS];
    size_t size = ((size_t)linker->imports.count + 1) * sizeof(LibraryImport);
    place_section(linker, section, NULL, size);
    for (int i = 0; i < linker->imports.count; i++) {
        const WantedImport *wanted = &linker->imports.items[i];
        LibraryImport import = {
            (int64_t)(append_name(&linker->file, wanted->name) - section->sh_addr),
            (int64_t)(wanted->place - section->sh_addr)};
        memcpy(linker->file.chars + section->sh_offset + (size_t)i * sizeof import, &import,
               sizeof import);
    }
    section->sh_size = linker->file.length - section->sh_offset;
    add_dynamic_symbol(linker, LIBRARY_IMPORTS,
                       (Elf64_Sym){.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT),
                                   .st_shndx = (Elf64_Section)(linker->kept_count + OWN_IMPORTS),
                                   .st_value = section->sh_addr,
                                   .st_size = size});
}

// One bucket will do, since only a loader looks for these symbols, and for each of them once.
static void place_hash_table(Linker *linker) {
    Elf64_Word count = (Elf64_Word)linker->dynamic_symbols.count;
    Elf64_Word *words = NEW_ARRAY(linker->arena, Elf64_Word, count + 3), *chain = words + 3;
    words[0] = 1;
    words[1] = count;
    words[2] = count - 1;
    for (Elf64_Word i = 1; i < count; i++)
        chain[i] = i - 1;
    place_section(linker, &linker->own[OWN_HASH], words, (count + 3) * sizeof *words);
}

static void place_tables(Linker *linker) {
    uint64_t start = start_page(linker);
    Text *names = &linker->dynamic_names;
    Elf64_Shdr *own = linker->own;
    for (const Elf64_Sym *symbol = linker->symbols; symbol < linker->symbols + linker->symbol_count;
         symbol++)
        if (ELF64_ST_BIND(symbol->st_info) != STB_LOCAL && symbol->st_shndx != SHN_UNDEF)
            add_dynamic_symbol(linker, linker->names + symbol->st_name, *symbol);
    place_imports(linker);
    uint32_t libm = append_name(names, "libm.so.6"), libc = append_name(names, "libc.so.6");
    uint32_t libgcc = linker->needs_libgcc ? append_name(names, "libgcc_s.so.1") : 0;
    place_section(linker, &own[OWN_NAMES], names->chars, names->length);
    place_section(linker, &own[OWN_SYMBOLS], linker->dynamic_symbols.items,
                  (size_t)linker->dynamic_symbols.count * sizeof(Elf64_Sym));
    own[OWN_SYMBOLS].sh_info = 1; // the first that is not local
    place_hash_table(linker);
    place_section(linker, &own[OWN_RELA], linker->relocations.items,
                  (size_t)linker->relocations.count * sizeof(Elf64_Rela));
    end_segment(linker, SEGMENT_TABLES, PF_R, start);

    const Elf64_Dyn tags[MOST_DYNAMIC_TAGS] = {
        {DT_STRTAB, {own[OWN_NAMES].sh_addr}},
        {DT_STRSZ, {own[OWN_NAMES].sh_size}},
        {DT_SYMTAB, {own[OWN_SYMBOLS].sh_addr}},
        {DT_SYMENT, {sizeof(Elf64_Sym)}},
        {DT_HASH, {own[OWN_HASH].sh_addr}},
        {DT_RELA, {own[OWN_RELA].sh_addr}},
        {DT_RELASZ, {own[OWN_RELA].sh_size}},
        {DT_RELAENT, {sizeof(Elf64_Rela)}},
        {DT_NEEDED, {libm}},
        {DT_NEEDED, {libc}},
        {libgcc ? DT_NEEDED : DT_NULL, {libgcc}},
    };
    memcpy(linker->file.chars + own[OWN_DYNAMIC].sh_offset, tags, sizeof tags);
    linker->segments[SEGMENT_DYNAMIC] =
        segment_of(PT_DYNAMIC, PF_R | PF_W, own[OWN_DYNAMIC].sh_addr, sizeof tags, WORD_BYTES);
    linker->segments[SEGMENT_STACK] = segment_of(PT_GNU_STACK, PF_R | PF_W, 0, 0, 0);
}

// ---- The whole. The object's own symbols and sections stay, for debuggers and profilers.

static void place_headers(Linker *linker) {
    Elf64_Ehdr start = *(const Elf64_Ehdr *)linker->object;
    Elf64_Shdr *strings = &linker->sections[start.e_shstrndx];
    Text names = {.arena = linker->arena};
    text_append(&names, linker->names, strings->sh_size);
    for (int i = 0; i < COUNT_OF(own_sections); i++)
        linker->own[i].sh_name = append_name(&names, own_sections[i].name);
    place_section(linker, strings, names.chars, names.length);
    place_section(linker, &linker->sections[linker->kept_count - 1], linker->symbols,
                  linker->symbol_count * sizeof(Elf64_Sym));
    start.e_type = ET_DYN;
    start.e_phoff = sizeof start;
    start.e_phentsize = sizeof(Elf64_Phdr);
    start.e_phnum = SEGMENT_COUNT;
    start.e_shnum = (Elf64_Half)(linker->kept_count + COUNT_OF(own_sections));
    start.e_shoff =
        extend_file(linker, linker->sections, start.e_shnum * sizeof(Elf64_Shdr), WORD_BYTES);
    memcpy(mempcpy(linker->file.chars, &start, sizeof start), linker->segments,
           sizeof linker->segments);
}

static Linker read_object(Arena *arena, Bytes object) {
    const Elf64_Ehdr *start = (const Elf64_Ehdr *)object.data;
    const Elf64_Shdr *given = (const Elf64_Shdr *)(object.data + start->e_shoff), *table = given;
    while (table->sh_type != SHT_SYMTAB)
        table++;
    Linker linker = {arena,
                     host_linking(start->e_machine),
                     object.data,
                     object.data + given[start->e_shstrndx].sh_offset,
                     given,
                     start->e_shnum,
                     .kept_count = (int)(table - given) + 1,
                     .symbols = arena_copy(arena, object.data + table->sh_offset, table->sh_size),
                     .symbol_count = (uint32_t)(table->sh_size / sizeof(Elf64_Sym)),
                     .file = {.arena = arena},
                     .dynamic_names = {.arena = arena}};
    linker.linked = NEW_ARRAY(arena, LinkedSymbol, linker.symbol_count);
    linker.sections = NEW_ARRAY(arena, Elf64_Shdr, linker.kept_count + COUNT_OF(own_sections));
    linker.own = mempcpy(linker.sections, given, (size_t)linker.kept_count * sizeof *given);
    for (int i = 0; i < COUNT_OF(own_sections); i++)
        linker.own[i] = (Elf64_Shdr){
            .sh_type = own_sections[i].type,
            .sh_flags = SHF_ALLOC | own_sections[i].flags,
            .sh_link =
                own_sections[i].link ? (uint32_t)(linker.kept_count + own_sections[i].link) : 0,
            .sh_addralign = i == OWN_PLT ? JUMP_BYTES : WORD_BYTES,
            .sh_entsize = own_sections[i].entry_size};
    add_dynamic_symbol(&linker, "", (Elf64_Sym){0});
    return linker;
}

bool link_shared_library(Diagnostics *diagnostics, Bytes object, Bytes *library) {
    Linker linker = read_object(diagnostics->arena, object);
    visit_relocations(&linker, claim_slot);
    place_contents(&linker);
    fill_slots(&linker);
    const Elf64_Rela *failed = visit_relocations(&linker, apply_relocation);
    if (failed) {
        Diagnostic *error =
            report_error(diagnostics, (Span){0}, "cannot link a relocation of type %d against '%s'",
                         (int)ELF64_R_TYPE(failed->r_info),
                         linker.names + linker.symbols[ELF64_R_SYM(failed->r_info)].st_name);
        add_fix(diagnostics, error, "this is a bug in Kiln; please report it with the spec");
        return false;
    }
    place_tables(&linker);
    place_headers(&linker);
    *library = (Bytes){linker.file.chars, linker.file.length};
    return true;
}
