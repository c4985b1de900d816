// Usage: load LIBRARY SYMBOL INTEGER. Loads what link.c made, and calls a stub of one integer.
#include "target/link.h"

#include <dlfcn.h>
#include <kiln.h>
#include <stdlib.h>

int main(int count, char **arguments) {
    void *library = count == 4 ? dlopen(arguments[1], RTLD_NOW) : NULL;
    char *list = library ? dlsym(library, LIBRARY_IMPORTS) : NULL;
    kiln_rt_entry *entry = list ? (kiln_rt_entry *)dlsym(library, arguments[2]) : NULL;
    if (!entry)
        return EXIT_FAILURE;
    for (const LibraryImport *import = (LibraryImport *)list; import->name; import++)
        *(void **)(list + import->place) = dlsym(RTLD_DEFAULT, list + import->name);
    const void *given[] = {&(kiln_rt_integer){strtoull(arguments[3], NULL, 10)}};
    kiln_queue *queue;
    if (kiln_open(&queue, "cpu") || entry(queue, given) || kiln_close(queue))
        puts(kiln_error());
    return EXIT_SUCCESS;
}
