#ifndef LIB_LIGHTEN
#define LIB_LIGHTEN

// Lightens a colour by a share, or darkens it. As in most materials, lighter is also a little greyer.
vec3 lighten(vec3 color, float amount) {
    return color + amount * mix(color, vec3(dot(color, vec3(1.0 / 3.0))), 0.6);
}
#endif
