// The values that an integer expression can have, judged from that expression alone.
#pragma once

#include "base/range.h"
#include "lang/tree.h"

// What is known of an integer variable.
typedef Range VariableRange(const Variable *variable);

Range range_of_type(const Type *type); // an integer or bool
Range range_join(Range first, Range second);
bool range_fits(Range range, const Type *type);
// By its type and kind: an extent or an index is never negative.
Range range_of_variable(const Variable *variable);
// In exact arithmetic, so the result may fit no type.
Range range_of_operation(BinaryOperator op, Range left, Range right);
// For an expression whose type, or whose lanes' type, is an integer or bool.
Range range_of(const Expr *expr, VariableRange *variables);
