#ifndef LIB_STRIPE
#define LIB_STRIPE

// 1 within a stripe of the given width about each whole number, else 0. `blur` is the width of its edges.
float stripe(float x, float width, float blur) {
    return 1.0 - smoothstep(width - blur, width + blur, 2.0 * abs(fract(x + 0.5) - 0.5));
}
#endif
