#ifndef LIB_WRAP_PERIOD
#define LIB_WRAP_PERIOD

// The period to give a hash: the cells in one tile, or too many to see.
vec2 wrap_period(vec2 cells, bool tileable) {
    return tileable ? max(abs(cells), 1.0) : vec2(4096.0);
}
#endif
