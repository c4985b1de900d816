// Usage: link OBJECT LIBRARY. Does for any host what `kiln build --python` does for this one.
#include "target/link.h"
#include "base/file.h"

int main(int count, char **arguments) {
    Arena arena = {0};
    Diagnostics diagnostics = {.arena = &arena};
    Bytes object, library;
    bool linked = count == 3 && file_read(&arena, arguments[1], &object) &&
                  link_shared_library(&diagnostics, object, &library) &&
                  file_write(arguments[2], library);
    diagnostics_print(&diagnostics, STYLE_PLAIN, stderr);
    arena_release(&arena);
    return !linked;
}
