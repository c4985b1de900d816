// Reads what one file declares.
#pragma once

#include "lang/spec.h"
#include "spec/document.h"

// Leaves the imports unread, and adds their paths to `imports`. Returns NULL, after an error, if
// there is nothing to check.
Spec *read_declarations(const Reading *reading, const YamlNode *root, SnippetList *imports);
