#include "tokenizer.h"

#include "common.h"

#include <locale.h>
#include <stdbool.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

enum { PRINTABLE = 188, MOST_TOKENS = 1 << 16, MOST_BYTES = 1 << 20 };

// merges.txt writes these bytes as the character of that number, and the others as 256 and up.
static bool is_printable(int byte) {
    return byte > ' ' && byte < 256 && (byte < 127 || byte > 160) && byte != 173;
}

// The byte of the next character, none of which takes over two bytes of UTF-8; or -1.
static int read_byte(const char *bytes, FILE *file, int code) {
    if (code >= 0xc0)
        code = (code - 0xc0) * 64 + (fgetc(file) & 63);
    if (code >= 256 && code < 512 - PRINTABLE)
        return (unsigned char)bytes[PRINTABLE + code - 256];
    return is_printable(code) ? code : -1;
}

Tokenizer read_tokenizer(const char *path) {
    FILE *file = fopen(path, "rb");
    char version[128];
    if (!file)
        FAIL("cannot open %s, which text needs; --ids does without it", path);
    if (!fgets(version, sizeof version, file) || strncmp(version, "#version", 8) != 0)
        FAIL("%s is not a list of merges", path);

    Tokenizer made = {allocate(MOST_BYTES, 1), allocate(MOST_TOKENS, sizeof(Token)), 0};
    for (int i = 0; i < 512; i++)
        if (is_printable(i % 256) == (i < 256)) {
            made.bytes[made.count] = (char)i;
            made.tokens[made.count] = (Token){made.count, 1, 0};
            made.count++;
        }
    Token token = {256, 0, 0};
    while (!feof(file) && !ferror(file)) {
        int c = fgetc(file), byte = c == EOF ? -1 : read_byte(made.bytes, file, c);
        if (byte >= 0 && token.start + token.length < MOST_BYTES) {
            made.bytes[token.start + token.length++] = (char)byte;
        } else if (c == ' ' && !token.left) {
            token.left = token.length;
        } else if ((c == '\n' || c == EOF) && token.left && made.count < MOST_TOKENS) {
            made.tokens[made.count++] = token;
            token = (Token){token.start + token.length, 0, 0};
        } else if (c != EOF || token.length) {
            FAIL("%s:%d: this is not a merge", path, made.count - 254);
        }
    }
    fclose(file);
    return made;
}

void free_tokenizer(Tokenizer *tokenizer) {
    free(tokenizer->bytes);
    free(tokenizer->tokens);
}

typedef enum Kind { END, LETTER, NUMBER, SPACE, OTHER } Kind;

// The kind of the character at `*text`, which is moved past it.
static Kind take_character(const char **text) {
    wchar_t c = 0;
    size_t length = mbrtowc(&c, *text, 4, &(mbstate_t){0});
    if (length > 4)
        FAIL("the prompt is not UTF-8");
    *text += length;
    // Unicode, but not the C library, counts these among numbers and spaces.
    if ((c >= '0' && c <= '9') || (c && wcschr(L"\xb2\xb3\xb9\xbc\xbd\xbe", c)))
        return NUMBER;
    if (iswspace((wint_t)c) || (c && wcschr(L"\x85\xa0\x2007\x202f", c)))
        return SPACE;
    if (iswalpha((wint_t)c))
        return LETTER;
    return c ? OTHER : END;
}

// A word is a contraction, or a run of one kind with the space before it. No token spans two.
static const char *end_of_word(const char *text) {
    static const char *const contractions[] = {"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"};
    for (size_t i = 0; i < sizeof contractions / sizeof *contractions; i++)
        if (strncmp(text, contractions[i], strlen(contractions[i])) == 0)
            return text + strlen(contractions[i]);

    const char *next = text + (text[0] == ' ' && text[1]), *last = text, *end = text;
    Kind kind = take_character(&next), following = kind;
    if (kind == SPACE && *text == ' ' && text[1])
        end = text + 1;
    while (following == kind) {
        last = end;
        end = next;
        following = take_character(&next);
    }
    // The last of several spaces goes with what follows.
    return kind == SPACE && following != END && last > text ? last : end;
}

// Makes each merge in turn. It is quick enough for a prompt, and needs no table.
static int32_t encode_word(const Tokenizer *tokenizer, const char *word, int32_t count,
                           int32_t *ids) {
    const Token *tokens = tokenizer->tokens;
    for (int32_t i = 0; i < count; i++)
        ids[i] = (int32_t)((char *)memchr(tokenizer->bytes, word[i], 256) - tokenizer->bytes);
    for (int32_t id = 256; id < tokenizer->count && count > 1; id++) {
        int32_t kept = 0;
        const char *at = word;
        for (int32_t i = 0; i < count; i++) {
            bool joins = i + 1 < count && tokens[ids[i]].length == tokens[id].left &&
                         tokens[id].left + tokens[ids[i + 1]].length == tokens[id].length &&
                         !memcmp(at, tokenizer->bytes + tokens[id].start, tokens[id].length);
            ids[kept] = joins ? id : ids[i];
            at += tokens[ids[kept++]].length;
            i += joins;
        }
        count = kept;
    }
    return count;
}

int32_t encode(const Tokenizer *tokenizer, const char *text, int32_t *ids) {
    if (!setlocale(LC_CTYPE, "C.UTF-8"))
        FAIL("the C library has no locale C.UTF-8");
    int32_t count = 0;
    while (*text) {
        const char *end = end_of_word(text);
        count += encode_word(tokenizer, text, (int32_t)(end - text), ids + count);
        text = end;
    }
    return count;
}

void print_token(const Tokenizer *tokenizer, int32_t id) {
    fwrite(tokenizer->bytes + tokenizer->tokens[id].start, 1, tokenizer->tokens[id].length, stdout);
}
