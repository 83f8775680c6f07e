#include "lib/hash.glsl"
#include "lib/hash.glsl"
#define SMALL defined(GL_ES) && !defined LARGE
#define GAIN .4 // range(0, 1)
#define ADD(a, b) (a + b)
in Stage { vec2 uv; } stage;
#define mainImage(O, U) for (; O.w++ < 3.;) \
    O.xy += GAIN * cos(U * O.w / iResolution.y + shift())

vec2 shift() {
    return ADD(stage.uv,
#if SMALL
    1.
#else
    iMouse.xy
#endif
    );
}
