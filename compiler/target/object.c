// Sections of one name are laid end to end, and symbols and relocations move with them. Both hosts
// keep addends in the relocations, so no code is patched and no kind of relocation is looked at.
#include "target/object.h"

#include "base/table.h"
#include "lang/type.h"

#include <elf.h>
#include <string.h>

enum { TABLE_ALIGNMENT = 8, IMAGE_ALIGNMENT = 16 };

typedef struct ElfSymbol {
    const char *name;
    Elf64_Sym entry;
    uint32_t index; // in the table, once that is made
} ElfSymbol;

// Where a symbol or a section of a part has gone.
typedef struct ElfAddress {
    ElfSymbol *symbol;
    uint64_t offset;
} ElfAddress;

typedef struct ElfRelocation {
    Elf64_Rela entry;
    const ElfSymbol *symbol;
} ElfRelocation;

typedef struct ElfPiece {
    Bytes bytes;
    uint64_t offset;
} ElfPiece;

typedef struct ElfSection {
    const char *name;
    Elf64_Shdr header;
    ElfSymbol *symbol; // its own, which has its index
    LIST(ElfPiece) pieces;
    LIST(ElfRelocation) relocations;
} ElfSection;

typedef struct Joiner {
    Arena *arena;
    LIST(ElfSection *) sections; // the one at position i has the index i + 1
    LIST(ElfSymbol *) symbols;
    Table globals; // by name
    Table data;    // an ElfPiece, by its hash
} Joiner;

// ---- The whole.

static ElfSymbol *add_symbol(Joiner *joiner, const char *name, Elf64_Sym entry) {
    ElfSymbol *symbol = NEW(joiner->arena, ElfSymbol, name, entry);
    list_push(joiner->arena, &joiner->symbols, symbol);
    return symbol;
}

static ElfSection *add_section(Joiner *joiner, const char *name, Elf64_Shdr header) {
    ElfSection *section = NEW(joiner->arena, ElfSection, name, header);
    list_push(joiner->arena, &joiner->sections, section);
    return section;
}

static ElfSection *find_section(Joiner *joiner, const char *name, const Elf64_Shdr *like) {
    LIST_EACH (section, &joiner->sections)
        if (strcmp((*section)->name, name) == 0)
            return *section;
    ElfSection *section = add_section(joiner, name,
                                      (Elf64_Shdr){.sh_type = like->sh_type,
                                                   .sh_flags = like->sh_flags,
                                                   .sh_addralign = 1,
                                                   .sh_entsize = like->sh_entsize});
    section->symbol = add_symbol(joiner, "",
                                 (Elf64_Sym){.st_info = ELF64_ST_INFO(STB_LOCAL, STT_SECTION),
                                             .st_shndx = (Elf64_Section)joiner->sections.count});
    return section;
}

static uint64_t aligned(uint64_t offset, uint64_t alignment) {
    return alignment > 1 ? (uint64_t)round_up((int64_t)offset, (int64_t)alignment) : offset;
}

static ElfAddress append(Joiner *joiner, ElfSection *section, Bytes bytes, uint64_t alignment) {
    Elf64_Shdr *header = &section->header;
    uint64_t offset = aligned(header->sh_size, alignment);
    header->sh_size = offset + bytes.size;
    header->sh_addralign = alignment > header->sh_addralign ? alignment : header->sh_addralign;
    if (header->sh_type != SHT_NOBITS)
        list_push(joiner->arena, &section->pieces, (ElfPiece){bytes, offset});
    return (ElfAddress){section->symbol, offset};
}

// Pipelines often make kernels with the same images, which are kept once. The
// driver reads a cubin's tables where they lie, so it must be aligned.
static ElfAddress add_data(Joiner *joiner, const Resolution *data) {
    Bytes bytes = data->bytes;
    ElfSection *section = find_section(
        joiner, ".rodata.kiln", &(Elf64_Shdr){.sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC});
    const uint64_t key[] = {hash_bytes(bytes.data, bytes.size), bytes.size, data->is_image};
    const ElfPiece *same = table_get(&joiner->data, key, sizeof key);
    if (same && memcmp(same->bytes.data, bytes.data, bytes.size) == 0)
        return (ElfAddress){section->symbol, same->offset};
    ElfAddress address = append(joiner, section, bytes, data->is_image ? IMAGE_ALIGNMENT : 1);
    section->header.sh_size++;
    table_put(joiner->arena, &joiner->data, key, sizeof key,
              NEW(joiner->arena, ElfPiece, bytes, address.offset));
    return address;
}

// ---- Reading a part.

typedef struct PartReader {
    Joiner *joiner;
    const char *file;
    const Elf64_Shdr *headers;
    Table resolutions;              // by name
    ElfAddress *sections, *symbols; // by their index in the part
} PartReader;

static ElfAddress read_global(PartReader *reader, const char *name, Elf64_Sym entry) {
    Joiner *joiner = reader->joiner;
    const Resolution *resolution = table_get(&reader->resolutions, name, strlen(name));
    if (resolution && !resolution->symbol)
        return add_data(joiner, resolution);
    name = resolution ? resolution->symbol : name;
    if (resolution && resolution->is_local)
        entry.st_info = ELF64_ST_INFO(STB_LOCAL, ELF64_ST_TYPE(entry.st_info));
    ElfSymbol *symbol = table_get(&joiner->globals, name, strlen(name));
    if (!symbol) {
        symbol = add_symbol(joiner, name, entry);
        table_put(joiner->arena, &joiner->globals, name, strlen(name), symbol);
    } else if (entry.st_shndx != SHN_UNDEF) {
        symbol->entry = entry;
    }
    return (ElfAddress){symbol};
}

static ElfAddress read_symbol(PartReader *reader, const char *name, Elf64_Sym entry) {
    if (ELF64_ST_TYPE(entry.st_info) == STT_SECTION)
        return reader->sections[entry.st_shndx];
    if (ELF64_ST_TYPE(entry.st_info) == STT_FILE)
        return (ElfAddress){0};
    if (entry.st_shndx != SHN_UNDEF && entry.st_shndx < SHN_LORESERVE) {
        ElfAddress section = reader->sections[entry.st_shndx];
        entry.st_shndx = section.symbol->entry.st_shndx;
        entry.st_value += section.offset;
    }
    if (ELF64_ST_BIND(entry.st_info) == STB_LOCAL)
        return (ElfAddress){add_symbol(reader->joiner, name, entry)};
    return read_global(reader, name, entry);
}

static void read_symbols(PartReader *reader, const Elf64_Shdr *header) {
    const Elf64_Sym *entries = (const Elf64_Sym *)(reader->file + header->sh_offset);
    const char *names = reader->file + reader->headers[header->sh_link].sh_offset;
    size_t count = header->sh_size / sizeof *entries;
    reader->symbols = NEW_ARRAY(reader->joiner->arena, ElfAddress, count);
    for (size_t i = 1; i < count; i++)
        reader->symbols[i] = read_symbol(reader, names + entries[i].st_name, entries[i]);
}

static void read_relocations(const PartReader *reader, const Elf64_Shdr *header) {
    const Elf64_Rela *entries = (const Elf64_Rela *)(reader->file + header->sh_offset);
    ElfAddress place = reader->sections[header->sh_info];
    ElfSection *section = reader->joiner->sections.items[place.symbol->entry.st_shndx - 1];
    for (size_t i = 0; i < header->sh_size / sizeof *entries; i++) {
        Elf64_Rela entry = entries[i];
        ElfAddress target = reader->symbols[ELF64_R_SYM(entry.r_info)];
        entry.r_offset += place.offset;
        entry.r_addend += (int64_t)target.offset;
        list_push(reader->joiner->arena, &section->relocations,
                  (ElfRelocation){entry, target.symbol});
    }
}

static void read_part(Joiner *joiner, const ObjectPart *part) {
    const char *file = part->object.data;
    const Elf64_Ehdr *start = (const Elf64_Ehdr *)file;
    const Elf64_Shdr *headers = (const Elf64_Shdr *)(file + start->e_shoff), *symbols = headers;
    const char *names = file + headers[start->e_shstrndx].sh_offset;
    PartReader reader = {joiner, file, headers,
                         .sections = NEW_ARRAY(joiner->arena, ElfAddress, start->e_shnum)};
    LIST_EACH (resolution, &part->resolutions)
        table_put(joiner->arena, &reader.resolutions, resolution->name, strlen(resolution->name),
                  resolution);
    for (int i = 1; i < start->e_shnum; i++) {
        const Elf64_Shdr *header = &headers[i];
        if (header->sh_type == SHT_SYMTAB)
            symbols = header;
        else if (header->sh_type != SHT_STRTAB && header->sh_type != SHT_RELA)
            reader.sections[i] =
                append(joiner, find_section(joiner, names + header->sh_name, header),
                       (Bytes){file + header->sh_offset, header->sh_size}, header->sh_addralign);
    }
    read_symbols(&reader, symbols);
    for (int i = 1; i < start->e_shnum; i++)
        if (headers[i].sh_type == SHT_RELA)
            read_relocations(&reader, &headers[i]);
}

// ---- Writing.

static uint32_t add_name(Text *names, const char *name) {
    size_t offset = names->length;
    text_append(names, name, strlen(name) + 1);
    return (uint32_t)offset;
}

// Local symbols must come first.
static void add_symbol_table(Joiner *joiner, Text *names, uint32_t names_index) {
    ElfSection *table = add_section(joiner, ".symtab",
                                    (Elf64_Shdr){.sh_type = SHT_SYMTAB,
                                                 .sh_link = names_index,
                                                 .sh_entsize = sizeof(Elf64_Sym)});
    Elf64_Sym *entries = NEW_ARRAY(joiner->arena, Elf64_Sym, joiner->symbols.count + 1);
    uint32_t count = 1;
    for (int global = 0; global < 2; global++) {
        table->header.sh_info = count;
        LIST_EACH (item, &joiner->symbols) {
            ElfSymbol *symbol = *item;
            if ((ELF64_ST_BIND(symbol->entry.st_info) != STB_LOCAL) != global)
                continue;
            symbol->entry.st_name = *symbol->name ? add_name(names, symbol->name) : 0;
            entries[symbol->index = count++] = symbol->entry;
        }
    }
    append(joiner, table, (Bytes){(const char *)entries, count * sizeof *entries}, TABLE_ALIGNMENT);
}

static void add_relocation_table(Joiner *joiner, const ElfSection *section,
                                 uint32_t symbols_index) {
    size_t count = (size_t)section->relocations.count;
    Elf64_Rela *entries = NEW_ARRAY(joiner->arena, Elf64_Rela, count);
    for (size_t i = 0; i < count; i++) {
        const ElfRelocation *relocation = &section->relocations.items[i];
        entries[i] = relocation->entry;
        entries[i].r_info =
            ELF64_R_INFO(relocation->symbol->index, ELF64_R_TYPE(entries[i].r_info));
    }
    ElfSection *table = add_section(joiner, arena_printf(joiner->arena, ".rela%s", section->name),
                                    (Elf64_Shdr){.sh_type = SHT_RELA,
                                                 .sh_flags = SHF_INFO_LINK,
                                                 .sh_link = symbols_index,
                                                 .sh_info = section->symbol->entry.st_shndx,
                                                 .sh_entsize = sizeof *entries});
    append(joiner, table, (Bytes){(const char *)entries, count * sizeof *entries}, TABLE_ALIGNMENT);
}

// One table has the names of both symbols and sections. Returns its index.
static uint32_t add_tables(Joiner *joiner) {
    Text names = {.arena = joiner->arena};
    add_name(&names, "");
    ElfSection *strings = add_section(joiner, ".strtab", (Elf64_Shdr){.sh_type = SHT_STRTAB});
    uint32_t names_index = (uint32_t)joiner->sections.count;
    add_symbol_table(joiner, &names, names_index);
    for (uint32_t i = 0; i < names_index; i++)
        if (joiner->sections.items[i]->relocations.count)
            add_relocation_table(joiner, joiner->sections.items[i], names_index + 1);
    LIST_EACH (section, &joiner->sections)
        (*section)->header.sh_name = add_name(&names, (*section)->name);
    append(joiner, strings, (Bytes){names.chars, names.length}, 1);
    return names_index;
}

static Bytes write_file(Arena *arena, Joiner *joiner, Elf64_Half machine) {
    uint32_t names_index = add_tables(joiner);
    uint64_t size = sizeof(Elf64_Ehdr);
    LIST_EACH (section, &joiner->sections) {
        Elf64_Shdr *header = &(*section)->header;
        header->sh_offset = aligned(size, header->sh_addralign);
        size = header->sh_offset + (header->sh_type == SHT_NOBITS ? 0 : header->sh_size);
    }
    Elf64_Ehdr start = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_REL,
        .e_machine = machine,
        .e_version = EV_CURRENT,
        .e_shoff = aligned(size, TABLE_ALIGNMENT),
        .e_ehsize = sizeof start,
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = (Elf64_Half)(joiner->sections.count + 1),
        .e_shstrndx = (Elf64_Half)names_index};
    size = start.e_shoff + start.e_shnum * sizeof(Elf64_Shdr);
    char *file = memcpy(arena_allocate(arena, size), &start, sizeof start);
    Elf64_Shdr *header = (Elf64_Shdr *)(file + start.e_shoff);
    LIST_EACH (section, &joiner->sections) {
        *++header = (*section)->header;
        LIST_EACH (piece, &(*section)->pieces)
            memcpy(file + header->sh_offset + piece->offset, piece->bytes.data, piece->bytes.size);
    }
    return (Bytes){file, size};
}

Bytes join_objects(Arena *arena, const char *host, const ObjectPart *parts, int count) {
    Arena scratch = {.exhausted = arena->exhausted};
    Joiner joiner = {&scratch};
    add_symbol(&joiner, "kiln",
               (Elf64_Sym){.st_info = ELF64_ST_INFO(STB_LOCAL, STT_FILE), .st_shndx = SHN_ABS});
    // Without this, even an object with no parts would ask for an executable stack.
    find_section(&joiner, ".note.GNU-stack", &(Elf64_Shdr){.sh_type = SHT_PROGBITS});
    for (int i = 0; i < count; i++)
        read_part(&joiner, &parts[i]);
    Bytes object = write_file(arena, &joiner, strcmp(host, "x86_64") == 0 ? EM_X86_64 : EM_AARCH64);
    arena_release(&scratch);
    return object;
}
