// Moves PTX between the targets sm_90 and sm_90a.
#include "target/warpgroups.h"

#include <string.h>

static const char portable_head[] = ".version 7.8\n.target sm_90";
static const char special_head[] = ".version 8.0\n.target sm_90a";

static const char *find(Bytes text, const char *wanted) {
    return text.size ? memmem(text.data, text.size, wanted, strlen(wanted)) : NULL;
}

static Bytes from(Bytes text, const char *start) {
    return (Bytes){start, text.size - (size_t)(start - text.data)};
}

// Adds the text up to `head`, with `other` in the place of that, and gives the rest.
static Bytes change_head(Text *out, Bytes ptx, const char *head, const char *other) {
    const char *found = find(ptx, head);
    text_append(out, ptx.data, (size_t)(found - ptx.data));
    text_add(out, other);
    return from(ptx, found + strlen(head));
}

Bytes retarget_for_warpgroups(Arena *arena, Bytes ptx) {
    if (!find(ptx, WARPGROUP_SUFFIX "(\n") || !find(ptx, portable_head))
        return ptx;
    Text out = {.arena = arena};
    ptx = change_head(&out, ptx, portable_head, special_head);
    text_append(&out, ptx.data, ptx.size);
    return (Bytes){out.chars, out.length};
}

bool is_for_warpgroups(Bytes ptx) {
    return find(ptx, special_head) != NULL;
}

Bytes without_warpgroups(Arena *arena, Bytes ptx) {
    static const char end[] = "\n}\n";
    if (!is_for_warpgroups(ptx))
        return ptx;
    Text out = {.arena = arena};
    ptx = change_head(&out, ptx, special_head, portable_head);
    for (const char *start; (start = find(ptx, WARPGROUP_SUFFIX "(\n"));) {
        while (start[-1] != '\n')
            start--;
        text_append(&out, ptx.data, (size_t)(start - ptx.data));
        ptx = from(ptx, find(from(ptx, start), end) + strlen(end));
    }
    text_append(&out, ptx.data, ptx.size);
    return (Bytes){out.chars, out.length};
}
