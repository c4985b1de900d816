// Integers of any type, and intervals of them.
#pragma once

// Holds any value of any integer type, and sums and small multiples of those.
__extension__ typedef __int128 Wide;

// Both ends belong to it.
typedef struct Range {
    Wide low, high;
} Range;
