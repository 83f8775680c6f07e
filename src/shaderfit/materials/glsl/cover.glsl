// A mask that is on where the field is high, over about `coverage` of the surface.
float cover(float field, float coverage, float spread) {
    float odds = log(max(coverage, 1e-12) / max(1.0 - coverage, 1e-12));
    return 1.0 / (1.0 + exp(clamp(-field - spread * odds, -30.0, 30.0)));
}

// A coat of paint, mottled by `shade`, whose outline `rim` lightens or darkens.
vec3 paint(vec3 under, float mask, vec3 color, float opacity, float rim, float shade) {
    return mix(under, color * (1.0 + mottling * shade), opacity * mask) * (1.0 + rim * mask * (1.0 - mask));
}
