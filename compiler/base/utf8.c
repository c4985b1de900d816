// Reads and writes UTF-8.
#include "base/utf8.h"

#include <locale.h>
#include <wchar.h>

Character utf8_decode(const char *chars) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const Character invalid = {REPLACEMENT_CHARACTER, 1, false};
    unsigned char lead = (unsigned char)chars[0];
    if (lead < 0x80)
        return (Character){lead, 1, true};
    if (lead < 0xC0 || lead >= 0xF8)
        return invalid;
    int size = 2 + (lead >= 0xE0) + (lead >= 0xF0);
    uint32_t code = lead & (0x7FU >> size);
    for (int i = 1; i < size; i++) {
        if (!utf8_continues(chars[i]))
            return invalid;
        code = (code << 6) | ((unsigned char)chars[i] & 0x3FU);
    }
    if (code < smallest[size] || code > 0x10FFFF || is_surrogate(code))
        return invalid;
    return (Character){code, size, true};
}

int utf8_encode(char bytes[UTF8_MAX_BYTES], uint32_t code) {
    static const unsigned char leads[] = {0, 0xC0, 0xE0, 0xF0};
    int size = 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    for (int i = size - 1; i > 0; i--, code >>= 6)
        bytes[i] = (char)(0x80 | (code & 0x3F));
    bytes[0] = (char)(leads[size - 1] | code);
    return size;
}

void utf8_append(Text *text, uint32_t code) {
    char bytes[UTF8_MAX_BYTES];
    text_append(text, bytes, (size_t)utf8_encode(bytes, code));
}

int character_width(uint32_t code) {
    if (code < 0x80)
        return 1;
    // Text is UTF-8 whatever the user's locale is, and `uselocale` binds only this thread.
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!unicode)
        return 1;
    locale_t outer = uselocale(unicode);
    int width = wcwidth((wchar_t)code);
    uselocale(outer);
    freelocale(unicode);
    return width < 0 ? 1 : width;
}
